"""PageRank: the stationary distribution of a surfer who follows links and sometimes starts anew."""

import os
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.network import SparseChain
from lmkit.engine.markov.stationary import TOLERANCE, LongRun, Stationary
from lmkit.engine.query import Evidence, Query
from lmkit.formats.links import LINKS, Links, read_links
from lmkit.formats.page_lists import PAGES
from lmkit.models.markov.states import Distribution, States
from lmkit.models.markov.tables import checked
from lmkit.runtime.errors import LmkitError
from lmkit.text.tables import frames
from lmkit.text.tables.reader import frame_rows
from lmkit.text.tables.schema import Choice

DAMPING = 0.85
MOST_PAGES = 2**31 - 1
MOST_UNLISTED = 10**7  # page numbers beyond those that the links could use


class LinkGraph:
    """Pages and their links, read once to be ranked many times.

    `links` is an edge list's path; pairs (source, target) or triples with a weight; a dictionary
    from pairs to weights; a tuple of arrays (sources, targets) or (sources, targets, weights) of
    page numbers; an array with a row for each link; a SciPy sparse matrix; or a data frame.
    `pages` adds pages that no link may mention. `columns` chooses among those of a table.
    """

    def __init__(
        self,
        links: Any,
        pages: Iterable[Any] = (),
        *,
        undirected: bool | None = None,
        columns: Choice = None,
    ) -> None:
        if isinstance(links, str | os.PathLike):
            links = read_links(links, columns=columns, undirected=undirected)
        elif frames.is_frame(links) and isinstance(rows := frames.labelled(links), dict):
            links = {(a, b): weight for a, row in rows.items() for b, weight in row.items()}
        elif frames.is_frame(links):
            links = _from_pairs(frame_rows(links, LINKS.choose(columns)))
        names, sources, targets, weights, is_undirected = _links(links)
        if frames.is_frame(pages):
            pages = [page for page, *_ in frame_rows(pages, PAGES)]
        pages = frames.items(pages)
        if isinstance(pages, str) or not isinstance(pages, Iterable):
            raise LmkitError(f"expected a list of pages, not {pages!r:.60}")
        pages = list(pages)
        if pages:
            names = list(dict.fromkeys([*names, *pages]))
        if not len(names):
            raise LmkitError("there are no links and no pages to rank")
        weights = np.ones(len(sources)) if weights is None else weights
        self.pages = States(names, "page")
        self.matrix = sparse.csc_array((weights, (sources, targets)), shape=(len(names),) * 2)
        if undirected or is_undirected:  # a link from a page to itself stays one
            self.matrix += (sparse.triu(self.matrix, 1) + sparse.tril(self.matrix, -1)).T

    def rank(
        self, damping: float = DAMPING, personal: Any = None, tolerance: float = TOLERANCE
    ) -> Distribution:
        return Distribution(self.pages, *self.pose(damping, personal, tolerance).run())

    def pose(
        self, damping: float = DAMPING, personal: Any = None, tolerance: float = TOLERANCE
    ) -> Query[Evidence, LongRun]:
        """The engine query behind `rank`."""
        if personal is not None:
            personal = self.pages.distribution(personal, "the personal distribution")
        surfer = Transitions(self.matrix, damping, personal)
        chain = SparseChain(surfer, self.pages.names, surfer.restart)
        return Query(chain, {}, Stationary(tolerance))


def pagerank(
    links: Any,
    damping: float = DAMPING,
    *,
    personal: Any = None,
    pages: Iterable[Any] = (),
    tolerance: float = TOLERANCE,
    undirected: bool | None = None,
    columns: Choice = None,
) -> Distribution:
    """Each page's rank, within `tolerance` in L1. See `LinkGraph` for the forms of `links`.

    The surfer starts anew at any page, or at `personal`: a page, a set, or {page: weight}.
    """
    graph = LinkGraph(links, pages, undirected=undirected, columns=columns)
    return graph.rank(damping, personal, tolerance)


def _links(links: Any) -> Links:
    if isinstance(links, Links):
        return links
    if sparse.issparse(links):
        matrix = checked(links).tocoo()
        if matrix.shape != (matrix.shape[0],) * 2:
            raise LmkitError(f"a matrix of links must be square, not of shape {matrix.shape}")
        return Links(range(matrix.shape[0]), matrix.row, matrix.col, _weights(matrix.data))
    if _is_dense_matrix(links):
        raise LmkitError(
            "a row of an array or list is one link; for an adjacency matrix, "
            "give scipy.sparse.csr_array(matrix)"
        )
    if isinstance(links, np.ndarray) and links.ndim == 2:
        return _from_columns(list(links.T))
    if isinstance(links, tuple) and links and all(isinstance(each, np.ndarray) for each in links):
        return _from_columns(links)
    if isinstance(links, dict) and all(isinstance(link, tuple) for link in links):
        return _from_pairs((*link, weight) for link, weight in links.items())
    if not isinstance(links, Iterable):
        raise LmkitError(f"expected links as a file, pairs or arrays, not {links!r:.60}")
    return _from_pairs(links)


def _is_dense_matrix(links: Any) -> bool:
    """Three rows of three could be weighted links, but hardly among the pages 0 and 1 alone."""
    if not isinstance(links, np.ndarray | list) or getattr(links, "ndim", 2) != 2:
        return False
    if not all(isinstance(row, np.ndarray | list) and len(row) == len(links) for row in links):
        return False
    cells = (cell for row in links for cell in row)
    return len(links) > 3 or (
        len(links) == 3 and all(isinstance(c, Real) and c <= 1 for c in cells)
    )


def _from_columns(columns: Sequence[np.ndarray]) -> Links:
    if len(columns) not in (2, 3) or any(each.shape != (columns[0].size,) for each in columns):
        raise LmkitError("expected sources, targets and perhaps weights, all of the same length")
    ends = columns[:2]
    if any(each.dtype.kind not in "iuf" for each in ends):
        return _from_pairs(zip(*(each.tolist() for each in columns), strict=True))
    whole = all(each.dtype.kind != "f" or (each == np.floor(each)).all() for each in ends)
    highest = max(each.max(initial=0) for each in ends)
    most = min(2 * len(ends[0]) + MOST_UNLISTED, MOST_PAGES)
    if not whole or min(each.min(initial=0) for each in ends) < 0 or highest >= most:
        raise LmkitError(
            f"in arrays, pages are whole numbers from 0 to {most - 1:,}; "
            "give other numbers as a list of pairs, where they are names"
        )
    sources, targets = (each.astype(np.int32, copy=False) for each in ends)
    weights = _weights(columns[2]) if len(columns) == 3 else None
    return Links(range(int(highest) + 1 if len(sources) else 0), sources, targets, weights)


def _from_pairs(links: Iterable[Any]) -> Links:
    numbers: dict[Any, int] = {}
    ends, weights = [], []
    for link in links:
        if not isinstance(link, tuple | list | np.ndarray) or len(link) not in (2, 3):
            raise LmkitError(
                f"a link is (source, target) or (source, target, weight), not {link!r:.60}"
            )
        ends += [numbers.setdefault(page, len(numbers)) for page in link[:2]]
        weights.append(link[2] if len(link) == 3 else 1)
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    return Links(list(numbers), sources, targets, _weights(weights))


def _weights(given: Any) -> np.ndarray:
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise LmkitError(f"the weight of a link must be a number: {error}") from None
    faulty = weights[~np.isfinite(weights) | (weights < 0)]
    if len(faulty):
        raise LmkitError(f"a link weighs {faulty[0]}; weights must be finite and not negative")
    return weights
