"""The joint posterior of some of a chain's variables, by the chain rule."""

import math

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.chain.elimination import Step, place_of, values_of
from lmkit.engine.query import Marginals, Plannable
from lmkit.runtime.errors import LmkitError, QueryTooLargeError
from lmkit.runtime.memory import require_memory

MOST_QUERIES = 10_000
REMEDY = "ask about fewer variables at once, or for the Best assignments"


class ConditioningPlan(Described):
    """Observes each value of the first variable in turn, and asks about the others."""

    def __init__(
        self, chain: Plannable[list[Step]], size: int, steps: list[Step], names: tuple[str, ...]
    ) -> None:
        if not names or len(set(names)) < len(names):
            raise LmkitError("name one variable or more for a joint posterior, and each once")
        self.chain, self.steps, self.names = chain, steps, names
        widths = [len(values_of(steps[place_of(name, steps)])) for name in names]
        self.queries = math.prod(widths[:-1])
        if self.queries > MOST_QUERIES:
            raise QueryTooLargeError(f"this joint takes over {MOST_QUERIES:,} queries; {REMEDY}")
        require_memory(16 * min(size ** len(names), 10**30), REMEDY)

    def run(self) -> np.ndarray:
        return self._joint(self.steps, *self.names)

    def _joint(self, steps: list[Step], name: str, *others: str) -> np.ndarray:
        marginal = self.chain.plan(steps, Marginals((name,))).run()[name]
        if not others:
            return marginal
        joint = np.zeros(marginal.shape * (1 + len(others)))
        place = place_of(name, steps)
        for value in np.flatnonzero(marginal > 0).tolist():
            given = [*steps[:place], value, *steps[place + 1 :]]
            joint[value] = marginal[value] * self._joint(given, *others)
        return joint

    def __str__(self) -> str:
        *first, last = self.names
        if not first:
            return str(self.chain.plan(self.steps, Marginals((last,))))
        return (
            f"Plan: find the posterior of {last} given each of {self.queries:,} values of "
            f"{', '.join(first)}, and multiply by the posterior of those."
        )
