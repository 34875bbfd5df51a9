import itertools
import math

import numpy as np
import pytest
from oracle_unrolling import unroll_admixture
from oracle_worlds import Worlds

from lmkit.engine.general.network import Network
from lmkit.engine.lda import sampling
from lmkit.engine.lda.network import Admixture
from lmkit.engine.query import Batch, Best, Marginals, Probability, Query
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import LmkitError, QueryTooLargeError


def admixture(seed, causes=3, size=4, alpha=0.3, **settings):
    emissions = np.random.default_rng(seed).dirichlet([0.5] * size, causes).T + 1e-6
    cause = Variable("topic", list(map(str, range(causes))))
    return Admixture(cause, emissions / emissions.sum(axis=0), alpha, **settings)


def answers(network, evidence):
    shares = Query(network, evidence, Marginals()).run()["topic"]
    return Query(network, evidence, Probability()).run(), shares


@pytest.mark.parametrize(("length", "alpha"), list(itertools.product(range(6), [0.05, 2])))
def test_exact_answers_equal_elimination_and_enumeration(length, alpha):
    network = admixture(length, alpha=alpha)
    items = np.random.default_rng(length).integers(4, size=length).tolist()
    factors = unroll_admixture(network, length)
    named = {f"W{i + 1}": item for i, item in enumerate(items)}
    worlds, (log_probability, shares) = Worlds(factors, named), answers(network, items)
    assert log_probability == pytest.approx(worlds.log_probability(), abs=1e-5)
    assert shares == pytest.approx(worlds.marginal("topic"), abs=1e-5)
    dense = Query(Network(factors), named, Marginals(("topic",))).run()
    assert shares == pytest.approx(dense["topic"], abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_estimates_are_near_the_exact_answers(seed):
    items = np.random.default_rng(seed).integers(20, size=12)
    exact = answers(admixture(seed, 8, 20, longest_exact=12), items)
    sampled = answers(admixture(seed, 8, 20, longest_exact=0), items)
    assert sampled[0] == pytest.approx(exact[0], abs=0.1)
    assert sampled[1] == pytest.approx(exact[1], abs=0.04)


def test_a_long_document_agrees_with_integration_over_the_shares(monkeypatch):
    network = admixture(1, causes=2, size=10, alpha=1)
    shares = np.linspace(0, 1, 4001)[1::2]
    mixed = network.emissions.astype(float) @ [shares, 1 - shares]
    items = np.random.default_rng(0).choice(10, 1000, p=mixed[:, 600] / mixed[:, 600].sum())
    logs = np.log(mixed[items]).sum(axis=0)
    total = np.logaddexp.reduce(logs)
    log_probability, estimate = answers(network, items)
    assert log_probability == pytest.approx((total - math.log(2000)) / math.log(10), abs=0.5)
    assert estimate[0] == pytest.approx(np.exp(logs - total) @ shares, abs=0.01)

    monkeypatch.setattr(sampling, "WORK_AT_ONCE", 128)
    in_parts = answers(network, items)
    assert in_parts[0] == pytest.approx(log_probability)
    assert in_parts[1] == pytest.approx(estimate)


def test_a_batch_gives_each_case_its_own_answer():
    network, random = admixture(0), np.random.default_rng(0)
    cases = [random.integers(4, size=length % 15) for length in range(70)]
    batch = Batch(np.concatenate(cases), np.cumsum([0, *map(len, cases)]))
    for case, log_probability, shares in zip(cases, *answers(network, batch), strict=True):
        alone = answers(network, case)
        assert (log_probability, shares.tolist()) == (alone[0], alone[1].tolist())
    plan = str(Query(network, batch, Probability()).plan())
    assert "in 54 cases: sum exactly" in plan
    assert "in 16 cases: estimate from left to right" in plan


def test_mistakes_are_refused():
    network = admixture(0)
    with pytest.raises(LmkitError, match="numbered from 0 to 3"):
        network.plan([4], Probability())
    with pytest.raises(LmkitError, match="offsets"):
        network.plan(Batch(np.array([1]), np.array([0, 2])), Probability())
    with pytest.raises(LmkitError, match="ask for the Marginals"):
        network.plan([1], Best())
    with pytest.raises(QueryTooLargeError):
        admixture(0, longest_exact=50).plan([1] * 50, Probability())
