"""Chooses between `a` and `an` by how the next word starts, be it a word, an acronym or code.

It is a logistic regression on hashed prefixes, each with the kind of character that follows it. So
it has learned `an hour` and `a user`, and that a letter before a capital or a sign is read by name.
"""

import numpy as np

from lmkit.channel.context.symbols import DIGIT, LETTER, kind_of
from lmkit.engine.sequences.machine import mixed
from lmkit.runtime.kernels import leaf, signed

WEIGHTS = 1 << 15
LONGEST_PREFIX = 5
FEATURES = 2 * LONGEST_PREFIX
_UNSPOKEN, _VOWELS = tuple(b"`'\"*_[($"), tuple(b"aeiouy")
_END, _CAPITAL, _VOWEL, _CONSONANT = range(4)


@leaf
def odds_of_an(weights: np.ndarray, text: np.ndarray, start: int, scratch: np.ndarray) -> float:
    """log10 of them, before text[start:]."""
    total = 0.0
    for feature in scratch[: features(text, start, scratch)]:
        total += weights[feature]
    return total


@leaf
def features(text: np.ndarray, start: int, found: np.ndarray) -> int:
    """Put those of text[start:] in `found`, and return how many there are."""
    while start < len(text) and signed(text[start]) in _UNSPOKEN:
        start += 1
    size, prefix = 0, signed(0)
    for place in range(start, min(start + LONGEST_PREFIX, len(text))):
        if kind_of(text[place]) != LETTER and kind_of(text[place]) != DIGIT:
            break
        prefix = mixed(prefix, signed(text[place]) | 32)
        following = _sound(signed(text[place + 1])) if place + 1 < len(text) else _END
        found[size] = prefix & (WEIGHTS - 1)
        found[size + 1] = mixed(prefix, following) & (WEIGHTS - 1)
        size += 2
    return size


@leaf
def _sound(character: int) -> int:
    if kind_of(character) != LETTER:
        return _END
    if character < 97:
        return _CAPITAL
    return _VOWEL if character in _VOWELS else _CONSONANT
