"""Forward-backward, k-best Viterbi and sampling on cells. Sums and maxima share the forward pass.

A cell's *mass* is that of the paths for which it is the longest stored context. A word takes the
longest context that stores it, so an arc is fed by its source and by every cell that backs off to
the source *without* storing the word. Leaving out those that do store it is what keeps the answer
exact where a stored entry lies below its fallback.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable, backoff_or_one, probability_of
from lmkit.engine.chain.trellis import NONE, Lattice, Trellis, arcs_of
from lmkit.engine.top_k import keep_best
from lmkit.runtime.kernels import kernel, leaf, signed

ROWS = 8  # numbers for each cell that the forward pass needs room for


class Forward(NamedTuple):
    """Each position has a scale of its own, so that nothing underflows."""

    mass: np.ndarray  # of each cell
    spare: np.ndarray  # the other rows of the room, whose pages are already mapped
    carry: np.ndarray  # of each span: from the scale of its start to that of its end
    total: float  # of the last position
    log_scale: float  # of the last position


@leaf
def _combine(a: float, b: float, maximize: bool) -> float:
    return (a if a > b else b) if maximize else a + b


@leaf
def _arc_weight(table: BackoffTable, lattice: Lattice, cells: np.ndarray, arc: int) -> float:
    return probability_of(table, cells[arc].node) * lattice.likelihood[cells[arc].option]


@leaf
def _heapsort(places: np.ndarray, count: int, keys: np.ndarray) -> None:
    """Sort places[:count] by rising key. Numba's sorts allocate, and are slow to compile."""
    ordered = count >> 1  # the places from here to `count` are in heap order
    while count > 1:
        if ordered:
            ordered -= 1
        else:
            count -= 1
            places[0], places[count] = places[count], places[0]
        at, sinking = ordered, places[ordered]
        while 2 * at + 1 < count:
            child = 2 * at + 1
            if child + 1 < count:
                child += keys[int(places[child + 1])] > keys[int(places[child])]
            if keys[int(places[child])] <= keys[int(sinking)]:
                break
            places[at], at = places[child], child
        places[at] = sinking


@leaf
def _feed(
    table: BackoffTable,
    cells: np.ndarray,
    base: int,
    arcs: np.ndarray,
    mass: np.ndarray,
    scratch: np.ndarray,
    maximize: bool,
) -> None:
    """Set the mass of each of a span's arcs to what flows into it from the cells at `base`."""
    count = len(arcs) - 1
    passed, inflow = scratch[0], scratch[1]
    for i in range(count):
        passed[i] = inflow[i] = mass[base + i]

    # A cell with no arcs feeds all of its lower cell's arcs, and one with every arc feeds none.
    rising, partial = scratch[5], 0
    for i in range(count - 1, 0, -1):
        lower = cells[base + i].lower - base
        passed[i] *= backoff_or_one(table, cells[base + i].node)
        passed[lower] = _combine(passed[lower], passed[i], maximize)
        width = arcs[i + 1] - arcs[i]
        if width == 0:
            inflow[lower] = _combine(inflow[lower], passed[i], maximize)
        elif width < arcs[lower + 1] - arcs[lower]:
            rising[partial] = i
            partial += 1

    # The others go in rising order. `without[i]` is the inflow before i joins, at rank `rank[i]`.
    without, rank, joined = scratch[2], scratch[3], scratch[4]
    _heapsort(rising, partial, passed)
    for turn in range(partial):
        joined[cells[base + int(rising[turn])].lower - base] = 0
    for turn in range(partial):
        i = int(rising[turn])
        lower = cells[base + i].lower - base
        without[i], rank[i] = inflow[lower], joined[lower]
        inflow[lower] = _combine(inflow[lower], passed[i], maximize)
        joined[lower] += 1

    for arc in range(arcs[0], arcs[-1]):
        mass[arc] = inflow[cells[arc].source - base]
    if not partial:
        return

    # Take each out again, largest first, from the words that it stores. While only the largest are
    # taken out the remainder is known exactly; after that a larger term stays, which a max keeps
    # and which keeps a sum's subtraction accurate.
    taken = scratch[6]
    for arc in range(arcs[-1] - arcs[0]):
        taken[arc] = 0
    for turn in range(partial - 1, -1, -1):
        i = int(rising[turn])
        above = joined[cells[base + i].lower - base] - rank[i] - 1
        for arc in range(arcs[i], arcs[i + 1]):
            fallback = cells[arc].lower
            if taken[fallback - arcs[0]] == above:
                taken[fallback - arcs[0]] += 1
                mass[fallback] = without[i]
            elif not maximize:
                mass[fallback] -= passed[i]


