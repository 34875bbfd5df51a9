"""Carries a message across many steps of one sparse factor."""

import math
from dataclasses import dataclass

import numpy as np

from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.stationary import TOLERANCE, Stationary, StationaryPlan
from lmkit.runtime.errors import QueryTooLargeError

# Costs are in sparse multiplications, about a nanosecond each.
MOST_WORK = 2e10
CALL_COST = 10_000  # of a step, however small
DENSE_SPEEDUP = 20
MOST_DENSE_STATES = 4000


@dataclass(frozen=True)
class Stride:
    """`count` steps, taken in the cheapest of three ways."""

    transitions: Transitions
    count: int

    def forward(self, distribution: np.ndarray) -> np.ndarray:
        if self._squares:
            return distribution @ self._power()
        if self._steps > self._most_steps:
            return self._settled(distribution)
        for _ in range(self._steps):
            distribution = self.transitions.forward(distribution)
        return distribution

    def backward(self, likelihood: np.ndarray) -> np.ndarray:
        if self._squares:
            return self._power() @ likelihood
        if self._steps > self._most_steps:
            raise QueryTooLargeError(
                f"evidence {self.count:,} steps later is too far off for a chain this large; "
                f"the limit is {self._most_steps:,} steps"
            )
        for _ in range(self._steps):
            likelihood = self.transitions.backward(likelihood)
        return likelihood

    @property
    def _steps(self) -> int:
        """The steps that matter: once a damped chain has surely jumped, its start is forgotten."""
        damping = max(self.transitions.damping, 0.01)
        return min(self.count, math.ceil(math.log(1e-17, damping))) if damping < 1 else self.count

    @property
    def _step_cost(self) -> int:
        return self.transitions.links.nnz + 4 * self.transitions.size + CALL_COST

    @property
    def _most_steps(self) -> int:
        return max(int(MOST_WORK / self._step_cost), 1000)

    @property
    def _squares(self) -> bool:
        size = self.transitions.size
        cost = 2 * self.count.bit_length() * (size**3 // DENSE_SPEEDUP + CALL_COST)
        return size <= MOST_DENSE_STATES and cost < self._steps * self._step_cost

    def _power(self) -> np.ndarray:
        power = step = self.transitions.dense()
        for bit in f"{self.count:b}"[1:]:
            power = power @ power @ step if bit == "1" else power @ power
            power /= power.sum(axis=1, keepdims=True)  # or squaring doubles each rounding error
        return power

    def _settled(self, distribution: np.ndarray) -> np.ndarray:
        """No step leads away from the stationary distribution, so coming close once is enough."""
        limit, error = StationaryPlan(self.transitions, distribution, Stationary()).run()
        tried = self._most_steps // 10
        for _ in range(tried):
            distribution = self.transitions.forward(distribution)
            if abs(distribution - limit).sum() <= TOLERANCE + error:
                return limit
        raise QueryTooLargeError(
            f"the chain is periodic or mixes slowly: it has not settled after {tried:,} steps; ask "
            f"for at most {self._most_steps:,} steps, or for the stationary distribution"
        )

    def __str__(self) -> str:
        if self._squares:
            way = f"square the dense matrix {self.count.bit_length() - 1} times"
        elif self._steps > self._most_steps:
            way = "step until the stationary distribution is reached"
        else:
            way = f"multiply by the sparse factor {self._steps:,} time{'s' * (self._steps > 1)}"
        return f"{way} ({self.transitions})"
