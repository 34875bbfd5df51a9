"""Elimination on random networks agrees with the enumeration of all worlds."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle_worlds import Worlds

from lmkit.engine.general.network import Network
from lmkit.engine.query import Best, Marginals, Probability
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import ImpossibleEvidenceError

seeds = st.integers(0, 2**32)


def random_weights(random, shape):
    """Often with zeros, and often with ties."""
    weights = (
        random.integers(1, 4, shape) / 2 if random.random() < 0.3 else 3 * random.random(shape)
    )
    return weights * (random.random(shape) >= random.choice([0, 0, 0.3]))


def random_case(seed):
    """Factors, normalised or not and in no particular order, and evidence of every kind."""
    random = np.random.default_rng(seed)
    variables, factors, evidence = [], [], {}
    for number in range(random.integers(1, 8)):
        size = random.choice([1, 2, 2, 3, 3])
        child = Variable(f"v{number}", ["a", "b", "c"][:size])
        parents = [variables[i] for i in random.permutation(number)[: random.integers(4)]]
        values = random_weights(random, (*map(len, parents), size))
        if random.random() < 0.75:
            values[values.sum(axis=-1) == 0] = 1
            values /= values.sum(axis=-1, keepdims=True)
        variables.append(child)
        factors.append(TableFactor(child, parents, values))
        state = int(random.integers(size))
        findings = [state, child.states[state], random_weights(random, size)]
        if (kind := random.integers(7)) < len(findings):
            evidence[child.name] = findings[kind]
    random.shuffle(factors)
    return factors, dict(reversed(evidence.items()))


@settings(max_examples=200)
@given(seeds)
def test_probability(seed):
    factors, evidence = random_case(seed)
    expected = Worlds(factors, evidence).log_probability()
    assert Network(factors).plan(evidence, Probability()).run() == pytest.approx(expected, abs=1e-9)


@settings(max_examples=200)
@given(seeds)
def test_marginals_of_all_of_one_and_of_some(seed):
    factors, evidence = random_case(seed)
    network, worlds = Network(factors), Worlds(factors, evidence)
    names = tuple(network.variables)
    for asked in [(), *((name,) for name in names), names[::2]]:
        plan = network.plan(evidence, Marginals(asked))
        if worlds.total == 0:
            with pytest.raises(ImpossibleEvidenceError):
                plan.run()
            continue
        posteriors = plan.run()
        assert list(posteriors) == list(asked or worlds.hidden)
        for name, posterior in posteriors.items():
            np.testing.assert_allclose(posterior, worlds.marginal(name), rtol=1e-9)


@settings(max_examples=200)
@given(seeds, st.sampled_from([1, 2, 7, 10**12]))
def test_best(seed, k):
    factors, evidence = random_case(seed)
    plan, worlds = Network(factors).plan(evidence, Best(k)), Worlds(factors, evidence)
    if worlds.total == 0:
        with pytest.raises(ImpossibleEvidenceError):
            plan.run()
        return
    best, ranking = plan.run(), worlds.ranking()
    assert [found.probability for found in best] == pytest.approx([p for _, p in ranking[:k]])
    posteriors = {tuple(states.items()): p for states, p in ranking}
    for found in best:  # popping shows that none comes twice
        assert found.probability == pytest.approx(posteriors.pop(tuple(found.states.items())))


@given(seeds, st.sampled_from([-250, 250]))
def test_factors_whose_product_leaves_the_range_of_floats(seed, exponent):
    factors, evidence = random_case(seed)
    worlds = Worlds(factors, evidence)
    network = Network(TableFactor(f.child, f.parents, f.values * 10.0**exponent) for f in factors)
    expected = worlds.log_probability() + exponent * len(factors)
    assert network.plan(evidence, Probability()).run() == pytest.approx(expected, abs=1e-9)
    if worlds.total > 0:
        for name, posterior in network.plan(evidence, Marginals()).run().items():
            np.testing.assert_allclose(posterior, worlds.marginal(name), rtol=1e-9)


@settings(max_examples=25)
@given(seeds)
def test_tables_large_enough_to_span_blocks_and_share_the_workspace(seed):
    """There are too many worlds to list one by one, so NumPy builds the joint table."""
    random = np.random.default_rng(seed)
    sizes = random.permutation([2, 3, 3, 4, 5, 6, 7, 9] if seed % 3 else [2, 2, 2, 3, 4, 5, 300])
    variables = [Variable(f"v{i}", list(map(str, range(size)))) for i, size in enumerate(sizes)]
    factors, operands = [], []
    for child, variable in enumerate(variables):
        parents = random.permutation(child)[:4].tolist()
        values = random.random(sizes[[*parents, child]])
        factors.append(TableFactor(variable, [variables[i] for i in parents], values))
        operands += [values, [*parents, child]]
    axes = list(range(len(sizes)))
    joint = np.einsum(*operands, axes)
    network, total = Network(factors), joint.sum()

    assert network.plan({}, Probability()).run() == pytest.approx(math.log10(total))
    for axis, posterior in enumerate(network.plan({}, Marginals()).run().values()):
        np.testing.assert_allclose(posterior, np.einsum(joint, axes, [axis]) / total)
    best = [joint[tuple(found.states.values())] for found in network.plan({}, Best(5)).run()]
    np.testing.assert_allclose(best, np.sort(joint, axis=None)[:-6:-1])


@settings(max_examples=100)
@given(seeds)
def test_taking_simplicial_variables_first_changes_no_answer(seed):
    factors, evidence = random_case(seed)
    network, worlds = Network(factors), Worlds(factors, evidence)
    with mock.patch("lmkit.engine.general.ordering.MANY_VARIABLES", 0):
        total = network.plan(evidence, Probability())
        asked = [(), (factors[0].child.name,)] if worlds.total else []
        plans = [network.plan(evidence, Marginals(names)) for names in asked]
    assert total.run() == pytest.approx(worlds.log_probability(), abs=1e-9)
    for plan in plans:
        for name, posterior in plan.run().items():
            np.testing.assert_allclose(posterior, worlds.marginal(name), rtol=1e-9)