@kernel
def forward(
    table: BackoffTable, lattice: Lattice, trellis: Trellis, room: np.ndarray, maximize: bool
) -> Forward:
    """Sum, or maximize, over the paths into each cell."""
    cells, first_cell = trellis.cells, trellis.first_cell
    mass, scratch, carry = room[0], room[1:], np.empty(len(lattice.end))
    log_scale = np.zeros(len(first_cell) - 1)
    log_total = np.zeros(len(first_cell) - 1)

    mass[0], mass[1] = 0.0, 1.0
    last, total = 0, 1.0
    for position in range(1, len(log_scale)):
        first, scale = last, -math.inf
        while last < len(lattice.end) and lattice.end[last] == position:
            scale = max(scale, log_total[lattice.start[last]])
            last += 1
        log_scale[position] = scale if scale > -math.inf else 0.0
        mass[first_cell[position]] = total = 0.0
        for span in range(first, last):
            start, arcs = lattice.start[span], arcs_of(trellis, span)
            reached = log_total[start] > -math.inf
            carry[span] = 10.0 ** (log_scale[start] - scale) if reached else 0.0
            _feed(table, cells, first_cell[start], arcs, mass, scratch, maximize)
            for arc in range(arcs[0], arcs[-1]):
                mass[arc] *= carry[span] * _arc_weight(table, lattice, cells, arc)
                total = _combine(total, mass[arc], maximize)
        log_total[position] = log_scale[position] + math.log10(total)
    return Forward(mass, scratch, carry, total, log_scale[-1])


@kernel
def posteriors(
    table: BackoffTable, lattice: Lattice, trellis: Trellis, sums: Forward
) -> np.ndarray:
    """For each option, the probability that the path takes it."""
    cells, first_cell = trellis.cells, trellis.first_cell
    ahead = np.zeros(first_cell[-1])  # the weight of all ways from a cell to the end
    ahead[first_cell[-2] :] = 1.0 / sums.total
    onward = np.empty(first_cell[-1])  # the part of it that leads over one span
    posterior = np.zeros(len(lattice.word))
    for span in range(len(lattice.end) - 1, -1, -1):
        base, arcs = first_cell[lattice.start[span]], arcs_of(trellis, span)
        for arc in range(arcs[0], arcs[-1]):
            posterior[cells[arc].option] += sums.mass[arc] * ahead[arc]
            onward[arc] = sums.carry[span] * _arc_weight(table, lattice, cells, arc) * ahead[arc]
        for i in range(len(arcs) - 1):
            stored = 0.0
            for arc in range(arcs[i], arcs[i + 1]):
                stored += onward[arc]
            if i:
                rest = onward[cells[base + i].lower]
                for arc in range(arcs[i], arcs[i + 1]):
                    rest -= onward[cells[arc].lower]
                stored += backoff_or_one(table, cells[base + i].node) * max(rest, 0.0)
            onward[base + i] = stored
            ahead[base + i] += stored
    return posterior


@leaf
def _stores(cells: np.ndarray, first: int, last: int, option: int) -> bool:
    for arc in range(first, last):
        if cells[arc].option >= option:
            return bool(cells[arc].option == option)
    return False


class _Highers(NamedTuple):
    """The cells that back off to each cell, as linked lists."""

    first: np.ndarray
    following: np.ndarray
    bound: np.ndarray  # the mass that reaches a cell's lower cell through it: all, or the most


@kernel
def _link_highers(
    table: BackoffTable, cells: np.ndarray, mass: np.ndarray, spare: np.ndarray, maximize: bool
) -> _Highers:
    bound, links = spare[0], spare[1].view(np.int32)
    first, following = links[: len(mass)], links[len(mass) :]
    for cell in range(len(mass)):
        first[cell], bound[cell] = NONE, mass[cell]
    for cell in range(len(mass) - 1, 0, -1):
        lower = cells[cell].lower
        if lower != NONE:
            bound[cell] *= backoff_or_one(table, cells[cell].node)
            bound[lower] = _combine(bound[lower], bound[cell], maximize)
            following[cell], first[lower] = first[lower], cell
    return _Highers(first, following, bound)


