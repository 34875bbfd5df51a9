"""The trie, with the same nodes as the plain one, and ranks for words (Pibiri and Venturini, 2019).

Every n-gram's suffix is stored too. So a node's *key* need not be its last word: it is the place of
its suffix among that one's siblings, which for long n-grams is seldom more than a few bits.
Scoring has each suffix in hand. Any other use finds them again, from the node's ancestors.
"""

from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain import trie as plain
from lmkit.engine.chain.compact.pages import Pages, require
from lmkit.engine.chain.compact.sequences import (
    BLOCK_BITS,
    Sequence,
    bounds_at,
    number_at,
    prefetch_block,
    prefetch_number,
)
from lmkit.engine.chain.trie import MISSING, ROOT, Levels, Trie
from lmkit.runtime.kernels import kernel, leaf, seldom, signed
from lmkit.runtime.lowering import STACK_ROOM, stack_room
from lmkit.runtime.overriding import overrides
from lmkit.runtime.parallel.threads import in_parallel, pieces

HIGHEST_ORDER = STACK_ROOM - 1
FENCES = BLOCK_BITS + 8, BLOCK_BITS + 4, BLOCK_BITS
SAMPLE_BITS = 7


class _Parts(NamedTuple):
    levels: np.ndarray
    fences: np.ndarray  # samples of the keys
    parent_samples: np.ndarray  # the parent of every 2**SAMPLE_BITS-th node, and the last context
    pages: Pages
    keys: Sequence
    row_bounds: Sequence
    # The codes of the weights lie in the same pages. See `table`.
    backoff_codes: Sequence
    probability_codes: int  # where they start, a byte each


class CompactTrie(_Parts, Levels):
    __slots__ = ()

    def last_words(self, nodes: slice | np.ndarray = slice(None)) -> np.ndarray:
        if isinstance(nodes, slice):
            nodes = np.arange(*nodes.indices(self.node_count))
        return _last_words(self, nodes)

    def rows(self, contexts: slice) -> slice:
        ends = contexts.start, contexts.stop
        return slice(
            *(_row(self, n)[0] if n < self.context_count else self.node_count for n in ends)
        )

    def parents(self, nodes: np.ndarray) -> np.ndarray:
        return _parents(self, nodes)

    def unpacked(self) -> Trie:
        suffix, word = np.zeros((2, self.node_count), np.uint32)
        widths = np.empty(self.context_count, np.uint32)
        for length in range(self.order):
            level = self.level(length)
            in_parallel(
                lambda some: _unpack(self, some.start, some.stop, suffix, word, widths),
                pieces(level.start, level.stop, 1 << 16),
            )
        trie = Trie.of(self.sizes, [word], [widths])
        require(trie.is_sound())
        return trie

    def is_sound(self) -> bool:
        """Of what is not in the pages. Whatever is read from those is checked then."""
        return (
            self.has_sound_levels()
            and self.order <= HIGHEST_ORDER
            and self.pages.is_sound()
            and self.node_count <= len(self.pages.data)
            and len(self.fences) == sum(len(range(0, self.node_count, 1 << n)) for n in FENCES)
            and len(self.parent_samples) == len(range(0, self.node_count, 1 << SAMPLE_BITS)) + 1
        )


def keys_of(trie: Trie) -> np.ndarray:
    """The key of each node of a plain trie. That of a unigram is not used, and is 0."""
    keys = trie.suffixes()
    for length in range(trie.order - 1, 0, -1):  # downwards, as a level needs the suffixes below
        level = trie.level(length)
        in_parallel(
            lambda some: _rank_suffixes(trie, some.start, some.stop, keys),
            pieces(level.start, level.stop, 1 << 16),
        )
    return keys


@kernel
def _rank_suffixes(trie: Trie, start: int, stop: int, suffix: np.ndarray) -> None:
    for context in range(start, stop):
        plain.prefetch_row(trie, signed(suffix[min(context + 32, stop - 1)]))
        first = plain.row(trie, signed(suffix[context]))[0]
        low, high = plain.row(trie, context)
        for node in range(low, high):
            suffix[node] -= first


@overrides(plain.count_nodes, CompactTrie)
@leaf
def _count_nodes(trie: CompactTrie) -> int:
    return trie.levels[-1]


@overrides(plain.count_contexts, CompactTrie)
@leaf
def _count_contexts(trie: CompactTrie) -> int:
    return trie.levels[-2]


@overrides(plain.has_ranks, CompactTrie)
@leaf
def _has_ranks(_trie: CompactTrie) -> bool:
    return True


@overrides(plain.fence_bits, CompactTrie)
@leaf
def _fence_bits(_trie: CompactTrie) -> tuple[int, int, int]:
    return FENCES


@overrides(plain.prefetch_row, CompactTrie)
@leaf
def _prefetch_row(trie: CompactTrie, node: int) -> None:
    prefetch_block(trie.pages, trie.row_bounds, node)


@overrides(plain.prefetch_key, CompactTrie)
@leaf
def _prefetch_key(trie: CompactTrie, node: int) -> None:
    prefetch_block(trie.pages, trie.keys, node)


