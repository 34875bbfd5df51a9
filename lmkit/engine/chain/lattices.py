"""Many lattices at once, each under the likelihoods of several states of a parent variable."""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.chain.backoff import BackoffTable, factor_values, log_product
from lmkit.engine.chain.elimination import BYTES_PER_CELL, REMEDY
from lmkit.engine.chain.forward_backward import ROWS, forward, posteriors
from lmkit.engine.chain.trellis import CELL, Lattice, Trellis, unfold
from lmkit.engine.chain.trie import longest_context
from lmkit.engine.query import Batch, Conditional, Conditionals, Wish
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import in_parallel, kernel, leaf, pieces, signed
from lmkit.runtime.memory import require_memory

PER_TASK = 256  # lattices
FIRST_CAPACITY = 1024  # cells


class Lattices(NamedTuple):
    """The spans and options of each `Lattice` in turn. Positions start from 0 in each."""

    first_span: np.ndarray  # of each lattice, and one more (int64, as the next four)
    start: np.ndarray
    end: np.ndarray
    first_option: np.ndarray
    word: np.ndarray
    likelihood: np.ndarray  # by the parent's state and by option (float64)


class LatticesPlan(Described):
    """A lattice's trellis is unfolded once, and serves every state of the parent.

    Only the window in which its paths differ is eliminated. The rest is a product.
    """

    def __init__(
        self, table: BackoffTable, start: int, lattices: Lattices, wish: Wish[Any]
    ) -> None:
        if not isinstance(wish, Conditionals):
            raise LmkitError("several lattices answer only Conditionals; ask a Mixture of them")
        self.table, self.start, self.lattices = table, start, lattices

    def run(self) -> Conditional:
        first_span, _, _, first_option, _, likelihood = self.lattices
        log10, posterior = np.empty((len(likelihood), len(first_span) - 1)), likelihood * 0.0

        def eliminate(some: slice) -> None:
            done, capacity = some.start, FIRST_CAPACITY
            while done < some.stop:
                require_memory(capacity * BYTES_PER_CELL, REMEDY)
                task = self.start, done, some.stop, capacity
                done = _eliminate(self.table, self.lattices, task, log10, posterior)
                capacity *= 4

        in_parallel(eliminate, pieces(0, len(first_span) - 1, PER_TASK))
        return Conditional(log10, Batch(posterior, first_option[first_span]))

    def __str__(self) -> str:
        lattices = self.lattices
        return (
            f"{len(lattices.first_span) - 1:,} lattices of {len(lattices.end):,} spans with "
            f"{len(lattices.word):,} options; forward-backward with a message per stored context."
        )


@kernel
def _eliminate(
    table: BackoffTable,
    lattices: Lattices,
    task: tuple[int, int, int, int],
    log10: np.ndarray,
    posterior: np.ndarray,
) -> int:
    """Answer for lattices first..stop, and return the first whose trellis does not fit."""
    start, first, stop, capacity = task
    cells, first_arc = np.empty(capacity, CELL), np.empty(capacity, np.int32)
    room, bounds = np.empty((ROWS, capacity)), lattices.first_option
    for i in range(first, stop):
        low, high = lattices.first_span[i], lattices.first_span[i + 1]
        left, right = _window(lattices, low, high, longest_context(table.trie))
        outside = _log_outside(table, lattices, start, (low, left, right, high))
        if not outside < math.inf:  # the window cannot open a sentence, so it must start sooner
            left, outside = low, _log_outside(table, lattices, start, (low, low, right, high))
        head, options = slice(bounds[low], bounds[left]), slice(bounds[left], bounds[right])
        tail = slice(bounds[right], bounds[high])
        for state, row in enumerate(lattices.likelihood):
            log10[state, i] = outside + log_product(row[head]) + log_product(row[tail])
            posterior[state][head] = posterior[state][tail] = 1.0
        if left == right:  # there is one path, as in most sentences of a clean text
            continue
        begins = _shifted(lattices.start[left:right], lattices.start[left])
        ends = _shifted(lattices.end[left:right], lattices.start[left])
        first_option = _shifted(bounds[left : right + 1], bounds[left])
        first_cell = np.zeros(ends[len(ends) - 1] + 2, np.int64)
        trellis = Trellis(cells, first_cell, first_arc, np.zeros(right - left + 1, np.int64))
        for state, row in enumerate(lattices.likelihood):
            lattice = Lattice(begins, ends, first_option, lattices.word[options], row[options])
            if state == 0 and not unfold(table.trie, lattice, start, trellis):
                return i
            sums = forward(table, lattice, trellis, room, False)
            log10[state, i] += sums.log_scale + math.log10(sums.total)
            if sums.total:
                for option, chance in enumerate(posteriors(table, lattice, trellis, sums)):
                    posterior[state, options.start + option] = chance
    return stop


@leaf
def _window(lattices: Lattices, low: int, high: int, context: int) -> tuple[int, int]:
    """The spans of low..high in which paths differ, with `context` more on each side.

    Every path takes the other spans, and their factors are the same on all.
    """
    start, end, bounds = lattices.start, lattices.end, lattices.first_option
    right = high
    while right > low and bounds[right] - bounds[right - 1] == 1:
        if start[right - 1] != (end[right - 2] if right - 1 > low else 0):
            break
        right -= 1
    if right == low:
        return high, high
    certain = start[right - 1]  # how many spans lead up to the first fork
    for span in range(low, right):
        if bounds[span + 1] - bounds[span] > 1 or start[span] != span - low:
            certain = min(certain, start[span])
    return max(low + certain - context, low), min(right + context, high)


@kernel
def _log_outside(
    table: BackoffTable, lattices: Lattices, start: int, spans: tuple[int, int, int, int]
) -> float:
    """What the factors outside a window add to its log10 P, and less what it overcounts.

    A window is eliminated as if it opened the sentence. That is wrong for its first few words
    alone, which are certain, so their factors are exchanged for the right ones.
    """
    low, left, right, high = spans
    word, bounds, context = lattices.word, lattices.first_option, longest_context(table.trie)
    if left == right:
        return _log_of_path(table, word[bounds[low] : bounds[high]], start, signed(0))
    total = 0.0
    if low < left:
        total += _log_of_path(table, word[bounds[low] : bounds[left + context]], start, signed(0))
        total -= _log_of_path(table, word[bounds[left] : bounds[left + context]], start, signed(0))
    if right < high:
        total += _log_of_path(table, word[bounds[right - context] : bounds[high]], start, context)
    return total


@kernel
def _log_of_path(table: BackoffTable, words: np.ndarray, start: int, given: int) -> float:
    """Of observed words, the first few of which are only given."""
    observed = np.full(len(words) + 1, start, np.int32)
    for i, word in enumerate(words):
        observed[i + 1] = word
    return log_product(factor_values(table, observed, start)[0][1 + given :])


@kernel
def _shifted(numbers: np.ndarray, origin: int) -> np.ndarray:
    shifted = np.empty(len(numbers), np.int64)
    for i, number in enumerate(numbers):
        shifted[i] = number - origin
    return shifted
