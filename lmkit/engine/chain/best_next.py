"""The likeliest words after an observed history, without the row of every word's probability.

A context's *summary* is its few likeliest words and the sum of its row. It follows from the context's
stored words and the summary of its suffix. Those of wide rows are kept, as they are the common ones.
"""

from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import (
    BackoffTable,
    backoff_or_one,
    stored_contexts,
    stored_probability,
)
from lmkit.engine.chain.trie import MISSING, ROOT, last_word, row, suffix_among
from lmkit.runtime.kernels import brief, leaf, signed

MOST_WORDS = 30
_SPARE = 4  # words listed beyond those asked for, to settle ties
_WIDE, _KEPT_BITS = 32, 14
SUMMARY = np.dtype(
    [
        ("key", np.int64),  # of the context and the depth; 0 for none
        ("count", np.int64),
        ("total", np.float64),
        ("bound", np.float64),  # no word that is not listed is likelier
        ("nodes", np.int64, (MOST_WORDS + _SPARE + 1,)),  # where each is stored, likeliest first
        ("chances", np.float64, (MOST_WORDS + _SPARE + 1,)),
    ]
)


class Summaries(NamedTuple):
    table: BackoffTable
    kept: np.ndarray  # a later one replaces an earlier; the last two are for work

    @classmethod
    def of(cls, table: BackoffTable) -> "Summaries":
        return cls(table, np.zeros((1 << _KEPT_BITS) + 2, SUMMARY))


@leaf
def _chance(table: BackoffTable, node: int) -> float:
    """As in `write_row`, one that is stored as a log counts as 0."""
    return float(np.float64(max(stored_probability(table, node), np.float32(0))))


@leaf
def _offer(summary: Any, depth: int, node: int, chance: float) -> None:
    if chance <= summary.bound:
        return
    place = summary.count
    while place and summary.chances[place - 1] < chance:
        summary.nodes[place] = summary.nodes[place - 1]
        summary.chances[place] = summary.chances[place - 1]
        place -= 1
    summary.nodes[place], summary.chances[place] = node, chance
    if summary.count < depth:
        summary.count += 1
    else:
        summary.bound = max(summary.bound, summary.chances[depth])


@leaf
def _summarize(
    table: BackoffTable, context: int, suffix: int, shorter: Any, summary: Any, depth: int
) -> None:
    """`shorter` is the summary of the suffix, which the root lacks."""
    low, high = row(table.trie, context)
    first, last = row(table.trie, suffix)
    backoff = 0.0 if context == ROOT else backoff_or_one(table, context)
    summary.count, summary.bound = 0, backoff * shorter.bound
    stored = replaced = 0.0
    is_replaced = 0  # a bit for each word that `shorter` lists
    for node in range(low, high):
        chance = _chance(table, node)
        stored += chance
        _offer(summary, depth, node, chance)
        fallback = suffix_among(table.trie, node, first, last) if first < last else MISSING
        if fallback != MISSING:
            chance = _chance(table, fallback)
            replaced += chance
            for i in range(shorter.count if chance >= shorter.bound else 0):
                is_replaced |= (shorter.nodes[i] == fallback) << i
    for i in range(shorter.count):
        if not is_replaced >> i & 1:
            _offer(summary, depth, shorter.nodes[i], backoff * shorter.chances[i])
    summary.total = stored + backoff * max(shorter.total - replaced, 0.0)


@brief
def best_next(handle: Any, history: np.ndarray, k: int) -> list[tuple[int, float]]:
    """The k likeliest words with their shares of the row; of equals, the earliest first.

    It gives none if the summaries do not settle them. The interpreter lock guards those kept.
    """
    table, kept = handle.value
    contexts, depth = stored_contexts(table.trie, history), k + _SPARE
    at, work = len(kept) - 1, len(kept) - 2
    kept[at].count, kept[at].total, kept[at].bound = 0, 0.0, 0.0
    for length, context in enumerate(contexts):
        key = context * 64 + depth
        slot = (key * 0x5851F42D4C957F2D >> 40) & ((1 << _KEPT_BITS) - 1)
        low, high = row(table.trie, context)
        if high - low >= _WIDE and kept[slot].key == key:
            at = slot
            continue
        suffix = contexts[length - 1] if length else MISSING
        _summarize(table, context, suffix, kept[at], kept[work], depth)
        at, work = work, 2 * len(kept) - 3 - work
        if high - low >= _WIDE:
            kept[at].key = key
            kept[slot] = kept[at]
    summary, best = kept[at], [(0, 0.0)][:0]
    if summary.count < k or not summary.bound < summary.chances[k - 1] <= summary.total < np.inf:
        return best
    for i in range(summary.count):
        if summary.chances[i] < summary.chances[k - 1]:
            break
        best.append(
            (signed(last_word(table.trie, summary.nodes[i])), summary.chances[i] / summary.total)
        )
        while i and best[i][1] == best[i - 1][1] and best[i][0] < best[i - 1][0]:
            best[i], best[i - 1], i = best[i - 1], best[i], i - 1
    return best[:k]
