"""The coarse pass over every span, without states. It leaves the forest that is worth refining."""

from typing import NamedTuple

import numpy as np

from lmkit.engine.pcfg.forest import NOTHING, Forest, add_scaled
from lmkit.runtime.kernels import leaf
from lmkit.runtime.memory import require_memory

BYTES_PER_EDGE = 200  # with all that is later computed for it
FAINT = 0.01  # times the threshold: a posterior that is not worth passing down


class Rules(NamedTuple):
    """Sorted by parent. A unary rule's child has a lower number than its parent, so none loops."""

    firsts: np.ndarray  # symbol i has the rules firsts[i] : firsts[i + 1]; one with none is a leaf
    lefts: np.ndarray
    rights: np.ndarray  # NOTHING beside an only child
    weights: np.ndarray


class ParseChart(NamedTuple):
    """Each array is indexed by start, stop and symbol."""

    inside: np.ndarray
    outside: np.ndarray
    nodes: np.ndarray  # at first whether a kept edge leads here, and then the node's number


def likely_forest(rules: Rules, likelihoods: np.ndarray, threshold: float) -> Forest | None:
    """The edges with a posterior above the threshold, and each kept node's best; None if no tree.

    `likelihoods` is by place and symbol. The root is the last symbol, and becomes node 1.
    """
    length, symbols = likelihoods.shape
    shape = length, length + 1, symbols
    chart = ParseChart(np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int32))
    places = np.arange(length)
    chart.inside[places, places + 1] = likelihoods
    pairs = np.empty((symbols, symbols))
    for width in range(1, length + 1):
        _fill(rules, chart.inside, width, pairs)
    if not 0 < chart.inside[0, length, -1] < np.inf:
        return None

    room = 64 * length**2
    while True:
        edges = np.empty((room, 3), np.int32)  # the parent, the rule and the split
        chart.outside[0, length, -1] = 1 / chart.inside[0, length, -1]
        chart.nodes[0, length, -1] = 1
        if (count := _descend(rules, chart, threshold, edges)) <= room:
            return _forest(rules, chart.nodes, edges[:count])
        require_memory(count * BYTES_PER_EDGE, "prune with a higher threshold")
        room, chart.outside[:], chart.nodes[:] = count, 0, 0


@leaf
def _fill(rules: Rules, inside: np.ndarray, width: int, pairs: np.ndarray) -> None:
    """Splits are summed for each pair of symbols first, so that a rule is used once for a span."""
    symbols = len(pairs)
    for start in range(len(inside) - width + 1):
        stop = start + width
        for left in range(symbols):
            row = pairs[left]
            for right in range(symbols):
                row[right] = 0
            for split in range(start + 1, stop):
                if inside[start, split, left] > 0:
                    add_scaled(row, inside[start, split, left], inside[split, stop])
        for parent in range(symbols):
            total = inside[start, stop, parent]
            for rule in range(rules.firsts[parent], rules.firsts[parent + 1]):
                total += rules.weights[rule] * pairs[rules.lefts[rule], rules.rights[rule]]
            inside[start, stop, parent] = pairs[parent, NOTHING] = total


@leaf
def _descend(rules: Rules, chart: ParseChart, threshold: float, edges: np.ndarray) -> int:
    """Number the kept nodes from the top, and list their edges. Returns how many there are."""
    length, _, symbols = chart.inside.shape
    node = count = 0
    for width in range(length, 0, -1):
        for start in range(length - width + 1):
            for symbol in range(symbols - 1, NOTHING, -1):
                if chart.nodes[start, start + width, symbol]:
                    node += 1
                    chart.nodes[start, start + width, symbol] = node
                    count = _expand(
                        rules, chart, (start, start + width, symbol), threshold, edges, count
                    )
    return count


@leaf
def _expand(
    rules: Rules,
    chart: ParseChart,
    cell: tuple[int, int, int],
    threshold: float,
    edges: np.ndarray,
    count: int,
) -> int:
    """Pass a node's outside down to its children, and keep its likely edges."""
    inside, outside, _ = chart
    start, stop, symbol = cell
    above, before = outside[start, stop, symbol], count
    best, best_rule, best_split = 0.0, 0, 0
    for rule in range(rules.firsts[symbol], rules.firsts[symbol + 1]):
        left, right, weight = rules.lefts[rule], rules.rights[rule], rules.weights[rule]
        for split in range(stop, stop + 1) if right == NOTHING else range(start + 1, stop):
            first = inside[start, split, left]
            second = 1.0 if right == NOTHING else inside[split, stop, right]
            below = weight * first * second
            if below > best:
                best, best_rule, best_split = below, rule, split
            if above * below > threshold * FAINT:
                outside[start, split, left] += above * weight * second
                if right != NOTHING:
                    outside[split, stop, right] += above * weight * first
                if above * below > threshold:
                    count = _keep(rules, chart.nodes, cell, rule, split, edges, count)
    if count == before and best > 0:
        count = _keep(rules, chart.nodes, cell, best_rule, best_split, edges, count)
    return count


@leaf
def _keep(
    rules: Rules,
    nodes: np.ndarray,
    cell: tuple[int, int, int],
    rule: int,
    split: int,
    edges: np.ndarray,
    count: int,
) -> int:
    start, stop, symbol = cell
    nodes[start, split, rules.lefts[rule]] = 1
    if split < stop:
        nodes[split, stop, rules.rights[rule]] = 1
    if count < len(edges):
        edges[count, 0], edges[count, 1], edges[count, 2] = nodes[start, stop, symbol], rule, split
    return count + 1


def _forest(rules: Rules, nodes: np.ndarray, edges: np.ndarray) -> Forest:
    cells = np.flatnonzero(nodes)
    ordered = np.zeros(len(cells) + 1, np.int64)
    ordered[nodes.flat[cells]] = cells
    starts, stops, symbols = np.unravel_index(ordered, nodes.shape)
    parents, used, splits = edges.T
    lefts = nodes[starts[parents], splits, rules.lefts[used]]
    rights = nodes[splits % len(nodes), stops[parents], rules.rights[used]]  # NOTHING has no node
    firsts = np.searchsorted(parents, np.arange(len(ordered) + 1))
    return Forest.of(symbols, starts, stops, firsts, used, lefts, rights)
