"""A factor that stores only the moves that can happen, and a jump that all states share."""

from typing import Any

import numpy as np
from scipy import sparse

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import require_memory


class Transitions:
    """P(next state | state): with probability `damping` take a link, chosen by its weight.

    Otherwise, and always from a state without links, jump to a state drawn from `restart`. The
    jump would fill the whole matrix, so it is kept apart: P = diag(shares) links + jumps restart'.
    """

    def __init__(self, links: Any, damping: float = 1.0, restart: np.ndarray | None = None) -> None:
        """`links[i, j]` weighs the move from i to j. The restart sums to 1, and is even if None."""
        self.links = links = sparse.csc_array(links, dtype=np.float64)
        self.size = size = links.shape[0]
        if not size or links.shape != (size, size):
            raise LmkitError(f"expected a square matrix of transitions, not shape {links.shape}")
        if not 0 <= damping <= 1:
            raise LmkitError(f"the damping is {damping}; give a probability from 0 to 1")
        if not (links.has_canonical_format and links.data.all()):
            self.links = links = links.copy()  # the caller's matrix stays as it is
            links.sum_duplicates()
            links.eliminate_zeros()
        lightest, heaviest = links.data.min(initial=1), links.data.max(initial=1)
        self.totals = links @ np.ones(size)
        if not (lightest > 0 and np.isfinite(self.totals).all()):
            raise LmkitError("weights must not be negative, and a state's must have a finite sum")
        linked = self.totals > 0
        if self.totals.min(where=linked, initial=1) < np.finfo(float).tiny:
            raise LmkitError("some state's weights sum to less than 1e-307; scale them up")
        self.is_weighted = bool(lightest != heaviest)
        self.damping = damping
        self.restart = np.full(size, 1 / size) if restart is None else restart
        self.shares = np.divide(damping, self.totals, out=np.zeros(size), where=linked)
        self.jumps = np.where(linked, 1.0 - damping, 1.0)

    def forward(self, distribution: np.ndarray) -> np.ndarray:
        """Eliminate the earlier state."""
        followed = self.links.T @ (distribution * self.shares)
        return followed + (distribution * self.jumps).sum() * self.restart

    def backward(self, likelihood: np.ndarray) -> np.ndarray:
        """Eliminate the later state."""
        return self.shares * (self.links @ likelihood) + self.jumps * (self.restart @ likelihood)

    def dense(self) -> np.ndarray:
        return self.shares[:, None] * self.links.toarray() + np.outer(self.jumps, self.restart)

    def matrix(self) -> sparse.csc_array:
        """P itself. If no state jumps, its entries are the links', in their order."""
        links = self.links
        if self.jumps.any():
            require_memory(80 * self.size**2, "a jump links all states, so ask about a few steps")
            return sparse.csc_array(self.dense())
        chances = links.data * self.shares[links.indices]
        return sparse.csc_array((chances, links.indices, links.indptr), links.shape)

    def with_hub(self) -> sparse.csr_array:
        """A plain sparse matrix in which jumps pass through one more state, the last.

        The detour changes no proportion among the visits to the other states.
        """
        followed = sparse.diags_array(self.shares) @ self.links
        matrix = sparse.block_array([[followed, self.jumps[:, None]], [self.restart[None], None]])
        matrix.eliminate_zeros()
        return matrix.tocsr()

    def __str__(self) -> str:
        jump = f", damping {self.damping:g}" if self.jumps.any() else ""
        return f"{self.size:,} states, {self.links.nnz:,} links{jump}"
