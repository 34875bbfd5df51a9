"""A forward trie of n-grams in flat arrays, and searches in it.

Nodes are numbered level by level: the root is 0, the unigram of word w is w + 1, and the children
of a node (its *row*) are consecutive and ascend by word. A *context* is a node below the top level.

Only code that builds or stores this layout reads its arrays. All other code uses the methods of
`Trie` or, in a kernel, the functions after it, so that it does not depend on the layout.
The one in `compact/` overrides those that are marked so.
"""

from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime.kernels import kernel, leaf, read_only, signed
from lmkit.runtime.lowering import LANES, count_at_most, prefetch
from lmkit.runtime.overriding import overridable
from lmkit.runtime.parallel.threads import in_parallel, pieces
from lmkit.runtime.workspace import MEMORY, Workspace

ROOT = 0
MISSING = -1
NARROW_LIMIT = 2**32  # nodes; beyond it, pointers have 64 bits
FENCES = 12, 8, 4  # a fence keeps every 2**n-th word, so each takes a search to 16 of the next
IN_FLIGHT = 256  # searches that wait on memory together


class Levels:
    """What a trie of any layout can tell."""

    __slots__ = ()
    levels: np.ndarray
    last_words: Any
    parents: Any

    @property
    def order(self) -> int:
        return len(self.levels) - 2

    @property
    def sizes(self) -> list[int]:
        """How many n-grams there are of each length from 1 up."""
        return np.diff(self.levels[1:]).tolist()

    @property
    def node_count(self) -> int:
        return int(self.levels[-1])

    @property
    def context_count(self) -> int:
        return int(self.levels[-2])

    @property
    def word_count(self) -> int:
        return int(self.levels[2]) - 1

    def level(self, length: int) -> slice:
        """The nodes of the n-grams of one length."""
        return slice(int(self.levels[length]), int(self.levels[length + 1]))

    def lengths(self, nodes: np.ndarray) -> np.ndarray:
        """The length of each node's n-gram."""
        return self.levels.searchsorted(nodes, "right") - 1

    def ngrams(self, length: int, nodes: np.ndarray | None = None) -> np.ndarray:
        """The words of some ascending nodes of one level, or of all of them: a row for each."""
        nodes = np.arange(*self.levels[length : length + 2]) if nodes is None else nodes
        words = np.empty((len(nodes), length), np.uint32)
        for column in reversed(range(length)):
            words[:, column] = self.last_words(nodes)
            nodes = self.parents(nodes)
        return words

    def has_sound_levels(self) -> bool:
        levels = self.levels
        return self.order >= 1 and levels[:2].tolist() == [0, 1] and all(levels[1:] >= levels[:-1])


class _Arrays(NamedTuple):
    levels: np.ndarray  # the n-grams of length n are the nodes levels[n] .. levels[n + 1]
    word: np.ndarray  # the last word of each node
    first_child: np.ndarray  # of each node below the top level, and one more to close the last row
    fences: np.ndarray  # samples of `word`, which take a search to the right cache line


