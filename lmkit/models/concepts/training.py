"""Learns two layers of concepts from sets of words, by stochastic EM and a search for structure.

A step draws every document's concepts given the network, and then fits the network to them. A
cycle adds concepts, takes a few steps, and drops those that do not gain more than their penalty.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lmkit.engine.noisy_or import worlds
from lmkit.engine.noisy_or.network import LayeredNoisyOr
from lmkit.engine.query import Batch
from lmkit.models.concepts import search
from lmkit.models.concepts.layer import Layer, as_batch
from lmkit.models.concepts.links import ConceptNode
from lmkit.runtime.parallel.threads import in_parallel, pieces
from lmkit.runtime.progress import progress

TINY_CORPUS = 700  # occurrences of words; below this the penalty shrinks, or no concept would pass
COSTLY_STEP = 50_000_000  # occurrences times concepts
FEW_STEPS, MANY_STEPS = 2, 4  # in a cycle
FEWEST_CYCLES, MOST_CYCLES = 4, 11
ENOUGH = 1.04  # times the concepts wanted, as the last pruning takes a few
FIRST_UPPER_CYCLE = 1
SPARE_ROOM = 1.3  # for concepts on trial
SWEEPS = 2  # of Gibbs sampling, in a step
PHRASE_STEPS = 4
BLOCK = 512  # documents that a thread takes at once


class LearnedNetwork(NamedTuple):
    """The upper concepts come first, and in each layer the commonest."""

    leaks: np.ndarray
    strengths: sparse.csr_array
    frequencies: np.ndarray  # of each node: the documents in which it is on


def learn(
    words: sparse.csr_array, phrases: sparse.csr_array, most: int, seed: int
) -> LearnedNetwork:
    """From a row for each document, with an entry for each word or phrase that it holds."""
    learner = Learner(as_batch(words), words.shape[1], np.random.default_rng(seed))
    room = int(SPARE_ROOM * most) + 5
    with progress("Learning concepts", (MOST_CYCLES + 2) * MANY_STEPS, " steps") as advance:

        def settle() -> None:
            is_costly = words.nnz * len(learner.lower.concepts) > COSTLY_STEP
            for _ in range(steps := FEW_STEPS if is_costly else MANY_STEPS):
                learner.step()
                advance(MANY_STEPS // steps)

        for cycle in range(MOST_CYCLES):
            if cycle >= FEWEST_CYCLES and len(learner.lower.concepts) > ENOUGH * most:
                break
            learner.grow(room, room // 2 if cycle >= FIRST_UPPER_CYCLE else 0)
            settle()
            learner.prune(room)
        settle()
        learner.prune(most)
        settle()
    return learner.finish(Layer(as_batch(phrases), phrases.shape[1]))


class Learner:
    def __init__(self, words: Batch, size: int, random: np.random.Generator) -> None:
        penalty_scale = min(len(words.values) / TINY_CORPUS, 1)
        self.lower, self.random = Layer(words, size, penalty_scale), random
        self.upper = Layer(as_batch(self.lower.states.T), 0)

    def grow(self, lower_room: int, upper_room: int) -> None:
        self._fill(self.lower, lower_room, additions=lower_room // 3 + 5)
        self.upper.follow(self.lower, np.ones(self.upper.size, bool))
        self._fill(self.upper, upper_room, additions=upper_room // 6 + 3)

    def _fill(self, layer: Layer, room: int, additions: int) -> None:
        search.split(layer, min(room - len(layer.concepts), additions // 4 + 2))
        search.add(layer, min(room - len(layer.concepts), additions), self.random)

    def step(self) -> None:
        upper, lower = self.upper, self.lower
        if lower.concepts:
            states = self._drawn()
            lower.observe(lower.held, states[len(upper.concepts) :])
            upper.observe(as_batch(lower.states.T), states[: len(upper.concepts)])
            lower.refit()
            upper.refit()

    def _drawn(self) -> list[np.ndarray]:
        """Each concept's documents after some more Gibbs sampling."""
        states = sparse.vstack([self.upper.states, self.lower.states]).astype(bool).T.tocsr()
        names = [""] * states.shape[1], [""] * self.lower.size
        tables = LayeredNoisyOr(*names, *_stacked(self.upper, [self.lower])).tables
        (words, offsets), seed = self.lower.held, int(self.random.integers(2**31))

        def draw(block: slice) -> sparse.csr_array:
            some, cases = states[block].toarray(), offsets[block.start : block.stop + 1]
            worlds.resample(tables, Batch(words, cases), some, SWEEPS, seed + block.start)
            return sparse.coo_array(some)

        drawn = sparse.vstack(in_parallel(draw, pieces(0, self.lower.documents, BLOCK)))
        documents, starts = as_batch(drawn.T)
        return np.split(documents, starts[1:-1])

    def prune(self, most: int) -> None:
        self.upper.follow(self.lower, search.prune(self.lower, most, self.random))
        search.prune(self.upper, most // 2, self.random)

    def finish(self, phrases: Layer) -> LearnedNetwork:
        """Phrases are linked only now. As a phrase never comes without its words, it would else
        get a concept just to say so."""
        upper, lower, nothing = self.upper, self.lower, (np.empty(0, np.int32), np.empty(0))
        phrases.concepts = [ConceptNode(each.documents, *nothing) for each in lower.concepts]
        for _ in range(PHRASE_STEPS):
            phrases.refit()
        leaks, strengths = _stacked(upper, [lower, phrases])
        counts = [len(each.documents) for each in upper.concepts + lower.concepts]
        occurrences = [
            np.bincount(each.held.values, minlength=each.size) for each in (lower, phrases)
        ]
        frequencies = np.concatenate([np.array(counts, np.int64), *occurrences])
        causes = np.append(_ranked(upper), len(upper.concepts) + _ranked(lower))
        nodes = np.append(causes, np.arange(len(counts), len(leaks)))
        return LearnedNetwork(leaks[nodes], strengths[causes][:, nodes], frequencies[nodes])


def _stacked(upper: Layer, lower: Sequence[Layer]) -> tuple[np.ndarray, sparse.csr_array]:
    """The leaks and strengths of the whole network. The `lower` layers are of the same concepts."""
    links = sparse.block_diag([upper.strengths, sparse.hstack([each.strengths for each in lower])])
    to_upper = sparse.coo_array((links.shape[0], len(upper.concepts)))
    leaks = np.concatenate([upper.priors, upper.leaks, *(each.leaks for each in lower)])
    return leaks, sparse.hstack([to_upper, links], "csr")


def _ranked(layer: Layer) -> np.ndarray:
    """The concepts that still have links, the commonest first."""
    order = np.argsort(-layer.priors, kind="stable")
    return order[np.diff(layer.strengths.indptr)[order] > 0]
