"""Lists what a model stores, a few thousand n-grams at a time."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmkit.counts.table import CountTable
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.runtime.errors import LmkitError, require_positive
from lmkit.runtime.parallel.threads import pieces
from lmkit.text.tokens.vocabulary import Vocabulary

AT_ONCE = 1 << 13


class Ngram(NamedTuple):
    words: tuple[str, ...]
    log10: float  # of the last word's probability after the others
    backoff: float  # log10 too; 0 at the highest order
    occurrences: int | None  # None if the model keeps no counts


def stored_ngrams(
    vocabulary: Vocabulary, table: BackoffTable, counts: CountTable | None, length: int | None
) -> Iterator[Ngram]:
    order = table.trie.order
    if length is not None and require_positive("length", length) > order:
        raise LmkitError(f"the model has no {length}-grams; its order is {order}")
    words = np.array(list(vocabulary), object)
    lengths = [length] if length else range(1, order + 1)
    return itertools.chain.from_iterable(_level(words, table, counts, each) for each in lengths)


def _level(
    words: np.ndarray, table: BackoffTable, counts: CountTable | None, length: int
) -> Iterator[Ngram]:
    trie = table.trie
    level = trie.level(length)
    occurrences = counts.level(length) if counts else None
    for nodes in pieces(level.start, level.stop, AT_ONCE):
        within = slice(nodes.start - level.start, nodes.stop - level.start)
        probabilities, backoffs = table.log10_weights(nodes)
        yield from map(
            Ngram,
            map(tuple, words[trie.ngrams(length, np.arange(nodes.start, nodes.stop))].tolist()),
            probabilities.tolist(),
            backoffs.tolist() or itertools.repeat(0.0),
            itertools.repeat(None) if occurrences is None else occurrences[within].tolist(),
        )
