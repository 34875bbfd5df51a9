"""The forward pass: token passing over a lattice, a position at a time, with an optional beam."""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.sequences.lattice import EMPTY, Lattice
from lmkit.engine.sequences.machine import SILENT, step
from lmkit.engine.sequences.trellis import Trellis
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import bit_length

BINS = 64  # of the histogram by which the best nodes are chosen
DROPPED = -1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Beam(NamedTuple):
    """A position keeps at most `width` nodes, and none that is over `margin` nats behind its best."""

    width: int
    margin: float


NO_BEAM = Beam(2**62, math.inf)


class _Scratch(NamedTuple):
    """By a new node's number within its position; `slots` is a hash table of those, plus one."""

    slots: np.ndarray
    slot_of: np.ndarray
    number: np.ndarray  # in the trellis, once the position is pruned
    inflow: np.ndarray  # as a multiple of that of its best arc
    histogram: np.ndarray


@kernel
def unfold(handle: Any, lattice: Lattice, beam: Beam, trellis: Trellis, position: int) -> int:
    """Fill in the trellis from a position on. Returns the first that it has no room for."""
    first_node, room = trellis.first_node, len(trellis.arcs)
    scratch, last = _scratch(signed(1024)), 0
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
        if max(first_node[position], trellis.first_arc[position]) + most >= room:
            break
        if most > len(scratch.inflow):
            scratch = _scratch(2 * most)
        mask = (2 << bit_length(most)) - 1
        best = _expand(handle.value, lattice, (first, last, mask), beam, trellis, position, scratch)
        _prune(beam, best, trellis, position, scratch)
        position += 1
    return position


@kernel
def _scratch(nodes: int) -> _Scratch:
    slots, numbers = np.zeros(2 << bit_length(nodes), np.int32), np.empty((2, nodes), np.int64)
    return _Scratch(slots, numbers[0], numbers[1], np.empty(nodes), np.empty(BINS + 1, np.int64))


@leaf
def _expand(
    machine: Any,
    lattice: Lattice,
    task: tuple[int, int, int],
    beam: Beam,
    trellis: Trellis,
    position: int,
    scratch: _Scratch,
) -> float:
    """Add the arcs of some spans, and return the best log weight of a path through one.

    For now an arc's `share` is that log weight, and a node's `log_mass` that of its best arc.
    """
    first, last, mask = task
    states, log_mass, base = trellis.states, trellis.log_mass, trellis.first_node[position]
    nodes, arcs, best = base, trellis.first_arc[position], -math.inf
    for span in range(first, last):
        sources = trellis.first_node[lattice.start[span] : lattice.start[span] + 2]
        for option in range(lattice.first_option[span], lattice.first_option[span + 1]):
            word, log_likelihood = lattice.word[option], math.log(lattice.likelihood[option])
            for source in range(sources[0], sources[1]):
                log, floor = log_mass[source] + log_likelihood, best - beam.margin
                if log <= floor:
                    continue
                if word == EMPTY:
                    weight, symbol = 0.0, SILENT
                    _copy(states, source, nodes)
                else:
                    weight, symbol = step(machine, states[source], word, states[nodes], floor - log)
                log += weight
                if log <= floor:
                    continue
                target = _merged(states, base, nodes, mask, scratch)
                log_mass[target] = log if target == nodes else max(log_mass[target], log)
                arc = trellis.arcs[arcs]
                arc.share, arc.source, arc.target = log, source, target
                arc.option, arc.symbol = option, symbol
                nodes, arcs, best = nodes + (target == nodes), arcs + 1, max(best, log)
    trellis.first_node[position + 1], trellis.first_arc[position + 1] = nodes, arcs
    return best


@leaf
def _copy(states: np.ndarray, source: int, target: int) -> None:
    for i in range(states.shape[1]):
        states[target, i] = states[source, i]


@leaf
def _merged(states: np.ndarray, base: int, new: int, mask: int, scratch: _Scratch) -> int:
    """The node from `base` on that has the state of `new`, which may be the first to have it."""
    key = np.uint64(0)
    for i in range(states.shape[1]):
        key = (key + np.uint64(states[new, i])) * _MIXER
    slot = signed(key >> np.uint64(32)) & mask
    while scratch.slots[slot]:
        node, difference = base + scratch.slots[slot] - 1, 0
        for i in range(states.shape[1]):
            difference |= states[node, i] ^ states[new, i]
        if not difference:
            return node
        slot = (slot + 1) & mask
    scratch.slots[slot], scratch.slot_of[new - base] = new - base + 1, slot
    scratch.inflow[new - base] = 0.0
    return new


@leaf
def _prune(beam: Beam, best: float, trellis: Trellis, position: int, scratch: _Scratch) -> None:
    """Keep the nodes within the beam, and give their arcs their shares."""
    log_mass, arcs, base = trellis.log_mass, trellis.arcs, trellis.first_node[position]
    count, kept = trellis.first_node[position + 1] - base, base
    floor = _floor(beam, best, log_mass[base : base + count], scratch.histogram)
    for i in range(count):
        scratch.slots[scratch.slot_of[i]] = 0
        peak = log_mass[base + i]
        is_kept = (peak >= floor) & ((kept - base < beam.width) | (peak == best))
        is_kept &= kept - base <= beam.width
        scratch.number[i] = kept if is_kept else DROPPED
        kept += is_kept

    first = size = trellis.first_arc[position]
    for at in range(first, trellis.first_arc[position + 1]):
        if scratch.number[arcs[at].target - base] != DROPPED:
            behind = arcs[at].share - log_mass[arcs[at].target]
            arcs[size] = arcs[at]
            arcs[size].share = math.exp(behind) if behind else 1.0
            scratch.inflow[arcs[size].target - base] += arcs[size].share
            size += 1
    for at in range(first, size):
        arcs[at].share /= scratch.inflow[arcs[at].target - base]
        arcs[at].target = scratch.number[arcs[at].target - base]
    for i in range(count):
        node, inflow = scratch.number[i], scratch.inflow[i]
        if node != DROPPED:
            log_mass[node] = log_mass[base + i] + (math.log(inflow) if inflow > 1 else 0.0)
            _copy(trellis.states, base + i, node)
    trellis.first_node[position + 1], trellis.first_arc[position + 1] = kept, size


@leaf
def _floor(beam: Beam, best: float, logs: np.ndarray, histogram: np.ndarray) -> float:
    """The least log weight that is kept. A histogram finds it without sorting."""
    if len(logs) <= beam.width:
        return best - beam.margin
    for i in range(BINS + 1):
        histogram[i] = 0
    for log in logs:
        histogram[int(min((best - log) * (BINS / beam.margin), BINS))] += 1
    bins, count = 1, histogram[0]
    while bins < BINS and count + histogram[bins] <= beam.width:
        bins, count = bins + 1, count + histogram[bins]
    return best - beam.margin * bins / BINS
