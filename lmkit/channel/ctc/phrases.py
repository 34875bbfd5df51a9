"""The user's own words and phrases, as an Aho-Corasick automaton over characters.

A phrase's bonus is paid a character at a time, so that the beam keeps it, and is taken back if the
phrase is not finished. Each phrase stands between spaces, so it matches only whole words.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.ngram_counts import ROOT, UNSEEN, NgramCounts, child, made_child
from lmkit.runtime.kernels import kernel, leaf, signed


class Phrases(NamedTuple):
    trie: NgramCounts
    fallback: np.ndarray  # of each node: that of its longest suffix
    held: np.ndarray  # the part of a bonus that is paid on credit
    earned: np.ndarray  # the bonuses of the phrases that end there

    @classmethod
    def of(cls, bonuses: Mapping[str, float]) -> "Phrases":
        spaced = [f" {phrase} " for phrase in bonuses]
        codes = np.array([ord(letter) for each in spaced for letter in each], np.int64)
        stops = np.cumsum([0, *map(len, spaced)])
        size = 1 << (len(codes) + 2).bit_length()
        phrases = cls(NgramCounts.empty(size), np.full(size, ROOT), np.zeros(size), np.zeros(size))
        if spaced:
            _fill(phrases, codes, stops, np.array(list(bonuses.values()), float))
        return phrases

    @property
    def start(self) -> int:
        """The node of a space, which is the first to be made."""
        return min(ROOT + 1, int(self.trie.size[0]) - 1)


@kernel
def _fill(phrases: Phrases, codes: np.ndarray, stops: np.ndarray, bonuses: np.ndarray) -> None:
    """A character of every phrase at a time, as a node's suffixes must be there before it."""
    trie, fallback, held, earned = phrases
    nodes, depth = np.full(len(bonuses), ROOT), 0
    going = [i for i in range(len(bonuses))]  # noqa: C416 (as Numba needs)
    while going:
        for i in going:
            parent, code, last = nodes[i], codes[stops[i] + depth], stops[i + 1] - stops[i] - 1
            size = trie.size[0]
            node = nodes[i] = made_child(trie, parent, code)
            if node == size and depth:
                fallback[node] = _follow(phrases, fallback[parent], code)
                held[node], earned[node] = held[fallback[node]], earned[fallback[node]]
            if depth == last:
                earned[node] += bonuses[i]
            else:
                held[node] = max(held[node], bonuses[i] * depth / (last - 1))
        depth += 1
        going = [i for i in going if stops[i] + depth < stops[i + 1]]


@leaf
def _follow(phrases: Phrases, node: int, code: int) -> int:
    while node != ROOT and child(phrases.trie, node, code) == UNSEEN:
        node = phrases.fallback[node]
    return max(child(phrases.trie, node, code), ROOT)


@leaf
def is_empty(phrases: Phrases) -> bool:
    return phrases.trie.size[0] == ROOT + 1


@leaf
def next_phrase(phrases: Phrases, node: int, code: int) -> tuple[float, int]:
    """What a character gains, and the node after it."""
    if is_empty(phrases):
        return 0.0, node
    after = _follow(phrases, node, signed(code))
    return phrases.earned[after] + phrases.held[after] - phrases.held[node], after
