"""Finds a project's *slips*: the words that are misspelled, going by themselves and their counts.

A small neural network gives the probability, from each rare word's `features`.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.channel.lexicon.english import English
from lmkit.models.ngram.english import load as english_model
from lmkit.proofing.words.features import Features, describe
from lmkit.proofing.words.tally import Tally
from lmkit.text.tokens.word_list import shipped_lines

FILE = "slip-weights.tsv"
BIAS, OUTPUT = "bias", "output"  # the rows of the file that are no features


class Slip(NamedTuple):
    probability: float
    meanings: Sequence[str]  # the likeliest first


def judge(tally: Tally, texts: int) -> dict[str, Slip]:
    """Each rare word of a tally's first texts that is near enough to another to be a slip for it."""
    words, meanings, features = describe(tally, texts, built_in_english())
    chances = probabilities(features, shipped_weights()).tolist() if words else []
    return dict(zip(words, map(Slip, chances, meanings), strict=True))


def probabilities(features: Features, weights: dict[str, np.ndarray]) -> np.ndarray:
    """One hidden layer of rectified units, the last of which is constant."""
    inputs = np.column_stack([*features.values()])
    hidden = inputs @ np.array([weights[name] for name in features]) + weights[BIAS]
    return 0.5 + np.tanh(np.maximum(hidden, 0) @ weights[OUTPUT] / 2) / 2  # the logistic


@cache
def built_in_english() -> English:
    """The network was fitted to its frequencies, so it serves whichever model reads the prose."""
    return English(english_model(), None)


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    return {name: np.array(row, float) for name, *row in map(str.split, shipped_lines(FILE))}
