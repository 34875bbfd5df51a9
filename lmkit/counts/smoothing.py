"""Turns counts into a backoff table, by any of the smoothers, with the conventions of KenLM."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lmkit.counts.smoothers import KATZ_LIMIT, Shorter, Smoother
from lmkit.counts.table import CountTable
from lmkit.engine.chain.backoff import BackoffTable
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.parallel.threads import in_order, pieces
from lmkit.runtime.progress import progress
from lmkit.runtime.workspace import MEMORY, Workspace
from lmkit.text.tokens.chunks import START

_RELEASE_EVERY = 1 << 23  # nodes


class _Rule(NamedTuple):
    """A smoother, at one order."""

    taken: np.ndarray
    added_per_word: float
    added: float
    interpolates: bool
    spares_unseen: bool


def smooth(
    table: CountTable, smoother: Smoother, prune: Sequence[int] = (), workspace: Workspace = MEMORY
) -> tuple[BackoffTable, list[int]]:
    """The table, and the orders whose discounts could not be estimated.

    `prune` drops the n-grams of each order that occur at most so often, as `lmplz` does.
    The discounts are those of all the counts, and a dropped n-gram's share goes to backing off.
    """
    trie = table.trie
    fell_back = []
    kept = _surviving(table, prune, workspace)
    backoff = workspace.empty(trie.context_count, np.float32)
    with progress("Smoothing", 2 * trie.node_count, " n-grams") as advance:
        suffix = trie.suffixes(workspace)
        advance(trie.node_count)
        # A node's suffix is last needed for its probability, which can so take its place.
        fits = suffix.itemsize == 4
        probability = suffix.view(np.float32) if fits else workspace.empty(len(suffix), np.float32)
        lengths = range(1, trie.order + 1)
        words = trie.sizes[0] - 1
        probability[0] = 1 / words
        prepare = partial(_counts_of_level, table, suffix, smoother.shorter, workspace)
        for length, counts in zip(lengths, in_order(prepare, lengths, ahead=1), strict=True):
            having = _histogram(counts).tolist()
            taken, per_word, added, is_fallback = smoother.discounts(having, words)
            if is_fallback and len(counts):
                fell_back.append(length)
            backs_off = not smoother.interpolates
            rule = _Rule(np.array(taken), per_word, added, length == 1 or not backs_off, backs_off)
            contexts = trie.level(length - 1)
            arrays = trie.first_child, suffix, counts, kept, probability, backoff
            fill = partial(_fill_rows, rule, *arrays, contexts.stop)
            stretches = [(s.start, s.stop) for s in pieces(contexts.start, contexts.stop, 1 << 16)]
            for done, _ in enumerate(in_order(fill, stretches)):
                if done % (_RELEASE_EVERY >> 16) == 0:
                    workspace.release()
            advance(len(counts))
    probability[START + 1] = 0
    smoothed = BackoffTable.of(trie, probability, backoff)
    return smoothed.only(kept, workspace) if len(kept) else smoothed, fell_back


def check_thresholds(prune: Sequence[int], order: int) -> None:
    if not isinstance(prune, Sequence | np.ndarray):
        raise LmkitError(f"prune is a list of counts, one for each order, not {prune!r:.60}")
    thresholds = list(prune)
    if (
        not all(isinstance(each, (int, np.integer)) for each in thresholds)
        or len(thresholds) > order
    ):
        raise LmkitError(f"to prune by count, give up to {order} whole numbers, one for each order")
    if thresholds[:1] not in ([], [0]):
        raise LmkitError(
            "the first count to prune at must be 0; to drop words, limit the vocabulary"
        )
    if thresholds != sorted(thresholds):
        raise LmkitError("the counts to prune at may not fall as the order rises")


def _surviving(table: CountTable, prune: Sequence[int], workspace: Workspace) -> np.ndarray:
    """Whether each node is kept; empty if all are. The last threshold holds for higher orders."""
    check_thresholds(prune, table.trie.order)
    kept = workspace.empty(table.trie.node_count if any(prune) else 0, np.bool_)
    kept[: table.trie.level(1).stop] = True
    for length in range(2, table.trie.order + 1) if any(prune) else ():
        threshold = prune[min(length, len(prune)) - 1]
        np.greater(table.level(length, workspace), threshold, out=kept[table.trie.level(length)])
        workspace.release()
    return kept


def _counts_of_level(
    table: CountTable, suffix: np.ndarray, shorter: Shorter, workspace: Workspace, length: int
) -> np.ndarray:
    trie, nodes = table.trie, table.trie.level(length)
    if length == trie.order or shorter == Shorter.RAW:
        counts = table.level(length, workspace)
    else:
        low, high = START + 1, START + 2
        for _ in range(length - 1):
            low, high = trie.first_child[[low, high]].tolist()
        opening = table.counts.stretch(slice(low, high)).unpack(workspace)
        counts = workspace.zeros(nodes.stop - nodes.start, opening.dtype)
        if shorter == Shorter.CONTINUATIONS:
            above = trie.level(length + 1)
            for longer in pieces(above.start, above.stop, _RELEASE_EVERY):
                _tally(suffix[longer], nodes.start, counts)
                workspace.release()
        counts[low - nodes.start : high - nodes.start] = opening
    if length == 1:
        counts[START] = 0  # it is never predicted
    return counts


@kernel
def _tally(nodes: np.ndarray, first: int, counts: np.ndarray) -> None:
    for i in range(len(nodes)):
        prefetch(counts, nodes[min(i + 32, len(nodes) - 1)] - first)
        counts[nodes[i] - first] += 1


@kernel
def _histogram(counts: np.ndarray) -> np.ndarray:
    """How many counts there are of each size that a smoother looks at."""
    having = np.zeros(KATZ_LIMIT + 2, np.int64)
    for start in range(0, len(counts), 1 << 12):
        block = counts[start : start + (1 << 12)]
        for size in range(len(having)):
            found = 0
            for i in range(len(block)):
                found += block[i] == size
            having[size] += found
    return having


@leaf
def _taken(rule: _Rule, count: int, kept: np.ndarray, node: int) -> float:
    if len(kept) and not kept[node]:
        return float(count)
    return rule.taken[min(count, len(rule.taken) - 1)]


@kernel
def _fill_rows(
    rule: _Rule,
    first_child: np.ndarray,
    suffix: np.ndarray,
    counts: np.ndarray,
    kept: np.ndarray,
    probability: np.ndarray,
    backoff: np.ndarray,
    first: int,
    contexts: tuple[int, int],
) -> None:
    """The rows of a stretch of contexts. `counts` begins at the node `first`."""
    for context in range(*contexts):
        low, high = int(first_child[context]), int(first_child[context + 1])
        total = freed = rule.added
        for node in range(low, high):
            prefetch(probability, suffix[min(node + 32, len(suffix) - 1)])
            count = counts[node - first]
            added = rule.added_per_word * (count > 0)
            total += count + added
            freed += _taken(rule, count, kept, node) + added
        if not total or (rule.spares_unseen and not freed):  # as SRILM does where nothing is freed
            total, freed = total + 1, freed + 1
        unseen = 1.0
        for node in range(low, high):
            count, lower = counts[node - first], probability[suffix[node]]
            own = count - _taken(rule, count, kept, node)
            probability[node] = (own + freed * lower * rule.interpolates) / total
            unseen -= lower * (own > 0 and not rule.interpolates)
        backoff[context] = freed / total / max(unseen, 1e-7)
