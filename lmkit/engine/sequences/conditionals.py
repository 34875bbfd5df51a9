"""Many lattices at once, each under the likelihoods of several states of a parent variable.

Only the *windows* in which paths differ are unfolded, and each once, under every option's highest
likelihood. For each state the arcs are then only reweighed, with no step of the machine.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.query import Batch, Conditional, Conditionals, Wish
from lmkit.engine.sequences.lattice import EMPTY, Lattice, Lattices
from lmkit.engine.sequences.machine import walk
from lmkit.engine.sequences.marginals import ending, pass_back
from lmkit.engine.sequences.trellis import ARC, Trellis, require_room
from lmkit.engine.sequences.unfolding import Beam, unfold
from lmkit.engine.table import log_product
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.handles import Handle
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.parallel.threads import in_parallel, pieces

PER_TASK = 256  # lattices
FIRST_ROOM = 1024  # arcs
TINY = 1e-80  # below which a product is rescaled
_LN_10 = math.log(10)


class ConditionalsPlan(Described):
    def __init__(
        self, machine: Handle, start: np.ndarray, beam: Beam, lattices: Lattices, wish: Wish[Any]
    ) -> None:
        """The machine must be an n-gram model's: a state of n numbers depends on the last n words."""
        if not isinstance(wish, Conditionals):
            raise LmkitError("these lattices answer only Conditionals; ask a Mixture of them")
        self.machine, self.start, self.beam, self.lattices = machine, start, beam, lattices

    def run(self) -> Conditional:
        first_span, _, _, first_option, _, likelihood = self.lattices
        log10 = np.empty((len(first_span) - 1, len(likelihood)))
        posterior = np.empty(likelihood.shape)

        def answer(some: slice) -> None:
            done, room, last = some.start, FIRST_ROOM, first_option[first_span[some.stop]]
            while done < some.stop:
                task = _Task(done, some.stop, self.start, self.beam)
                posterior[:, first_option[first_span[done]] : last] = 0  # which the passes add to
                require_room(room, len(self.start))
                done = _answer(self.machine, self.lattices, task, room, log10, posterior)
                room *= 4

        in_parallel(answer, pieces(0, len(first_span) - 1, PER_TASK))
        return Conditional(log10.T, Batch(posterior, first_option[first_span]))

    def __str__(self) -> str:
        lattices = self.lattices
        return (
            f"{len(lattices.first_span) - 1:,} lattices of {len(lattices.end):,} spans with "
            f"{len(lattices.word):,} options; forward-backward with a message per stored context."
            + self.beam.caveat
        )


class _Task(NamedTuple):
    first: int
    stop: int
    start: np.ndarray
    beam: Beam


class _Reweighing(NamedTuple):
    """The first two are a trellis's under its own likelihood, and the others are scratch."""

    last: np.ndarray  # from `ending`
    shares: np.ndarray
    ratios: np.ndarray  # of each option's likelihood to its own
    log_scales: np.ndarray  # of each position's gains


@kernel
def _answer(
    handle: Any,
    lattices: Lattices,
    task: _Task,
    room: int,
    log10: np.ndarray,
    posterior: np.ndarray,
) -> int:
    """Answer for some lattices, and return the first that has a window with no room."""
    bounds, memory = lattices.first_option, len(task.start)
    states, log_mass, arcs = np.empty((room, memory), np.int64), np.zeros(room), np.empty(room, ARC)
    for i in range(task.first, task.stop):
        low, high = lattices.first_span[i], lattices.first_span[i + 1]
        is_certain, span, state = _certain(lattices, low, high), low, task.start
        for parent in range(log10.shape[1]):
            log10[i, parent] = 0.0
        while True:
            for place in range(memory):
                states[0, place] = state[place]
            fork, stop = _window(is_certain, span - low, memory)
            fork, stop = low + fork, low + stop
            log = walk(handle.value, states[0], lattices.word[bounds[span] : bounds[fork]])
            for parent, row in enumerate(lattices.likelihood):
                log10[i, parent] += log / _LN_10 + log_product(row[bounds[span] : bounds[fork]])
                for option in range(bounds[span], bounds[fork]):
                    posterior[parent, option] = 1.0
            if fork == high:
                break
            window = _part(lattices, fork, stop, lattices.end[fork - 1] if fork > low else 0)
            firsts = np.zeros((2, window.end[-1] + 2), np.int64)
            firsts[0, 1] = 1
            trellis = Trellis(firsts[0], firsts[1], states, log_mass, arcs)
            if unfold(handle, window, task.beam, trellis, signed(1)) <= window.end[-1]:
                return i
            _under_each(trellis, window, lattices.likelihood, bounds[fork], log10[i], posterior)
            span, state = stop, states[trellis.first_node[-1] - 1]
    return task.stop


