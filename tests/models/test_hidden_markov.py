"""Hidden Markov models, against a worked example, enumeration and NLTK."""

import itertools
import math
import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from lmkit import ImpossibleEvidenceError, LmkitError, MarkovChain

MOVES = {"well": {"well": 0.7, "ill": 0.3}, "ill": {"well": 0.4, "ill": 0.6}}
SIGNS = {
    "well": {"fine": 0.5, "cold": 0.4, "dizzy": 0.1},
    "ill": {"fine": 0.1, "cold": 0.3, "dizzy": 0.6},
}
PATIENT = MarkovChain(MOVES, start=[0.6, 0.4], emissions=SIGNS)
DAYS = ["fine", "cold", "dizzy"]


def joint(chain, observed):
    """P(path, observed) for every path."""
    moves, weights = chain.transitions.toarray(), {}
    for path in itertools.product(range(len(chain.states)), repeat=len(observed)):
        seen = [chain.emissions[s, o] for s, o in zip(path, observed, strict=True) if o is not None]
        steps = [moves[pair] for pair in itertools.pairwise(path)]
        weights[path] = chain.start[path[0]] * math.prod(seen + steps)
    return weights


def test_a_worked_example():
    states, probability, log10 = pickle.loads(pickle.dumps(PATIENT)).decode(DAYS)
    assert states == ["well", "well", "ill"]
    assert 10**log10 == pytest.approx(0.6 * 0.5 * 0.7 * 0.4 * 0.3 * 0.6)
    assert 10 ** PATIENT.score(DAYS) == pytest.approx(0.03628)
    assert probability == pytest.approx(0.01512 / 0.03628)
    assert PATIENT.after(1) == pytest.approx({"well": 0.58, "ill": 0.42})


@pytest.mark.parametrize("observed", [[1], [0, 3, None, 2, 2], [None, None]])
@pytest.mark.parametrize("seed", range(3))
def test_against_enumeration(seed, observed):
    chain = MarkovChain.random(3, 4, seed)
    weights = joint(chain, observed)
    total, posteriors = sum(weights.values()), np.zeros((len(observed), 3))
    for path, weight in weights.items():
        posteriors[range(len(path)), path] += weight / total
    assert 10 ** chain.score(observed) == pytest.approx(total)
    assert chain.posteriors(observed) == pytest.approx(posteriors)
    best = chain.candidates(observed, 7)
    expected = sorted(weights.values(), reverse=True)[:7]
    assert [10**each.log10 for each in best] == pytest.approx(expected)
    assert [weights[tuple(each.states)] for each in best] == pytest.approx(expected)
    drawn = Counter(map(tuple, chain.sample(observed, 5000, seed=seed)))
    assert all(abs(drawn[path] / 5000 - w / total) < 0.03 for path, w in weights.items())


def test_against_nltk():
    from nltk.probability import DictionaryConditionalProbDist, DictionaryProbDist
    from nltk.tag.hmm import HiddenMarkovModelTagger

    def table(rows):
        return DictionaryConditionalProbDist({k: DictionaryProbDist(v) for k, v in rows.items()})

    start = DictionaryProbDist({"well": 0.6, "ill": 0.4})
    peer = HiddenMarkovModelTagger(DAYS, list(MOVES), table(MOVES), table(SIGNS), start)
    _, observed = PATIENT.generate(200, seed=1)
    assert PATIENT.decode(observed).states == peer.best_path(observed)
    log2 = peer.log_probability([(symbol, None) for symbol in observed])
    assert PATIENT.score(observed) == pytest.approx(log2 * math.log10(2), rel=1e-6)


def test_every_form_of_observations_gives_one_answer():
    rows = np.array([[SIGNS[state][day] for state in MOVES] for day in DAYS])
    frame = pd.DataFrame(rows, columns=list(MOVES))[["ill", "well"]]
    bare = MarkovChain(MOVES, start=[0.6, 0.4])
    numbered = MarkovChain(PATIENT.transitions, start=PATIENT.start, emissions=PATIENT.emissions)
    framed = MarkovChain(MOVES, start=[0.6, 0.4], emissions=pd.DataFrame(SIGNS).T.iloc[::-1])
    scores = [
        *map(bare.score, [rows, rows.tolist(), frame]),
        bare.score(np.log(rows), log=True),
        *map(numbered.score, [range(3), np.arange(3), np.arange(3)[:, None], [[0], [1], [2]]]),
        *map(framed.score, [iter(DAYS), np.array(DAYS), pd.Series(DAYS)]),
    ]
    assert scores == pytest.approx([PATIENT.score(DAYS)] * len(scores))
    assert 10 ** bare.score(["ill", None, "ill"]) == pytest.approx(0.4 * (0.36 + 0.12))


def test_a_state_that_falls_far_behind_can_still_win():
    coins = MarkovChain(np.eye(2), start=[1, 1], emissions=[[0.9, 0.1], [0.1, 0.9]])
    observed = np.repeat([0, 1], [49_999, 50_001])
    log10 = math.log10(0.5) + 49_999 * math.log10(0.09) + math.log10(0.81 + 0.01)
    assert coins.score(observed) == pytest.approx(log10, abs=1e-5)
    assert np.allclose(coins.posteriors(observed), [1 / 82, 81 / 82])
    paths = [(set(each.states), round(each.probability, 4)) for each in coins.candidates(observed)]
    assert paths == [({1}, 0.9878), ({0}, 0.0122)]


