import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prose_checks import ROOT, change_by_rewriting, first_change, rewritten

from lmkit.proofing.formats import FORMATS, format_of, prose_of
from lmkit.text.prose.mask import BREAK, OBJECT, SPACE, Prose

FRAGMENTS = [
    *["word", "é", "😀", " ", "    ", "\t", "\n", "\n\n", "\r\n", "\r", "\0", "\ud800", "\ufeff"],
    *[
        "\f",
        "\x1c",
        "\x85",
        "\u2028",
        BREAK,
        OBJECT,
        "!!! ",
        "- ",
        "1. ",
        "# ",
        "> ",
        ".. ",
        ">>> ",
    ],
    *"` `` ``` * _ [ ] ( ) { } {{ {% < > <a <![ <!-- </ & $ $$ \\ % | :: note:: : --- ===".split(),
    *'""" \' // /* */ \\begin{a} \\end{a} \\emph +---+ [^a] @param'.split(),
]


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(text=st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_every_character_stays_or_is_filled(format, text):
    prose = prose_of(text, format)
    for typed, shown in zip(text, prose.text, strict=True):
        assert shown in (typed, SPACE, OBJECT, BREAK)
    assert all(0 <= start <= end <= len(text) for start, end in prose.locked)
    assert not {"\0", "\ud800"} & set(prose.text)


def test_rewriting_this_projects_prose_keeps_its_structure():
    for path in [*ROOT.glob("docs/[a-c]*.md"), *ROOT.glob("lmkit/runtime/*.py")]:
        text = path.read_text(encoding="utf-8")
        assert change_by_rewriting(text, format_of(path, text)) is None, path


@pytest.mark.parametrize(
    ("format", "text", "hidden"),
    [
        ("markdown", "A `code`", ""),
        ("markdown", "# Title\n[a](#title)", "(#title)"),
        ("markdown", "[label]\n\n[label]: a", "[label]: a"),
        ("rst", "A longer title\n==============\n", ""),
        ("rst", "A::\n\n  code", ""),
        ("latex", "\\ref{key}", "\\ref"),
        ("html", "<pre>code</pre>", "pre>"),
        ("python", "name = 1", ""),
        ("rust", "fn main() {}", ""),
    ],
)
def test_the_check_sees_the_harm_of_a_careless_reader(format, text, hidden):
    careless = Prose(text.replace(hidden, " " * len(hidden)))
    assert first_change(text, rewritten(text, careless), format) is not None


def test_an_unknown_format_is_refused():
    with pytest.raises(ValueError, match="choose from text, markdown"):
        prose_of("", "troff")


@pytest.mark.parametrize(("format", "part"), [("cpp", "/* "), ("rst", "- a\n\n1. b\n\n")])
def test_a_parser_that_is_slow_on_garbage_is_stopped(monkeypatch, format, part):
    monkeypatch.setattr("lmkit.proofing.formats.deadline.SECONDS", 0.1)
    monkeypatch.setattr("lmkit.proofing.formats.deadline.SECONDS_A_CHARACTER", 0)
    start = time.process_time()
    with pytest.raises(ValueError, match="too slow"):
        prose_of(part * 30_000, format)
    assert time.process_time() - start < 2
