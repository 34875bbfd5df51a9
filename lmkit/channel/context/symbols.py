"""A text as the context network reads it: a symbol for each word, sign, number and piece of code."""

from typing import NamedTuple

import numpy as np

from lmkit.engine.sequences.machine import mixed
from lmkit.runtime.kernels import kernel, leaf, signed

REACH = 6  # symbols on each side of a place
EDGE, NO_WORD, CODE, NUMBER = range(4)  # EDGE lies beyond the sentence
# A word that the network lacks is known by a hash of its last letters, which tell its part of speech.
FIRST_ENDING, ENDINGS, ENDING_LETTERS = 4, 2048, 3
FIRST_KNOWN = FIRST_ENDING + ENDINGS
SPACE, SIGN, DIGIT, LETTER, OTHER = range(5)  # of a character

ITEM = np.dtype([("start", np.int64), ("end", np.int64), ("case", np.int64)])


class Items(NamedTuple):
    """The stretches of a text that are symbols. REACH empty ones lie around each sentence."""

    items: np.ndarray
    places: np.ndarray  # of each token that is a word


@leaf
def key_of(word: np.ndarray) -> int:
    """A hash of a folded word, which stands for it whether or not a model has it."""
    key = signed(0)
    for letter in word:
        key = mixed(key, letter)
    return key


@leaf
def symbol_of(known: np.ndarray, letters: np.ndarray) -> int:
    """`known` has the keys of the network's own words and signs, in order."""
    return find(known, key_of(letters), unknown_symbol(letters)) if len(letters) else EDGE


@leaf
def find(known: np.ndarray, key: int, unknown: int) -> int:
    low, high = 0, len(known)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if known[middle] < key else (low, middle)
    return FIRST_KNOWN + low if low < len(known) and known[low] == key else signed(unknown)


@leaf
def unknown_symbol(letters: np.ndarray) -> int:
    for letter in letters:
        if kind_of(letter) != LETTER and letter != 39:  # an apostrophe
            return NUMBER if kind_of(letters[0]) == DIGIT else CODE
    ending = letters[max(len(letters) - ENDING_LETTERS, 0) :]
    return FIRST_ENDING + (key_of(ending) & (ENDINGS - 1))


@leaf
def kind_of(character: int) -> int:
    if 97 <= character | 32 <= 122 or 0xC0 <= character < 0x2000:
        return LETTER
    if 48 <= character <= 57:
        return DIGIT
    if character <= 32 or character == 0xA0 or character == 0x2029:
        return SPACE
    return SIGN if character < 0x2070 else OTHER


@kernel
def items_of(tokens: np.ndarray, first_token: np.ndarray, letters: np.ndarray) -> Items:
    """Of a `Scanned` text, with its folded `letters`."""
    spans = [(0, 0, 0)] * REACH
    places, done = np.zeros(len(tokens), np.int64), 0
    for sentence in range(len(first_token) - 1):
        following, stop = first_token[sentence + 1], len(letters)
        if following + 1 < len(tokens):  # the signs that touch the next sentence are its own
            stop = tokens[following + 1].start
            while stop > tokens[following - 1].end and kind_of(letters[stop - 1]) != SPACE:
                stop -= 1
        for i in range(first_token[sentence] + 1, following):
            if tokens[i].is_word:
                _add_between(spans, letters, done, tokens[i].start)
                places[i], done = len(spans), tokens[i].end
                spans.append((tokens[i].start, done, signed(tokens[i].case)))
        _add_between(spans, letters, done, stop)
        done = max(done, stop)
        for _ in range(REACH):
            spans.append((0, 0, 0))
    items = np.empty(len(spans), ITEM)
    for i, (start, end, case) in enumerate(spans):
        items[i].start, items[i].end, items[i].case = start, end, case
    return Items(items, places)


@kernel
def _add_between(
    spans: list[tuple[int, int, int]], letters: np.ndarray, start: int, stop: int
) -> None:
    """A run of one sign is a symbol, and so is the rest of a chunk without the signs at its end."""
    while start < stop:
        kind, end = kind_of(letters[start]), start + 1
        if kind == SIGN:
            spans.append((start, end, 0))
            while end < stop and letters[end] == letters[start]:
                end += 1
        elif kind != SPACE:
            while end < stop and kind_of(letters[end]) != SPACE:
                end += 1
            while kind_of(letters[end - 1]) == SIGN:
                end -= 1
            spans.append((start, end, 0))
        start = end
