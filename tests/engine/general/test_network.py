import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest

from lmkit.engine.general.network import Network
from lmkit.engine.query import Best, Marginals, Probability, Query
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError


def boolean(name):
    return Variable(name, ("false", "true"))


def chance(child, parents, of_true):
    """A factor over Boolean variables, from the probability that the child is true."""
    of_true = np.asarray(of_true, float)
    values = np.stack([1 - of_true, of_true], axis=-1)
    return TableFactor(boolean(child), [boolean(parent) for parent in parents], values)


FLU = Network(
    [
        chance("flu", [], 0.01),
        chance("smoke", [], 0.2),
        chance("fever", ["flu"], [0.2, 0.9]),
        chance("cough", ["flu", "smoke"], [[0.05, 0.6], [0.8, 0.95]]),
    ]
)


def grid(side):
    """Each cell depends on those above and to the left; the treewidth is `side`."""
    factors = []
    for row, column in itertools.product(range(side), repeat=2):
        parents = [f"{r},{c}" for r, c in [(row - 1, column), (row, column - 1)] if min(r, c) >= 0]
        factors.append(chance(f"{row},{column}", parents, np.full([2] * len(parents), 0.3)))
    return Network(factors)


@dataclass
class AnyOf:
    """A factor of another kind: true if any parent is."""

    child: Variable
    parents: tuple[Variable, ...]

    def dense(self):
        assert len(self.parents) < 20, "expanded without a check of its size"
        true = np.indices([2] * len(self.parents)).any(axis=0)
        return np.stack([~true, true], axis=-1)


def any_of(count):
    causes = [chance(f"cause{number}", [], 0.5) for number in range(count)]
    return Network([*causes, AnyOf(boolean("effect"), tuple(cause.child for cause in causes))])


@pytest.mark.parametrize(
    ("name", "observed", "expected"),
    [
        ("fever", [], 0.207),
        ("flu", ["fever"], 0.0435),
        ("cough", [], 0.1667),
        ("flu", ["cough"], 0.0498),
        ("flu", ["cough", "smoke"], 0.0157),
    ],
)
def test_flu(name, observed, expected):
    posterior = FLU.query(name, given=dict.fromkeys(observed, "true"))
    assert posterior == pytest.approx({"true": expected, "false": 1 - expected}, abs=5e-5)


def test_a_plan_shows_what_it_prunes_and_each_step():
    plan = Query(FLU, {"cough": "true"}, Marginals(("flu",))).plan()
    assert str(plan).splitlines()[:6] == [
        "Find: the posterior of flu",
        "Evidence: cough=true",
        "Pruned as barren: fever",
        "1. Eliminate smoke: P(smoke) P(cough=true | flu, smoke) -> f1(flu)",
        "Multiply and normalize: f1(flu) P(flu)",
        "Largest factor: 4 entries",
    ]


def test_an_observation_separates_its_children():
    text = str(FLU.plan({"flu": "true", "cough": np.array([1, 2])}, Marginals(("fever",))))
    assert "Evidence: flu=true, a likelihood on cough" in text
    assert "Pruned as d-separated: flu, smoke, cough" in text


@pytest.mark.parametrize("wish", [Probability(), Marginals(), Best(3)])
def test_a_plan_can_run_again(wish):
    plan = FLU.plan({"fever": np.array([1e-200, 3e-200])}, wish)
    assert "likelihood(fever)" in str(plan)
    np.testing.assert_equal(plan.run(), plan.run())


def test_rows_that_do_not_sum_to_one_are_not_barren():
    leaky = TableFactor(boolean("b"), [boolean("a")], [[0.5, 0.5], [2, 1]])
    assert Network([chance("a", [], 0.5), leaky]).query("a")["true"] == pytest.approx(0.75)


@pytest.mark.parametrize("wish", [Marginals(("flu",)), Marginals(), Best()])
@pytest.mark.parametrize("copy", ["true", np.array([0, 1])])
def test_impossible_evidence_is_noticed_even_where_it_is_irrelevant(wish, copy):
    network = Network([*FLU.factors, chance("never", [], 0), chance("copy", ["never"], [0, 1])])
    assert network.plan({"copy": copy}, Probability()).run() == -math.inf
    with pytest.raises(ImpossibleEvidenceError, match="copy"):
        network.plan({"copy": copy}, wish).run()


def test_a_thousand_observations_that_first_point_one_way_and_then_the_other():
    """Rescaling alone would lose the state that falls behind by 1,000 powers of ten."""
    signs = [chance(f"sign{number}", ["cause"], [0.01, 0.99]) for number in range(1001)]
    network = Network([chance("cause", [], 0.5), *signs])
    evidence = {f"sign{number}": int(number > 499) for number in range(1001)}
    assert network.query("cause", evidence)["true"] == pytest.approx(0.99)
    expected = 500 * math.log10(0.01 * 0.99) + math.log10(0.5)
    assert network.plan(evidence, Probability()).run() == pytest.approx(expected)
    assert network.plan(evidence, Best()).run() == [({"cause": 1}, pytest.approx(0.99))]


def test_all_marginals_of_a_long_hidden_chain():
    length, stay, emit = 600, np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([0.001, 0.004])
    factors = [chance("x0", [], 0.5)]
    factors += [chance(f"x{t}", [f"x{t - 1}"], stay[:, 1]) for t in range(1, length)]
    factors += [chance(f"y{t}", [f"x{t}"], emit) for t in range(length)]
    plan = Network(factors).plan({f"y{t}": "true" for t in range(length)}, Marginals())
    assert plan.largest_factor == 4

    # Far from both ends, the messages are the leading eigenvectors of one step.
    values, vectors = np.linalg.eig(stay * emit)
    middle = vectors[:, values.argmax()] * np.linalg.inv(vectors)[values.argmax()]
    np.testing.assert_allclose(plan.run()["x300"], middle)


