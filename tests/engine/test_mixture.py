"""Composition through likelihoods: fast, by a general network of dense tables, and by enumeration."""

import itertools

import numpy as np
import pytest

import lmkit
from lmkit import LmkitError, Network, TableFactor, Variable
from lmkit.engine.mixture import Mixture
from lmkit.engine.query import Conditionals, Marginals, Probability, Query
from lmkit.engine.sequences.lattice import Lattice, Lattices

TEXT = ["a b c", "b c a", "a a b", "c"]
MOOD = Variable("mood", ("calm", "rushed", "asleep"))
SOURCE = Variable("source", ("chain", "noise"))


@pytest.fixture(scope="module")
def model():
    return lmkit.train(TEXT, pretokenized=True)


def drawn(seed):
    """Two lattices of two places each, the second with one path, and a network over them."""
    random = np.random.default_rng(seed)
    arrays = [0, 2, 4], [0, 1, 0, 1], [1, 2, 1, 2], [0, 2, 5, 6, 7], [3, 5, 3, 4, 5, 4, 3]
    lattices = Lattices(*map(np.array, arrays), random.random((3, 7)))
    factors = [
        TableFactor(MOOD, [], random.dirichlet([1] * 3)),
        TableFactor(SOURCE, [MOOD], random.dirichlet([1, 1], 3)),
    ]
    return factors, lattices, np.log10(random.random(2) / 20)


@pytest.mark.parametrize("seed", range(4))
def test_three_ways(model, seed):
    (prior, switch), lattices, noise = drawn(seed)
    mixture = Mixture(Network([prior, switch]), "source")
    evidence = [Query(model.chain, lattices, Conditionals()), noise]
    fast = Query(mixture, evidence, Marginals()).run()
    log10 = Query(mixture, evidence, Probability()).run()

    paths = [list(itertools.product((0, 1), (2, 3, 4))), [(5, 6)]]
    total, moods, options, sources = 0, np.zeros(3), np.zeros(7), np.zeros((2, 2))
    for mood, *world in itertools.product(range(3), *([*each, None] for each in paths)):
        weight = prior.values[mood]
        for item, path in enumerate(world):
            weight *= switch.values[mood, int(path is None)]
            if path is None:
                weight *= 10 ** noise[item]
                continue
            words = " ".join(model.vocabulary[lattices.word[each]] for each in path)
            weight *= 10 ** sum(each.log10 for each in model.score_tokens(words)[0][:-1])
            weight *= lattices.likelihood[mood, list(path)].prod()
        total, moods[mood] = total + weight, moods[mood] + weight
        for item, path in enumerate(world):
            options[list(path or ())] += weight
            sources[item, int(path is None)] += weight
    assert 10**log10 == pytest.approx(total, rel=1e-5)
    for name, sums in ("mood", moods), ("chain", options), ("source", sources):
        assert fast[name] == pytest.approx(sums / total, rel=1e-5)

    factors = [prior]
    for item, (low, high) in enumerate([(0, 5), (5, 7)]):
        source, seen = Variable(f"source{item}", SOURCE.states), Variable(f"seen{item}", ("yes",))
        first_option = lattices.first_option[2 * item : 2 * item + 3] - low
        spans = np.array([0, 1]), np.array([1, 2]), first_option, lattices.word[low:high]
        table = [
            [
                [10 ** Query(model.chain, Lattice(*spans, row), Probability()).run()],
                [10 ** noise[item]],
            ]
            for row in lattices.likelihood[:, low:high].copy()
        ]
        factors += (
            TableFactor(source, [MOOD], switch.values),
            TableFactor(seen, [MOOD, source], table),
        )
    dense = Network(factors).query("mood", {"seen0": "yes", "seen1": "yes"})
    assert list(dense.values()) == pytest.approx(fast["mood"], rel=1e-5)


