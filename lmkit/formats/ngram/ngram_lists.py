"""Builds a backoff table from n-grams as files list them: in any order, and perhaps with gaps."""

from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable, from_log10, to_log10
from lmkit.engine.chain.trie import MISSING, Trie
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, signed
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.parallel.threads import in_parallel, pieces
from lmkit.text.tokens.chunks import START

LARGEST_LOG_PROBABILITY = 0.01  # not 0, as IRSTLM rounds some probabilities to just above 1
AT_ONCE = 1 << 15  # n-grams, so that what is made of them stays in the processor's cache
_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)
_AHEAD = 16  # how early to ask for memory
_SHORT_ROW = 48  # the most that is sorted by insertion


class NgramList(NamedTuple):
    """The n-grams of one length. Weights are as a BackoffTable stores them."""

    words: np.ndarray  # a row for each
    probability: np.ndarray
    backoff: np.ndarray

    def with_gaps(self, words: np.ndarray) -> "NgramList":
        """With n-grams added that change no probability. Theirs is NaN until it is worked out."""
        gaps = words, np.full(len(words), np.nan, np.float32), np.ones(len(words), np.float32)
        return NgramList(*map(np.concatenate, zip(self, gaps, strict=True)))

    def without(self, rows: np.ndarray) -> "NgramList":
        return (
            NgramList(*(np.delete(column, rows, axis=0) for column in self)) if len(rows) else self
        )


class _Level(NamedTuple):
    word: np.ndarray
    widths: np.ndarray
    suffix: np.ndarray  # as a place in the level below
    probability: np.ndarray
    backoff: np.ndarray


def build_table(lists: list[NgramList]) -> tuple[BackoffTable, list[np.ndarray]]:
    """The table, and the words of each n-gram that is listed again. Its first entry holds.

    The first list has every word of the vocabulary. `lists` is used up, to save memory.

    Pruning can leave an n-gram without its prefix or suffix, which a table must have. They are
    added at the value that backing off gives them, and the level below is built again.
    """
    one, none = np.ones(1, np.float32), np.zeros(1, np.uint32)
    levels = [_Level(none, none[:0], none, one, one)]
    repeated: list[np.ndarray] = []
    while len(levels) <= len(lists):
        length, listed = len(levels), lists[len(levels) - 1]
        if len(listed.words) > _LOW_HALF:
            raise LmkitError(f"there are more than 2^32 {length}-grams; prune the model first")
        parents, suffixes, gaps = _located(levels, listed.words)
        if len(gaps):
            lists[length - 2] = lists[length - 2].with_gaps(np.unique(gaps, axis=0))
            levels.pop()
            continue
        level = _sorted_level(levels[-1], listed, parents, suffixes)
        if isinstance(level, _Level):
            levels.append(level)
        else:
            repeated.extend(listed.words[level])
            lists[length - 1] = listed.without(level)
    lists.clear()
    trie = _trie(levels)
    probability = np.concatenate([level.probability for level in levels])
    probability[trie.word == START] = 0  # it is never predicted, whatever a file says
    backoff = np.concatenate([level.backoff for level in levels[:-1]])
    return BackoffTable.of(trie, probability, backoff), repeated


def _trie(levels: list[_Level]) -> Trie:
    sizes = [len(level.word) for level in levels[1:]]
    return Trie.of(sizes, [level.word for level in levels], [level.widths for level in levels])


def _located(levels: list[_Level], words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places of the n-grams' prefixes and suffixes in the last level, and any that it lacks."""
    length = len(levels)
    parents, suffixes = np.zeros((2, len(words)), np.uint32)
    if length == 1:
        return parents, suffixes, words[:0]
    trie = _trie(levels)
    below, first = trie.levels[length - 2 : length]

    def locate(some: slice) -> np.ndarray:
        ngrams = words[some]
        found = trie.find(ngrams[:, :-1])
        if found.min() == MISSING:
            return ngrams[found == MISSING, :-1]
        parents[some] = found = found - first
        found = trie.children(levels[-1].suffix.take(found) + below, ngrams[:, -1])
        suffixes[some] = found - first
        return ngrams[found == MISSING, 1:]

    gaps = in_parallel(locate, pieces(0, len(words), AT_ONCE))
    return parents, suffixes, np.concatenate([words[:0, 1:], *gaps])


def _sorted_level(
    below: _Level, listed: NgramList, parents: np.ndarray, suffixes: np.ndarray
) -> _Level | np.ndarray:
    """Or, if some rows repeat an earlier one, their numbers."""
    widths, keys = np.zeros(len(below.word), np.uint32), np.empty(len(parents), np.uint64)
    if _sort_rows(parents, listed.words.astype(np.uint32, copy=False), widths, keys):
        rows = (keys & _LOW_HALF).view(np.int64)
        return rows[1:][(np.diff(keys >> _HALF) == 0) & (np.diff(parents[rows]) == 0)]
    word, suffix = np.empty((2, len(keys)), np.uint32)
    probability, backoff = np.empty((2, len(keys)), np.float32)

    def gather(some: slice) -> None:
        word[some], order = keys[some] >> _HALF, (keys[some] & _LOW_HALF).view(np.int64)
        suffix[some], backoff[some] = suffixes.take(order), listed.backoff.take(order)
        probability[some] = listed.probability.take(order)
        gaps = np.flatnonzero(np.isnan(probability[some]))
        fallback = to_log10(below.probability[suffixes[order[gaps]]])
        weights = to_log10(below.backoff[parents[order[gaps]]])
        probability[some][gaps] = from_log10(weights + fallback)

    in_parallel(gather, pieces(0, len(keys), AT_ONCE))
    return _Level(word, widths, suffix, probability, backoff)


@kernel
def _sort_rows(
    parents: np.ndarray, words: np.ndarray, widths: np.ndarray, keys: np.ndarray
) -> bool:
    """Put each n-gram's last word and its number in `keys`, in the order of the trie.

    Returns whether some n-gram is repeated.
    """
    for parent in parents:
        widths[parent] += 1
    places, start = np.empty_like(widths), 0
    for parent, width in enumerate(widths):
        places[parent], start = start, start + width
    for i, parent in enumerate(parents):
        prefetch(places, parents[min(i + 2 * _AHEAD, len(parents) - 1)])
        prefetch(keys, places[parents[min(i + _AHEAD, len(parents) - 1)]])
        keys[places[parent]] = np.uint64(words[i, words.shape[1] - 1]) << _HALF | np.uint64(i)
        places[parent] += 1
    has_repeats = False
    for parent, width in enumerate(widths):
        stop = signed(places[parent])
        start = stop - width
        if width > _SHORT_ROW:
            keys[start:stop].sort()
        for i in range(start + 1, stop):
            key, place = keys[i], i
            while place > start and keys[place - 1] > key:
                keys[place], place = keys[place - 1], place - 1
            keys[place] = key
        for i in range(start + 1, stop):
            has_repeats |= keys[i] >> _HALF == keys[i - 1] >> _HALF
    return has_repeats
