import numpy as np
import pytest
from scipy import sparse

from lmkit.models.markov.chain import MarkovChain
from lmkit.models.ranking import pagerank
from lmkit.runtime.errors import LmkitError

WEATHER = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}


def walk(size, up, absorbing=False):
    matrix = sparse.diags_array([1 - up, up], offsets=[-1, 1], shape=(size, size)).tolil()
    matrix[0, 0], matrix[-1, -1] = 1 - up, up
    if absorbing:
        matrix[0, :2], matrix[-1, -2:] = [1, 0], [0, 1]
    return MarkovChain(matrix)


def test_weather():
    chain = MarkovChain(WEATHER)
    assert chain.after(0, "rain") == {"sun": 0, "rain": 1}
    assert chain.after(2, "sun")["sun"] == pytest.approx(0.86)
    assert chain.after(1, "sun", given={2: "rain"})["rain"] == pytest.approx(0.05 / 0.14)
    for settled in chain.stationary(), chain.after(10**30, {"sun": 1, "rain": 3}):
        assert dict(settled) == pytest.approx({"sun": 5 / 6, "rain": 1 / 6}, abs=1e-14)
    assert "square the dense matrix" in str(chain.pose(1e9, "sun").plan())


@pytest.mark.parametrize("steps", [1, 5, 37, 1000])
def test_steps_are_powers(steps):
    matrix = np.random.default_rng(0).dirichlet(np.full(6, 0.05), 6)
    found = MarkovChain(matrix).after(steps, 2).probabilities
    assert found == pytest.approx(np.linalg.matrix_power(matrix, steps)[2])


def test_changing_dynamics():
    steps = np.random.default_rng(0).dirichlet(np.ones(3), (2, 3))
    chain = MarkovChain.changing(steps, "abc")
    assert chain.after(2, "b").probabilities == pytest.approx(steps[0, 1] @ steps[1])
    with pytest.raises(LmkitError, match="cover 2 steps"):
        chain.after(3, "b")
    with pytest.raises(LmkitError, match="no stationary"):
        chain.stationary()


def test_a_periodic_chain_keeps_its_phase():
    ring = MarkovChain(np.roll(np.eye(7), 1, axis=1))
    assert ring.after(10**18, 0).top(1) == [(10**18 % 7, 1)]
    assert ring.stationary().probabilities == pytest.approx(np.full(7, 1 / 7))


def test_gamblers_ruin():
    chain = walk(10_001, 0.5, absorbing=True)
    with pytest.raises(LmkitError, match=r"2 closed classes.*give a start"):
        chain.stationary()
    assert dict(chain.stationary(3000).top(2)) == pytest.approx({0: 0.7, 10_000: 0.3})


def test_chains_that_mix_slowly():
    rare = MarkovChain([[1 - 1e-20, 1e-20], [3e-20, 1 - 3e-20]])
    assert rare.stationary().probabilities == pytest.approx([0.75, 0.25])
    assert walk(20_000, 0.5).stationary().probabilities == pytest.approx(np.full(20_000, 5e-5))
    for up, end in (0.25, 0), (0.75, 4999):
        assert walk(5000, up).stationary()[end] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: MarkovChain([[0.5, 0.4], [0, 1]], "ab"), "from 'a' sum to 0.9"),
        (lambda: MarkovChain([[1.5, -0.5], [0, 1]]), "negative"),
        (lambda: MarkovChain([[np.nan, 1], [0, 1]]), "finite"),
        (lambda: MarkovChain([[0.5, 0.5]]), "square"),
        (lambda: MarkovChain({}), "square"),
        (lambda: MarkovChain([np.eye(2)] * 2), "MarkovChain.changing"),
        (lambda: MarkovChain(np.eye(2), "abc"), "3 states"),
        (lambda: MarkovChain(np.eye(2), "aa"), "same name"),
        (lambda: MarkovChain({"a": {"b": 1}}), "no state 'b'"),
        (lambda: MarkovChain(WEATHER).after(-1, "sun"), "whole number"),
        (lambda: MarkovChain(WEATHER).after(1, "fog"), "no state 'fog'"),
        (lambda: MarkovChain(WEATHER).after(1, [0, 0]), "all zero"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(LmkitError, match=message):
        mistake()


@pytest.mark.parametrize("use", [MarkovChain, pagerank])
@pytest.mark.parametrize(
    ("form", "part"),
    [(form, part) for form in ("csr", "csc", "bsr") for part in ("indices", "indptr")]
    + [("coo", "col"), ("coo", "row")],
)
@pytest.mark.parametrize("index", [-5, 10**8])
def test_a_malformed_sparse_matrix(use, form, part, index):
    matrix = sparse.eye_array(3, format="csr").asformat(form)
    getattr(matrix, part)[1] = index
    with pytest.raises(LmkitError, match="malformed"):
        use(matrix)
