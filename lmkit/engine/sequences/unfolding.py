"""The forward pass: token passing over a lattice, a position at a time, with an optional beam."""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.sequences.lattice import EMPTY, Lattice
from lmkit.engine.sequences.machine import SILENT, step
from lmkit.engine.sequences.trellis import ARC, Trellis
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import bit_length

BINS = 64  # of the histogram by which the best nodes are chosen
DROPPED = -1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Beam(NamedTuple):
    """A position keeps at most `width` nodes, and none that is over `margin` nats behind its best.

    Where many are in the running, the margin is cut by `narrowing` times the log of their number.
    So time goes to clear stretches too, where a wide margin is cheap.
    """

    width: int
    margin: float
    narrowing: float = 0.0

    @property
    def caveat(self) -> str:
        """For a printed plan."""
        kept = f"a position keeps the best {self.width:,} within {self.margin:g} nats"
        return "" if self == NO_BEAM else f"\nIt is not exact: {kept}."


NO_BEAM = Beam(2**62, math.inf)


_CANDIDATE = np.dtype(
    [
        ("peak", np.float64),  # the log weight of the best path into it
        ("inflow", np.float64),  # of all paths, as a multiple of that one's
        ("slot", np.int32),
        ("node", np.int32),  # its number in the trellis, or DROPPED
    ]
)


class _Draft(NamedTuple):
    """One position, before it is pruned. Its arcs have their paths' log weights for shares."""

    states: np.ndarray
    candidates: np.ndarray
    arcs: np.ndarray
    slots: np.ndarray  # a hash table of the candidates' numbers, plus one
    ranks: np.ndarray  # by bin of a histogram


@kernel
def unfold(handle: Any, lattice: Lattice, beam: Beam, trellis: Trellis, position: int) -> int:
    """Fill in the trellis from a position on. Returns the first that it has no room for."""
    first_node, width = trellis.first_node, trellis.states.shape[1]
    draft, last = _draft(min(16 * len(lattice.word), 1024), width), 0
    while last < len(lattice.end) and lattice.end[last] < position:
        last += 1
    while position < len(first_node) - 1:
        first, most = last, 0
        while last < len(lattice.end) and lattice.end[last] == position:
            start, options = lattice.start[last], lattice.first_option
            most += (first_node[start + 1] - first_node[start]) * (
                options[last + 1] - options[last]
            )
            last += 1
        if max(first_node[position], trellis.first_arc[position]) + most >= len(trellis.arcs):
            break
        if most >= len(draft.arcs):
            draft = _draft(2 * most, width)
        running = max(first_node[position] - first_node[position - 1], 1)
        margin = max(beam.margin - beam.narrowing * math.log(running), beam.margin / 4)
        task = first, last, (2 << bit_length(most)) - 1, margin
        best, candidates, arcs = _expand(handle.value, lattice, task, trellis, draft)
        _choose(Beam(beam.width, margin, 0.0), best, candidates, trellis, position, draft)
        _keep(draft.arcs[:arcs], draft.candidates[:candidates], trellis, position, draft)
        position += 1
    return position


@kernel
def _draft(size: int, width: int) -> _Draft:
    states, slots = np.empty((size, width), np.int64), np.zeros(2 << bit_length(size), np.int32)
    candidates, arcs = np.empty(size, _CANDIDATE), np.empty(size, ARC)
    return _Draft(states, candidates, arcs, slots, np.empty(BINS + 2, np.int64))


