"""Floors on the public sets, a little under what weights that never saw a line reach on it."""

import pytest

from benchmarks import spelling_sets
from benchmarks.spelling import held_out, mended
from benchmarks.spelling_scores import fixed_and_broken


def pairs(data, name):
    lines = (data / "spelling" / f"{name}.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines[:400]]


@pytest.fixture(scope="module")
def correct(english):
    return held_out(english)


@pytest.mark.parametrize(
    ("name", "least_fixed", "most_broken"),
    [("bea", 83, 0.2), ("jfleg", 77, 0.3), ("ambiguous", 85, 0.25), ("splitmerge", 35, 0.7)],
)
def test_sentences(data, correct, name, least_fixed, most_broken):
    """Tokens are aligned, so a wrong split or merge counts as broken."""
    examples = spelling_sets.essays(data, name)
    pairs = [[each.text, each.intended] for each in examples]
    fixed, broken = fixed_and_broken(pairs, (correct(each).text for each in examples))
    assert fixed.percent >= least_fixed
    assert broken.percent <= most_broken


def test_documentation(data, correct):
    assert mended(spelling_sets.typos(data), correct).percent >= 54
    files = spelling_sets.documents(data)
    words = sum(len(each.text.split()) for each in files)
    assert sum(len(correct(each).edits) for each in files) <= words / 8_000  # half are real slips


@pytest.mark.parametrize(("name", "least"), [("wikipedia", 0.8), ("toefl", 0.85)])
def test_single_words(data, corrector, name, least):
    words = pairs(data, f"words-{name}")
    right = sum(
        guess.text.lower() == intended.lower()
        for typed, intended in words
        for guess in corrector.candidates(typed, 1)
    )
    assert right >= least * len(words)


def test_keystroke_savings(data, keyboard):
    pressed = characters = 0
    for line in (data / "typing" / "enron-mobile.txt").read_text("utf-8").splitlines()[:100]:
        before = ""
        for word in line.split():
            passed, keys = [], len(word) + 1
            for count in range(len(word)):
                passed += [
                    g.text.lower() for g in keyboard.suggest(before + word[:count], 3, passed)
                ]
                if word.lower() in passed:
                    keys = count + 1
                    break
            before, pressed = f"{before}{word} ", pressed + keys
        characters += len(before)
    assert 1 - pressed / characters > 0.5
