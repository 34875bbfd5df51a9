import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.proofing.words.cutting import IN_PROSE, Words
from lmkit.text.tokens.vocabulary import Lines


def in_order(text):
    words = Words.of(text)
    found = list(english_dictionary().words.words.pick(words.common))
    for use, word in zip(words.rare, Lines(words.letters), strict=True):
        assert word == text[use["start"] : use["end"]].lower() or word == "."
        found.insert(use["place"], word)
    return found


@given(st.lists(st.text("thEAR_1-", max_size=11), max_size=9).map(" ".join))
def test_against_a_pattern(text):
    parts = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    assert in_order(text) == [part.lower() for part in parts if len(part) > 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("readHTTPFile(max_len)", "read http file max len"),
        (r"\fBbold\fP %dth \param size", "size"),
        ("see http://host/path and name@host", "see and"),
        ("key aGVsbG8gd29ybGQxMjM= 9f86d081884c7d65", "key"),
        ("größe 日本size", ". size"),
        ("\ud800\0@", ""),
    ],
)
def test_what_is_a_word(text, words):
    assert in_order(text) == words.split()


def test_prose_is_read_however_long_its_line():
    text = "some wrds " * 1000
    assert not len(Words.of(text).rare)
    assert (Words.of(text, text).rare["looks"] & IN_PROSE > 0).sum() == 1000
