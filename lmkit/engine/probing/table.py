"""A backoff factor in hash tables with linear probing, one for each length of n-gram.

An entry is a hash of the words, a log10 probability and, below the top order, a log10 backoff. So
an n-gram can be looked up, but nothing can be listed. Two signs carry hints: a probability has its
sign bit only if no longer n-gram ends with this one, and a backoff is -0 only if none begins with it.

The tables number words in their own way. Here a *context* is such numbers, the latest word first.
"""

import math
from typing import Any, NamedTuple, NoReturn

import numpy as np

from lmkit.engine.chain.backoff import chances_of, from_log10
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import load_eight, prefetch
from lmkit.runtime.overriding import overrides

MISSING = NO_WORD = -1
_KEY_FACTOR, _WORD_FACTOR = np.uint64(8978948897894561157), np.uint64(17894857484156487943)
_SIGN = _NEGATIVE_ZERO = np.uint64(1 << 31)
_HALF = np.uint64(32)
_AHEAD = 8  # words whose entries are on their way from memory


class ProbingTable(NamedTuple):
    """Each hash table must have an empty bucket, whose key is 0, and eight bytes after its end."""

    data: np.ndarray  # bytes
    weights: np.ndarray  # the same, as float32
    # For each length from 1: its first byte, its buckets and their size. Unigrams have no keys.
    layout: np.ndarray
    numbers: np.ndarray  # the tables' own for each word

    @property
    def order(self) -> int:
        return len(self.layout)

    @property
    def unigrams(self) -> np.ndarray:
        """As `BackoffTable.unigrams`."""
        first, _, size = self.layout[0].tolist()
        return from_log10(-np.abs(self.weights[first // 4 :: size // 4][self.numbers]))

    @property
    def is_compact(self) -> bool:
        return False

    @property
    def trie(self) -> NoReturn:
        self.unpacked()

    def to_arrays(self) -> NoReturn:
        self.unpacked()

    def unpacked(self) -> NoReturn:
        raise unlistable("list, save, prune or mix them")


def unlistable(action: str) -> LmkitError:
    return LmkitError(
        f"a probing file of KenLM holds only hashes of its n-grams, so lmkit cannot {action}; "
        "load the ARPA file that it was built from, or a file from `build_binary trie`"
    )


@leaf
def _longer_key(key: Any, earlier: int) -> Any:
    """The key of an n-gram with a word put before it. That of a unigram is its number."""
    return (key * _KEY_FACTOR) ^ (np.uint64(earlier + 1) * _WORD_FACTOR)


@leaf
def _home(table: ProbingTable, length: int, key: Any) -> int:
    """The byte at which the search for a key starts."""
    layout, level = table.layout, length - 1
    return layout[level, 0] + signed(key % np.uint64(layout[level, 1])) * layout[level, 2]


@leaf
def _unigram(table: ProbingTable, number: int) -> int:
    return table.layout[0, 0] + number * table.layout[0, 2]


@leaf
def _find(table: ProbingTable, length: int, key: Any) -> int:
    """The byte at which an n-gram's weights start, or MISSING."""
    first, size = table.layout[length - 1, 0], table.layout[length - 1, 2]
    stop, at = first + size * table.layout[length - 1, 1], _home(table, length, key)
    while load_eight(table.data, at) != 0:
        if load_eight(table.data, at) == key:
            return at + 8
        at = at + size if at + size < stop else first
    return MISSING


@leaf
def _longest(table: ProbingTable, context: Any, known: int, number: int) -> tuple[float, int, int]:
    """Of the longest stored n-gram that ends with a word, after `known` words of context: log10 of
    its probability, its length, and how many of its words bear on the next one."""
    key, at, length, kept = np.uint64(number), _unigram(table, number), 1, 0
    while length < len(table.layout):
        hints = load_eight(table.data, at)
        if hints >> _HALF != _NEGATIVE_ZERO:
            kept = length
        if length > known or hints & _SIGN:
            break
        key = _longer_key(key, context[length - 1])
        found = _find(table, length + 1, key)
        if found == MISSING:
            break
        at, length = found, length + 1
    return -abs(float(np.float64(table.weights[at >> 2]))), length, kept


@leaf
def _backoff(table: ProbingTable, context: Any, known: int, stored: int) -> float:
    """log10 of the weight for backing off from a context to an n-gram of length `stored`."""
    total, key = 0.0, np.uint64(0)
    for length in range(1, known + 1 if stored <= known else 0):
        word = context[length - 1]
        key = _longer_key(key, word) if length > 1 else np.uint64(word)
        if length >= stored:
            at = _find(table, length, key) if length > 1 else _unigram(table, word)
            if at != MISSING:
                total += table.weights[(at >> 2) + 1]
    return total


@leaf
def look_up(table: ProbingTable, context: Any, known: int, number: int) -> tuple[float, int, int]:
    """As `_longest`, with the backoff weights."""
    log10, stored, kept = _longest(table, context, known, number)
    return log10 + _backoff(table, context, known, stored), stored, kept


@leaf
def _prefetch_entries(table: ProbingTable, backwards: np.ndarray, place: int) -> None:
    """No key depends on a look-up, so all the n-grams that end at a place can load at once."""
    key = np.uint64(backwards[place])
    prefetch(table.data, _unigram(table, backwards[place]))
    for length in range(2, min(len(table.layout), len(backwards) - place) + 1):
        key = _longer_key(key, backwards[place + length - 1])
        prefetch(table.data, _home(table, length, key))


@kernel
def _backwards(table: ProbingTable, words: np.ndarray) -> np.ndarray:
    """The context that some words make."""
    context = np.empty(len(words), np.int64)
    for i in range(len(words)):
        context[len(words) - 1 - i] = table.numbers[words[i]]
    return context


@kernel
def log_factors(
    table: ProbingTable, words: np.ndarray, start: int
) -> tuple[np.ndarray, np.ndarray]:
    """log10 P(word | earlier words) along sequences, and the length of the n-gram behind each.

    The mark `start` opens a sequence, and is certain.
    """
    logs, lengths = np.empty(len(words)), np.empty(len(words), np.int64)
    backwards, known = _backwards(table, words), 0
    for i in range(-_AHEAD, len(words)):
        place = len(words) - 1 - i
        if place >= _AHEAD:
            _prefetch_entries(table, backwards, place - _AHEAD)
        if i >= 0 and words[i] == start:
            logs[i], lengths[i], known = 0.0, 1, 1
        elif i >= 0:
            logs[i], lengths[i], known = look_up(
                table, backwards[place + 1 :], known, backwards[place]
            )
    return logs, lengths


@overrides(chances_of, ProbingTable)
@kernel
def _chances_of(table: ProbingTable, words: np.ndarray, start: int) -> np.ndarray:
    return 10 ** log_factors(table, words, start)[0]


@kernel
def log_probability(table: ProbingTable, words: np.ndarray, start: int) -> float:
    return log_factors(table, words, start)[0].sum()


@kernel
def next_row(table: ProbingTable, history: np.ndarray, start: int) -> np.ndarray:
    """P(word | history) for every word, by a look-up for each."""
    context = _backwards(table, history)
    known = min(len(context), len(table.layout) - 1)
    backoffs = [_backoff(table, context, known, stored) for stored in range(1, known + 2)]
    row = np.empty(len(table.numbers), np.float32)
    for word in range(len(row)):
        if known and word + _AHEAD < len(row):
            key = _longer_key(np.uint64(table.numbers[word + _AHEAD]), context[0])
            prefetch(table.data, _home(table, 2, key))
        log10, stored, _ = _longest(table, context, known, table.numbers[word])
        row[word] = math.exp(math.log(10) * (log10 + backoffs[stored - 1]))
    row[start] = 0
    return row
