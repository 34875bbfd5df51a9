"""A network whose one factor is a state machine, and its plans for a lattice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from lmkit.engine.query import Marginals, Plan, Samples, Wish
from lmkit.engine.sequences import best, marginals
from lmkit.engine.sequences.conditionals import ConditionalsPlan
from lmkit.engine.sequences.lattice import EMPTY, Lattice, Lattices
from lmkit.engine.sequences.machine import SILENT
from lmkit.engine.sequences.passes import TrellisPasses, ranked
from lmkit.engine.sequences.plan import BatchPlan, Passes, SequencePlan
from lmkit.engine.sequences.trellis import Trellis
from lmkit.engine.sequences.unfolding import NO_BEAM, Beam, unfold
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.handles import Handle, held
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
    """Its evidence is a `Lattice`; a list of them, which gets a list of answers; or `Lattices`."""

    machine: Handle
    start: np.ndarray  # the state
    beam: Beam = NO_BEAM

    @classmethod
    def of(cls, machine: Any, start: Sequence[int], beam: Beam = NO_BEAM) -> "Transducer":
        return cls(held(machine), np.array(start, np.int64), beam)

    def plan(self, evidence: Lattice | list[Lattice] | Lattices, wish: Wish[Any]) -> Plan[Any]:
        if isinstance(evidence, Lattices):
            return ConditionalsPlan(self.machine, self.start, self.beam, evidence, wish)
        if not isinstance(evidence, Lattice):
            return BatchPlan([self.plan(each, wish) for each in evidence])
        if isinstance(wish, Alignments):
            return AlignmentsPlan(self, evidence, wish)
        return LatticePlan(self, evidence, wish)

    def summed(self, lattice: Lattice, _wish: Wish[Any]) -> TrellisPasses:
        """How many states the evidence reaches shows only now, so the room may have to grow."""
        positions = int(lattice.end[-1]) + 1
        room = min(ARCS_PER_POSITION * (positions + 16), FIRST_ROOM)
        trellis, done = Trellis.opening(self.start, positions, room), 1
        while (done := unfold(self.machine, lattice, self.beam, trellis, done)) < positions:
            trellis = trellis.with_room(2 * len(trellis.arcs), done)
        return TrellisPasses(trellis)

    def describe_method(self, passes: str) -> str:
        return f"Plan: pass a message for each state of the machine; {passes}.{self.beam.caveat}"


class Unfolding(Protocol):
    """A way to compose a lattice with a network."""

    def summed(self, lattice: Lattice, wish: Wish[Any], /) -> Passes: ...

    def describe_method(self, passes: str) -> str: ...


class LatticePlan(SequencePlan):
    """The answer has the posteriors of the "options", or the words W1, W2, ... of some paths."""

    def __init__(self, unfolding: Unfolding, lattice: Lattice, wish: Wish[Any]) -> None:
        super().__init__(wish)
        self.unfolding, self.lattice = unfolding, lattice
        if isinstance(wish, Marginals):
            self._require_variables(wish.names)
        if isinstance(wish, Samples):
            positions = int(lattice.end[-1]) + 1
            require_memory(40 * positions * min(wish.count, 10**30), "draw fewer samples")

    def _require_variables(self, names: tuple[str, ...]) -> None:
        if set(names) - {"options"}:
            raise LmkitError("a lattice has no fixed variables; ask for the marginals of 'options'")

    def _forward(self) -> Passes:
        return self.unfolding.summed(self.lattice, self.wish)

    def _marginals(self, passes: Passes, _names: tuple[str, ...]) -> dict[str, np.ndarray]:
        return {"options": passes.posteriors(len(self.lattice.word))}

    def _states(self, options: np.ndarray) -> dict[str, int]:
        words = self.lattice.word[options]
        return {f"W{i + 1}": word for i, word in enumerate(words[words != EMPTY].tolist())}

    def _samples(self, options: np.ndarray) -> dict[str, np.ndarray]:
        """As far as the longest goes. A shorter one has EMPTY after its end."""
        words = np.where(options < 0, EMPTY, self.lattice.word[options])
        words = np.take_along_axis(words, np.argsort(words == EMPTY, axis=0, kind="stable"), axis=0)
        return {f"W{i + 1}": row for i, row in enumerate(words) if (row != EMPTY).any()}

    def __str__(self) -> str:
        return (
            f"Evidence: a lattice of {len(self.lattice.end):,} spans with "
            f"{len(self.lattice.word):,} options.\n{self.unfolding.describe_method(self._passes())}"
        )


class AlignmentsPlan(LatticePlan):
    def __init__(self, network: Transducer, lattice: Lattice, wish: Alignments) -> None:
        super().__init__(network, lattice, Marginals())
        self.network, self.k, self.cut = network, wish.k, wish.cut

    def _read(self, passes: TrellisPasses) -> Aligned:
        return self._aligned(passes.trellis, passes.pass_back()[0], self.k, self.cut)

    def _aligned(self, trellis: Trellis, nodes: np.ndarray, k: int, cut: range | None) -> Aligned:
        position, last, rest = len(trellis.first_node) - 2, nodes, self.network
        if cut:
            position, node = marginals.surest_node(trellis, nodes, cut.start, cut.stop)
            last = nodes * (np.arange(len(nodes)) == node)
            rest = replace(rest, start=trellis.states[node].copy())
        narrow = Beam(2 * k + SPARE_STRINGS, NEGLIGIBLE if k == 1 else math.inf)
        search = best.Search(k, NO_BEAM if rest.beam == NO_BEAM else narrow, True, position)
        alignments = []
        for log, (options, symbols, positions) in ranked(trellis, last, search):
            symbols, positions = symbols[written := symbols != SILENT], positions[written]
            confidences = marginals.symbol_posteriors(trellis, nodes, symbols, positions)
            alignments.append(Alignment(math.exp(log), options, positions, confidences))
        return Aligned(alignments, position, rest)