@pytest.mark.parametrize("names", [(), ("x0",), ("x2500",), ("x4999",)])
def test_a_long_chain_needs_no_adjacency_matrix(names, monkeypatch):
    needed = []
    monkeypatch.setattr("lmkit.engine.general.ordering.ALWAYS_FITS", 0)
    monkeypatch.setattr(
        "lmkit.engine.general.ordering.require_memory", lambda size, _: needed.append(size)
    )
    links = (chance(f"x{t}", [f"x{t - 1}"], [0.1, 0.9]) for t in range(1, 5000))
    network = Network([chance("x0", [], 0.5), *links, chance("y", ["x4999"], [0.5, 0.5])])
    plan = network.plan({"y": "true"}, Marginals(names))
    assert max(needed) < 1
    assert plan.largest_factor == 4
    np.testing.assert_allclose(list(plan.run().values()), 0.5)


def test_ties_fall_the_same_way_whatever_k_is():
    network = Network(chance(name, [], 0.5) for name in "abc")
    everything = network.plan({}, Best(100)).run()
    assert len(everything) == 8
    assert everything[0].states == {"a": 0, "b": 0, "c": 0}
    for k in range(1, 8):
        assert network.plan({}, Best(k)).run() == everything[:k]


def test_the_order_keeps_a_grid_near_its_treewidth():
    plan = grid(10).plan({}, Marginals())
    assert plan.largest_factor <= 2**15
    np.testing.assert_allclose(list(plan.run().values()), [[0.7, 0.3]] * 100)


def test_a_query_too_large_is_refused_with_its_size_and_a_pruned_one_is_not():
    network = grid(50)
    with pytest.raises(QueryTooLargeError, match=r"needs \S+ GB"):
        network.plan({}, Marginals(("49,49",)))
    assert network.query("2,2")["true"] == pytest.approx(0.3)


def test_too_many_assignments_are_refused():
    with pytest.raises(QueryTooLargeError, match="fewer assignments"):
        grid(8).plan({}, Best(10**15))


def test_other_kinds_of_factor_are_made_dense_if_they_fit():
    assert any_of(3).query("cause0", {"effect": "true"})["true"] == pytest.approx(4 / 7)
    with pytest.raises(QueryTooLargeError, match="'effect'"):
        any_of(50).query("effect")


def test_an_empty_network_has_one_world():
    assert Network([]).plan({}, Probability()).run() == 0
    assert Network([]).plan({}, Best(2)).run() == [({}, 1)]


def test_a_table_keeps_its_own_copy():
    values = np.array([0.25, 0.75])
    network = Network([TableFactor(boolean("a"), [], values)])
    values[:] = 0
    assert network.query("a") == {"false": 0.25, "true": 0.75}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 0.5], r"'b' has shape \(2,\); it needs \(2, 2\)"),
        ([[0.5, 0.5], [1]], "'b' must be a rectangular array"),
        ([[0.5, 0.5], [-0.5, 1.5]], "'b' holds -0.5 at a=true, b=false"),
        ([[0.5, math.nan], [0.5, 0.5]], "'b' holds nan at a=false, b=true"),
        ([[0.5, math.inf], [0.5, 0.5]], "'b' holds inf"),
    ],
)
def test_bad_tables(values, message):
    with pytest.raises(LmkitError, match=message):
        TableFactor(boolean("b"), [boolean("a")], values)


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ([chance("a", ["b"], [0, 1]), chance("b", ["a"], [0, 1])], "cycle, a -> b -> a"),
        ([chance("a", ["a"], [0, 1])], "cycle, a -> a"),
        ([chance("a", ["b"], [0, 1])], "'b', a parent of 'a', has no factor"),
        ([chance("a", [], 1), chance("a", [], 0)], "'a' has two factors"),
        ([chance("a", [], 1), chance("b", ["a", "a"], np.eye(2))], "parent 'a' twice"),
        ([TableFactor(Variable("a", []), [], [])], "'a' has no states"),
        (
            [TableFactor(Variable("a", ["true", "false"]), [], [1, 0]), chance("b", ["a"], [0, 1])],
            "as a parent of 'b' it has 'false', 'true'",
        ),
    ],
)
def test_bad_networks(factors, message):
    with pytest.raises(LmkitError, match=message):
        Network(factors)


@pytest.mark.parametrize(
    ("evidence", "wish", "message"),
    [
        ({"cold": "true"}, Probability(), "no variable 'cold'; the network has 'flu', 'smoke'"),
        ({}, Marginals(("cold",)), "no variable 'cold'"),
        ({"flu": "yes"}, Probability(), "'flu' has no state 'yes'; give one of 'false', 'true'"),
        ({"flu": 2}, Probability(), "no state 2"),
        ({"flu": -1}, Probability(), "no state -1"),
        ({"flu": None}, Probability(), "no state None"),
        ({"flu": np.ones(3)}, Probability(), r"likelihood of 'flu' has shape \(3,\)"),
        ({"flu": np.array([1, -1])}, Probability(), "likelihood of 'flu' holds -1"),
        ({}, "flu", "Probability, Marginals, Joint, Best or Estimates"),
    ],
)
def test_bad_queries(evidence, wish, message):
    with pytest.raises(LmkitError, match=message):
        FLU.plan(evidence, wish)
