"""The one driver: sum from the left, and read the answer to any wish from the right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.query import Assignment, Best, Marginals, Plan, Probability, Samples, Wish
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, require_positive
from lmkit.runtime.parallel.threads import in_parallel


class Path(NamedTuple):
    log10: float  # of its posterior
    options: np.ndarray


@dataclass(frozen=True)
class Paths(Wish[list[Path]]):
    """As `Best`, for paths so long that their posteriors underflow."""

    k: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", require_positive("k", self.k))


class Passes(Protocol):
    """Evidence that has been summed from the left. A path is a series of its *options*."""

    log10: float  # P(evidence)

    def posteriors(self, options: int) -> np.ndarray:
        """For each option, how often a path is expected to take it."""

    def best(self, k: int) -> list[Path]: ...

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        """A column of options for each path, in order. Where it has none, the entry is negative."""


class SequencePlan(Described):
    """A subclass says how to sum, and what the options mean."""

    def __init__(self, wish: Wish[Any]) -> None:
        if not isinstance(wish, Probability | Marginals | Best | Paths | Samples):
            raise LmkitError(
                f"a lattice or a chain answers Probability, Marginals, Best or Samples, not {wish}"
            )
        self.wish: Wish[Any] = wish

    def run(self) -> Any:
        if isinstance(self.wish, Probability):
            return self._forward().log10
        return self.run_with_probability()[1]

    def run_with_probability(self) -> tuple[float, Any]:
        """log10 P(evidence) too, which any other answer finds on its way."""
        passes = self._forward()
        if passes.log10 == -math.inf:
            raise ImpossibleEvidenceError("the model gives the evidence probability zero")
        return passes.log10, self._read(passes)

    def _read(self, passes: Any) -> Any:
        match self.wish:
            case Marginals(names):
                return self._marginals(passes, names)
            case Paths(k):
                return passes.best(k)
            case Best(k):
                paths = passes.best(k)
                return [Assignment(self._states(path), min(10**log, 1.0)) for log, path in paths]
            case Samples(count, seed):
                return self._samples(passes.draw(count, np.random.default_rng(seed)))

    def _forward(self) -> Passes:
        raise NotImplementedError

    def _marginals(self, passes: Any, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def _states(self, options: np.ndarray) -> dict[str, int]:
        raise NotImplementedError

    def _samples(self, options: np.ndarray) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def _passes(self) -> str:
        """For a printed plan."""
        if isinstance(self.wish, Best | Paths):
            return "sum and maximize forwards, then trace the best paths back"
        if isinstance(self.wish, Samples):
            return "sum forwards, then draw paths backwards"
        return "sum forwards" + ", then backwards" * (not isinstance(self.wish, Probability))


@dataclass(slots=True, repr=False)
class BatchPlan(Described):
    """A list of evidence gets a list of answers, which are found on threads."""

    plans: Sequence[Plan[Any]]

    def run(self) -> list[Any]:
        return in_parallel(lambda plan: plan.run(), self.plans)

    def __str__(self) -> str:
        first = f" The first:\n{self.plans[0]}" if self.plans else ""
        return f"A batch of {len(self.plans):,}, each solved by itself.{first}"
