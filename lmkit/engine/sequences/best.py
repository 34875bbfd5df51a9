"""The likeliest paths of a trellis, or its likeliest strings of symbols, found from the right.

An *ending* is a string that leads from some node to the end. Its mass sums over all the paths that
write it. Where strings are paths, the best way into each node is known, so the k best endings of
each position are enough. Where many paths write one string, only keeping all endings is exact.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.sequences.machine import SILENT, mixed
from lmkit.engine.sequences.trellis import Trellis, arcs_into
from lmkit.engine.sequences.unfolding import Beam
from lmkit.engine.top_k import keep_best
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import bit_length
from lmkit.runtime.overriding import overridable

NONE = -1
ROUNDING = 1e-5  # nats by which two sums over one long path may differ
ENDING = np.dtype(
    [
        ("string", np.int64),  # a hash
        ("log_mass", np.float64),
        ("log_peak", np.float64),  # of its likeliest path, which the next four fields give
        ("rest", np.int32),  # the ending after that path's first arc
        ("option", np.int32),
        ("symbol", np.int32),
        ("position", np.int32),  # at which that arc ends
        ("node", np.int32),  # from which it leads
        ("sibling", np.int32),  # the next ending of the same node
    ]
)


class Search(NamedTuple):
    k: int
    beam: Beam  # on the endings of each position
    by_symbols: bool  # or else by paths
    position: int  # where the paths end


@kernel
def best(trellis: Trellis, last: np.ndarray, search: Search, endings: np.ndarray) -> list[int]:
    """The k best endings from the start; or NONE alone, if there is no room for all.

    `last` has a weight for each node, of which those at the search's position count.
    """
    first_node, size = trellis.first_node, 0
    heads, is_reached = np.full(len(last), NONE), np.zeros(len(last), np.bool_)
    slots = np.zeros(2 << bit_length(len(endings) - 1) if search.by_symbols else 0, np.int32)
    bounds = np.zeros(len(last)) if search.by_symbols else best_shares(trellis, len(last))
    for node in range(first_node[search.position], first_node[search.position + 1]):
        if last[node]:
            if size == len(endings):
                return [NONE]
            own, heads[node], size = endings[size], size, size + 1
            own.string, own.rest, own.sibling = 0 if search.by_symbols else node, NONE, NONE
            own.log_mass = own.log_peak = math.log(last[node])
    for position in range(search.position, 0, -1):
        nodes = first_node[position], first_node[position + 1]
        peak, last_kept = _keep_within(search.beam.width, nodes, heads, bounds, endings)
        floor = peak - search.beam.margin if search.by_symbols else last_kept - ROUNDING
        for node in range(nodes[0], nodes[1]):
            is_reached[node] = heads[node] != NONE
        for arc in arcs_into(trellis, position, is_reached):
            rest = heads[arc.target]
            log_share = math.log(arc.share) if rest != NONE else 0.0
            while rest != NONE:
                if endings[rest].log_mass + log_share + bounds[arc.source] > floor:
                    if size == len(endings):
                        return [NONE]
                    size = _extend(endings, size, heads, rest, arc, position, log_share, slots)
                rest = signed(endings[rest].sibling)
    _keep_within(search.k, (0, 1), heads, bounds, endings)
    found, ending = [0][:0], heads[0]
    while ending != NONE:
        found.append(ending)
        ending = signed(endings[ending].sibling)
    return found


@overridable
@kernel
def best_shares(trellis: Trellis, nodes: int) -> np.ndarray:
    """For each node, the log share of the likeliest path into it (Viterbi)."""
    logs = np.full(nodes, -math.inf)
    logs[0] = 0.0
    for position in range(1, len(trellis.first_node) - 1):
        for arc in arcs_into(trellis, position, logs):
            logs[arc.target] = max(logs[arc.target], logs[arc.source] + math.log(arc.share))
    return logs


@leaf
def _extend(
    endings: np.ndarray,
    size: int,
    heads: np.ndarray,
    rest: int,
    arc: Any,
    position: int,
    log_share: float,
    slots: np.ndarray,
) -> int:
    """Put an arc before an ending, and join any of its source that is the same string.

    `slots` is a hash table of the endings' numbers, plus one; or empty, if none are to be joined.
    """
    later = endings[rest]
    string = later.string if arc.symbol == SILENT else mixed(later.string, signed(arc.symbol))
    same = _same(endings, slots, signed(arc.source), string, size) if len(slots) else NONE
    own, log = endings[size if same == NONE else same], later.log_mass + log_share
    if same == NONE:
        own.node, own.string, own.log_mass, own.log_peak = arc.source, string, log, -math.inf
        own.sibling, heads[arc.source] = heads[arc.source], size
    else:
        own.log_mass = max(own.log_mass, log) + math.log1p(math.exp(-abs(own.log_mass - log)))
    if later.log_peak + log_share > own.log_peak:
        own.log_peak, own.rest, own.position = later.log_peak + log_share, rest, position
        own.option, own.symbol = arc.option, arc.symbol
    return size + (same == NONE)


@leaf
def _same(endings: np.ndarray, slots: np.ndarray, node: int, string: int, new: int) -> int:
    """A node's ending with some string; or NONE, and then `new` is listed as that."""
    mask = len(slots) - 1
    slot = mixed(string, node) & mask
    while slots[slot]:
        known = signed(slots[slot]) - 1
        if endings[known].string == string and endings[known].node == node:
            return known
        slot = (slot + 1) & mask
    slots[slot] = new + 1
    return NONE


@kernel
def _keep_within(
    width: int, nodes: tuple[int, int], heads: np.ndarray, bounds: np.ndarray, endings: np.ndarray
) -> tuple[float, float]:
    """Drop all but the best endings of some nodes.

    Returns the score of the best, and of the last that is kept; or -inf if there is room for more.
    """
    count, peak, least = 0, -math.inf, math.inf
    for node in range(nodes[0], nodes[1]):
        ending = heads[node]
        while ending != NONE:
            score = endings[ending].log_mass + bounds[node]
            count, peak, least = count + 1, max(peak, score), min(least, score)
            ending = signed(endings[ending].sibling)
    if count > width:
        kept = [(0.0, 0, 0)][:0]
        for node in range(nodes[0], nodes[1]):
            ending, heads[node] = heads[node], NONE
            while ending != NONE:
                score = endings[ending].log_mass + bounds[node]
                least = keep_best(kept, width, (score, ending, node))
                ending = signed(endings[ending].sibling)
        for _, ending, node in kept:
            endings[ending].sibling, heads[node] = heads[node], ending
    return peak, least if count >= width else -math.inf


@kernel
def path_of(endings: np.ndarray, ending: int) -> np.ndarray:
    """Three rows, with a column for each arc: its option, its symbol and the position after it."""
    length, later = 0, signed(endings[ending].rest)
    while later != NONE:
        length, later = length + 1, signed(endings[later].rest)
    path = np.empty((3, length), np.int64)
    for i in range(length):
        own = endings[ending]
        path[0, i], path[1, i], path[2, i] = own.option, own.symbol, own.position
        ending = signed(own.rest)
    return path
