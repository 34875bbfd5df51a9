import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmkit import LmkitError
from lmkit.runtime import decoding

LINES = st.lists(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"), min_size=1)
)
ENCODINGS = st.sampled_from(
    [("", "utf-8"), *(("\ufeff", f"utf-{n}") for n in ("8", "16-le", "16-be", "32-le", "32-be"))]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "text.txt"


@given(LINES, ENCODINGS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_text_however_it_was_saved(path, lines, marked_encoding, newline):
    mark, encoding = marked_encoding
    saved = (mark + newline.join(lines)).encode(encoding)
    path.write_bytes(saved)
    assert decoding.read_text(path) == "\n".join(lines)
    assert [line for batch in decoding.line_batches(path) for line in batch] == lines
    document = decoding.TextFile.read(path)
    assert document.encode(document.text) == saved


def test_lines_and_letters_that_span_reads(path):
    lines = ["x" + "é" * 1_200_000, "", "end"]
    path.write_bytes("\r\n".join(lines).encode())
    assert [line for batch in decoding.line_batches(path) for line in batch] == lines


def test_another_encoding_is_asked_for_and_not_guessed(path):
    path.write_bytes(b"one\ncaf\xe9s\n")
    assert decoding.read_text(path, "latin-1") == "one\ncafés\n"
    for encoding, message in (
        (None, "line 2.*--encoding"),
        ("utf-16", "--encoding"),
        ("x", "unknown"),
    ):
        with pytest.raises(LmkitError, match=message):
            decoding.read_text(path, encoding)


@pytest.mark.parametrize("named", ["latin-1", "shift_jis", "utf-16-le", "utf-8-sig"])
@pytest.mark.parametrize("saved", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_outranks_a_named_encoding(path, named, saved):
    text = "é is in café"
    path.write_bytes(text.encode(saved))
    assert decoding.read_text(path, named) == text
    document = decoding.TextFile.read(path, named)
    assert document.encode(document.text) == path.read_bytes()


@pytest.mark.parametrize(
    ("text", "saved", "named"),
    [
        ("café", "latin-1", "latin-1"),
        ("Don’t, “Zoë”", "cp1252", "latin-1"),
        ("Привет, мир", "utf-16-le", "utf-16-le"),
        ("こんにちは", "iso2022_jp", "iso2022_jp"),
        ('<meta charset="koi8-r">Привет', "cp1251", "cp1251"),
    ],
)
def test_other_encodings(path, text, saved, named):
    path.write_bytes(text.encode(saved))
    assert decoding.read_text(path, named) == text


@pytest.mark.parametrize("opening", ["", '<meta charset="latin-1">'])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("lines", [1, 200_000])
def test_a_file_that_mixes_encodings_is_refused_at_its_line(path, opening, end, lines):
    path.write_bytes((opening + f"café\f{end}" * lines).encode() + b"caf\xe9 au lait")
    with pytest.raises(LmkitError, match=f"line {lines + 1}: not utf-8"):
        decoding.read_text(path)
