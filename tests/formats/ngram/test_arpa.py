import contextlib
import gzip
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-1\t</s>\t0
-0.7\ta\t-0.25
-0.9\t1.5\t0.125

\\2-grams:
-0.3\t<s> a\t-0.0625
-0.4\ta 1.5\t-0.2
-0.6\t1.5 </s>\t0

\\3-grams:
-0.1\t<s> a 1.5

\\end\\
"""
SCORES = {
    "a 1.5": -0.3 - 0.1 + (-0.2 - 0.6),
    "1.5 a": (-0.5 - 0.9) + (0.125 - 0.7) + (-0.25 - 1),
    "a z": -0.3 + (-0.0625 - 0.25 - 2) - 1,
}
DIALECTS = {
    "plain": ARPA,
    "prose first": "The \\data\\ mark comes next, as in\n\\data\\\nngram 1=9\nand so on.\n" + ARPA,
    "padded counts": ARPA.replace("ngram ", "ngram  ").replace("=", "=     "),
    "spaces": ARPA.replace("\t", "  "),
    "crlf": ARPA.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + ARPA,
    "no blank lines": ARPA.replace("\n\n", "\n").rstrip(),
    "spaces in blank lines": ARPA.replace("\n\n", "\n \t\n"),
    "missing backoffs": ARPA.replace("\t0\n", "\n"),
    "capital unknown": ARPA.replace("<unk>", "<UNK>"),
    "exponents": ARPA.replace("-0.25", "-2.5E-01").replace("-99", "-inf").replace("0.125", "+.125"),
    "rows reversed": re.sub(r"(?m)(^-.*\n)+", lambda m: "".join(m[0].splitlines(True)[::-1]), ARPA),
    "empty top order": ARPA.replace("3=1", "3=1\nngram 4=0").replace(
        "\\end", "\\4-grams:\n\n\\end"
    ),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model.arpa.gz"

    def load(text):
        path.write_bytes(gzip.compress(text.encode("utf-8", "surrogateescape")))
        return lmkit.load(path)

    return load


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(load, dialect):
    assert load(DIALECTS[dialect]).score_lines(SCORES) == pytest.approx(list(SCORES.values()))


def test_an_absent_unknown_word_scores_as_in_kenlm(load):
    model = load(ARPA.replace("1=5", "1=4").replace("-2\t<unk>\t0\n", ""))
    assert model.score("a z") == pytest.approx(SCORES["a z"] + 2 - 100)


def test_minus_99_is_a_number(load):
    assert load(ARPA.replace("-0.7", "-99")).score("1.5 a") == pytest.approx(SCORES["1.5 a"] - 98.3)


@pytest.mark.parametrize(
    ("pruned", "score"),
    [("-0.3\t<s> a\t-0.0625\n", -0.5 - 0.7 - 0.1 - 0.8), ("-0.4\ta 1.5\t-0.2\n", -0.3 - 0.1 - 0.6)],
)
def test_an_ngram_whose_prefix_or_suffix_was_pruned(load, pruned, score):
    assert load(ARPA.replace("2=3", "2=2").replace(pruned, "")).score("a 1.5") == pytest.approx(
        score
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("iARPA\n" + ARPA, "iARPA"),
        ("qARPA 3 256\n" + ARPA, "qARPA"),
        (ARPA.replace("\n", "\r"), "CR alone"),
        ("Just some text.\n", "lmkit train"),
        (ARPA[:-20], "cut off"),
        (ARPA.replace("2=3", "2=4"), "header has 4 2-grams, but the body 3"),
        (ARPA.replace("2=3", "2=" + "9" * 20), "but the body 3"),
        (ARPA.replace("ngram 2=3\n", ""), "skips an order"),
        (ARPA.replace("ngram 3=1\n", ""), "line 17"),
        (ARPA.replace("-0.4", "nan"), "line 15"),
        (ARPA.replace("-0.4", "-0,4"), "line 15"),
        (ARPA.replace("\ta 1.5", "\ta b"), "line 15"),
        (ARPA.replace("-0.4", "25"), "line 15: expected a log probability up to 0"),
        (ARPA.replace("</s>", "end"), "no </s>"),
        (re.sub(r"\ba\b", "\udce9" * 9, ARPA).replace("-0.6", "x"), "line 16"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_refusals_name_the_cause(load, text, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        load(text)


@given(st.integers(0, len(ARPA)), st.integers(0, 9), st.text("\n\t -.e19a\\<", max_size=4))
def test_an_edited_file_is_refused_or_gives_numbers(load, place, removed, inserted):
    with contextlib.suppress(lmkit.LmkitError):
        model = load(ARPA[:place] + inserted + ARPA[place + removed :])
        assert not any(map(math.isnan, model.score_lines(SCORES)))


@pytest.mark.parametrize("order", [1, 2, 4])
def test_writing_follows_lmplz(order, tmp_path):
    lines = ["a \\end\\ é", "-1 a a \\2-grams:", "a"]
    model = lmkit.train(lines, order=order, pretokenized=True)
    model.save(tmp_path / "model.arpa")
    _, *sections, end = (tmp_path / "model.arpa").read_text("utf-8").split("\n\n")
    assert (len(sections), end) == (order, "\\end\\\n")
    for length, section in enumerate(sections, 1):
        for line in section.split("\n")[1:]:
            probability, words, *backoff = line.split("\t")
            assert (len(words.split()), len(backoff)) == (length, length < order)
            assert all(math.isfinite(float(number)) for number in [probability, *backoff])
    assert all(f"\t{mark}" in sections[0] for mark in ("<unk>", "<s>", "</s>"))
    scores = lmkit.load(tmp_path / "model.arpa").score_lines([*lines, "z a"])
    assert scores == pytest.approx(model.score_lines([*lines, "z a"]), abs=1e-5)


def test_exporting_says_how_to_get_the_tokenizer_back(tmp_path, caplog):
    model = lmkit.train(["Hello, world."], unit="letter")
    model.save(tmp_path / "model.ARPA.xz")
    assert "--tokenizer unicode --unit letter" in caplog.text
    loaded = lmkit.load(tmp_path / "model.ARPA.xz", tokenizer="unicode", unit="letter")
    assert loaded.score("HELLO, you") == pytest.approx(model.score("hello, you"))


def test_a_set_is_not_exported(tmp_path):
    with pytest.raises(lmkit.LmkitError, match="ARPA cannot hold"):
        lmkit.train(["a"], model="set").save(tmp_path / "model.arpa")


def test_words_of_every_length_survive(tmp_path):
    stems = ["abcdefghijklmnopqrst"[:length] for length in range(20)]
    words = [stem + last for stem in stems for last in ("x", "y", "é", "\x01", "!")]
    model = lmkit.train([words, words[::-1]], pretokenized=True)
    model.save(tmp_path / "long.arpa")
    assert set(words) <= set((tmp_path / "long.arpa").read_text("utf-8").split())
    listed = [ngram.words for ngram in lmkit.load(tmp_path / "long.arpa").ngrams()]
    assert listed == [ngram.words for ngram in model.ngrams()]
