"""The places of the property that taking a suggestion loses no word, for every interface."""

import re

SENTENCES = [
    "He will call us in the morning.",
    "We can go home at one, or so.",
    "It is a way to get her out of it",
    "Put some thing on the table (not the bed) for me.",
    'She said "no" & left 20 dollars with Kaelen',
    "Run kubectl on it - it's not able to stand up.",
    "The man is king of all he sees 😀 and more",
    "Be here by ten:\nthe ship is ready to sail",
]
# Each makes a word together with some word above: `again`, `ago`, `together`, `thinking`.
TYPED = ["a", "aga", "to", "thin", "be", "some", "wh", "for", "th", "un", "o"]


def places(sentences=SENTENCES):
    """The text before and after the caret, at the start of each word, and the letters to type."""
    for sentence in sentences:
        for word in re.finditer(r"(?<!\S)\S", sentence):
            for typed in TYPED:
                yield sentence[: word.start()], sentence[word.start() :], typed


def traps():
    """A few places, for interfaces that are slow to drive."""
    return [
        ("He will call us ", "in the morning", "aga"),
        ("We can ", "go home", "a"),
        ("It is a way to ", "get her out", "for"),
        ("😀 Put ", "thing on it", "some"),
        ("The man is ", "king of all", "thin"),
    ]


def assert_kept(before, after, result):
    """Both texts stand as they were, around one or more whole words."""
    added = result.removeprefix(before).removesuffix(after)
    assert before + added + after == result
    assert re.fullmatch(r"\w[\w' ]* ", added), result
