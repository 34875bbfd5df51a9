"""The stationary distribution of an irreducible chain, periodic or not, without damping."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from lmkit.runtime.kernels import kernel

MOST_WORK = 4e9  # multiplications: some seconds' worth
MOST_ENTRIES = 5e7  # in each triangle of the elimination, unless the chain itself has more
MOST_ITERATIONS = 2000


class Balance:
    """Eliminates the states one by one if that is cheap, or else iterates and bounds the error.

    Chains that mix slowly (paths, rings, grids) tend to be narrow, and so cheap to eliminate.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        """Staying put changes no balance of flows, so the diagonal is dropped."""
        moves = (matrix - sparse.diags_array(matrix.diagonal())).tocsr()
        self.size = size = moves.shape[0]
        both_ways = (moves + moves.T + sparse.eye_array(size)).tocsr()
        self.order = _narrow_order(both_ways)
        self.places = np.argsort(self.order)
        self.moves = moves[self.order][:, self.order]
        # Elimination fills only between each state and its earliest neighbour.
        earliest = np.minimum.reduceat(self.places[both_ways.indices], both_ways.indptr[:-1])
        self.firsts = earliest[self.order]
        fronts = np.cumsum(np.bincount(self.firsts, minlength=size)) - np.arange(1.0, size + 1)
        self.work, self.entries = (fronts**2).sum(), fronts.sum()

    @cached_property
    def is_exact(self) -> bool:
        narrow = self.entries <= max(MOST_ENTRIES, 2 * self.moves.nnz)
        return bool(narrow and self.work <= MOST_WORK)

    def solve(self) -> tuple[np.ndarray, float]:
        """The distribution, and a bound on its error in L1, which may be infinite."""
        with np.errstate(all="ignore"):  # a breakdown shows in the bound
            weights, error = self._eliminated() if self.is_exact else self._iterated()
            total = weights.sum()
            return weights[self.places] / total, 2 * error / total if total < math.inf else math.inf

    def _eliminated(self) -> tuple[np.ndarray, float]:
        ends = np.cumsum(np.arange(self.size) - self.firsts)
        rows = ends - np.arange(self.size)
        down, up = np.zeros(ends[-1]), np.zeros(ends[-1])
        for stored, matrix in (down, self.moves), (up, self.moves.T):
            triangle = sparse.tril(matrix, -1)
            stored[rows[triangle.row] + triangle.col] = triangle.data
        joining = np.argsort(self.firsts, kind="stable")
        logs = _eliminate(down, up, rows, self.firsts, joining)
        return np.exp(logs - logs.max()), 0.0

    def _iterated(self) -> tuple[np.ndarray, float]:
        """Solve for the visits between two returns to a busy state, and bound their error.

        A residual at a state adds at most the expected time from there to the busy one.
        """
        busy = int(self.moves.sum(axis=0).argmax())
        others = np.arange(self.size) != busy
        system = (sparse.diags_array(self.moves.sum(axis=1)) - self.moves)[others][:, others]
        entering = self.moves[[busy]].toarray()[0, others]
        visits = np.maximum(_solution(system.T, entering), 0)
        times = _solution(system, np.ones(len(visits)))
        least = (system @ times).min()  # the true times give 1, so they are at most times / least
        error = abs(entering - system.T @ visits) @ times / least if least > 0 else math.inf
        return np.insert(visits, busy, 1), float(error)

    def __str__(self) -> str:
        if self.is_exact:
            return (
                f"eliminate {self.size:,} states one by one, which is exact "
                f"({self.work:,.0f} multiplications, {2 * self.entries:,.0f} entries)"
            )
        return f"solve for {self.size:,} states by iteration (LGMRES), and bound the error"


def _narrow_order(neighbours: sparse.csr_array) -> np.ndarray:
    """Neighbours close together, and last the hubs, which are close to everything."""
    is_hub = np.diff(neighbours.indptr) > 10 * math.sqrt(neighbours.shape[0])
    rest = np.flatnonzero(~is_hub)
    if len(rest):
        rest = rest[csgraph.reverse_cuthill_mckee(neighbours[rest][:, rest], symmetric_mode=True)]
    return np.concatenate([rest, np.flatnonzero(is_hub)])


def _solution(system: sparse.sparray, right: np.ndarray) -> np.ndarray:
    """Solve with one step of iterative refinement, which gets down to the rounding error."""
    scaling, found = sparse.diags_array(1 / system.diagonal()), np.zeros(len(right))
    for _ in range(2):
        left = right - system @ found
        found += linalg.lgmres(
            system, left, rtol=1e-8, atol=0.0, M=scaling, maxiter=MOST_ITERATIONS // 60
        )[0]
    return found


@kernel
def _eliminate(
    down: np.ndarray, up: np.ndarray, rows: np.ndarray, firsts: np.ndarray, joining: np.ndarray
) -> np.ndarray:
    """The log of each state's stationary weight (Grassmann, Taksar and Heyman).

    For firsts[i] <= j < i, down[rows[i] + j] is P(j | i) and up[rows[i] + j] is P(i | j). Nothing
    is ever subtracted, so even a chain that almost falls apart keeps its precision.
    """
    size = len(firsts)
    front = np.empty(size, np.int64)  # the later neighbours of the state in hand, ascending
    inward, outward, exits = np.empty(size), np.empty(size), np.ones(size)
    width = joined = 0
    for state in range(size - 1):
        while joined < size and firsts[joining[joined]] == state:
            slot = width
            while slot and front[slot - 1] > joining[joined]:
                front[slot] = front[slot - 1]
                slot -= 1
            front[slot] = joining[joined]
            width, joined = width + 1, joined + 1
        width -= 1
        for a in range(width):
            front[a] = front[a + 1]
            inward[a], outward[a] = down[rows[front[a]] + state], up[rows[front[a]] + state]
        exits[state] = outward[:width].sum()
        for a in range(width):
            outward[a] /= exits[state]
            row = rows[front[a]]
            for b in range(a):
                down[row + front[b]] += inward[a] * outward[b]
                up[row + front[b]] += inward[b] * outward[a]
    logs = np.full(size, -np.inf)  # along a path with a drift, plain weights would overflow
    logs[-1] = 0.0
    for state in range(size - 1, -1, -1):
        logs[state] -= np.log(exits[state])
        for earlier in range(firsts[state], state):
            flow = logs[state] + np.log(down[rows[state] + earlier])
            logs[earlier] = np.logaddexp(logs[earlier], flow)
    return logs
