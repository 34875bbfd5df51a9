"""A network of one cause over a window of words, whose factor is a tally of where words stand.

P(W1..Wn | cause) is the weight of the places that read W1..Wn, over the weight of all. Its table
would have V^n entries for each state; the rows of tokens that it is tallied from stand in for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.query import Assignment, Best, Plan, Wish
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TOKENS_AT_ONCE = 1 << 20


class Rows(NamedTuple):
    """Row i is tokens[offsets[i] : offsets[i + 1]], and was seen weights[i, state] times."""

    tokens: np.ndarray
    offsets: np.ndarray
    weights: "csr_array"
    totals: np.ndarray  # by the window's length less one (the last serves longer ones) and state
    are_whole: bool  # whether a window must fill its row, rather than lie anywhere in it


class Window(NamedTuple):
    """Evidence: which tokens each word may be. That of `Best` has `classes` of tokens as values."""

    allowed: Sequence[np.ndarray]  # a Boolean for each token
    states: slice  # of the cause
    classes: np.ndarray | None = None


class Shares(NamedTuple):
    """For each state, P(evidence | state) = counts / totals."""

    counts: np.ndarray
    totals: np.ndarray


@dataclass(frozen=True)
class Likelihoods(Wish[Shares]):
    """The probability of the words given each state of the cause."""


class Occurrences:
    def __init__(self, cause: Variable, rows: Rows) -> None:
        self.cause, self.rows = cause, rows

    def plan(self, evidence: Window, wish: Wish[Any]) -> Plan[Any]:
        if not isinstance(wish, (Likelihoods, Best)):
            raise LmkitError(f"ask for Likelihoods or the Best words, not {wish!r}")
        if isinstance(wish, Best):  # every place of the rarest word may hold another n-gram
            size = 16 * (len(evidence.allowed) + 1) * len(self.rows.tokens)
            sample = self.rows.tokens[:: len(self.rows.tokens) // 10_000 + 1]
            rarest = min(each[sample].sum() for each in evidence.allowed) / max(len(sample), 1)
            require_memory(size * rarest, "put a word in the place of a wildcard")
        return OccurrencesPlan(self, evidence, wish)


@dataclass(slots=True, repr=False)
class OccurrencesPlan(Described):
    """Find the places of the word that allows the fewest tokens; keep those where the rest fit."""

    network: Occurrences
    evidence: Window
    wish: Likelihoods | Best

    def order(self) -> list[int]:
        return np.argsort([each.sum() for each in self.evidence.allowed], kind="stable").tolist()

    def matches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Where windows that fit the evidence start, and their rows; some at a time."""
        tokens, offsets, _, _, are_whole = self.network.rows
        allowed, (first, *others) = self.evidence.allowed, self.order()
        places = len(tokens) - len(allowed) + 1
        for start in range(0, places, _TOKENS_AT_ONCE):
            stretch = tokens[start + first : min(start + _TOKENS_AT_ONCE, places) + first]
            starts = start + np.flatnonzero(allowed[first].take(stretch))
            for word in others:
                starts = starts[allowed[word][tokens[starts + word]]]
            rows = np.searchsorted(offsets, starts, "right") - 1
            spare = offsets[rows + 1] - starts - len(allowed)
            fits = (spare == 0) & (starts == offsets[rows]) if are_whole else spare >= 0
            yield starts[fits], rows[fits]

    def run(self) -> Any:
        return self._best(self.wish.k) if isinstance(self.wish, Best) else self._likelihoods()

    def _likelihoods(self) -> Shares:
        _, _, weights, totals, _ = self.network.rows
        allowed, states, _ = self.evidence
        counts = np.zeros(weights.shape[1], np.int64)
        for _, rows in self.matches():
            distinct, times = np.unique(rows, return_counts=True)
            counts += times @ weights[distinct]
        return Shares(counts[states], totals[min(len(allowed), len(totals)) - 1, states])

    def _best(self, k: int) -> list[Assignment]:
        """The cause is summed out. Equal ones come in the order of their values."""
        tokens, _, weights, _, _ = self.network.rows
        allowed, states, classes = self.evidence
        is_asked = np.zeros(weights.shape[1], np.int64)
        is_asked[states] = 1
        by_row = weights @ is_asked
        ngrams, counts = [np.empty((0, len(allowed)), tokens.dtype)], [np.empty(0)]
        for starts, rows in self.matches():
            read = tokens[starts[:, None] + np.arange(len(allowed))]
            distinct, times = _tally(read if classes is None else classes[read], by_row[rows])
            ngrams.append(distinct)
            counts.append(times)
        distinct, times = _tally(np.concatenate(ngrams), np.concatenate(counts))
        names, total = [f"W{word + 1}" for word in range(len(allowed))], times.sum()
        return [
            Assignment(dict(zip(names, distinct[i].tolist(), strict=True)), float(times[i] / total))
            for i in np.argsort(-times, kind="stable")[:k]
            if times[i]
        ]

    def __str__(self) -> str:
        cause, rows = self.network.cause, self.network.rows
        allowed, states, _ = self.evidence
        words = "W1" if len(allowed) == 1 else f"W1..W{len(allowed)}"
        goal = (
            f"sum out {cause.name} and keep the {self.wish.k:,} likeliest phrases"
            if isinstance(self.wish, Best)
            else f"divide by the total of each {cause.name}"
        )
        lines = [
            f"Network: {cause.name}, with {len(cause.states[states]):,} states, over {words}; "
            f"P({words} | {cause.name}) is tallied from {len(rows.tokens):,} tokens.",
            f"Plan: find the places that fit each word in turn, then {goal}.",
        ]
        lines += [f"  W{i + 1}  spellings allowed: {allowed[i].sum():,}" for i in self.order()]
        return "\n".join(lines)


def _tally(ngrams: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, sorted, and the weight of each."""
    order = np.lexsort(ngrams.T[::-1])
    ngrams = ngrams[order]
    is_new = np.diff(ngrams, axis=0, prepend=-1).any(axis=1)
    return ngrams[is_new], np.bincount(np.cumsum(is_new) - 1, weights[order])