class Trie(_Arrays, Levels):
    __slots__ = ()

    @classmethod
    def of(
        cls,
        sizes: list[int],
        words: list[np.ndarray],
        widths: list[np.ndarray],
        workspace: Workspace = MEMORY,
    ) -> "Trie":
        """From the number of n-grams of each length, and their words and rows' widths in parts."""
        pointer = np.uint32 if sum(sizes) + 1 < NARROW_LIMIT else np.int64
        jobs: list[tuple[Any, Any]] = [(words, np.uint32), ([[1], *widths], pointer)]
        word, first_child = in_parallel(lambda job: workspace.join(*job), jobs)
        for some in pieces(0, len(first_child), 1 << 23):
            running = first_child[max(some.start - 1, 0) : some.stop]
            np.cumsum(running, dtype=pointer, out=running)
            workspace.release()
        fences = workspace.join([word[:: 1 << bits] for bits in FENCES], np.uint32)
        levels = np.cumsum([0, 1, *sizes], dtype=np.int64)
        return cls(*map(read_only, (levels, word, first_child, fences)))

    def last_words(self, nodes: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self.word[nodes]

    def rows(self, contexts: slice) -> slice:
        """The children of some consecutive contexts, which are consecutive too."""
        return slice(int(self.first_child[contexts.start]), int(self.first_child[contexts.stop]))

    def row_widths(self, contexts: slice) -> np.ndarray:
        """How many children each of some consecutive contexts has."""
        return np.diff(self.first_child[contexts.start : contexts.stop + 1])

    def parents(self, nodes: np.ndarray) -> np.ndarray:
        """The parent of each of some ascending nodes."""
        first = self.first_child.searchsorted(nodes[:1].astype(self.first_child.dtype), "right")
        return _parents(self.first_child, nodes, int(first.sum()) - 1)

    def children(self, nodes: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The child of each node for the matching word. A MISSING node's is MISSING."""
        found, wanted = nodes.astype(np.int64), words.astype(np.int64)
        in_parallel(lambda s: descend(self, found[s], wanted[s]), pieces(0, len(found), 1 << 18))
        return found

    def find(self, ngrams: np.ndarray) -> np.ndarray:
        """The node of each row of words, or MISSING."""
        nodes = ngrams[:, 0].astype(np.int64) + 1 if ngrams.size else np.full(len(ngrams), ROOT)
        for words in ngrams.T[1:]:
            nodes = self.children(nodes, words)
        return nodes

    def suffixes(self, workspace: Workspace = MEMORY) -> np.ndarray:
        """For each node, the node of its n-gram without the first word, which must be stored."""
        suffix = workspace.zeros(len(self.word), self.first_child.dtype)
        for length in range(1, self.order):
            level = self.level(length)
            for contexts in pieces(level.start, level.stop, 1 << 23):
                in_parallel(
                    lambda some: _link_children(self, some.start, some.stop, suffix),
                    pieces(contexts.start, contexts.stop, 1 << 14),
                )
                workspace.release()
        return suffix

    def is_sound(self) -> bool:
        """Whether kernels can follow every pointer without leaving the arrays."""
        levels, word, first_child, fences = self
        return bool(
            self.has_sound_levels()
            and (levels[-2] + 1, levels[-1]) == (len(first_child), len(word))
            and np.array_equal(first_child[levels[:-1]], levels[1:])
            and np.all(first_child[1:] >= first_child[:-1])
            and word.max() < self.sizes[0]
            and len(fences) == sum(len(word[:: 1 << bits]) for bits in FENCES)
        )


@leaf
def count_words(trie: Trie) -> int:
    return trie.levels[2] - 1


@overridable
@leaf
def count_nodes(trie: Trie) -> int:
    return len(trie.word)


@overridable
@leaf
def count_contexts(trie: Trie) -> int:
    return len(trie.first_child) - 1


@leaf
def longest_context(trie: Trie) -> int:
    """The order less one."""
    return len(trie.levels) - 3


@overridable
@leaf
def last_word(trie: Trie, node: int) -> int:
    return trie.word[node]


@overridable
@leaf
def suffix_of(_trie: Trie, suffix: np.ndarray, node: int) -> int:
    """`suffix` is from `Trie.suffixes`. A layout that `has_ranks` does without."""
    return signed(suffix[node])


@overridable
@leaf
def has_ranks(_trie: Trie) -> bool:
    """Whether a node's *key*, by which rows are searched, is its suffix's rank and not its word."""
    return False


@overridable
@leaf
def fence_bits(_trie: Trie) -> tuple[int, int, int]:
    return FENCES


@overridable
@leaf
def prefetch_key(trie: Trie, node: int) -> None:
    prefetch(trie.word, node)


@overridable
@leaf
def prefetch_middles(_trie: Trie, _lows: np.ndarray, _highs: np.ndarray) -> None:
    """For a layout in which a key takes a second load, after that of `prefetch_key`."""


@overridable
@leaf
def prefetch_row(trie: Trie, node: int) -> None:
    """Start to load what `row` will read. Any number is safe."""
    prefetch(trie.first_child, node)


@leaf
def last_at_most(keys: np.ndarray, low: int, high: int, target: int) -> int:
    """The last place in low..high whose key is at most `target`, or `low` if there is none.

    The key at `low` never decides, so it may be out of order.
    """
    width = high - low
    while width > (LANES if low + LANES <= len(keys) else 1):
        half = width >> 1
        low += half * (keys[low + half] <= target)
        width -= half
    if low + LANES > len(keys):
        return low
    return low + count_at_most(keys, low, ((1 << width) - 1) & ~1, target)


@overridable
@leaf
def row(trie: Trie, node: int) -> tuple[int, int]:
    """Where a node's children start and stop. The top level's nodes have none, nor has MISSING."""
    if not 0 <= node < count_contexts(trie):
        return 0, 0
    return signed(trie.first_child[node]), signed(trie.first_child[node + 1])


@overridable
@leaf
def search_keys(trie: Trie, low: int, high: int, key: int) -> int:
    """The node with a key among low..high, which may be empty, or MISSING."""
    place = last_at_most(trie.word, min(low, len(trie.word) - 1), high, key)
    return place | (signed((low < high) & (trie.word[place] == key)) - 1)


@overridable
@leaf
def search_row(trie: Trie, _node: int, low: int, high: int, word: int) -> int:
    """The child for `word` in a node's row low..high, which must not be empty, or MISSING."""
    place = last_at_most(trie.word, low, high, word)
    return place if trie.word[place] == word else MISSING


@overridable
@leaf
def suffix_among(trie: Trie, node: int, low: int, high: int) -> int:
    """A node's suffix, given the row low..high of its parent's suffix, which must not be empty."""
    if low == 1:  # the root's row
        return signed(trie.word[node]) + 1
    return search_keys(trie, low, high, signed(trie.word[node]))


@leaf
def child(trie: Trie, node: int, word: int) -> int:
    """The child of `node` for `word`, or MISSING."""
    low, high = row(trie, node)
    return MISSING if low == high else search_row(trie, node, low, high, word)


@leaf
def descend_together(trie: Trie, nodes: np.ndarray, keys: np.ndarray, scratch: np.ndarray) -> None:
    """Replace each node by its child for the matching key, or by MISSING.

    Where keys are ranks, each becomes that of the child: the key to search a longer context for.

    A search is a series of dependent loads from main memory. Each stage starts the next load of every
    search before any needs it, so they overlap. Between stages nodes..highs holds the answer.
    """
    highs, wide, firsts, count = scratch[0], scratch[1], scratch[2], 0
    for i in range(len(nodes)):
        prefetch_row(trie, nodes[i])
    for i in range(len(nodes)):
        low, high = row(trie, nodes[i])
        nodes[i], highs[i], wide[count] = low, high, i
        if has_ranks(trie):
            firsts[i] = low
        is_wide = high - low > LANES
        count += is_wide
        prefetch_key(trie, low * (1 - is_wide))
    fence = 0
    for bits in fence_bits(trie):
        finer = fence + ((count_nodes(trie) - 1) >> bits) + 1
        for j in range(count):
            i = wide[j]
            low, high = fence + (nodes[i] >> bits), fence + ((highs[i] - 1) >> bits) + 1
            block = last_at_most(trie.fences, low, high, keys[i]) - fence
            nodes[i], highs[i] = max(nodes[i], block << bits), min(highs[i], (block + 1) << bits)
            if bits == fence_bits(trie)[-1]:
                prefetch_key(trie, nodes[i])
            else:
                prefetch(trie.fences, finer + (nodes[i] >> (bits - 4)))
        fence = finer
    prefetch_middles(trie, nodes, highs)
    for i in range(len(nodes)):
        nodes[i] = search_keys(trie, nodes[i], highs[i], keys[i])
        if has_ranks(trie):
            keys[i] = nodes[i] - firsts[i]


@kernel
def descend(trie: Trie, nodes: np.ndarray, words: np.ndarray) -> None:
    """`descend_together`, for any number of nodes."""
    scratch = np.empty((3, IN_FLIGHT), np.int64)
    for start in range(0, len(nodes), IN_FLIGHT):
        stop = start + IN_FLIGHT
        descend_together(trie, nodes[start:stop], words[start:stop], scratch)


@kernel
def _link_children(trie: Trie, start: int, stop: int, suffix: np.ndarray) -> None:
    """The suffix of a node's child is the child of the node's suffix."""
    first, last = signed(trie.first_child[start]), signed(trie.first_child[stop])
    if start < trie.levels[2]:
        for node in range(first, last):
            suffix[node] = trie.word[node] + 1
        return
    searches, count = np.empty((3, last - first + 1), np.int64), 0
    nodes, found, words = searches[0], searches[1], searches[2]
    for context in range(start, stop):
        prefetch_row(trie, signed(suffix[min(context + 32, stop - 1)]))
        only, after = row(trie, signed(suffix[context]))
        low, high = row(trie, context)
        for node in range(low, high):
            nodes[count], found[count], words[count] = node, suffix[context], trie.word[node]
            suffix[node] = only
            count += after - only != 1  # a row of one needs no search
    descend(trie, found[:count], words[:count])
    for i in range(count):
        suffix[nodes[i]] = found[i]


@kernel
def _parents(first_child: np.ndarray, nodes: np.ndarray, parent: int) -> np.ndarray:
    parents = np.empty(len(nodes), np.int64)
    for i, node in enumerate(nodes):
        while parent + 2 < len(first_child) and first_child[parent + 1] <= node:
            parent += 1
        parents[i] = parent
    return parents
