"""Carries messages across many steps at once, for queries about a few that lie far apart."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.stationary import TOLERANCE, Stationary, StationaryPlan
from lmkit.runtime.errors import ImpossibleEvidenceError, QueryTooLargeError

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


@dataclass(slots=True, repr=False)
class StridesPlan(Described):
    """Visits only the times that are observed or asked about, and keeps a message for no other."""

    start: np.ndarray
    legs: dict[int, list[Stride]]  # that lead to each of those times, from 0 up
    likelihoods: dict[int, np.ndarray]
    asked: set[int]  # with none, the answer is log10 P(evidence)

    def run(self) -> Any:
        message, log, beliefs = self.start, 0.0, {}
        for time, strides in self.legs.items():
            for stride in strides:
                message = stride.forward(message)
            message = message * self.likelihoods.get(time, 1)
            if not (total := message.sum()) > 0:
                if self.asked:
                    raise ImpossibleEvidenceError(f"the chain cannot fit the evidence on S{time}")
                return -math.inf
            message, log = message / total, log + math.log10(total)
            if time in self.asked:
                beliefs[time] = message
        message = np.ones(len(self.start))
        for earlier, later in reversed(self._backward_legs()):
            message = message * self.likelihoods.get(later, 1)
            for stride in reversed(self.legs[later]):
                message = stride.backward(message / message.max())
            if earlier in beliefs:
                beliefs[earlier] = beliefs[earlier] * message
        return {f"S{time}": belief / belief.sum() for time, belief in beliefs.items()} or log

    def _backward_legs(self) -> list[tuple[int, int]]:
        first, last = min(self.asked, default=math.inf), max(self.likelihoods, default=0)
        return list(itertools.pairwise(time for time in self.legs if first <= time <= last))

    def __str__(self) -> str:
        lines = [
            f"Network: a chain S0, S1, ... over {len(self.start):,} states.",
            f"Plan: prune the variables after S{max(self.legs)}, and eliminate from S0 forward.",
        ]
        for earlier, later in itertools.pairwise(self.legs):
            strides = self.legs[later]
            way = (
                strides[0] if len(strides) == 1 else f"multiply by {len(strides):,} sparse factors"
            )
            observed = ", then by the evidence" if later in self.likelihoods else ""
            lines.append(f"  S{earlier} to S{later}: {way}{observed}")
        if legs := self._backward_legs():
            lines.append(f"Then pass the evidence back from S{legs[-1][1]} to S{legs[0][0]}.")
        return "\n".join(lines)
