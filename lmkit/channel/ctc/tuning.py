"""Fits a decoder's two settings to transcribed examples."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lmkit.text.tokens.tokenizer import Tokenizer

WEIGHTS = 0.8, 2.0, 0.4, 0.1
STEPS = (0.4, 2.0), (0.2, 1.0), (0.1, 0.5)  # of the weight and the bonus
MOST_WEIGHT, MOST_BONUS = 5.0, 20.0
_WORDS = Tokenizer("words")


def word_errors(found: str, wanted: str) -> int:
    """The edit distance between two texts' words. Case and punctuation do not count."""
    ours, theirs = (np.array(_WORDS.prepare(each).split(), object) for each in (found, wanted))
    row = steps = np.arange(len(theirs) + 1)
    for word in ours:
        row = np.minimum(row + 1, np.append(row[0] + 1, row[:-1] + (theirs != word)))
        row = np.minimum.accumulate(row - steps) + steps  # which adds the dropped words
    return int(row[-1])


def best_settings(
    errors: Callable[[float, float], int], weight: float, bonus: float
) -> tuple[float, float]:
    """By pattern search: go to the best neighbour while there is a better, in ever smaller steps.

    A few examples leave wide plateaus, so a coarse sweep of the weight chooses where to start.
    """
    count = cache(errors)
    weight = min([weight, *WEIGHTS], key=lambda each: count(each, bonus))
    for across, up in STEPS:
        while True:
            around = [
                (round(weight + i * across, 6), round(bonus + j * up, 6))
                for i in (-1, 0, 1)
                for j in (-1, 0, 1)
            ]
            allowed = (s for s in around if 0 <= s[0] <= MOST_WEIGHT and abs(s[1]) <= MOST_BONUS)
            best = min([(weight, bonus), *allowed], key=lambda settings: count(*settings))
            if best == (weight, bonus):
                break
            weight, bonus = best
    return weight, bonus
