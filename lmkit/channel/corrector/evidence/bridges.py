"""How well each small word would join two tokens, by bigrams alone.

Any small word may be missing from any gap, and looking all of them up would take most of the
corrector's time. So each token's figures are kept from its first use.
"""

import math

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable, chances_of
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.text.tokens.chunks import END, START

BEFORE, AFTER = range(2)  # where the token stands
_ZERO, _STEPS = 128, 16  # a byte holds log10 of a pair's lift; it is 0 until that is known


def empty_bridges(tokens: int, small_words: int) -> np.ndarray:
    return np.zeros((tokens, 2, small_words), np.uint8)


@kernel
def learn(table: BackoffTable, small: np.ndarray, token: int, side: int, lifts: np.ndarray) -> None:
    """Fill in bridges[token, side]. `small` has the small words' rows of OPTION."""
    words = np.full((len(small) + 1, 3), END, np.int32)  # after which a word has no context
    words[-1, 2] = token
    for n, row in enumerate(small):
        words[n, 1 + side], words[n, 2 - side] = token, row.token
    chances = chances_of(table, words.ravel(), signed(START))
    for n, row in enumerate(small):
        alone = chances[-1] if side == AFTER else 10 ** -np.float64(row.surprisal_of_token)
        log = math.log10((chances[3 * n + 2] + 1e-30) / (alone + 1e-30))
        lifts[n] = min(max(int(_ZERO + _STEPS * log), 1), 255)


@leaf
def lift(bridges: np.ndarray, before: int, small: int, after: int) -> float:
    """log10 of how much likelier each of the two pairs is than its words apart, summed."""
    both = signed(bridges[before, BEFORE, small]) + signed(bridges[after, AFTER, small])
    return (both - 2 * _ZERO) / _STEPS
