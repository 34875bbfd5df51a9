import itertools
import pickle
import re

import numpy as np
import pytest

import lmkit
from lmkit.engine.query import Best, Joint, Marginals

FLU = lmkit.read_network("flu")


def drawn(seed):
    """A small network, with a noisy-OR, an observation and two likelihoods."""
    random, builder = np.random.default_rng(seed), lmkit.NetworkBuilder()
    sizes = dict(zip("abcd", [2, 2, 3, 2], strict=True))
    for place, (name, size) in enumerate(sizes.items()):
        parents = list(map(str, random.permutation(list("abcd"[:place]))[:2]))
        table = random.dirichlet(np.ones(size), [sizes[parent] for parent in parents])
        builder.variable(name, list("xyz"[:size]), table, given=parents)
    network = builder.noisy_or("e", {"a": 0.3, "b": 0.6, "d": 0.5}, leak=0.1).build()
    return network, {"e": True, "c": random.random(3), "b": random.random(2)}


def normalized(text):
    rows = text.split("normalized\n")[1].split("   sum ")[0]
    return [float(row.split()[-1]) for row in rows.splitlines()]


def test_explain_follows_an_elimination_order_to_the_same_answer():
    alarm, given = lmkit.read_network("fire-alarm"), {"report": True}
    answer = list(alarm.query("fire", given).values())
    for order in itertools.permutations(["tampering", "alarm", "leaving"]):
        text = alarm.explain("fire", given, eliminate=order)
        assert tuple(re.findall(r"Eliminate (\w+):", text)) == order
        assert normalized(text) == pytest.approx(answer, rel=1e-5)
    assert "1. Eliminate alarm:" in alarm.explain("fire", given, eliminate="alarm")
    with pytest.raises(lmkit.LmkitError, match="observed"):
        alarm.explain("fire", given, eliminate=["report"])


def test_the_tables_of_flu_as_worked_on_paper():
    lines = [line.split() for line in FLU.explain("flu", {"cough": True}).splitlines()]
    assert [" ".join(line) for line in lines[5:9] + lines[11:14]] == [
        "false false 0.8 0.05 0.04",
        "false true 0.2 0.6 0.12 0.16",
        "true false 0.8 0.8 0.64",
        "true true 0.2 0.95 0.19 0.83",
        "false 0.16 0.99 0.1584 0.95021",
        "true 0.83 0.01 0.0083 0.04979",
        "sum 0.1667",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_the_tables_end_in_the_answer(seed):
    network, given = drawn(seed)
    for name in "abcd":
        plan = network.plan(given, Marginals((name,)), eliminate=[name])
        assert normalized(plan.explain()) == pytest.approx(plan.run()[name], rel=1e-5)
        assert f"Eliminate {name}:" not in plan.explain()
    plan = network.plan(given, Joint(("d", "a")))
    assert normalized(plan.explain()) == pytest.approx(plan.run().ravel(), rel=1e-5)
    plan = network.plan(given, Best())
    shown = plan.explain().split("\nLargest")[0].split()[-1]
    assert float(shown) == pytest.approx(plan.run()[0].probability, rel=1e-5)


def test_nothing_is_eliminated_when_all_are_asked_for():
    assert "Eliminate" not in FLU.plan({}, Marginals()).explain()


def test_large_tables_are_left_out():
    builder = lmkit.NetworkBuilder().variable("a", list(map(str, range(250))), [0.004] * 250)
    assert builder.build().explain("a").endswith("left out: they have over 200 rows.")


def test_impossible_evidence_sums_to_zero():
    network = lmkit.NetworkBuilder().boolean("a", 0.5).boolean("b", [0, 0], "a").build()
    assert ["sum", "0"] in map(str.split, network.explain("a", {"b": True}).splitlines())


@pytest.mark.parametrize(
    "states", [("false", "true"), ("True", "False"), ("yes", "no"), ("0", "1")]
)
def test_true_and_false_go_by_name(states):
    variable = lmkit.Variable("v", states)
    assert states[variable.number(True)] in ("true", "True", "yes", "1")
    assert states[variable.number(np.False_)] in ("false", "False", "no", "0")


@pytest.mark.parametrize("states", [("low", "high"), ("1", "2"), ("true", "false", "maybe")])
def test_other_variables_have_no_true(states):
    with pytest.raises(lmkit.LmkitError, match="no state True"):
        lmkit.Variable("v", states).number(True)


def test_an_assignment_holds_numbers_and_shows_names():
    [(states, _)] = FLU.plan({"cough": True, "fever": True}, Best()).run()
    assert states == pickle.loads(pickle.dumps(states)) == {"flu": 0, "smoke": 1}
    assert repr(states) == "<flu='false', smoke='true'>"
