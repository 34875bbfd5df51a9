"""Ranks a table's n-grams by the relative entropy that dropping each would cost (Stolcke, 1998).

The standard form suits Kneser-Ney models badly, so this one differs in three ways. A context is
weighted by how often the model would generate it, and not by the chain rule. A rare n-gram's cost
is discounted. The probabilities that remain are fitted again, to preserve those frequencies.
"""

import math

import numpy as np

from lmkit.counts.marginals import as_context, fitted, frequencies
from lmkit.counts.normalizing import normalized, row_sums
from lmkit.engine.chain.backoff import BackoffTable, probability_of
from lmkit.engine.chain.trie import count_contexts, row
from lmkit.runtime.kernels import kernel, read_only
from lmkit.runtime.parallel.threads import in_parallel, pieces

_TINY = 1e-30  # stands in for zero under a logarithm


class PruningOrder:
    """The n-grams by their worth. None outranks its prefix or suffix, so any top n make a table."""

    def __init__(self, table: BackoffTable, sums_to_one: bool) -> None:
        trie = table.trie
        suffix = read_only(trie.suffixes())
        self.table = table = table if sums_to_one else normalized(table, suffix)
        self.frequency = frequency = frequencies(table, suffix)
        self.worth = worth = np.zeros(trie.node_count, np.float32)
        in_parallel(
            lambda some: _losses(table, suffix, frequency, worth, some.start, some.stop),
            pieces(1, table.trie.context_count, 1 << 15),
        )
        _protect(table, suffix, worth)
        worth[: trie.level(1).stop] = np.inf
        self._ascending = np.sort(worth)

    def best(self, count: int) -> BackoffTable:
        """A table of so many n-grams, which must be at least the unigrams."""
        threshold = self._ascending[-count - 1]  # the root is no n-gram
        kept = self.worth > threshold
        # Of equals the earliest stay, as a prefix or suffix is earlier than its n-gram.
        kept[np.flatnonzero(self.worth == threshold)[: count + 1 - np.count_nonzero(kept)]] = True
        return fitted(self.table.only(kept), self.frequency[kept])


@kernel
def _losses(
    table: BackoffTable,
    suffix: np.ndarray,
    frequency: np.ndarray,
    worth: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """The cost of dropping each child of some contexts, and no other.

    Its word would then back off, and the backoff weight would change for all others that do. The
    cost is discounted for a rare n-gram, whose probability rests on little evidence.
    """
    for context in range(start, stop):
        low, high = row(table.trie, context)
        stored, replaced = row_sums(table.trie, suffix, table.probability, context)
        left, room = max(1 - stored, _TINY), max(1 - replaced, _TINY)
        for node in range(low, high):
            own = max(probability_of(table, node), _TINY)
            lower = max(probability_of(table, suffix[node]), _TINY)
            backoff = (left + own) / (room + lower)
            loss = own * math.log(own / (backoff * lower)) + left * math.log(left / room / backoff)
            worth[node] = as_context(table, frequency, context) * loss * math.sqrt(frequency[node])


@kernel
def _protect(table: BackoffTable, suffix: np.ndarray, worth: np.ndarray) -> None:
    """Raise each n-gram to the worth of the longer ones that need it."""
    for context in range(count_contexts(table.trie) - 1, 0, -1):
        low, high = row(table.trie, context)
        for node in range(low, high):
            worth[context] = max(worth[context], worth[node])
            worth[suffix[node]] = max(worth[suffix[node]], worth[node])