@kernel
def _certain(lattices: Lattices, low: int, high: int) -> np.ndarray:
    """For each of one lattice's spans, whether every path takes it, and by the same word."""
    start, end, bounds = lattices.start, lattices.end, lattices.first_option
    is_certain, earliest = np.empty(high - low, np.bool_), end[high - 1] if low < high else 0
    for span in range(high - 1, low - 1, -1):
        is_alone = start[span] == (end[span - 1] if span > low else 0) and end[span] == earliest
        is_one = bounds[span + 1] - bounds[span] == 1 and lattices.word[bounds[span]] != EMPTY
        is_certain[span - low], earliest = is_alone and is_one, min(earliest, start[span])
    return is_certain


@leaf
def _window(is_certain: np.ndarray, span: int, memory: int) -> tuple[int, int]:
    """From the next fork, until so many words are certain that all paths are in one state."""
    while span < len(is_certain) and is_certain[span]:
        span += 1
    stop, certain = span, 0
    while stop < len(is_certain) and certain < max(memory, 1):
        stop, certain = stop + 1, certain + 1 if is_certain[stop] else 0
    return span, stop


@kernel
def _part(lattices: Lattices, low: int, high: int, origin: int) -> Lattice:
    """Some spans from the position `origin` on, with each option's highest likelihood."""
    first, stop = lattices.first_option[low], lattices.first_option[high]
    spans, highest = np.zeros((3, high - low + 1), np.int64), np.zeros(stop - first)
    for i in range(high - low):
        spans[0, i], spans[1, i] = lattices.start[low + i] - origin, lattices.end[low + i] - origin
        spans[2, i + 1] = lattices.first_option[low + i + 1] - first
    for row in lattices.likelihood:
        for i in range(stop - first):
            highest[i] = max(highest[i], row[first + i])
    return Lattice(spans[0][:-1], spans[1][:-1], spans[2], lattices.word[first:stop], highest)


@kernel
def _under_each(
    trellis: Trellis,
    window: Lattice,
    likelihood: np.ndarray,
    first: int,
    log10: np.ndarray,
    posterior: np.ndarray,
) -> None:
    """Answer for a window under each state of the parent. Its options start at `first`."""
    last, log = ending(trellis)
    options, nodes = slice(first, first + len(window.word)), np.empty(len(last))
    sizes = trellis.first_arc[-1], len(window.word), len(trellis.first_node) - 1
    own = _Reweighing(last, np.empty(sizes[0]), np.empty(sizes[1]), np.zeros(sizes[2]))
    for arc in range(sizes[0]):
        own.shares[arc] = trellis.arcs[arc].share
    for parent, row in enumerate(likelihood):
        log10[parent] += (log + _reweigh(trellis, window, row[options], own, nodes)) / _LN_10
        pass_back(trellis, nodes, posterior[parent][options])


@leaf
def _reweigh(
    trellis: Trellis, lattice: Lattice, likelihood: np.ndarray, own: _Reweighing, gains: np.ndarray
) -> float:
    """Give the arcs their shares under another likelihood, and return the log of what P gains.

    `gains` has that of each node on the way, and in the end the posteriors that `ending` would give.
    """
    (last, shares, ratios, log_scales), first_node, span = own, trellis.first_node, 0
    for node in range(len(gains)):
        gains[node] = 0.0 if node else 1.0
    for position in range(1, len(log_scales)):
        first, scale, peak = span, -math.inf, 0.0
        while span < len(lattice.end) and lattice.end[span] == position:
            scale, span = max(scale, log_scales[lattice.start[span]]), span + 1
        for each in range(first, span):
            earlier = log_scales[lattice.start[each]]
            carry = 1.0 if earlier == scale else math.exp(earlier - scale)
            for option in range(lattice.first_option[each], lattice.first_option[each + 1]):
                ratios[option] = carry * likelihood[option] / lattice.likelihood[option]
        arcs = trellis.arcs[trellis.first_arc[position] : trellis.first_arc[position + 1]]
        for i, arc in enumerate(arcs):
            arc.share = shares[trellis.first_arc[position] + i] * ratios[arc.option]
            arc.share *= gains[arc.source]
            gains[arc.target] += arc.share
            peak = max(peak, arc.share)
        for arc in arcs:
            arc.share = arc.share / gains[arc.target] if arc.share else 0.0
        if peak < TINY:
            scale += math.log(peak)
            for node in range(first_node[position], first_node[position + 1] if peak else 0):
                gains[node] /= peak
        log_scales[position] = scale
    total = 0.0
    for node in range(len(last)):
        gains[node] *= last[node]
        total += gains[node]
    for node in range(first_node[-2], len(last) if total else 0):
        gains[node] /= total
    return log_scales[-1] + math.log(total)
