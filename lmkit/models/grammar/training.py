"""Learns the hidden states of a grammar's symbols by expectation-maximization on given trees."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from lmkit.engine.pcfg.forest import NOTHING, Forest, Messages, add_scaled, pair_up, propagate
from lmkit.models.grammar.counts import (
    MOST_MEMBERS,
    STATES,
    ExpectedCounts,
    LearnedGrammar,
    require_room,
)
from lmkit.models.grammar.lexicon import Dictionary, EmissionModel, Entries, first_marks
from lmkit.models.grammar.rules import binarized, summed
from lmkit.runtime.errors import LmkitError, require_positive, require_seed
from lmkit.runtime.kernels import leaf
from lmkit.runtime.parallel.threads import in_order, thread_count
from lmkit.runtime.progress import progress
from lmkit.text.treebank.trees import EXAMPLE, Tree
from lmkit.text.treebank.words import SHAPES, folded, shape

LEAST_TOKENS = {4: 0, 8: 2_000, 16: 20_000}  # for each default number of states
CONTEXTS = 2  # states to begin with; more leave the splits too little to find
ROUNDS = 15  # after each split
NOISE = 0.9  # the most by which half of a split count strays; with little, halves stay alike
LEAST_POSTERIOR = 1e-5  # a smaller one is not worth counting
BYTES_PER_STATE = 24  # for each node of the treebank


def learn(
    treebank: Iterable[Tree], dictionary: Dictionary, states: int | None, members: int, seed: int
) -> LearnedGrammar:
    if states is not None and require_positive("states", states) not in STATES:
        raise LmkitError(f"states must be one of {', '.join(map(str, STATES))}, not {states}")
    if require_positive("members", members) > MOST_MEMBERS:
        raise LmkitError(f"a grammar has at most {MOST_MEMBERS} members, not {members}")
    generators = np.random.default_rng(require_seed(seed)).spawn(members)
    if not (trees := list(treebank)):
        raise LmkitError(f"the treebank has no trees; {EXAMPLE}")
    trainer = Trainer(trees, dictionary)
    lexicon = trainer.lexicon
    tokens = lexicon.entries.counts.sum()
    states = int(states or max(each for each, least in LEAST_TOKENS.items() if tokens >= least))
    # With one state, all members would be alike.
    learned = trainer.learn(states, generators if states > 1 else generators[:1])
    packed = [counts.packed() for counts in learned]
    return LearnedGrammar(
        trainer.base, lexicon.entries, lexicon.dictionary, states, packed, len(trees)
    )


class Trainer:
    """The treebank in arrays, for any number of grammars to learn from."""

    def __init__(self, trees: Sequence[Tree], dictionary: Dictionary) -> None:
        self.base, self.forest = binarized(trees)
        self._leaves = self.forest.leaves
        size = self.base.tags
        nodes = np.arange(NOTHING + 1, len(self.forest.symbols))
        self._roots = np.setdiff1d(nodes, [self.forest.lefts, self.forest.rights])

        sentences = [[leaf.word for leaf in tree.leaves()] for tree in trees]
        tokens = list(itertools.chain.from_iterable(sentences))
        tags = self.forest.symbols[self._leaves]
        pairs = list(zip(map(functools.cache(folded), tokens), tags.tolist(), strict=True))
        counts = Counter(pairs)
        listed = _listed(dictionary, self.base.symbols[:size])
        self.lexicon = EmissionModel(Entries.of(counts), listed, size)
        numbers = {pair: number for number, pair in enumerate(sorted(counts))}
        self._entries = np.array([numbers[pair] for pair in pairs])
        are_first = np.concatenate(list(map(first_marks, sentences)))
        self._shapes = (are_first * SHAPES + list(map(shape, tokens))) * size + tags

    def learn(self, states: int, generators: Sequence[np.random.Generator]) -> list[ExpectedCounts]:
        """A member for each generator. States start as contexts, and are split again and again."""
        threads = min(thread_count(), len(generators))
        messages = BYTES_PER_STATE * states * len(self.forest.symbols) * threads
        require_room(len(self.base.rules), states, 2 * len(generators) + 2 * threads, messages)
        members = [self._from_contexts(min(states, CONTEXTS), random) for random in generators]
        stages = [each for each in STATES if CONTEXTS <= each <= states]
        with progress("Training", sum(stages) * ROUNDS, " steps") as advance:
            for stage in stages:
                if stage > CONTEXTS:
                    members = list(map(self._split, members, generators))
                for _ in range(ROUNDS):
                    members = list(in_order(self._reestimated, members))
                    advance(stage)
        return members

    def _from_contexts(self, states: int, random: np.random.Generator) -> ExpectedCounts:
        """A node's context is its parent and its sibling: the rule that made it, and its side.

        Each symbol's contexts are dealt out to its states, evenly but differently for each member.
        """
        forest, size = self.forest, len(self.base.symbols)
        contexts = np.zeros(len(forest.symbols), np.int64)
        contexts[forest.lefts], contexts[forest.rights] = 2 * forest.rules, 2 * forest.rules + 1
        keys = contexts * size + forest.symbols
        keys, kinds, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        dealt, loads = np.zeros(len(keys), np.int64), np.zeros((size, states))
        for kind in np.argsort(-sizes * random.lognormal(0, 1, len(sizes)), kind="stable"):
            dealt[kind] = state = loads[keys[kind] % size].argmin()
            loads[keys[kind] % size, state] += sizes[kind]
        chosen = dealt[kinds]
        chosen[self._roots] = chosen[NOTHING] = 0
        rules = np.zeros((len(self.base.rules), states, states * states), np.float32)
        pairs = chosen[forest.rights] * states + chosen[forest.lefts]
        np.add.at(rules, (forest.rules, chosen[forest.parents], pairs), 1)
        return self._with_words(rules, np.eye(states)[chosen[self._leaves]])

    def _reestimated(self, counts: ExpectedCounts) -> ExpectedCounts:
        weights = self.base.into_weights(counts.rules)
        seen, _, shapes = self.lexicon.emissions(counts.words, counts.shapes)
        likelihoods = seen[self._entries] * shapes.reshape(-1, seen.shape[1])[self._shapes]
        messages = propagate(self.forest, weights, likelihoods, self._roots)
        rules = np.zeros_like(weights)
        _add_uses(self.forest, messages, rules, np.empty(weights.shape[2], np.float32))
        rules *= weights
        posteriors = messages.inside[self._leaves] * messages.outside[self._leaves]
        return self._with_words(rules, posteriors)

    def _with_words(self, rules: np.ndarray, posteriors: np.ndarray) -> ExpectedCounts:
        words = summed(self._entries, posteriors, len(self.lexicon.entries.words))
        shapes = summed(self._shapes, posteriors, 2 * SHAPES * self.base.tags)
        return ExpectedCounts(rules, words, shapes.reshape(2, SHAPES, self.base.tags, -1))

    def _split(self, counts: ExpectedCounts, random: np.random.Generator) -> ExpectedCounts:
        """Each state becomes two, which share its counts at random."""

        def halved(array: np.ndarray, axis: int) -> np.ndarray:
            twice = np.repeat(array, 2, axis) / 2
            return twice * (1 + NOISE * (2 * random.random(twice.shape, np.float32) - 1))

        size, states, _ = counts.rules.shape
        rules = halved(halved(halved(counts.rules.reshape(size, states, states, states), 1), 2), 3)
        is_alone = self.base.rules[:, 2] == NOTHING  # which keeps its one state
        rules[is_alone, :, 0] *= 2
        rules[is_alone, :, 1] = 0
        rules = rules.reshape(size, 2 * states, -1)
        return ExpectedCounts(rules, halved(counts.words, -1), halved(counts.shapes, -1))


def _listed(dictionary: Dictionary, tags: list[str]) -> Entries:
    counts: dict[tuple[str, int], float] = defaultdict(float)
    if not isinstance(dictionary, Mapping) or not all(
        isinstance(cases, Mapping) for cases in dictionary.values()
    ):
        raise LmkitError('a dictionary is written as {"tweet": {"NN": 1, "VB": 0.5}}')
    for word, cases in dictionary.items():
        for tag, count in cases.items():
            is_positive = isinstance(count, Real) and 1e-9 < float(count) < 1e9
            if str(word).split() != [word] or tag not in tags[1:] or not is_positive:
                raise LmkitError(
                    f"the dictionary gives {word!r} {count!r} cases of {tag!r}; give single words "
                    "a positive number for tags that the treebank has"
                )
            counts[folded(word), tags.index(tag)] += count
    return Entries.of(counts)


@leaf
def _add_uses(forest: Forest, messages: Messages, uses: np.ndarray, pairs: np.ndarray) -> None:
    """Add up each rule's posterior, by states, but for the factor of its own weight."""
    inside, _, outside, shares, _ = messages
    for node in range(len(forest.symbols)):
        for edge in range(forest.firsts[node], forest.firsts[node + 1]):
            size = pair_up(inside, forest.lefts[edge], forest.rights[edge], pairs)
            table = uses[forest.rules[edge]]
            for state in range(len(table)):
                if outside[node, state] * inside[node, state] > LEAST_POSTERIOR:
                    add_scaled(table[state, :size], shares[edge] * outside[node, state], pairs)
