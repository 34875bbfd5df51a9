"""The cache's factor against counting in the text itself, state by state."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit.engine.chain.cache import Cache, CachedStep, Smoothing, gain, interpolate, surest
from lmkit.engine.query import Best, Marginals, Probability, Query

SMOOTHINGS = [Smoothing(0.5, 0.0, 3.0), Smoothing(0.9, 2.0, 1.0), Smoothing(1.0, 1.0, 0.0)]
SIZE = 8  # three marks, three words, and two that only the text has
texts = st.lists(st.integers(3, SIZE - 1), max_size=14)


@pytest.fixture(scope="module")
def chain():
    return lmkit.train(["a b c", "b a", "c c a b"], order=2).chain


def cache_of(text):
    cache = Cache(SMOOTHINGS)
    cache.add(text, [1] * len(text))
    return cache


def adapted(chance, state, text):
    for n, (ceiling, per_type, prior) in enumerate(SMOOTHINGS):
        after = [text[i] for i in range(n, len(text)) if text[i - n : i] == text[len(text) - n :]]
        if after:
            weight = ceiling * len(after) / (len(after) + per_type * len(set(after)) + prior)
            chance = (1 - weight) * chance + weight * after.count(state) / len(after)
    return chance


@given(text=texts, likelihood=st.lists(st.floats(0.1, 1), min_size=SIZE, max_size=SIZE))
def test_the_posterior_equals_enumeration(chain, text, likelihood):
    def chance(*states):
        return 10 ** Query(chain, list(states), Probability()).run()

    plain = [
        chance(3, state) / chance(3) if state in (0, 2, 3, 4, 5) else 0 for state in range(SIZE)
    ]
    prior = np.array([adapted(plain[state], state, text) for state in range(SIZE)])
    assert prior.sum() == pytest.approx(1, abs=1e-5)
    expected = prior * likelihood / (prior @ likelihood)
    step = CachedStep(chain, [3], cache_of(text).levels(text), SIZE)
    marginals = Query(step, np.array(likelihood), Marginals()).run()
    assert marginals["W2"] == pytest.approx(expected, abs=1e-5)
    [(states, probability)] = Query(step, np.array(likelihood), Best(1)).run()
    assert [expected[states["W2"]], probability] == pytest.approx([expected.max()] * 2, abs=1e-5)


@given(text=texts)
def test_the_surest_state_has_what_the_cache_alone_gives_it(text):
    state, chance = surest(cache_of(text).levels(text))
    assert chance == pytest.approx(adapted(0, state, text))


@given(text=texts, more=texts)
def test_counts_can_be_taken_back(text, more):
    cache, row = cache_of(text + more), np.full(SIZE, 0.1)
    cache.add(text + more, [0] * len(text) + [-1] * len(more))
    interpolate(row, cache.levels(text))
    assert row == pytest.approx([adapted(0.1, state, text) for state in range(SIZE)])


@given(text=texts.filter(len), state=st.integers(3, SIZE - 1), chance=st.floats(0.001, 0.5))
def test_the_gain_of_one_option_is_that_of_the_whole_factor(text, state, chance):
    row, [level] = np.full(SIZE, chance), cache_of(text).levels([])
    interpolate(row, [level])
    assert 10 ** gain(level, state, chance, False) == pytest.approx(row[state] / row[0])


def test_a_use_does_not_vouch_for_itself():
    [level] = cache_of([3, 4, 4, 4]).levels([])
    assert [10 ** gain(level, state, 0.0, True) for state in (3, 4, 5)] == pytest.approx([1, 3, 1])


def test_the_counts_survive_the_growth_of_their_table():
    random = np.random.default_rng(0)
    states = random.integers(-(2**63), 2**63, 300)
    text = random.choice(states[:-1], 3000).tolist()
    cache, counts = cache_of(text), Counter(text)
    assert cache.count(states).tolist() == [counts[state] for state in states.tolist()]
    state, chance = surest(cache.levels(text))
    assert chance == pytest.approx(adapted(0, state, text))
