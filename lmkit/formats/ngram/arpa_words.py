"""Moves and compares words eight bytes at a time.

A loop over a word's bytes costs a mispredicted branch, and an ARPA file is little else but words.
"""

import numpy as np

from lmkit.runtime.kernels import leaf, signed
from lmkit.runtime.lowering import load_eight, store_eight
from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import Strings

PADDING = 16  # bytes that may be touched from the start of a word on


def padded(words: Strings) -> Strings:
    return words._replace(data=np.append(words.data, np.zeros(PADDING, np.uint8)))


@leaf
def put_word(text: np.ndarray, size: int, words: Strings, word: int) -> int:
    """Append one of some `padded` words to a text that has PADDING to spare."""
    start = words.starts[word]
    length = words.stops[word] - start
    store_eight(text, size, load_eight(words.data, start))
    store_eight(text, size + 8, load_eight(words.data, start + 8))
    for i in range(PADDING, length):
        text[size + i] = words.data[start + i]
    return size + length


@leaf
def find_word(words: Strings, data: np.ndarray, at: int, likely: int) -> tuple[int, int]:
    """As `chunks.find` among `padded` words, but quicker if it is the `likely` one, and short."""
    start = words.starts[likely]
    length = words.stops[likely] - start
    if length < 8 and at + 8 <= len(data):
        differences = load_eight(data, at) ^ load_eight(words.data, start)
        if not differences << np.uint64(64 - 8 * length) and chunks.is_gap(data[at + length]):
            return likely, at + length
    number, stop = chunks.find(words, data, at)
    return signed(number), stop
