"""Makes every context of a backoff table sum to one."""

import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import SMALLEST_LOG, BackoffTable, weight
from lmkit.engine.chain.trie import ROOT, Trie, row
from lmkit.runtime.kernels import kernel, leaf, read_only
from lmkit.runtime.parallel.threads import in_parallel, pieces

NO_ROOM = 1e-13  # less than this is left of a sum only by rounding
LEAST_BACKOFF = 1e-8  # so that rounding makes no word impossible


class _Draft(NamedTuple):
    """Filled in level by level, as a context needs its suffix."""

    probability: np.ndarray
    backoff: np.ndarray
    scale: np.ndarray  # what each context summed to
    total: np.ndarray  # and what it does now, after rounding, which a large backoff would magnify


def normalized(table: BackoffTable, suffix: np.ndarray | None = None) -> BackoffTable:
    """Scale each context as a whole, which keeps the odds between any two words that follow it."""
    return _summing_to_one(table, suffix, keeps_odds=True)


def with_new_backoffs(table: BackoffTable, suffix: np.ndarray | None = None) -> BackoffTable:
    """Keep the stored probabilities, and give what they leave of a context to its other words."""
    return _summing_to_one(table, suffix, keeps_odds=False)


def _summing_to_one(
    table: BackoffTable, suffix: np.ndarray | None, keeps_odds: bool
) -> BackoffTable:
    trie, contexts = table.trie, len(table.backoff)
    links = read_only(trie.suffixes() if suffix is None else suffix)
    scale, total = np.ones(contexts, np.float32), np.ones(contexts)
    draft = _Draft(table.probability.copy(), table.backoff.copy(), scale, total)
    for level in map(trie.level, range(trie.order)):
        in_parallel(
            lambda some: _settle(trie, links, draft, some.start, some.stop, keeps_odds),
            pieces(level.start, level.stop, 1 << 15),
        )
    return BackoffTable.of(trie, draft.probability, draft.backoff)


@leaf
def storable(value: float) -> float:
    """A weight as a BackoffTable stores it."""
    return math.log10(value) if 0 < value < 10.0**SMALLEST_LOG else value


@leaf
def row_sums(
    trie: Trie, suffix: np.ndarray, probability: np.ndarray, context: int
) -> tuple[float, float]:
    """The probability of a context's stored words: after it, and after its suffix."""
    low, high = row(trie, context)
    stored = replaced = 0.0
    for node in range(low, high):
        stored += weight(probability[node])
        replaced += weight(probability[suffix[node]])
    return stored, replaced


@kernel
def _settle(
    trie: Trie, suffix: np.ndarray, draft: _Draft, start: int, stop: int, keeps_odds: bool
) -> None:
    probability, backoff, scale, total = draft
    for context in range(start, stop):
        stored, replaced = row_sums(trie, suffix, probability, context)
        room = total[suffix[context]] - replaced
        room = room if context != ROOT and room > NO_ROOM else 0.0
        low, high = row(trie, context)
        if keeps_odds:
            fallback = weight(backoff[context]) * scale[suffix[context]]
        else:
            fallback = max((1 - stored) / room, LEAST_BACKOFF) if room else 1.0
        whole = scale[context] = stored + fallback * room
        if low == high or whole == 0:  # it says nothing of its own, so its suffix speaks for it
            for node in range(low, high):
                probability[node] = probability[suffix[node]]
            backoff[context], total[context] = 1, total[suffix[context]]
            continue
        backoff[context] = storable(fallback / whole) if room else 1.0
        total[context] = weight(backoff[context]) * room
        for node in range(low, high):
            probability[node] = storable(weight(probability[node]) / whole)
            total[context] += weight(probability[node])
