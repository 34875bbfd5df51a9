"""The counts from which a chain is fitted: of states that were seen, or expected of hidden ones."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lmkit.engine.markov.network import LINKS, STATES, ObservationsPlan, SparseChain
from lmkit.engine.markov.trellis import Observations
from lmkit.engine.query import Marginals
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import require_memory


class Counts(NamedTuple):
    """Or probabilities. Each is a sparse matrix, and the start's has one row."""

    start: Any
    transitions: Any
    emissions: Any  # or None

    def normalised(self, prior: float, fallback: "Counts") -> "Counts":
        """`prior` is added to every count. A row with no count at all is the fallback's."""
        if not (isinstance(prior, int | float) and 0 <= prior < math.inf):
            raise LmkitError(f"the prior is a count to add to all, from 0 up, not {prior!r}")
        return Counts(*(_shares(*pair, prior) for pair in zip(self, fallback, strict=True)))


def _shares(counts: Any, fallback: Any, prior: float) -> Any:
    if counts is None:
        return None
    if prior:
        require_memory(80 * math.prod(counts.shape), "give prior=0, which keeps the tables sparse")
        counts = sparse.csr_array(counts.toarray() + prior)
    is_empty = counts.sum(axis=1) == 0
    rows = sparse.csr_array(
        counts + sparse.diags_array(1.0 * is_empty) @ sparse.csr_array(fallback)
    )
    rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
    return rows


def _tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: Any = 1.0
) -> Any:
    return sparse.csr_array((np.broadcast_to(weights, len(rows)), (rows, columns)), shape)


def counted(paths: list[np.ndarray], size: int, emitted: np.ndarray | None, symbols: int) -> Counts:
    """`emitted` has a symbol for each step of all the paths, or `symbols` where none was seen."""
    firsts, every = np.array([path[0] for path in paths]), np.concatenate(paths)
    moves = (np.concatenate([path[some] for path in paths]) for some in (np.s_[:-1], np.s_[1:]))
    return Counts(
        _tally(0 * firsts, firsts, (1, size)),
        _tally(next(moves), next(moves), (size, size)),
        None if emitted is None else _tally(every, emitted, (size, symbols + 1))[:, :symbols],
    )


def expected(chain: SparseChain, batch: list[Observations], symbols: int) -> tuple[Counts, float]:
    """The E-step of Baum-Welch, and log10 P(batch). `symbols` is 0 if states emit none."""
    size, links, log10 = len(chain.states), chain.links, 0.0
    taken, emitted = np.zeros(len(links.chance)), np.zeros((size, symbols + 1))
    wish = Marginals((STATES, LINKS))
    for observations in batch:
        log, posteriors = ObservationsPlan(chain, observations, wish).run_with_probability()
        log10, taken = log10 + log, taken + posteriors[LINKS]
        for state, column in enumerate(posteriors[STATES].T if symbols else ()):
            emitted[state] += np.bincount(observations.rows, column, symbols + 1)
    opening, rest = slice(links.first[size]), slice(links.first[size], None)
    counts = Counts(
        _tally(links.source[opening], links.target[opening], (1, size), taken[opening]),
        _tally(links.source[rest], links.target[rest], (size, size), taken[rest]),
        sparse.csr_array(emitted[:, :symbols]) if symbols else None,
    )
    return counts, log10
