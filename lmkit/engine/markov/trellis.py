"""A Markov chain as a trellis for the passes of `sequences`, with no arc stored.

Position t + 1 has a node for each state at step t. The arcs into one position are made when a pass
asks for them, from the links and the forward messages. An arc's option is its link.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lmkit.engine.sequences import best
from lmkit.engine.sequences.passes import TrellisPasses
from lmkit.engine.sequences.plan import Path
from lmkit.engine.sequences.trellis import ARC, lay_arcs
from lmkit.runtime.kernels import kernel, leaf, seldom, signed
from lmkit.runtime.overriding import overrides
from lmkit.runtime.parallel.threads import pieces

BYTES_PER_NODE = 48  # its messages, its posterior, and the search's notes
WORK_PER_CALL = 1 << 26  # links; Ctrl-C is seen between calls
TINY = 1e-200  # an inflow below this share of the largest message is added up from logarithms


class Observations(NamedTuple):
    """Evidence on every step from 0 to the last: each has one row of a table."""

    log_likelihoods: np.ndarray  # natural, with a column for each state
    rows: np.ndarray  # of each step (int64)
    names: Sequence[str] = ()  # of what the rows stand for, if anything


class Links(NamedTuple):
    """Those of the start, and then of each matrix of transitions, in order of their targets."""

    first: np.ndarray  # into each state, for each matrix in turn; and one more
    source: np.ndarray
    target: np.ndarray
    chance: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, matrices: list[sparse.csc_array]) -> "Links":
        every = [sparse.csc_array(start[None]), *matrices]
        widths = np.concatenate([np.diff(each.indptr) for each in every])
        return cls(
            np.concatenate([[0], np.cumsum(widths, dtype=np.int64)]),
            np.concatenate([each.indices for each in every], dtype=np.int32),
            np.repeat(np.tile(np.arange(len(start)), len(every)), widths),
            np.concatenate([each.data for each in every]),
        )


class LinkTrellis(NamedTuple):
    first_node: np.ndarray
    log_mass: np.ndarray
    links: Links
    maximizes: bool  # whether a node's mass is that of its best path, and shares are of that
    masses: np.ndarray  # scratch, for one position
    arcs: np.ndarray  # likewise


class LinkPasses(TrellisPasses):
    def __init__(self, links: Links, observations: Observations) -> None:
        self.links, self.observations = links, observations
        super().__init__(self._forward(maximizes=False))

    def _forward(self, maximizes: bool) -> LinkTrellis:
        table, rows, _ = self.observations
        size, steps = table.shape[1], len(rows)
        first_node = np.concatenate([[0], 1 + size * np.arange(steps + 1)])
        most = int(np.diff(self.links.first[::size]).max())
        scratch = np.empty(size), np.empty(most, ARC)
        trellis = LinkTrellis(first_node, np.zeros(first_node[-1]), self.links, maximizes, *scratch)
        for some in pieces(0, steps, WORK_PER_CALL // most + 1):
            _forward(trellis, table, rows, some.start, some.stop)
        return trellis

    def best(self, k: int) -> list[Path]:
        """A long sequence's best path may be too small a share of the sums, so maximize too."""
        maxima = TrellisPasses(self._forward(maximizes=True))
        return [Path(log + maxima.log10 - self.log10, path) for log, path in maxima.best(k)]


@kernel
def _forward(
    trellis: LinkTrellis, table: np.ndarray, rows: np.ndarray, first: int, stop: int
) -> None:
    for step in range(first, stop):
        column, peak = _prepare(trellis, step + 1)
        for state in range(len(trellis.masses)):
            log = table[rows[step], state]
            if log > -math.inf:
                scale, inflow = _inflow(trellis, step + 1, column + state, peak)
                log += scale + math.log(inflow)
            trellis.log_mass[trellis.first_node[step + 1] + state] = log


@overrides(lay_arcs, LinkTrellis)
@leaf
def _lay_arcs(trellis: LinkTrellis, position: int, wanted: np.ndarray) -> tuple[int, int]:
    links, (column, peak), count = trellis.links, _prepare(trellis, position), 0
    base = trellis.first_node[position - 1]
    for state in range(len(trellis.masses)):
        target = trellis.first_node[position] + state
        if not wanted[target]:
            continue
        scale, inflow = _inflow(trellis, position, column + state, peak)
        unit = 1 / inflow
        for link in range(links.first[column + state], links.first[column + state + 1]):
            source, arc = signed(links.source[link]), trellis.arcs[count]
            mass = trellis.masses[source]
            if scale != peak:
                mass = math.exp(trellis.log_mass[base + source] - scale)
            arc.share, arc.source, arc.target = (
                links.chance[link] * mass * unit,
                base + source,
                target,
            )
            arc.option, arc.symbol = link, state + 1
            count += arc.share > 0
    return 0, count


@overrides(best.best_shares, LinkTrellis)
@kernel
def _best_shares(_trellis: LinkTrellis, nodes: int) -> np.ndarray:
    """Where it `maximizes`, the best path into a node has all of its mass."""
    return np.zeros(nodes)


@leaf
def _prepare(trellis: LinkTrellis, position: int) -> tuple[int, float]:
    """Take the masses of the position before out of their logarithms, as multiples of the largest.

    Returns where the links into this position's states are listed, and the log of that largest.
    """
    logs = trellis.log_mass[trellis.first_node[position - 1] : trellis.first_node[position]]
    size, peak = len(trellis.masses), -math.inf
    for log in logs:
        peak = max(peak, log)
    for state, log in enumerate(logs):
        trellis.masses[state] = 1.0 if log == peak else math.exp(log - peak)
    return min((position - 1) * size, len(trellis.links.first) - 1 - size), peak


@leaf
def _inflow(trellis: LinkTrellis, position: int, column: int, peak: float) -> tuple[float, float]:
    """What flows into one state: the log of a scale, and a multiple of that."""
    links, inflow = trellis.links, 0.0
    for link in range(links.first[column], links.first[column + 1]):
        flow = links.chance[link] * trellis.masses[links.source[link]]
        inflow = max(inflow, flow) if trellis.maximizes else inflow + flow
    if inflow > TINY:
        return peak, inflow
    return _tiny_inflow(trellis, position, column)


@seldom
def _tiny_inflow(trellis: LinkTrellis, position: int, column: int) -> tuple[float, float]:
    """A state that is far behind the others may yet overtake them."""
    links, logs = trellis.links, trellis.log_mass[trellis.first_node[position - 1] :]
    scale, inflow = -math.inf, 0.0
    for link in range(links.first[column], links.first[column + 1]):
        scale = max(scale, logs[links.source[link]])
    for link in range(links.first[column], links.first[column + 1] if scale > -math.inf else 0):
        flow = links.chance[link] * math.exp(logs[links.source[link]] - scale)
        inflow = max(inflow, flow) if trellis.maximizes else inflow + flow
    return scale, inflow