@kernel
def best_paths(
    table: BackoffTable, lattice: Lattice, trellis: Trellis, maxima: Forward, k: int
) -> tuple[list[float], list[list[int]]]:
    """The k best paths, worst first: their weights on the last position's scale, and options.

    The forward maxima say exactly what the best completion of any ending is worth, so it is enough
    to keep the k best endings at each position. The best are extended first, so that the floor
    rises early and spares most cells a visit.
    """
    cells, first_cell, mass = trellis.cells, trellis.first_cell, maxima.mass
    # An ending: its best whole path's weight, -(its first cell), the ending after that, its weight.
    beams = [[(0.0, 0, 0, 0.0)][:0] for _ in range(len(first_cell) - 1)]
    links = [(0, 0)][:0]  # of each ending that was extended: its option, and the ending after it
    for cell in range(first_cell[-2], first_cell[-1]):
        if mass[cell] > 0:
            keep_best(beams[-1], k, (mass[cell], -cell, signed(NONE), 1.0))

    highers = _link_highers(table, cells, mass, maxima.spare, True)
    pending = [(0, 0.0)][:0]  # cells that feed an arc, each with the weight from there to the end
    endings, position = [(0.0, 0, 0, 0.0)][:0], NONE
    for span in range(len(lattice.end) - 1, -1, -1):
        start, arcs = lattice.start[span], arcs_of(trellis, span)
        base, beam, floor = first_cell[start], beams[start], 0.0
        if lattice.end[span] != position:
            position = lattice.end[span]
            endings = [heapq.heappop(beams[position]) for _ in range(len(beams[position]))]
        for i in range(len(endings) - 1, -1, -1):
            score, negated, later, ending = endings[i]
            arc = -negated
            if score < floor or not arcs[0] <= arc < arcs[-1]:
                continue
            source, option = signed(cells[arc].source), cells[arc].option
            links.append((option, later))
            step = maxima.carry[span] * _arc_weight(table, lattice, cells, arc)
            pending.append((source, ending * step))
            while pending:
                cell, reach = pending.pop()
                if mass[cell] * reach > floor:
                    floor = keep_best(beam, k, (mass[cell] * reach, -cell, len(links) - 1, reach))
                higher = signed(highers.first[cell])
                while higher != NONE:
                    at = higher - base
                    if highers.bound[higher] * reach > floor and not (
                        cell == source and _stores(cells, arcs[at], arcs[at + 1], option)
                    ):
                        pending.append((higher, reach * backoff_or_one(table, cells[higher].node)))
                    higher = signed(highers.following[higher])

    weights, paths = [0.0][:0], [[0]][:0]
    while beams[0]:
        score, _, link, _ = heapq.heappop(beams[0])
        path = [0][:0]
        while link != NONE:
            option, link = links[link]
            path.append(option)
        weights.append(score)
        paths.append(path)
    return weights, paths


@kernel
def draw(
    table: BackoffTable,
    lattice: Lattice,
    trellis: Trellis,
    sums: Forward,
    ends: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    """A column of options for each path back from the cells `ends`. `chances` are uniform."""
    cells, mass, carry = trellis.cells, sums.mass, np.empty(len(lattice.word))
    for span in range(len(lattice.end)):
        carry[lattice.first_option[span] : lattice.first_option[span + 1]] = sums.carry[span]
    highers = _link_highers(table, cells, mass, sums.spare, False)
    options = np.full(chances.shape, NONE)
    for path, arc in enumerate(ends):
        place = len(chances) - 1
        while cells[arc].option != NONE:
            option = options[place, path] = cells[arc].option
            inflow = mass[arc] / (carry[option] * _arc_weight(table, lattice, cells, arc))
            arc = _feeder(table, cells, mass, highers, arc, chances[place, path] * inflow)
            place -= 1
    return options


@leaf
def _feeder(
    table: BackoffTable,
    cells: np.ndarray,
    mass: np.ndarray,
    highers: _Highers,
    arc: int,
    wanted: float,
) -> int:
    """The cell at which the flow into an arc adds up to `wanted`, or else the last that feeds it.

    Those that store the arc's word are the sources of its own highers, and come in the same order.
    """
    cell, storing = signed(cells[arc].source), signed(highers.first[arc])
    while wanted >= mass[cell] or mass[cell] <= 0:
        wanted, higher, chosen = wanted - mass[cell], signed(highers.first[cell]), NONE
        while higher != NONE and (wanted >= 0 or chosen == NONE):
            if storing != NONE and cells[storing].source == higher:
                storing = signed(highers.following[storing])
            elif highers.bound[higher] > 0:
                wanted, chosen = wanted - highers.bound[higher], higher
            higher = signed(highers.following[higher])
        if chosen == NONE:
            break
        wanted = (wanted + highers.bound[chosen]) / backoff_or_one(table, cells[chosen].node)
        cell, storing = chosen, NONE
    return cell
