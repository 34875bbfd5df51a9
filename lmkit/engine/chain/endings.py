"""The likeliest whole sequences that open in one of a few ways: a beam search over stored rows.

The word after an opening has a likelihood, and is summed over exactly, which gives P(evidence).
Each later word must be stored after the one before it, so a step costs a few rows and not the
vocabulary. A sequence's probability is exact, but one with a pair that was never seen is not found.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.chain.backoff import (
    BackoffTable,
    backoff_or_one,
    next_row,
    probability_of,
    stored_contexts,
)
from lmkit.engine.chain.trie import MISSING, child, last_word, row
from lmkit.engine.query import Assignment, Best
from lmkit.engine.sequences.lattice import require_likelihood
from lmkit.engine.top_k import keep_best, largest
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError
from lmkit.runtime.kernels import kernel, signed
from lmkit.runtime.memory import require_memory

SPARE_PATHS = 10  # that the beam holds, beyond those that are wanted
MOST_WORDS = 30  # after an opening


class Openings(NamedTuple):
    """Evidence on how a sequence begins. It goes on until the mark `end`."""

    words: list[list[int]]  # each way in which it may begin, without the start mark
    weights: list[float]  # in proportion to the posterior of each, given its own words' evidence
    likelihood: np.ndarray  # of the word after them
    allowed: np.ndarray  # whether each word may come later
    end: int


@dataclass(slots=True, repr=False)
class EndingsPlan(Described):
    table: BackoffTable
    start: int
    evidence: Openings
    wish: Any

    def __post_init__(self) -> None:
        words, weights, likelihood, allowed, end = self.evidence
        size = self.table.trie.word_count
        if not isinstance(self.wish, Best):
            raise LmkitError("the endings of a sequence answer only Best")
        if not (
            len(words) == len(weights) > 0
            and likelihood.shape == allowed.shape == (size,)
            and all(0 <= word < size for each in (*words, [end]) for word in each)
        ):
            raise LmkitError(f"the openings do not fit a variable of {size:,} states")

    def run(self) -> list[Assignment]:
        words, weights, likelihood, allowed, end = self.evidence
        k, memory = self.wish.k, self.table.trie.order
        require_memory(4 * (memory + MOST_WORDS) ** 2 * min(k, 10**30), "ask for fewer")
        width = k + SPARE_PATHS
        beam, total = [], 0.0
        for number, (opening, weight) in enumerate(zip(words, weights, strict=True)):
            joint = next_row(self.table, np.array([self.start, *opening], np.int32))
            joint *= likelihood
            total += weight * float(joint.sum())
            beam += [(weight * float(joint[w]), number, w) for w in largest(joint, width)]
        require_likelihood(0 <= total < math.inf)
        if not (beam := sorted(beam, reverse=True)[:width]):
            raise ImpossibleEvidenceError("no sequence fits the evidence")
        padded = [[self.start] * memory + opening for opening in words]
        paths = np.array([[n, *padded[n][-memory:], word] for _, n, word in beam], np.int32)
        chances = np.array([chance / total for chance, _, _ in beam])
        found = _search(self.table, paths, chances, allowed.astype(bool, copy=False), end, k)
        sequences = ((words[path[0]] + path[1 + memory :].tolist(), p) for p, path in found)
        return [
            Assignment({f"W{i + 1}": word for i, word in enumerate(sequence)}, probability)
            for sequence, probability in sequences
        ]

    def __str__(self) -> str:
        return (
            f"Plan: sum over the word after each of {len(self.evidence.words)} openings, and extend "
            "the best paths by stored pairs until they end. With that beam, it may miss a sequence."
        )


@kernel
def _search(
    table: BackoffTable,
    paths: np.ndarray,
    chances: np.ndarray,
    allowed: np.ndarray,
    end: int,
    k: int,
) -> list[tuple[float, np.ndarray]]:
    """The k best paths that reach the end. A path is an opening's number, and then words."""
    ended, best, least = [paths[0]][:0], [(0.0, 0)][:0], 0.0
    for _ in range(MOST_WORDS):
        for i in range(len(paths)):
            if paths[i, -1] == end:
                least = keep_best(best, k, (chances[i], -len(ended)))
                ended.append(paths[i])
        steps, floor = [(0.0, 0, 0)][:0], least
        for i in range(len(paths)):
            if paths[i, -1] != end and chances[i] > floor:
                floor = _extend(table, paths[i, 1:], chances[i], i, allowed, steps, k, floor)
        if not steps:
            break
        steps.sort(reverse=True)
        longer = np.empty((len(steps), paths.shape[1] + 1), np.int32)
        chances = np.empty(len(steps))
        for i, (chance, place, word) in enumerate(steps):
            for column in range(paths.shape[1]):
                longer[i, column] = paths[-place, column]
            chances[i], longer[i, -1] = chance, -word
        paths = longer
    best.sort(reverse=True)
    return [(chance, ended[-number]) for chance, number in best]


@kernel
def _extend(
    table: BackoffTable,
    history: np.ndarray,
    chance: float,
    place: int,
    allowed: np.ndarray,
    steps: list[tuple[float, int, int]],
    k: int,
    floor: float,
) -> float:
    """Keep the steps from one path that beat the floor, and return the new floor."""
    trie = table.trie
    contexts = stored_contexts(trie, history)
    for length in range(len(contexts) - 1, min(len(contexts) - 2, 0), -1):
        low, high = row(trie, contexts[length])
        for node in range(low, high if chance > floor else low):
            onward = chance * probability_of(table, node)
            if onward > floor:
                word = signed(last_word(trie, node))
                is_new = length + 1 == len(contexts)
                if allowed[word] and (is_new or child(trie, contexts[length + 1], word) == MISSING):
                    step = onward, -place, -word
                    floor = max(floor, keep_best(steps, k + SPARE_PATHS, step))
        chance *= backoff_or_one(table, contexts[length])
    return floor
