"""The best endings against the enumeration of all short sequences."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit.engine.chain.endings import Openings
from lmkit.engine.query import Best, Marginals, Query
from lmkit.text.tokens.chunks import END, START

A, B, C, D = range(3, 7)
# Words only ascend, so that every ending by stored pairs is short.
TEXT = ["a b c d", "a c", "a c", "b d", "a b", "c d", "b c", "a d", "a b c", "d", "a"]


@pytest.fixture(scope="module", params=[2, 3, 4])
def chain(request):
    return lmkit.train(TEXT, order=request.param).chain


@given(
    likelihood=st.lists(st.floats(0.01, 1), min_size=7, max_size=7),
    weight=st.floats(0.01, 1),
    barred=st.sampled_from([0, C, D]),
    k=st.integers(1, 12),
)
def test_against_enumeration(chain, likelihood, weight, barred, k):
    words, weights, likelihood = [[A], [D, A]], [weight, 0.3], np.float32(likelihood)
    likelihood[:END] = 0
    joint, total = {}, 0
    for opening, weight in zip(words, weights, strict=True):
        total += weight * chain.next_row(np.int32([START, *opening])) @ likelihood
        for length in range(5):
            for rest in itertools.combinations([A, B, C, D], length):
                if barred not in rest[1:]:
                    ending = [*rest, END]
                    factors = chain.values(np.int32([START, *opening, *ending]))[-len(ending) :]
                    joint[*opening, *ending] = weight * likelihood[ending[0]] * factors.prod()
    evidence = Openings(words, weights, likelihood, np.arange(7) != barred, END)
    best = Query(chain, evidence, Best(k)).run()
    assert [p * total for _, p in best] == pytest.approx(sorted(joint.values())[::-1][:k], 1e-4)
    for states, probability in best:
        assert probability * total == pytest.approx(joint[tuple(states.values())], 1e-4)


def test_what_does_not_fit_is_refused(chain):
    sound = Openings([[A]], [1.0], np.ones(7, np.float32), np.ones(7, bool), END)
    assert "beam" in str(Query(chain, sound, Best()).plan())
    for changes in [
        {"words": [[7]]},
        {"weights": []},
        {"allowed": np.ones(3, bool)},
        {"likelihood": np.zeros(7)},
        {"likelihood": np.full(7, np.nan)},
    ]:
        with pytest.raises(lmkit.LmkitError):
            Query(chain, sound._replace(**changes), Best()).run()
    with pytest.raises(lmkit.LmkitError, match="only Best"):
        Query(chain, sound, Marginals()).run()
