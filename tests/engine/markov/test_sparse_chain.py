from collections import Counter

import numpy as np
import pytest
from oracle_unrolling import unroll_sparse_chain
from oracle_worlds import Worlds
from scipy import sparse
from three_ways import check_best

from lmkit.engine.general.network import Network
from lmkit.engine.markov import balance, steps
from lmkit.engine.markov.factor import Transitions
from lmkit.engine.markov.network import SparseChain
from lmkit.engine.markov.stationary import Stationary
from lmkit.engine.query import Best, Joint, Marginals, Probability, Query, Samples
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError


def drawn(random, size, damping, density=0.4):
    links = random.random((size, size)) * (random.random((size, size)) < density)
    restart = random.random(size) * (random.random(size) < 0.5) + (np.arange(size) == 0)
    return Transitions(links, damping, restart / restart.sum())


def long_run(matrix, start):
    """The lazy chain has the same long run and no period, so its powers converge."""
    power = (matrix + np.eye(len(matrix))) / 2
    for _ in range(80):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return start @ power


def stationary(transitions, start=None, **wish):
    return Query(SparseChain(transitions, range(transitions.size), start), {}, Stationary(**wish))


@pytest.mark.parametrize("seed", range(40))
def test_three_ways(seed):
    random = np.random.default_rng(seed)
    steps = [drawn(random, 3, random.choice([0.7, 1, 1])) for _ in range(4)]
    chain = SparseChain(steps if seed % 2 else steps[0], "abc", random.dirichlet(np.ones(3)))
    findings = [int(random.integers(3)), random.random(3)]
    evidence = {f"S{t}": findings[random.integers(2)] for t in range(5) if random.random() < 0.4}
    factors = unroll_sparse_chain(chain, 4)
    worlds = Worlds(factors, evidence)
    for network in chain, Network(factors):
        assert 10 ** Query(network, evidence, Probability()).run() == pytest.approx(worlds.total)
        for names in [tuple(worlds.hidden), *((name,) for name in worlds.hidden)]:
            query = Query(network, evidence, Marginals(names))
            if not worlds.total:
                with pytest.raises(ImpossibleEvidenceError):
                    query.run()
                continue
            marginals = query.run()
            for name in names:
                assert marginals[name] == pytest.approx(worlds.marginal(name))


@pytest.mark.parametrize("seed", range(30))
def test_paths_against_enumeration(seed):
    random = np.random.default_rng(seed)
    steps = [drawn(random, 3, random.choice([0.7, 1, 1]), density=0.7) for _ in range(4)]
    chain = SparseChain(steps if seed % 2 else steps[0], "abc", random.dirichlet(np.ones(3)))
    evidence = {"S1": random.random(3), "S2": int(random.integers(3)), "S4": random.random(3)}
    worlds = Worlds(unroll_sparse_chain(chain, 4), evidence)
    if not worlds.total:
        with pytest.raises(ImpossibleEvidenceError):
            Query(chain, evidence, Best()).run()
        return
    for k in 1, 5, 1000:
        check_best(Query(chain, evidence, Best(k)).run(), worlds.ranking(), k)
    marginals = Query(chain, evidence, Marginals()).run()
    assert list(marginals) == ["S0", "S1", "S3", "S4"]
    for name, marginal in marginals.items():
        assert marginal == pytest.approx(worlds.marginal(name))
    counts = Counter(zip(*Query(chain, evidence, Samples(9000, seed)).run().values(), strict=True))
    exact = {(*states.values(),): p for states, p in worlds.ranking()}
    assert counts.keys() <= exact.keys()
    assert {path: counts[path] / 9000 for path in exact} == pytest.approx(exact, abs=0.025)


