"""The backoff factor: stored rows, and weights that fall back to a shorter context.

    P(w | context) = probability[context w]                       if that n-gram is stored
                   = backoff[context] P(w | shorter context)      if not

Its kernels here answer for observed contexts; `trellis` eliminates hidden ones.
Only code that builds or stores this layout reads its arrays. All other code uses the methods of
`BackoffTable` or, in a kernel, the functions from `probability_of` to `write_row`.
The layout in `compact/` overrides those that are marked so.
"""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain.trie import (
    MISSING,
    ROOT,
    Trie,
    child,
    count_contexts,
    count_words,
    descend_together,
    has_ranks,
    last_word,
    longest_context,
    row,
)
from lmkit.engine.table import log_product
from lmkit.engine.variables import Variable
from lmkit.runtime.kernels import kernel, leaf, read_only
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.overriding import overridable
from lmkit.runtime.parallel.threads import pieces
from lmkit.runtime.workspace import MEMORY, Workspace

SMALLEST_LOG = -30.0
BLOCK = 512  # tokens that are looked up together


class BackoffTable(NamedTuple):
    """With each n-gram, its prefix and its suffix are stored too.

    Weights are float32, and linear, so that neither training nor elimination takes logarithms.
    One too small for that, such as ARPA's -99, is stored as its log10; the sign tells them apart.
    """

    trie: Trie
    probability: np.ndarray  # of each node
    backoff: np.ndarray  # of each node below the top level

    @classmethod
    def of(cls, trie: Trie, probability: np.ndarray, backoff: np.ndarray) -> "BackoffTable":
        arrays = (array.astype(np.float32, copy=False) for array in (probability, backoff))
        return cls(trie, *map(read_only, arrays))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "BackoffTable":
        trie = Trie(*(arrays[name] for name in Trie._fields))
        return cls(trie, arrays["probability"], arrays["backoff"])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.trie._asdict() | {"probability": self.probability, "backoff": self.backoff}

    @property
    def is_compact(self) -> bool:
        return False

    def unpacked(self) -> "BackoffTable":
        """In the plain layout, which all code needs that makes another table from this one."""
        return self

    @property
    def unigrams(self) -> np.ndarray:
        """Each word's probability as it is stored, which keeps their order; see `to_log10`."""
        return self.probability[self.trie.level(1)]

    def log10_weights(self, nodes: slice) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and backoffs of some nodes of one level. The top has no backoffs."""
        return to_log10(self.probability[nodes]), to_log10(self.backoff[nodes])

    def only(self, kept: np.ndarray, workspace: Workspace = MEMORY) -> "BackoffTable":
        """Only the nodes that are `kept`, which must be so of each one's prefix and suffix too."""
        trie, contexts = self.trie, len(self.backoff)

        def picked(array: np.ndarray) -> list[np.ndarray]:
            return [
                workspace.keep(array[some][kept[some]]) for some in pieces(0, len(array), 1 << 22)
            ]

        widths = workspace.empty(contexts, np.uint32)
        _kept_children(trie.first_child, kept, widths)
        sizes = [int(np.count_nonzero(kept[trie.level(n)])) for n in range(1, trie.order + 1)]
        smaller = Trie.of(sizes, picked(trie.word), picked(widths), workspace)
        weights = (workspace.join(picked(each), np.float32) for each in self[1:])
        return BackoffTable.of(smaller, *weights)

    def is_sound(self) -> bool:
        fits = self.trie.is_sound() and self._has_every_weight()
        return fits and all(each.max() < np.inf for each in self[1:])

    def _has_every_weight(self) -> bool:
        sizes = self.trie.node_count, self.trie.context_count
        return (len(self.probability), len(self.backoff)) == sizes


@kernel
def _kept_children(first_child: np.ndarray, kept: np.ndarray, widths: np.ndarray) -> None:
    for context in range(len(widths)):
        widths[context] = kept[first_child[context] : first_child[context + 1]].sum()


def from_log10(logs: np.ndarray) -> np.ndarray:
    """Weights as a BackoffTable stores them."""
    with np.errstate(over="ignore"):  # what is too far below 0 for float32 is as good as -inf
        return np.where(logs < SMALLEST_LOG, logs, 10.0**logs).astype(np.float32)


