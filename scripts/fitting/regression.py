"""Chooses weights by conditional logistic regression over the options of each word.

An option's log posterior is linear in the weights, plus what its context says of it. That is held
still for one step, and is then worked out anew.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import optimize, sparse

from fitting.choices import Choice
from lmkit.channel.corrector.evidence.features import NAMES, Weights

# The loss is (1 - P(right) ** q) / q. Unlike a logarithm it is bounded, as some labels are wrong.
Q = 0.5
# These are set by hand, as the sets cannot tell them. Every other weight is fitted.
FIXED = {
    "rate": 1.35,  # or it grows until a long, clean text can have no typo at all
    "grammar_rate": 0.4,  # a step holds the rate still, so it cannot see what a slip says of that
    "non_word": -3.5,  # only its lead over `new` shows here, but languages compare the sum
}
PENALTY = 1.0  # on the squared distance from the plain noisy channel


class Problem:
    def __init__(self, weighed: list[tuple[float, Choice]], weights: Weights) -> None:
        """Each choice comes with its importance, and was collected under `weights`."""
        importance, choices = zip(*weighed, strict=True)
        features, self.logs, self.is_right, self.is_edit = map(
            np.concatenate, zip(*choices, strict=True)
        )
        self.features, self.weights = sparse.csr_array(features.astype(float)), weights
        sizes = [len(choice.logs) for choice in choices]
        self.group = np.repeat(np.arange(len(sizes)), sizes)
        self.firsts = np.cumsum([0, *sizes[:-1]])
        self.importance = np.array(importance) * np.bincount(self.group, self.is_right).clip(max=1)

    def posteriors(self, vector: np.ndarray, power: float) -> np.ndarray:
        logs = power * (self.logs + self.features @ (vector - self.weights.vector))
        chance = 10 ** (logs - np.maximum.reduceat(logs, self.firsts)[self.group]).clip(-60)
        return chance / np.add.reduceat(chance, self.firsts)[self.group]

    def loss(self, vector: np.ndarray, power: float = 1.0) -> tuple[float, np.ndarray]:
        chance = self.posteriors(vector, power)
        wanted = np.add.reduceat(chance * self.is_right, self.firsts) + 1e-70
        gain = self.importance * wanted**Q
        slope = gain[self.group] * chance * (1 - self.is_right / wanted[self.group])
        return (self.importance - gain).sum() / Q, power * math.log(10) * (slope @ self.features)

    def solved(self, plain: np.ndarray, without: str = "") -> Weights:
        """`without` is a feature whose weight is held at 0."""
        scale = np.sqrt(self.features.power(2).sum(axis=0) / 100 + 1)  # conditions the problem

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            loss, slope = self.loss(scaled / scale)
            distance = scaled / scale - plain
            return loss + PENALTY * distance @ distance, (slope + 2 * PENALTY * distance) / scale

        fixed = FIXED | ({without: 0.0} if without else {})
        limits = np.array([(fixed[n],) * 2 if n in fixed else (-np.inf, np.inf) for n in NAMES])
        bounds = limits * scale[:, None]
        start, options = self.weights.vector * scale, {"maxiter": 150, "ftol": 1e-7}
        found = optimize.minimize(objective, start, jac=True, bounds=bounds, options=options)
        vector = (found.x / scale).round(2).astype(np.float32)
        posteriors = partial(self.posteriors, vector)
        return Weights(vector, calibrating_power(posteriors, self.is_right, self.is_edit))


def calibrating_power(
    posteriors: Callable[[float], np.ndarray], is_right: np.ndarray, is_edit: np.ndarray
) -> float:
    """The one under which the edits that are made have the least squared error."""
    made = is_edit & (posteriors(1.0) > 0.5)
    powers = np.arange(0.3, 1.3, 0.05).round(2).tolist()
    return min(powers, key=lambda power: ((posteriors(power) - is_right)[made] ** 2).sum())
