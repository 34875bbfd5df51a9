"""Runs the backward passes over a trellis, and finds them room."""

import math
from typing import Any

import numpy as np

from lmkit.engine.sequences import best, marginals, samples
from lmkit.engine.sequences.plan import Path
from lmkit.engine.sequences.trellis import MOST_ARCS, REMEDY, Trellis
from lmkit.engine.sequences.unfolding import Beam
from lmkit.runtime.errors import QueryTooLargeError
from lmkit.runtime.memory import require_memory


class TrellisPasses:
    def __init__(self, trellis: Any) -> None:
        """Takes a `Trellis`, or another named tuple that overrides `lay_arcs`."""
        self.trellis, self.positions = trellis, len(trellis.first_node) - 1
        self.last, log = marginals.ending(trellis)
        self.log10 = log / math.log(10)

    def posteriors(self, options: int) -> np.ndarray:
        return self.pass_back(options)[1]

    def pass_back(self, options: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The posteriors of the nodes, and of the options if their number is given."""
        posteriors = self.last.copy(), np.zeros(options)
        marginals.pass_back(self.trellis, *posteriors)
        return posteriors

    def best(self, k: int) -> list[Path]:
        k = min(k, MOST_ARCS)
        search = best.Search(k, Beam(k, math.inf), False, self.positions - 1)
        found = ranked(self.trellis, self.last, search)
        return [Path(log / math.log(10), path[0]) for log, path in found]

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        first = self.trellis.first_node[-2]
        ends = first + random.choice(len(self.last) - first, count, p=self.last[first:])
        return samples.draw(self.trellis, ends, random.random((self.positions, count)))


def ranked(
    trellis: Trellis, last: np.ndarray, search: best.Search
) -> list[tuple[float, np.ndarray]]:
    """The best paths or strings, each with its log posterior, likeliest first."""
    room = min(64 * len(trellis.first_node), MOST_ARCS)
    while (found := best.best(trellis, last, search, endings := np.empty(room, best.ENDING))) == [
        best.NONE
    ]:
        if (room := 4 * room) > MOST_ARCS:
            raise QueryTooLargeError(
                f"there are too many answers to rank; ask for fewer, or {REMEDY}"
            )
        require_memory(room * best.ENDING.itemsize, "ask for fewer answers")
    logs = sorted(zip(endings["log_mass"][found].tolist(), found, strict=True), reverse=True)
    return [(min(log, 0.0), best.path_of(endings, ending)) for log, ending in logs]
