"""Counts n-grams by sorting, with no hashing.

The places of the corpus are bucketed by word. For each further order, every group of places that
share an n-gram is sorted by its next word and cut into runs, which are the next order's groups.
N-grams so come out in the trie's order. Ranges of first words are independent *shards*, which fit
the processor's cache and go to separate threads. An n-gram's count is the size of its group or,
if sentences have weights, the sum of its places' weights.
"""

import itertools
from typing import NamedTuple

import numpy as np

from lmkit.counts.table import Counts, CountTable
from lmkit.engine.chain.trie import Trie
from lmkit.runtime.kernels import kernel, signed
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.parallel.threads import in_parallel
from lmkit.runtime.progress import progress
from lmkit.runtime.workspace import MEMORY, Pool, Workspace
from lmkit.text.tokens.block import Block
from lmkit.text.tokens.chunks import END, START

SHARD_SIZE = 1 << 16  # places


class Level(NamedTuple):
    """One shard's n-grams of one length."""

    widths: np.ndarray  # how many of them extend each n-gram of the level below
    words: np.ndarray
    counts: Counts

    def kept_in(self, workspace: Workspace) -> "Level":
        counts = Counts(workspace.keep(self.counts.small), self.counts.large)
        return Level(workspace.keep(self.widths), workspace.keep(self.words), counts)


def count_ngrams(block: Block, words: int, order: int, workspace: Workspace = MEMORY) -> CountTable:
    """Count sentences of ids below `words`."""
    return assemble(_count_shards(block.ids, block.token_weights(), words, order), workspace)


def _count_shards(
    ids: np.ndarray, weights: np.ndarray | None, words: int, order: int
) -> list[list[Level]]:
    """The pieces of each level."""
    places = np.empty(len(ids), np.uint32)  # NumPy asks for huge pages
    pool = Pool()
    bounds = _bucket(ids, words, places)
    with progress("Counting", len(ids), " tokens") as advance:

        def count_shard(first: range) -> list[Level]:
            own = bounds[first.start : first.stop + 1]
            groups = places[own[0] : own[-1]], own - own[0]
            unigrams = _unigrams(_totals(weights, *groups), first.start)
            levels = _count_longer(ids, weights, *groups, order, len(bounds))
            advance(int(own[-1] - own[0]))
            return [level.kept_in(pool) for level in (unigrams, *levels)]

        shards = in_parallel(count_shard, word_ranges(np.diff(bounds), SHARD_SIZE))
    return list(map(list, zip(*shards, strict=True)))


def count_presence(block: Block, words: int, workspace: Workspace = MEMORY) -> CountTable:
    """Count each word once in each sentence that holds it."""
    pairs = np.sort(np.cumsum(block.ids == START) * words + block.ids)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # `np.unique` hashes, far more slowly
    weights = None if block.weights is None else block.weights[pairs // words - 1]
    counts = np.bincount(pairs % words, weights, words).astype(np.int64)
    return assemble([[_unigrams(counts)]], workspace)


def _totals(weights: np.ndarray | None, places: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """What each group of places counts for."""
    return np.diff(bounds if weights is None else np.append(0, weights[places].cumsum())[bounds])


def _unigrams(counts: np.ndarray, first: int = 0) -> Level:
    words = np.arange(first, first + len(counts), dtype=np.uint32)
    return Level(np.empty(0, np.uint32), words, Counts.of(counts))


def word_ranges(weights: np.ndarray, size: int) -> list[range]:
    """Ranges that cover the vocabulary, each of about the same weight unless one word has more."""
    bounds = np.concatenate([[0], np.cumsum(weights)])
    cuts = bounds.searchsorted(np.arange(0, bounds[-1], size), "right") - 1
    return [
        range(*ends) for ends in itertools.pairwise(np.unique([0, *cuts, len(weights)]).tolist())
    ]


def assemble(levels: list[list[Level]], workspace: Workspace = MEMORY) -> CountTable:
    """One table from the pieces of each level, in order."""
    sizes = [sum(len(part.words) for part in level) for level in levels]
    root = Level(np.array(sizes[:1]), np.zeros(1, np.uint32), Counts.of(np.zeros(1, np.int64)))
    widths, words, counts = map(list, zip(root, *itertools.chain(*levels), strict=True))
    return CountTable(Trie.of(sizes, words, widths, workspace), Counts.join(counts, workspace))


def _count_longer(
    ids: np.ndarray,
    weights: np.ndarray | None,
    places: np.ndarray,
    bounds: np.ndarray,
    order: int,
    word_limit: int,
) -> list[Level]:
    """The levels above the unigrams. Group g is at places[bounds[g] : bounds[g + 1]]."""
    place_bits, word_bits = len(ids).bit_length(), word_limit.bit_length()
    groups_per_sort = 1 << (64 - place_bits - word_bits)  # the group's number has the bits left
    levels = []
    for length in range(1, order):
        keys, bounds = _keys(ids, places, bounds, length, place_bits, word_bits)
        for start, stop in itertools.pairwise([*bounds[::groups_per_sort], len(keys)]):
            keys[start:stop].sort()
        widths, words, places, bounds = _runs(keys, bounds, place_bits, word_bits)
        levels.append(Level(widths, words, Counts.of(_totals(weights, places, bounds))))
    return levels


@kernel
def _bucket(ids: np.ndarray, vocabulary_size: int, places: np.ndarray) -> np.ndarray:
    """Fill in the places of the corpus grouped by word, and return the bounds of the groups."""
    bounds = np.zeros(vocabulary_size + 2, np.int64)
    for word in ids:
        bounds[word + 2] += 1
    for word in range(vocabulary_size):
        bounds[word + 2] += bounds[word + 1]
    for place, word in enumerate(ids):
        places[bounds[word + 1]] = place
        bounds[word + 1] += 1
    return bounds[:-1]


@kernel
def _keys(
    ids: np.ndarray,
    places: np.ndarray,
    bounds: np.ndarray,
    length: int,
    place_bits: int,
    word_bits: int,
) -> tuple[np.ndarray, np.ndarray]:
    """(group, next word, place) in 64 bits, for the n-grams that go on, and their groups' bounds."""
    keys, kept = np.empty(len(places), np.uint64), np.zeros(len(bounds), np.int64)
    size = 0
    for group in range(len(bounds) - 1):
        first, last = bounds[group], bounds[group + 1]
        if first < last and ids[places[first] + length - 1] != END:
            for i in range(first, last):
                prefetch(ids, places[min(i + 24, len(places) - 1)] + length)
                key = (group << word_bits | ids[places[i] + length]) << place_bits
                keys[size] = key | places[i]
                size += 1
        kept[group + 1] = size
    return keys[:size], kept


@kernel
def _runs(
    keys: np.ndarray, bounds: np.ndarray, place_bits: int, word_bits: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut sorted groups into runs: how many in each, their words, their places and their bounds."""
    widths = np.empty(len(bounds) - 1, np.uint32)
    words, places = np.empty(len(keys) + 1, np.uint32), np.empty(len(keys), np.uint32)
    runs = np.empty(len(keys) + 1, np.int64)
    size = 0
    for group in range(len(widths)):
        before, previous = size, -1
        for i in range(bounds[group], bounds[group + 1]):
            key = signed(keys[i])
            word = (key >> place_bits) & ((1 << word_bits) - 1)
            places[i] = key & ((1 << place_bits) - 1)
            words[size], runs[size] = word, i
            size += word != previous
            previous = int(word)
        widths[group] = size - before
    runs[size] = len(keys)
    return widths, words[:size], places, runs[: size + 1]
