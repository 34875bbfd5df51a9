"""The messages that eliminating words over a backoff factor needs: one per stored context.

A *cell* is a stored n-gram that the evidence allows to end at some position. It grew from a
*source* cell by one word, and backs off to a *lower* cell of its own position, which is the same
n-gram without its first word. The cells that grew from one source over one span are its *arcs*.
This module lays the cells out; `forward_backward` passes probability over them.
The options of each span must ascend by word, and none may be empty.
"""

from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.trie import MISSING, ROOT, Trie, last_word, row, search_row
from lmkit.engine.sequences.lattice import Lattice
from lmkit.runtime.kernels import inlined, leaf

NONE = -1
CELL = np.dtype(
    [
        ("node", np.int64),
        ("source", np.int32),
        ("lower", np.int32),
        ("option", np.int32),
    ]
)


class Trellis(NamedTuple):
    """The cells of a position are consecutive: the empty context first, each before its highers."""

    cells: np.ndarray
    first_cell: np.ndarray  # of each position, and one more
    first_arc: np.ndarray  # for each span: of each cell at its start, and one more
    span_arcs: np.ndarray  # where each span's part of `first_arc` starts, and one more

    @classmethod
    def empty(cls, lattice: Lattice, capacity: int) -> "Trellis":
        """Room for so many cells. NumPy asks for huge pages, which a kernel's arrays do not."""
        return cls(
            np.empty(capacity, CELL),
            np.zeros(lattice.end[-1] + 2, np.int64),
            np.empty(capacity, np.int32),
            np.zeros(len(lattice.end) + 1, np.int64),
        )


@inlined
def arcs_of(trellis: Trellis, span: int) -> np.ndarray:
    return trellis.first_arc[trellis.span_arcs[span] : trellis.span_arcs[span + 1]]


@leaf
def _add(cells: np.ndarray, at: int, node: int, source: int, lower: int, option: int) -> int:
    cell = cells[at]
    cell.node, cell.source, cell.lower, cell.option = node, source, lower, option
    return at + 1


@leaf
def _grow(
    trie: Trie, words: np.ndarray, cells: np.ndarray, source: int, first: int, last: int, size: int
) -> int:
    """Add the arcs of `source`. Their words are among those of its lower cell's, first..last."""
    context = cells[source].node
    low, high = row(trie, context)
    if last - first <= high - low:
        for lower in range(first, last):
            option = cells[lower].option
            node = search_row(trie, context, low, high, words[option])
            if node != MISSING:
                size = _add(cells, size, node, source, lower, option)
        return size

    for node in range(low, high):  # the row is the shorter list, so search the arcs for its words
        word = last_word(trie, node)
        lower = first + word - words[cells[first].option]  # right if the arcs skip no word
        if not (first <= lower < last and words[cells[lower].option] == word):
            lower, stop = first, last
            while stop - lower > 1:
                middle = (lower + stop) >> 1
                if words[cells[middle].option] <= word:
                    lower = middle
                else:
                    stop = middle
        if words[cells[lower].option] == word:
            size = _add(cells, size, node, source, lower, cells[lower].option)
    return size


@leaf
def _unfold_span(trie: Trie, lattice: Lattice, trellis: Trellis, span: int, size: int) -> int:
    """Add a span's cells after the first `size`. The new size, or NONE if there is no room."""
    cells = trellis.cells
    base = trellis.first_cell[lattice.start[span]]
    stop = trellis.first_cell[lattice.start[span] + 1]
    first, last = lattice.first_option[span], lattice.first_option[span + 1]
    room = len(cells) - (last - first) - 1
    trellis.span_arcs[span + 1] = trellis.span_arcs[span] + stop - base + 1
    if trellis.span_arcs[span + 1] > len(trellis.first_arc) or size > room:
        return NONE

    arcs = arcs_of(trellis, span)
    arcs[0] = size
    empty = trellis.first_cell[lattice.end[span]]
    for option in range(first, last):
        size = _add(cells, size, lattice.word[option] + 1, base, empty, option)
    arcs[1] = size
    for source in range(base + 1, stop):
        if size > room:
            return NONE
        lower = cells[source].lower - base
        size = _grow(trie, lattice.word, cells, source, arcs[lower], arcs[lower + 1], size)
        arcs[source - base + 1] = size
    return size


@leaf
def unfold(trie: Trie, lattice: Lattice, start: int, trellis: Trellis) -> bool:
    """Fill an empty trellis with the cells that follow the mark `start`, if they fit."""
    size = _add(trellis.cells, 0, ROOT, NONE, NONE, NONE)
    size = _add(trellis.cells, size, start + 1, NONE, 0, NONE)
    span = 0
    for position in range(1, lattice.end[-1] + 1):
        if size >= len(trellis.cells):
            return False
        trellis.first_cell[position] = size
        size = _add(trellis.cells, size, ROOT, NONE, NONE, NONE)
        while span < len(lattice.end) and lattice.end[span] == position:
            size = _unfold_span(trie, lattice, trellis, span, size)
            if size == NONE:
                return False
            span += 1
    trellis.first_cell[-1] = size
    return True