def to_log10(weights: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.where(weights < 0, weights, np.log10(np.abs(weights), dtype=np.float64))


@dataclass(frozen=True)
class BackoffFactor:
    """P(child | the words `opening` followed by parents)."""

    child: Variable
    parents: tuple[Variable, ...]
    table: BackoffTable
    opening: tuple[int, ...] = ()

    def dense(self) -> np.ndarray:
        shape = [len(variable) for variable in (*self.parents, self.child)]
        contexts = itertools.product(*map(range, shape[:-1]))
        rows = [next_row(self.table, np.array(self.opening + each, np.int32)) for each in contexts]
        return np.array(rows, np.float64).reshape(shape)


@leaf
def weight(stored: float | np.float32) -> float:
    """The value of a stored weight."""
    return float(np.float64(stored)) if stored >= 0 else 10.0 ** float(np.float64(stored))


@overridable
@leaf
def stored_probability(table: BackoffTable, node: int) -> np.float32:
    return table.probability[node]


@overridable
@leaf
def stored_backoff(table: BackoffTable, context: int) -> np.float32:
    return table.backoff[context]


@leaf
def probability_of(table: BackoffTable, node: int) -> float:
    """P(the node's last word | the words before it)."""
    return weight(stored_probability(table, node))


@leaf
def backoff_of(table: BackoffTable, context: int) -> float:
    return weight(stored_backoff(table, context))


@leaf
def backoff_or_one(table: BackoffTable, node: int) -> float:
    """`backoff_of`, for a node that may be at the top level."""
    return backoff_of(table, node) if node < count_contexts(table.trie) else 1.0


@overridable
@leaf
def prefetch_probability(table: BackoffTable, node: int) -> None:
    prefetch(table.probability, node)


@overridable
@leaf
def prefetch_backoff(table: BackoffTable, node: int) -> None:
    prefetch(table.backoff, node)


@overridable
@leaf
def scatter_row(table: BackoffTable, context: int, scale: np.float32, by_word: np.ndarray) -> None:
    """`write_row`, for any context but the root."""
    low, high = row(table.trie, context)
    words, stored = table.trie.word[low:high], table.probability[low:high]
    for i in range(len(stored)):
        by_word[words[i]] = scale * max(stored[i], np.float32(0))


@leaf
def write_row(table: BackoffTable, context: int, scale: np.float32, by_word: np.ndarray) -> None:
    """Set each word stored after a context to `scale` times its probability, in float32.

    A probability so small that it is stored as a log counts as 0.
    """
    if context == ROOT:  # apart, so that it compiles to vector instructions
        stored = table.probability[1 : count_words(table.trie) + 1]
        for i in range(len(stored)):
            by_word[i] = scale * max(stored[i], np.float32(0))
    else:
        scatter_row(table, context, scale, by_word)


class _Searches(NamedTuple):
    """Scratch for the trie searches of one block at one order, an entry for each search."""

    places: np.ndarray  # in the block
    nodes: np.ndarray  # the context to search; afterwards the child found, or MISSING
    keys: np.ndarray  # what to search it for
    spare: np.ndarray  # three rows, for `descend_together`
    ranks: np.ndarray  # by place: the next key, in a trie that `has_ranks`


@leaf
def _extend(
    trie: Trie,
    words: np.ndarray,
    start: int,
    shorter: np.ndarray,
    longer: np.ndarray,
    longest: np.ndarray,
    searches: _Searches,
) -> None:
    """From the node of the n-gram that ends at each place, find that of the (n + 1)-gram.

    Either is MISSING if it is not stored. `longest` keeps the last node found at each place.
    """
    places, nodes, wanted, spare, ranks = searches
    count = 0
    for i in range(1, len(words)):
        # Always written, and kept by counting it: a branch here would often be mispredicted.
        places[count], nodes[count] = i, shorter[i - 1]
        wanted[count] = ranks[i] if has_ranks(trie) else words[i]
        # An n-gram is stored only if its prefix and its suffix are.
        count += (shorter[i - 1] != MISSING) & (shorter[i] != MISSING) & (words[i] != start)
    descend_together(trie, nodes[:count], wanted[:count], spare)
    for i in range(len(words)):
        longer[i] = MISSING
    for j in range(count):
        longer[places[j]] = nodes[j]
        longest[places[j]] = max(longest[places[j]], nodes[j])
        if has_ranks(trie):
            ranks[places[j]] = wanted[j]


@leaf
def _list_backoffs(
    table: BackoffTable, shorter: np.ndarray, longer: np.ndarray, size: int, listed: np.ndarray
) -> int:
    """List the places whose word a stored context lacks, and in a second row those contexts."""
    count = 0
    for i in range(1, size):
        listed[0, count], listed[1, count] = i, shorter[i - 1]
        count += (shorter[i - 1] != MISSING) & (longer[i] == MISSING)
    for j in range(count):
        prefetch_backoff(table, listed[1, j])
    return count


@leaf
def _back_off(table: BackoffTable, listed: np.ndarray, count: int, values: np.ndarray) -> None:
    for j in range(count):
        values[listed[0, j]] *= backoff_of(table, listed[1, j])


@leaf
def _look_up(
    table: BackoffTable,
    words: np.ndarray,
    start: int,
    values: np.ndarray,
    longest: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill in each word's probability, and the node of the longest stored n-gram that ends with it.

    It takes an order at a time for the whole block, so that the waits for memory overlap.
    """
    shorter, longer, listed, count = scratch[0], scratch[1], scratch[9:], 0
    searches = _Searches(scratch[2], scratch[3], scratch[4], scratch[5:8], scratch[8])
    for i in range(len(words)):
        values[i] = 1.0
        longest[i] = shorter[i] = words[i] + 1
        if has_ranks(table.trie):
            searches.ranks[i] = words[i]
    for _ in range(longest_context(table.trie)):
        _extend(table.trie, words, start, shorter, longer, longest, searches)
        _back_off(table, listed, count, values)  # an order late, so that the weights have come
        count = _list_backoffs(table, shorter, longer, len(words), listed)
        shorter, longer = longer, shorter
    for i in range(len(words)):
        prefetch_probability(table, longest[i])
    _back_off(table, listed, count, values)
    for i in range(len(words)):
        values[i] = 1.0 if words[i] == start else values[i] * probability_of(table, longest[i])


@kernel
def factor_values(
    table: BackoffTable, words: np.ndarray, start: int
) -> tuple[np.ndarray, np.ndarray]:
    """P(word | earlier words) along observed sequences, and the stored n-gram behind each.

    Every sequence opens with the mark `start`, which is certain.
    """
    overlap = longest_context(table.trie)
    values, nodes = np.empty(len(words)), np.empty(len(words), np.int64)
    scratch = np.empty((11, min(len(words), BLOCK + overlap) + 1), np.int64)
    # A block's first words lack context. Going backwards, the next block overwrites their values.
    for stop in range(len(words), 0, -BLOCK):
        first = max(stop - BLOCK - overlap, 0)
        _look_up(table, words[first:stop], start, values[first:stop], nodes[first:stop], scratch)
    return values, nodes


@overridable
@kernel
def chances_of(table: Any, words: np.ndarray, start: int) -> np.ndarray:
    """The first of `factor_values`, for a kernel that takes any kind of table."""
    return factor_values(table, words, start)[0]


@kernel
def log_probability(table: BackoffTable, words: np.ndarray, start: int) -> float:
    return log_product(factor_values(table, words, start)[0])


@kernel
def log_probabilities(
    table: BackoffTable, words: np.ndarray, offsets: np.ndarray, start: int
) -> np.ndarray:
    """`log_probability` of each stretch of words between two offsets."""
    values, _ = factor_values(table, words, start)
    logs = np.empty(len(offsets) - 1)
    for i in range(len(logs)):
        logs[i] = log_product(values[offsets[i] : offsets[i + 1]])
    return logs


@kernel
def stored_contexts(trie: Trie, history: np.ndarray) -> list[int]:
    """The nodes of the history's stored suffixes, from the empty one up."""
    contexts = [ROOT]
    for length in range(1, min(len(history), longest_context(trie)) + 1):
        node = history[len(history) - length] + 1
        for word in history[len(history) - length + 1 :]:
            node = child(trie, node, word)
        if node == MISSING:
            break
        contexts.append(node)
    return contexts


@kernel
def next_row(table: BackoffTable, history: np.ndarray) -> np.ndarray:
    """P(word | history) for every word: each stored context overwrites the shorter one's row."""
    trie = table.trie
    contexts = stored_contexts(trie, history)
    probabilities = np.empty(count_words(trie), np.float32)
    for length, context in enumerate(contexts):
        fallback = np.float32(1)
        for longer in contexts[length + 1 :]:
            fallback *= np.float32(backoff_or_one(table, longer))
        write_row(table, context, fallback, probabilities)
    return probabilities


@kernel
def likelihoods(
    table: BackoffTable, history: np.ndarray, following: np.ndarray, baseline: np.ndarray
) -> np.ndarray:
    """P(following | history, word) for every word, leaving out factors too far on to hold it.

    `baseline` holds the factor of each following word where no stored context reaches the hidden one.
    """
    trie = table.trie
    rows = [row(trie, context) for context in stored_contexts(trie, history)]
    count = sum([high - low for low, high in rows])
    # The stored n-grams that hold the hidden word and end at the current place, shortest first.
    nodes, hidden, count = np.empty(count, np.int64), np.empty(count, np.uint32), 0
    for low, high in rows:
        for node in range(low, high):
            nodes[count], hidden[count] = node, last_word(trie, node)
            count += 1

    product, factor = np.ones(count_words(trie)), np.empty(count_words(trie))
    for place in range(min(len(following), longest_context(trie))):
        factor[:] = baseline[place]
        extended = 0
        for i in range(count):
            found = child(trie, nodes[i], following[place])
            if found == MISSING:
                factor[hidden[i]] *= backoff_or_one(table, nodes[i])
            else:
                factor[hidden[i]] = probability_of(table, found)
                nodes[extended], hidden[extended] = found, hidden[i]
                extended += 1
        count = extended
        for word in range(len(product)):
            product[word] *= factor[word]
    return product
