"""An external merge of count tables, a range of first words at a time: none need fit in memory."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmkit.counts.counting import Level, assemble, word_ranges
from lmkit.counts.table import LARGE, Counts, CountTable
from lmkit.engine.chain.trie import Trie
from lmkit.runtime.parallel.threads import in_order, pieces
from lmkit.runtime.progress import progress
from lmkit.runtime.workspace import MEMORY, Workspace

AT_ONCE = 1 << 18  # n-grams; a thread holds about 100 bytes for each, at each level


class Run:
    """A table that is being merged. `ids` renumbers its words, and must keep their order."""

    def __init__(self, table: CountTable, ids: np.ndarray | None = None) -> None:
        self.trie, (self.small, self.large) = table
        self.ids = ids

    @cached_property
    def large_nodes(self) -> np.ndarray:
        some = pieces(0, len(self.small), 1 << 24)
        return np.concatenate(
            [np.flatnonzero(self.small[each] == LARGE) + each.start for each in some]
        )

    def words(self, nodes: slice) -> np.ndarray:
        words = self.trie.last_words()[nodes]
        return words if self.ids is None else self.ids[words]

    def packed(self, nodes: slice) -> Counts:
        first, last = self.large_nodes.searchsorted([nodes.start, nodes.stop])
        return Counts(self.small[nodes], self.large[first:last])

    def unigrams(self, words: range) -> slice:
        """The nodes of those that lie in a range of merged ids."""
        nodes = self.trie.level(1)
        first, last = self.words(nodes).searchsorted([words.start, words.stop]).tolist()
        return slice(nodes.start + first, nodes.start + last)

    def branches(self, words: range) -> CountTable:
        """The part of the table whose n-grams begin with one of some words."""
        levels = [self.unigrams(words)]
        for _ in range(1, self.trie.order):
            levels.append(self.trie.rows(levels[-1]))
        sizes = [nodes.stop - nodes.start for nodes in levels]
        widths = [self.trie.row_widths(n) for n in levels[:-1]]
        root = slice(0, 1)
        trie = Trie.of(
            sizes, list(map(self.words, [root, *levels])), [np.array(sizes[:1]), *widths]
        )
        return CountTable(trie, Counts.join(list(map(self.packed, [root, *levels]))))


class _Stretch(NamedTuple):
    """Consecutive nodes of one run, and which of the merged nodes each has become."""

    run: Run
    first: int
    merged: np.ndarray

    def part(self, start: int, stop: int) -> "_Stretch":
        first, last = self.merged.searchsorted([start, stop]).tolist()
        return _Stretch(self.run, self.first + first, self.merged[first:last] - start)

    @property
    def bounds(self) -> np.ndarray:
        return self.run.trie.first_child[self.first : self.first + len(self.merged) + 1]


def merge(runs: list[Run], weights: np.ndarray, workspace: Workspace = MEMORY) -> CountTable:
    """`weights` says roughly how many n-grams begin with each word of the merged vocabulary."""
    ranges = word_ranges(weights, AT_ONCE)
    return gather(
        in_order(lambda words: merge_range(runs, words, workspace), ranges), ranges, workspace
    )


def gather(
    merged: Iterator[list[list[Level]]], ranges: list[range], workspace: Workspace
) -> CountTable:
    """One table from the levels of each range of first words."""
    shards = []
    with progress("Merging", len(ranges), " shards") as advance:
        for levels in merged:
            shards.append(levels)
            workspace.release()
            advance(1)
    return assemble(
        [list(itertools.chain(*level)) for level in zip(*shards, strict=True)], workspace
    )


def merge_range(runs: list[Run], words: range, workspace: Workspace = MEMORY) -> list[list[Level]]:
    """For each length, in pieces, the n-grams that begin with some words."""
    levels: list[list[Level]] = [[] for _ in range(runs[0].trie.order)]
    nodes = [run.unigrams(words) for run in runs]
    keys = [run.words(some).astype(np.int64) for run, some in zip(runs, nodes, strict=True)]

    def add(
        length: int, runs: list[Run], nodes: list[slice], keys: list[np.ndarray], rows: int
    ) -> None:
        level, stretches = _merge_level(runs, nodes, keys, rows)
        levels[length - 1].append(level.kept_in(workspace))
        if length < len(levels):
            add_children(length + 1, stretches, len(level.words))

    def add_children(length: int, parents: list[_Stretch], rows: int) -> None:
        nodes = [slice(int(each.bounds[0]), int(each.bounds[-1])) for each in parents]
        if rows > 1 and sum(some.stop - some.start for some in nodes) > 2 * AT_ONCE:
            for start, stop in (0, rows // 2), (rows // 2, rows):
                add_children(length, [each.part(start, stop) for each in parents], stop - start)
                workspace.release()
            return
        keys = [
            np.repeat(each.merged << 32, np.diff(each.bounds)) | each.run.words(some)
            for each, some in zip(parents, nodes, strict=True)
        ]
        add(length, runs, nodes, keys, rows)

    add(1, runs, nodes, keys, 0)
    return levels


def _merge_level(
    runs: list[Run], nodes: list[slice], keys: list[np.ndarray], rows: int
) -> tuple[Level, list[_Stretch]]:
    """A key is a node's merged parent and its word. Each run's ascend, which the sort exploits."""
    joined = np.concatenate(keys)
    order = np.argsort(joined, kind="stable")
    joined = joined[order]
    is_first = np.concatenate([[True], joined[1:] != joined[:-1]])[: len(joined)]
    merged = np.empty(len(joined), np.int64)
    merged[order] = np.cumsum(is_first) - 1
    distinct = joined[is_first]
    counts, stretches = np.zeros(len(distinct), np.int64), []
    places = np.split(merged, np.cumsum([len(each) for each in keys[:-1]], dtype=np.int64))
    for run, some, place in zip(runs, nodes, places, strict=True):
        counts[place] += run.packed(some).unpack()
        stretches.append(_Stretch(run, some.start, place))
    widths = np.bincount(distinct >> 32, minlength=rows)[:rows].astype(np.uint32)
    return Level(widths, distinct.astype(np.uint32), Counts.of(counts)), stretches