@leaf
def _expand(
    machine: Any,
    lattice: Lattice,
    task: tuple[int, int, int, float],
    trellis: Trellis,
    draft: _Draft,
) -> tuple[float, int, int]:
    """Draft the arcs of some spans. Returns the best log weight, and how many nodes and arcs."""
    first, last, mask, margin = task
    states, log_mass = trellis.states, trellis.log_mass
    best, nodes, arcs = -math.inf, 0, 0
    for span in range(first, last):
        sources = trellis.first_node[lattice.start[span] : lattice.start[span] + 2]
        for option in range(lattice.first_option[span], lattice.first_option[span + 1]):
            word, log_likelihood = lattice.word[option], math.log(lattice.likelihood[option])
            for source in range(sources[0], sources[1]):
                log, floor = log_mass[source] + log_likelihood, best - margin
                if log <= floor:
                    break
                if word == EMPTY:
                    weight, symbol = 0.0, SILENT
                    _copy(states[source], draft.states[nodes])
                else:
                    after = draft.states[nodes]
                    weight, symbol = step(machine, states[source], word, after, floor - log)
                log += weight
                if log > floor:
                    target = _merged(draft, nodes, mask, log)
                    arc = draft.arcs[arcs]
                    arc.share, arc.source, arc.target = log, source, target
                    arc.option, arc.symbol = option, symbol
                    best, nodes, arcs = max(best, log), nodes + (target == nodes), arcs + 1
    return best, nodes, arcs


@leaf
def _copy(state: np.ndarray, twin: np.ndarray) -> None:
    for i in range(len(state)):
        twin[i] = state[i]


@leaf
def _merged(draft: _Draft, new: int, mask: int, log: float) -> int:
    """The candidate that has the state of `new`, which may be the first to have it."""
    states, key = draft.states, np.uint64(0)
    for i in range(states.shape[1]):
        key = (key + np.uint64(states[new, i])) * _MIXER
    slot = signed(key >> np.uint64(32)) & mask
    while draft.slots[slot]:
        known, difference = draft.slots[slot] - 1, 0
        for i in range(states.shape[1]):
            difference |= states[known, i] ^ states[new, i]
        if not difference:
            draft.candidates[known].peak = max(draft.candidates[known].peak, log)
            return signed(known)
        slot = (slot + 1) & mask
    candidate, draft.slots[slot] = draft.candidates[new], new + 1
    candidate.peak, candidate.inflow, candidate.slot = log, 0.0, slot
    return new


@leaf
def _choose(
    beam: Beam, best: float, count: int, trellis: Trellis, position: int, draft: _Draft
) -> None:
    """Number the candidates within the beam, about the best first, by a counting sort."""
    candidates, ranks, base = draft.candidates[:count], draft.ranks, trellis.first_node[position]
    if beam.margin == math.inf and count <= beam.width:  # all are kept, and in any order
        for i, candidate in enumerate(candidates):
            candidate.node, draft.slots[candidate.slot] = base + i, 0
        trellis.first_node[position + 1] = base + count
        return
    for i in range(len(ranks)):
        ranks[i] = 0
    for candidate in candidates:
        candidate.node = int(min((best - candidate.peak) * (BINS / beam.margin), BINS))
        ranks[candidate.node + 1] += 1
    for i in range(BINS):
        ranks[i + 1] += ranks[i]
    kept = min(ranks[BINS], beam.width)
    for candidate in candidates:
        rank = ranks[candidate.node]
        ranks[candidate.node] += 1
        candidate.node = base + rank if rank < kept else DROPPED
        draft.slots[candidate.slot] = 0
    trellis.first_node[position + 1] = base + kept


@leaf
def _keep(
    arcs: np.ndarray, candidates: np.ndarray, trellis: Trellis, position: int, draft: _Draft
) -> None:
    """Move the chosen nodes into the trellis, and their arcs with their shares."""
    first = size = trellis.first_arc[position]
    for arc in arcs:
        target = candidates[arc.target]
        if target.node != DROPPED:
            behind = arc.share - target.peak
            arc.share = math.exp(behind) if behind else 1.0
            target.inflow += arc.share
            trellis.arcs[size] = arc
            size += 1
    for arc in trellis.arcs[first:size]:
        arc.share /= candidates[arc.target].inflow
        arc.target = candidates[arc.target].node
    for i, own in enumerate(candidates):
        if own.node != DROPPED:
            trellis.log_mass[own.node] = own.peak + (
                math.log(own.inflow) if own.inflow > 1 else 0.0
            )
            _copy(draft.states[i], trellis.states[own.node])
    trellis.first_arc[position + 1] = size