def test_many_findings_are_taken_step_by_step_with_the_same_answer(monkeypatch):
    random = np.random.default_rng(0)
    chain = SparseChain(drawn(random, 4, 1, density=1), "abcd", np.full(4, 0.25))
    evidence = {f"S{3 * time}": random.random(4) for time in range(40)}
    queries = [Query(chain, evidence, wish) for wish in (Probability(), Marginals(("S7", "S200")))]
    assert "along the links" in str(queries[0].plan())
    log10, marginals = (query.run() for query in queries)
    monkeypatch.setattr("lmkit.engine.markov.network.FEW_TIMES", 99)
    assert "sparse factor" in str(queries[0].plan())
    assert log10 == pytest.approx(queries[0].run())
    for name, marginal in queries[1].run().items():
        assert marginals[name] == pytest.approx(marginal)


@pytest.mark.parametrize("damping", [0, 0.5, 0.85, 0.999, 0.9999999, 1])
@pytest.mark.parametrize("seed", range(15))
def test_the_long_run_of_any_chain_is_within_its_bound(seed, damping):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 40))
    transitions = drawn(random, size, damping, density=random.uniform(0.5, 3) / size)
    if seed % 2:  # several closed classes
        loops = sparse.diags_array((transitions.totals == 0) * 1.0)
        transitions = Transitions(transitions.links + loops, damping, transitions.restart)
    start = random.dirichlet(np.ones(size))
    expected = long_run(transitions.dense(), start)
    for tolerance in 1e-3, 1e-10:
        found, error = stationary(transitions, start, tolerance=tolerance).run()
        assert abs(found - expected).sum() - 1e-12 <= error <= tolerance


@pytest.mark.parametrize("seed", range(5))
def test_iteration_agrees_with_elimination(seed, monkeypatch):
    transitions = drawn(np.random.default_rng(seed), 300, 1, density=0.015)
    exact = stationary(transitions).run().probabilities
    monkeypatch.setattr(balance, "MOST_WORK", 0)
    query = stationary(transitions)
    found, error = query.run()
    assert "iteration" in str(query.plan())
    assert abs(found - exact).sum() - 1e-14 <= error <= 1e-10


def test_iteration_that_cannot_prove_its_answer_says_so(monkeypatch):
    monkeypatch.setattr(balance, "MOST_WORK", 0)
    monkeypatch.setattr(balance, "MOST_ITERATIONS", 60)
    path = sparse.diags_array([np.ones(2999)] * 2, offsets=[-1, 1])
    with pytest.raises(LmkitError, match="mixes so slowly"):
        stationary(Transitions(path)).run()


def test_far_steps_of_a_chain_too_large_to_square(monkeypatch):
    monkeypatch.setattr(steps, "MOST_DENSE_STATES", 0)
    monkeypatch.setattr(steps, "MOST_WORK", 0)
    start, far = np.eye(20)[0], Marginals((f"S{10**15}",))
    for damping in 0.9, 1:
        transitions = drawn(np.random.default_rng(0), 20, damping)
        [found] = Query(SparseChain(transitions, range(20), start), {}, far).run().values()
        assert found == pytest.approx(long_run(transitions.dense(), start), abs=1e-10)
    ring = SparseChain(Transitions(np.roll(np.eye(20), 1, axis=1)), range(20), start)
    with pytest.raises(QueryTooLargeError, match="periodic or mixes slowly"):
        Query(ring, {}, far).run()
    with pytest.raises(QueryTooLargeError, match="too far off"):
        Query(SparseChain(transitions, range(20), start), {"S9999": 0}, Marginals(("S1",))).run()


@pytest.mark.parametrize(
    ("evidence", "wish", "message"),
    [
        ({"S1": 0}, Joint(("S0",)), "answers Probability"),
        ({}, Best(), "has no end"),
        ({}, Marginals(), "name the variables"),
        ({"W1": 0}, Probability(), "no variable 'W1'"),
        ({"S1": 2}, Probability(), "states 0 to 1"),
        ({"S1": 0}, Stationary(), "no evidence"),
        ({}, Stationary(0), "tolerance"),
    ],
)
def test_mistakes(evidence, wish, message):
    with pytest.raises(LmkitError, match=message):
        SparseChain(Transitions(np.eye(2)), "ab", np.array([1.0, 0])).plan(evidence, wish)
