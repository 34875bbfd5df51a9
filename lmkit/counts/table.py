"""How often each n-gram occurs."""

from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.trie import Trie
from lmkit.runtime.kernels import kernel, read_only
from lmkit.runtime.workspace import MEMORY, Workspace

LARGE = 255


class Counts(NamedTuple):
    """A byte for each count. The few of 255 or more are kept in full, in order, in `large`."""

    small: np.ndarray
    large: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Counts":
        small = np.minimum(counts, LARGE).astype(np.uint8)
        return cls(small, counts[small == LARGE].astype(np.int64))

    @classmethod
    def join(cls, parts: "list[Counts]", workspace: Workspace = MEMORY) -> "Counts":
        small, large = zip(*parts, strict=True)
        return cls(workspace.join(small, np.uint8), np.concatenate(large))

    def stretch(self, nodes: slice) -> "Counts":
        first = _count_large(read_only(self.small[: nodes.start]))
        small = read_only(self.small[nodes])
        return Counts(small, self.large[first : first + _count_large(small)])

    def unpack(self, workspace: Workspace = MEMORY) -> np.ndarray:
        """In 32 bits, if every count fits."""
        kind = np.uint32 if self.large.max(initial=0) < 2**32 else np.int64
        counts = workspace.empty(len(self.small), kind)
        _unpack(read_only(self.small), read_only(self.large), counts)
        return counts


class CountTable(NamedTuple):
    """The raw count of every node. That of the start mark is the number of sentences."""

    trie: Trie
    counts: Counts

    def level(self, length: int, workspace: Workspace = MEMORY) -> np.ndarray:
        return self.counts.stretch(self.trie.level(length)).unpack(workspace)

    def up_to(self, order: int) -> "CountTable":
        """Without the longer n-grams."""
        trie, nodes = self.trie, slice(0, self.trie.level(order).stop)
        widths = trie.row_widths(slice(0, trie.level(order).start))
        shorter = Trie.of(trie.sizes[:order], [trie.last_words(nodes)], [widths])
        return CountTable(shorter, self.counts.stretch(nodes))

    def is_whole(self) -> bool:
        """Whether every large count is there, which takes a pass over all of them to tell."""
        return _count_large(read_only(self.counts.small)) == len(self.counts.large)

    def is_sound(self) -> bool:
        """Whether every node has a count, and every large unigram, which loading reads, its own."""
        small, large = self.counts
        needed = np.count_nonzero(small[self.trie.level(1)] == LARGE)
        return len(small) == self.trie.node_count and bool(needed <= len(large))


@kernel
def _count_large(small: np.ndarray) -> int:
    found = 0
    for i in range(len(small)):
        found += small[i] == LARGE
    return found


@kernel
def _unpack(small: np.ndarray, large: np.ndarray, counts: np.ndarray) -> None:
    used = 0
    for i in range(len(small)):
        counts[i] = small[i]
        if small[i] == LARGE and used < len(large):
            counts[i], used = large[used], used + 1