def test_a_fork_after_words_that_open_no_sentence():
    model = lmkit.train(["a b c d e", "a b c d f", "a b c d f"], smoothing="mle")
    words = [list(model.vocabulary).index(each) for each in "abcdef"]
    arrays = [0, 5], range(5), range(1, 6), [0, 1, 2, 3, 4, 6], words
    lattices = Lattices(*map(np.array, arrays), np.array([[1, 1, 1, 1, 0.6, 0.3]]))
    answer = Query(model.chain, lattices, Conditionals()).run()
    assert 10**answer.log10 == pytest.approx(0.6 / 3 + 0.3 * 2 / 3, rel=1e-5)


def test_which_model_wrote_a_text(model):
    models = [model, lmkit.train(["c c b a"], pretokenized=True, order=1)]
    mixture = Mixture(Network([TableFactor(SOURCE, [], [0.2, 0.8])]), "source")
    query = Query(mixture, [each.pose("a b c") for each in models], Marginals())
    joint = np.array([0.2, 0.8]) * [10 ** each.score("a b c") for each in models]
    assert query.run()["source"][0] == pytest.approx(joint / joint.sum())
    assert "source = noise: Network: a chain" in str(query.plan())


def test_impossible_and_mistaken_evidence():
    mixture = Mixture(Network(drawn(0)[0]), "source")
    impossible = [np.array([-np.inf, 0.0])] * 2
    assert Query(mixture, impossible, Probability()).run() == -np.inf
    with pytest.raises(lmkit.ImpossibleEvidenceError):
        Query(mixture, impossible, Marginals()).run()
    with pytest.raises(LmkitError, match="each of chain, noise"):
        Query(mixture, impossible[:1], Marginals()).run()


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_eliminating_only_where_paths_differ_changes_nothing(order):
    model, random = lmkit.train(TEXT, pretokenized=True, order=order), np.random.default_rng(order)
    for _ in range(60):
        spans = []
        for end in range(1, random.integers(2, 14)):
            starts = [end - 1] + [max(end - random.integers(1, 4), 0)] * (random.random() < 0.1)
            for start in random.permutation(starts):
                words = random.choice([3, 4, 5], 1 + (random.random() < 0.1), replace=False)
                spans.append((start, end, np.sort(words)))
        start, end, words = zip(*spans, strict=True)
        first_option, word = np.cumsum([0, *map(len, words)]), np.concatenate(words)
        arrays = np.array(start), np.array(end), first_option, word
        likelihood = random.random((2, len(word)))
        lattices = Lattices(np.array([0, len(spans)]), *arrays, likelihood)
        log10, (posteriors, _) = Query(model.chain, lattices, Conditionals()).run()
        for state in 0, 1:
            whole = Lattice(*arrays, likelihood[state])
            assert log10[state, 0] == pytest.approx(Query(model.chain, whole, Probability()).run())
            marginals = Query(model.chain, whole, Marginals()).run()["options"]
            assert posteriors[state] == pytest.approx(marginals)


@pytest.mark.parametrize("seed", range(4))
def test_runs_that_stray_against_enumeration(seed):
    (prior, switch), *_ = drawn(seed)
    random, runs = np.random.default_rng(seed), [0, 0, 1, 2, 2]
    chances, strays = random.random((2, 3, len(runs))), random.random(3) / 5
    mixture = Mixture(Network([prior, switch]), "source", strays).in_runs(np.array([0, 2, 3]))
    evidence = list(np.log10(chances))

    moods, sources = np.zeros(3), np.zeros((len(runs), 2))
    for mood, *own in itertools.product(range(3), repeat=4):
        for world in itertools.product(range(2), repeat=len(runs)):
            weight = prior.values[mood]
            weight *= np.prod([strays[each] + (1 - strays.sum()) * (each == mood) for each in own])
            for item, (run, source) in enumerate(zip(runs, world, strict=True)):
                weight *= switch.values[own[run], source] * chances[source, own[run], item]
            moods[mood] += weight
            sources[range(len(runs)), world] += weight
    fast = Query(mixture, evidence, Marginals()).run()
    assert 10 ** Query(mixture, evidence, Probability()).run() == pytest.approx(moods.sum())
    assert fast["mood"] == pytest.approx(moods / moods.sum())
    assert fast["source"] == pytest.approx(sources / moods.sum())
