"""A cache model (Kuhn and De Mori): what a text has used already is likelier to come again.

The chain's factor for a word is interpolated with relative frequencies from the text, in ever
longer contexts. A `CachedStep` does that for every state of the next word, and may have states that
the chain lacks. In a lattice, `gain` does it for one option, and joins that option's likelihood.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lmkit.engine.chain.network import Chain, answer_from
from lmkit.engine.chain.ngram_counts import ROOT, UNSEEN, NgramCounts, child, count
from lmkit.engine.query import Best, Marginals, Plan, Samples, Wish
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf, signed


class Smoothing(NamedTuple):
    """Witten-Bell's weight for some counts, with a ceiling and a constant prior."""

    ceiling: float
    per_type: float
    prior: float


class Level(NamedTuple):
    """What has followed one context."""

    counts: NgramCounts
    context: int  # its node
    smoothing: Smoothing


class Cache:
    """Counts of n-grams, with a smoothing for each length of context from 0 up."""

    def __init__(self, smoothings: Sequence[Smoothing]) -> None:
        self.smoothings, self.counts = smoothings, NgramCounts.empty()

    def add(self, states: ArrayLike, times: ArrayLike) -> None:
        """Count each state so many times, after those before it. A negative number takes back."""
        arrays = np.asarray(states, np.int64), np.asarray(times, np.int64)
        self.counts = self.counts.added(*arrays, len(self.smoothings))

    def levels(self, history: Sequence[int], shortest: int = 0) -> list[Level]:
        """Those of its contexts that something has followed, from the `shortest` length up."""
        last = np.array(history[max(len(history) + 1 - len(self.smoothings), 0) :], np.int64)
        contexts = _contexts(self.counts, last)
        return [
            Level(self.counts, contexts[length], self.smoothings[length])
            for length in range(shortest, len(contexts))
            if contexts[length] != UNSEEN
        ]

    def count(self, states: np.ndarray) -> np.ndarray:
        """How often each has been seen."""
        return _count(self.counts, states)


@kernel
def _contexts(counts: NgramCounts, history: np.ndarray) -> list[int]:
    contexts = [0][:0]
    for length in range(len(history) + 1):
        node = signed(ROOT)
        for state in history[len(history) - length :]:
            node = child(counts, node, state)
        contexts.append(node if counts.nodes[node].total else UNSEEN)
    return contexts


@kernel
def _count(counts: NgramCounts, states: np.ndarray) -> np.ndarray:
    found = np.empty(len(states), np.int64)
    for i in range(len(states)):
        found[i] = count(counts, ROOT, states[i])
    return found


@leaf
def _weights(level: Level) -> tuple[float, float]:
    """The interpolation: the share of a probability that is kept, and what each count adds."""
    context, (ceiling, per_type, prior) = level.counts.nodes[level.context], level.smoothing
    per_count = ceiling / (context.total + per_type * context.types + prior)
    return 1 - per_count * context.total, per_count


@leaf
def gain(level: Level, state: int, chance: float, is_counted: bool) -> float:
    """log10 of how much likelier a state is than one of the same `chance` that the text lacks.

    The use that is being judged cannot vouch for itself. If it `is_counted`, both sides have it.
    """
    others = count(level.counts, level.context, state) - is_counted
    if others <= 0:
        return 0.0
    kept, per_count = _weights(level)
    return math.log10(1 + per_count * others / (kept * chance + per_count * is_counted))


def interpolate(row: np.ndarray, levels: Sequence[Level]) -> None:
    """In place. Each level takes its weight from all that came before it."""
    kept, parts = 1.0, []
    for level in reversed(levels):
        keeps, per_count = _weights(level)
        parts.append((level, kept * per_count))
        kept *= keeps
    row *= row.dtype.type(kept)
    for level, per_count in parts:
        _scatter(level.counts.nodes, level.context, per_count, row)


@kernel
def _scatter(nodes: np.ndarray, context: int, per_count: float, row: np.ndarray) -> None:
    node = nodes[context].child
    while node != UNSEEN:
        if nodes[node].count:
            row[nodes[node].state] += per_count * nodes[node].count
        node = nodes[node].sibling


def surest(levels: Sequence[Level]) -> tuple[int, float]:
    """The commonest state of the last level, and the probability that the levels alone give it."""
    state = _commonest(levels[-1].counts.nodes, levels[-1].context) if levels else 0
    chance = 0.0
    for level in levels:
        chance = _interpolated(level, state, chance)
    return state, chance


@kernel
def _interpolated(level: Level, state: int, chance: float) -> float:
    kept, per_count = _weights(level)
    return kept * chance + per_count * count(level.counts, level.context, state)


@kernel
def _commonest(nodes: np.ndarray, context: int) -> int:
    best = node = nodes[context].child
    while node != UNSEEN:
        if (nodes[node].count, nodes[best].state) > (nodes[best].count, nodes[node].state):
            best = node
        node = nodes[node].sibling
    return nodes[best].state


class CachedStep:
    """The variable after an observed history. Evidence is a likelihood over its `size` states.

    The factor is made once, and serves every query while the word is being typed.
    """

    def __init__(
        self, chain: Chain, history: list[int], levels: Sequence[Level], size: int
    ) -> None:
        self.chain, self.history = chain, history
        row = chain.next_row(np.array([chain.start, *history], np.int32))
        self.factor = np.concatenate([row, np.zeros(size - len(row), row.dtype)])
        interpolate(self.factor, levels)

    def plan(self, evidence: np.ndarray, wish: Wish[Any]) -> Plan[Any]:
        if not isinstance(wish, (Best, Marginals, Samples)):
            raise LmkitError("a step with a cache answers only Best, Marginals and Samples")
        if evidence.shape != self.factor.shape:
            raise LmkitError(f"expected a likelihood for each of {len(self.factor):,} states")
        return CachePlan(self, evidence, wish)


@dataclass(slots=True)
class CachePlan:
    step: CachedStep
    likelihood: np.ndarray
    wish: Best | Marginals | Samples

    def run(self) -> Any:
        name = f"W{len(self.step.history) + 1}"
        return answer_from(self.step.factor * self.likelihood, name, self.wish)

    def __str__(self) -> str:
        return (
            f"Plan: multiply the evidence on W{len(self.step.history) + 1} by its factor, "
            "which interpolates the chain's with the cache's.\n"
            f"Largest factor: {len(self.likelihood):,} entries."
        )
