"""Cuts a query where observed words d-separate the hidden ones, and combines the parts' answers.

No factor reaches across order - 1 observed words, so the words on either side are independent.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from lmkit.display.tables import Described
from lmkit.engine.chain.elimination import Step
from lmkit.engine.query import Assignment, Best, Plannable

MOST_COMBINED = 1000  # answers; more are quicker to trace through one trellis


def independent_parts(
    steps: list[Step], hidden: list[int], context: int, can_open: Callable[[list[Any]], bool]
) -> list[slice]:
    """Stretches of steps that overlap in `context` observed words.

    Each is posed as if it opened the sentence. That changes only the factors of those words, which
    are constants, so it is enough that they `can_open` one.
    """
    cuts = [
        place
        for before, place in itertools.pairwise(hidden)
        if place - before > context and can_open(steps[place - context : place])
    ]
    return list(map(slice, [0, *(cut - context for cut in cuts)], [*cuts, len(steps)]))


class SeparatedPlan(Described):
    """Solves one part at a time, so only one part's messages are ever in memory."""

    def __init__(
        self, chain: Plannable[list[Step]], steps: list[Step], parts: list[slice], wish: Best
    ) -> None:
        self.k, self.plans = wish.k, [chain.plan(steps[part], wish) for part in parts]
        self.names = [
            [f"W{i + 1}" for i in range(part.start, part.stop) if not isinstance(steps[i], int)]
            for part in parts
        ]

    def run(self) -> list[Assignment]:
        names = list(itertools.chain(*self.names))
        return [
            Assignment(dict(zip(names, states, strict=True)), probability)
            for states, probability in best_together((plan.run() for plan in self.plans), self.k)
        ]

    def __str__(self) -> str:
        lines = [
            f"Plan: observed words d-separate the hidden ones into {len(self.plans):,} parts, "
            "so solve each by itself and combine their best answers."
        ]
        for names in self.names:
            how = "eliminate from left to right" if names[1:] else "multiply its factors"
            lines.append(f"  {', '.join(names)}: {how}")
        return "\n".join(lines)


def best_together(rankings: Iterable[list[Assignment]], k: int) -> list[tuple[list[int], float]]:
    """The k likeliest ways to take an answer from each of some independent queries.

    They are ranked by logarithms, as a product of many posteriors underflows.
    """
    best: list[tuple[float, Any]] = [(0.0, None)]  # each with its answers as a linked list
    for ranking in rankings:
        logs = [(math.log(each.probability or math.ulp(0)), each) for each in ranking]
        # The i-th best with the j-th is behind i * j - 1 other pairs.
        pairs = (
            (so_far + log, (earlier, answer))
            for place, (so_far, earlier) in enumerate(best, 1)
            for log, answer in logs[: k // place]
        )
        best = heapq.nlargest(k, pairs, key=itemgetter(0))
    return [_joined(answers) for _, answers in best]


def _joined(answers: Any) -> tuple[list[int], float]:
    states: list[int] = []
    product = 1.0
    while answers:
        answers, last = answers
        states += reversed(last.states.values())
        product *= last.probability
    return states[::-1], product