def test_the_best_path_may_be_no_share_of_the_sum():
    """Two states hand over to each other by 2^3000 paths. A third has one, which is likelier."""
    moves = [[0.45, 0.45, 0, 0.1], [0.45, 0.45, 0, 0.1], [0, 0, 0.5, 0.5], [0, 0, 0, 1]]
    chain = MarkovChain(moves, start=[1, 1, 1, 0], emissions=[[1, 0]] * 3 + [[0, 1]])
    assert chain.decode([0] * 3000 + [1]).states == [2] * 3000 + [3]


def test_memory_does_not_grow_with_the_links():
    chain, observed = MarkovChain.random(100, 2), [0, 1] * 500
    chain.candidates([0]), chain.posteriors([0])
    tracemalloc.start()
    chain.candidates(observed), chain.posteriors(observed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 100 * 100  # a byte for each step and link


def test_fitting_counts():
    chain = MarkovChain.fit(["aab", "ac"], ["xxy", ["y", None]], prior=0)
    assert (chain.states, chain.symbols) == (["a", "b", "c"], ["x", "y"])
    assert chain.start.tolist() == [1, 0, 0]
    assert chain.transitions.toarray() == pytest.approx(
        np.array([[1 / 3] * 3, [0, 1, 0], [0, 0, 1]])
    )
    assert chain.emissions == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1], [0.5, 0.5]]))
    assert MarkovChain.fit(["aab"]).after(1, "b") == {"a": 0.5, "b": 0.5}
    assert MarkovChain.fit(["aaab"], prior=0.5).after(1, "a")["a"] == pytest.approx(2.5 / 4)


def test_fitting_finds_the_chain_that_generated():
    paths, observed = zip(*(PATIENT.generate(5000, seed=seed) for seed in range(4)), strict=True)
    fitted = MarkovChain.fit(paths, observed)
    for state, signs in SIGNS.items():
        assert fitted.after(1, state) == pytest.approx(MOVES[state], abs=0.02)
        emitted = dict(
            zip(fitted.symbols, fitted.emissions[fitted.states.index(state)], strict=True)
        )
        assert emitted == pytest.approx(signs, abs=0.02)


def test_a_round_of_baum_welch_is_the_expected_counts():
    chain, batch = MarkovChain.random(2, 3, seed=4), [[0, 2, 1, 1], [2, None, 0]]
    start, moves, emitted = np.zeros(2), np.zeros((2, 2)), np.zeros((2, 3))
    for observed in batch:
        weights = joint(chain, observed)
        for path, weight in weights.items():
            start[path[0]] += (share := weight / sum(weights.values()))
            np.add.at(moves, (path[:-1], path[1:]), share)
            for state, symbol in zip(path, observed, strict=True):
                if symbol is not None:
                    emitted[state, symbol] += share
    once = chain.refit(batch, rounds=1)
    assert once.start == pytest.approx(start / 2)
    assert once.transitions.toarray() == pytest.approx(moves / moves.sum(axis=1, keepdims=True))
    assert once.emissions == pytest.approx(emitted / emitted.sum(axis=1, keepdims=True))
    scores = [sum(map(each.score, batch)) for each in (chain, once, chain.refit(batch))]
    assert scores[0] < scores[1] < scores[2]


def test_impossible_observations():
    chain = MarkovChain(np.eye(2), start=0)
    assert chain.score([0, 1]) == -math.inf
    for ask in chain.decode, chain.posteriors, chain.sample:
        with pytest.raises(ImpossibleEvidenceError):
            ask([0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PATIENT.score(["fine", "grim"]), "no symbol 'grim'"),
        (lambda: PATIENT.score([]), "is empty"),
        (lambda: PATIENT.score({0: "fine"}), "a sequence"),
        (lambda: PATIENT.score([[0.1, 0.2, 0.3]]), "each of the 2 states"),
        (lambda: PATIENT.score([[0.1, -1]]), "log=True"),
        (lambda: PATIENT.score([[0.1, math.nan]], log=True), "finite"),
        (lambda: PATIENT.candidates(DAYS, 0), "from 1 up"),
        (lambda: PATIENT.sample(DAYS, 10**15), "fewer samples"),
        (lambda: PATIENT.refit(DAYS), "no symbol 'f'"),
        (lambda: PATIENT.refit([np.ones((3, 2))]), "from symbols"),
        (lambda: MarkovChain.random(2, 2).score(np.array([0, 2])), "no symbol 2"),
        (lambda: MarkovChain(MOVES).decode(["ill"]), "give a start"),
        (lambda: MarkovChain(MOVES, emissions=[[1, 0], [0.5, 0]]), "'ill' sum to 0.5"),
        (lambda: MarkovChain(MOVES, emissions=[[1, 0]]), "shape"),
        (lambda: MarkovChain.changing([np.eye(2)], start=0).decode([0, 0, 0]), "cover 1 step"),
        (lambda: MarkovChain.fit("abab"), "list of sequences"),
        (lambda: MarkovChain.fit(["ab"], ["x"]), "one observation for each"),
        (lambda: MarkovChain.fit(["ab"], prior=-1), "from 0 up"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(LmkitError, match=message):
        call()
