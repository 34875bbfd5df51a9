"""Kernels that compare the spellings of two words, as arrays of code points."""

import numpy as np

from lmkit.runtime.kernels import leaf
from lmkit.text.tokens.chunks import Strings

LETTER, SWAP = 1, 2  # a letter is added, dropped or changed; or two neighbours change places
_APOSTROPHE, _S = b"'s"


@leaf
def is_possessive(word: np.ndarray) -> bool:
    return bool(len(word) > 2 and word[-2] == _APOSTROPHE and word[-1] == _S)


@leaf
def same_start(a: np.ndarray, b: np.ndarray) -> int:
    same = 0
    while same < min(len(a), len(b)) and a[same] == b[same]:
        same += 1
    return same


@leaf
def same_but_for_doubling(a: np.ndarray, b: np.ndarray) -> bool:
    i = j = 0
    while i < len(a) or j < len(b):
        if 0 < i < len(a) and a[i] == a[i - 1]:
            i += 1
        elif 0 < j < len(b) and b[j] == b[j - 1]:
            j += 1
        elif i < len(a) and j < len(b) and a[i] == b[j]:
            i, j = i + 1, j + 1
        else:
            return False
    return True


@leaf
def single_edit(a: np.ndarray, b: np.ndarray) -> int:
    """The one edit that lies between two words, or 0."""
    start, i, j = same_start(a, b), len(a), len(b)
    while start < min(i, j) and a[i - 1] == b[j - 1]:
        i, j = i - 1, j - 1
    if i == j == start + 2:
        return SWAP * (a[start] == b[start + 1] and a[start + 1] == b[start])
    return LETTER * (max(i, j) == start + 1)


@leaf
def decode(strings: Strings, number: int, letters: np.ndarray) -> int:
    """Put a word's code points in `letters`, and return how many there are."""
    size = 0
    for byte in strings.data[strings.starts[number] : strings.stops[number]]:
        if byte >> 6 == 2:
            letters[size - 1] = letters[size - 1] << 6 | byte & 63
        elif size < len(letters):
            letters[size] = byte & (
                127 if byte < 128 else 31 if byte < 224 else 15 if byte < 240 else 7
            )
            size += 1
    return size
