"""A network whose one factor is a state machine, and the plan that answers every wish of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.query import Assignment, Best, Marginals, Probability, Samples, Wish
from lmkit.engine.sequences import best, marginals, samples
from lmkit.engine.sequences.lattice import EMPTY, Lattice
from lmkit.engine.sequences.machine import SILENT
from lmkit.engine.sequences.trellis import MOST_ARCS, REMEDY, Trellis
from lmkit.engine.sequences.unfolding import NO_BEAM, Beam, unfold
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError
from lmkit.runtime.handles import Handle, held
from lmkit.runtime.kernels import in_parallel
from lmkit.runtime.memory import require_memory

ARCS_PER_POSITION = 512  # a first guess; room that is not used costs nothing
FIRST_ROOM = 1 << 18  # arcs at most
SPARE_STRINGS = 12  # that a search with a beam follows, beyond those that are wanted
NEGLIGIBLE = 9.0  # nats behind the likeliest string, at which a path cannot make another the best


class Alignment(NamedTuple):
    """A string of symbols, with the likeliest path that writes it."""

    probability: float  # the posterior, summed over all its paths
    options: np.ndarray  # of the path
    positions: np.ndarray  # at which it has written each symbol
    confidences: np.ndarray  # the posterior of each symbol near there


class Aligned(NamedTuple):
    alignments: list[Alignment]
    position: int  # up to which they go
    rest: "Transducer"  # which starts where they end


@dataclass(frozen=True)
class Alignments(Wish[Aligned]):
    """The k likeliest strings. With a `cut`, they end at the surest node of those positions."""

    k: int = 1
    cut: range | None = None


@dataclass(frozen=True)
class Transducer:
    """Its evidence is a `Lattice`, or a list of them, which gets a list of answers."""

    machine: Handle
    start: np.ndarray  # the state
    beam: Beam = NO_BEAM

    @classmethod
    def of(cls, machine: Any, start: Sequence[int], beam: Beam = NO_BEAM) -> "Transducer":
        return cls(held(machine), np.array(start, np.int64), beam)

    def plan(self, evidence: Lattice | list[Lattice], wish: Wish[Any]) -> "SequencePlan":
        if not isinstance(wish, Probability | Marginals | Best | Samples | Alignments):
            raise LmkitError(
                f"a lattice answers Probability, Marginals, Best or Samples, not {wish}"
            )
        if isinstance(wish, Marginals) and set(wish.names) - {"options"}:
            raise LmkitError("a lattice has no fixed variables; ask for the marginals of 'options'")
        return SequencePlan(self, evidence, wish)


@dataclass(slots=True, repr=False)
class SequencePlan(Described):
    network: Transducer
    evidence: Lattice | list[Lattice]
    wish: Wish[Any]

    def run(self) -> Any:
        if isinstance(self.evidence, Lattice):
            return self._answer(self.evidence)
        return in_parallel(self._answer, self.evidence)

    def _answer(self, lattice: Lattice) -> Any:
        trellis = self._unfolded(lattice)
        if isinstance(self.wish, Probability):
            return marginals.ending(trellis)[1] / math.log(10)
        if trellis.first_node[-2] == trellis.first_node[-1]:
            raise ImpossibleEvidenceError("the model gives the evidence probability zero")
        nodes = marginals.node_posteriors(trellis)
        match self.wish:
            case Marginals():
                return {"options": marginals.option_posteriors(trellis, nodes, len(lattice.word))}
            case Best(k):
                search = best.Search(k, Beam(k, math.inf), False, len(trellis.first_node) - 2)
                found = _best(trellis, nodes, search)
                return [Assignment(_named(lattice.word[path[0]]), p) for p, path in found]
            case Samples(count, seed):
                return _samples(trellis, nodes, lattice, count, np.random.default_rng(seed))
            case Alignments(k, cut):
                return self._aligned(trellis, nodes, k, cut)

    def _unfolded(self, lattice: Lattice) -> Trellis:
        """How many states the evidence reaches shows only now, so the room may have to grow."""
        network, positions = self.network, int(lattice.end[-1]) + 1
        room = min(ARCS_PER_POSITION * (positions + 16), FIRST_ROOM)
        trellis, done = Trellis.opening(network.start, positions, room), 1
        while (done := unfold(network.machine, lattice, network.beam, trellis, done)) < positions:
            trellis = trellis.with_room(2 * len(trellis.arcs), done)
        return trellis

    def _aligned(self, trellis: Trellis, nodes: np.ndarray, k: int, cut: range | None) -> Aligned:
        position, last, rest = len(trellis.first_node) - 2, nodes, self.network
        if cut:
            position, node = marginals.surest_node(trellis, nodes, cut.start, cut.stop)
            last = nodes * (np.arange(len(nodes)) == node)
            rest = replace(rest, start=trellis.states[node].copy())
        narrow = Beam(2 * k + SPARE_STRINGS, NEGLIGIBLE if k == 1 else math.inf)
        search = best.Search(k, NO_BEAM if rest.beam == NO_BEAM else narrow, True, position)
        alignments = []
        for probability, (options, symbols, positions) in _best(trellis, last, search):
            symbols, positions = symbols[written := symbols != SILENT], positions[written]
            confidences = marginals.symbol_posteriors(trellis, nodes, symbols, positions)
            alignments.append(Alignment(probability, options, positions, confidences))
        return Aligned(alignments, position, rest)

    def __str__(self) -> str:
        lattices = [self.evidence] if isinstance(self.evidence, Lattice) else self.evidence
        spans, options = (sum(len(each[i]) for each in lattices) for i in (1, 3))
        width, margin, _ = self.network.beam
        lines = [
            f"Evidence: {len(lattices):,} lattice{'s' * (len(lattices) != 1)} of {spans:,} spans "
            f"with {options:,} options.",
            "Plan: pass messages from left to right, one for each state of the machine"
            + ("." if isinstance(self.wish, Probability) else "; then read the answer backwards."),
        ]
        if self.network.beam != NO_BEAM:
            lines.append(
                f"It is not exact: a position keeps the best {width:,} within {margin:g} nats."
            )
        return "\n".join(lines)


def _best(
    trellis: Trellis, last: np.ndarray, search: best.Search
) -> list[tuple[float, np.ndarray]]:
    """Each with its posterior, likeliest first."""
    room = 64 * len(trellis.first_node)
    while (found := best.best(trellis, last, search, endings := np.empty(room, best.ENDING))) == [
        best.NONE
    ]:
        if (room := 4 * room) > MOST_ARCS:
            raise QueryTooLargeError(
                f"there are too many answers to rank; ask for fewer, or {REMEDY}"
            )
        require_memory(room * best.ENDING.itemsize, "ask for fewer answers")
    ranked = sorted(zip(endings["log_mass"][found].tolist(), found, strict=True), reverse=True)
    return [(min(math.exp(log), 1.0), best.path_of(endings, ending)) for log, ending in ranked]


def _samples(
    trellis: Trellis, nodes: np.ndarray, lattice: Lattice, count: int, random: "np.random.Generator"
) -> dict[str, np.ndarray]:
    """By W1, W2, ..., as far as the longest goes. A shorter one has EMPTY after its end."""
    positions, last = len(trellis.first_node) - 1, trellis.last_nodes
    require_memory(40 * positions * min(count, 10**30), "draw fewer samples")
    ends = last.start + random.choice(last.stop - last.start, count, p=nodes[last])
    options = samples.draw(trellis, ends, random.random((positions, count)))
    words = np.where(options == samples.NONE, EMPTY, lattice.word[options])
    words = np.take_along_axis(words, np.argsort(words == EMPTY, axis=0, kind="stable"), axis=0)
    return {f"W{i + 1}": row for i, row in enumerate(words) if (row != EMPTY).any()}


def _named(words: np.ndarray) -> dict[str, int]:
    return {f"W{i + 1}": word for i, word in enumerate(words[words != EMPTY].tolist())}