@overrides(plain.prefetch_middles, CompactTrie)
@leaf
def _prefetch_middles(trie: CompactTrie, lows: np.ndarray, highs: np.ndarray) -> None:
    for i in range(len(lows)):
        prefetch_number(trie.pages, trie.keys, max(lows[i] + highs[i] - 1, 0) >> 1)


@overrides(plain.row, CompactTrie)
@leaf
def _row(trie: CompactTrie, node: int) -> tuple[int, int]:
    if not 0 <= node < _count_contexts(trie):
        return 0, 0
    low, high = bounds_at(trie.pages, trie.row_bounds, node)
    require((node < low) & (low <= high) & (high <= _count_nodes(trie)))
    return low, high


@leaf
def key_of(trie: CompactTrie, node: int) -> int:
    return number_at(trie.pages, trie.keys, node)


@overrides(plain.search_keys, CompactTrie)
@leaf
def _search_keys(trie: CompactTrie, low: int, high: int, key: int) -> int:
    while low < high:
        middle = (low + high - 1) >> 1
        found = key_of(trie, middle)
        if found == key:
            return middle
        low, high = (middle + 1 if found < key else low), (high if found < key else middle)
    return MISSING


@leaf
def length_of(trie: CompactTrie, node: int) -> int:
    length = 0
    for level in range(1, len(trie.levels) - 1):
        length += node >= trie.levels[level]
    return length


@leaf
def _parent(trie: CompactTrie, node: int) -> int:
    require(0 < node < _count_nodes(trie))
    low = signed(trie.parent_samples[node >> SAMPLE_BITS])
    width = signed(trie.parent_samples[(node >> SAMPLE_BITS) + 1]) + 1 - low
    while width > 1:
        half = width >> 1
        low += half * (bounds_at(trie.pages, trie.row_bounds, low + half)[0] <= node)
        width -= half
    return low


@seldom
def find_suffixes(trie: CompactTrie, node: int, suffixes: Any) -> int:
    """Set suffixes[n] to the node of the last n words of an n-gram, and return its length."""
    length = length_of(trie, node)
    suffixes[0], suffixes[length] = ROOT, node
    for n in range(length - 1, 1, -1):
        suffixes[n] = _parent(trie, suffixes[n + 1])
    # These are the n-gram's prefixes. Each round drops the first word of all but the longest.
    for longest in range(length, 1, -1):
        for n in range(1, longest):
            low, high = _row(trie, suffixes[n - 1])
            suffixes[n] = low + key_of(trie, suffixes[n + 1])
            require(suffixes[n] < min(high, trie.levels[n + 1]))
    return length


@overrides(plain.last_word, CompactTrie)
@leaf
def _last_word(trie: CompactTrie, node: int) -> int:
    suffixes = stack_room()
    return suffixes[1] - 1 if find_suffixes(trie, node, suffixes) else 0


@overrides(plain.suffix_of, CompactTrie)
@leaf
def _suffix_of(trie: CompactTrie, _suffix: np.ndarray, node: int) -> int:
    suffixes = stack_room()
    return suffixes[max(find_suffixes(trie, node, suffixes) - 1, 0)]


@overrides(plain.suffix_among, CompactTrie)
@leaf
def _suffix_among(trie: CompactTrie, node: int, low: int, high: int) -> int:
    suffix = low + key_of(trie, node)
    require(suffix < high)
    return suffix


@overrides(plain.search_row, CompactTrie)
@seldom
def _search_row(trie: CompactTrie, node: int, _low: int, _high: int, word: int) -> int:
    suffixes = stack_room()
    found, key = signed(word) + 1, signed(word)
    for n in range(1, find_suffixes(trie, node, suffixes) + 1):
        low, high = _row(trie, suffixes[n])
        found = _search_keys(trie, low, high, key)
        if found == MISSING:
            break
        key = found - low
    return found


@kernel
def _last_words(trie: CompactTrie, nodes: np.ndarray) -> np.ndarray:
    words = np.empty(len(nodes), np.uint32)
    for i in range(len(nodes)):
        words[i] = _last_word(trie, nodes[i])
    return words


@kernel
def _parents(trie: CompactTrie, nodes: np.ndarray) -> np.ndarray:
    parents = np.empty(len(nodes), np.int64)
    for i in range(len(nodes)):
        parents[i] = _parent(trie, nodes[i])
    return parents


@kernel
def _unpack(
    trie: CompactTrie,
    start: int,
    stop: int,
    suffix: np.ndarray,
    word: np.ndarray,
    widths: np.ndarray,
) -> None:
    """The rows of some contexts, once the level below is done."""
    for context in range(start, stop):
        low, high = _row(trie, context)
        first, last = _row(trie, signed(suffix[context]))
        widths[context] = high - low
        for node in range(low, high):
            if context == ROOT:
                word[node] = node - 1
            else:
                shorter = first + key_of(trie, node)
                require(shorter < last)
                suffix[node], word[node] = shorter, word[shorter]
