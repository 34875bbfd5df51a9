import itertools

import numpy as np
import pytest

import lmkit
from lmkit.counts import expectation

RAIN = lmkit.NetworkBuilder().boolean("rain", 0.5).boolean("wet", [0.5, 0.5], "rain").build()
CASES = "true,true\ntrue,true\nfalse,false\nfalse,true\nfalse,false\n"


@pytest.fixture
def learn(tmp_path):
    def learn(text, structure=RAIN, **options):
        (tmp_path / "cases.csv").write_bytes(text.encode())
        return lmkit.learn_network(structure, tmp_path / "cases.csv", **options)

    return learn


@pytest.mark.parametrize(
    "text",
    [
        CASES,
        "rain,wet\n" + CASES,
        "\ufeffMy garden\r\n\r\nRain;Wet\r\n" + CASES.upper().replace(",", ";"),
        "wet\tday\train\ntrue\t1\ttrue\ntrue\t2\ttrue\nfalse\t3\tfalse\ntrue\t4\tfalse\n"
        "false\t5\tfalse\n?\t6\t?\n",
        "Count,rain,wet\n2,true,true\n2,false,false\n1,false,true\n0,true,false\n",
    ],
)
def test_counts_start_from_one(learn, text):
    rain, wet = learn(text).factors
    np.testing.assert_allclose(rain.values, [4 / 7, 3 / 7])
    np.testing.assert_allclose(wet.values, [[3 / 5, 2 / 5], [1 / 4, 3 / 4]])


def test_states_can_come_from_the_cases(learn):
    network = learn("sky,wet\ngrey,yes\nGrey,no\nblue,no\nred,\n", {"wet": ["sky"]}, prior=0)
    assert network.query("sky") == pytest.approx({"blue": 0.25, "grey": 0.5, "red": 0.25})
    np.testing.assert_allclose(network.factors[1].values, [[1, 0], [0.5, 0.5], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rain,wet\ntrue,damp\n", "line 2: 'wet' has no state 'damp'"),
        ("rain,moist\ntrue,true\n", "line 1: expected one column 'wet'"),
        ("true,true\ntrue,true,true\n", "line 2: .* found 3 cells"),
        ("true\nfalse\n", "no value for 'wet'"),
        ("rain,wet\n", "no cases"),
        ("true,true\nrain,wet\nfalse,true\n", "line 1: .* may be a title or data"),
        ('rain,wet,note\ntrue,true,"a\nfalse,false,b\n', "line 2: a quotation mark"),
        ("rain,wet,count\ntrue,true,-1\n", "line 2: the weight is '-1'"),
        ("rain,wet,weight\ntrue,true,70\n", "--weights weight .* --unweighted"),
    ],
)
def test_mistakes(learn, text, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        learn(text)


def test_a_first_case_with_one_value_is_no_title(learn):
    assert learn("true,\nfalse,true\nfalse,false\n").query("rain")["true"] == pytest.approx(2 / 5)


def test_a_column_of_counts(learn):
    text = "flu,{}\nyes,5\nno,995\n"
    for heading, weights, flu in ("count", None, 0.005), ("n", "n", 0.005), ("count", False, 0.5):
        network = learn(text.format(heading), {"flu": []}, prior=0, weights=weights)
        assert network.query("flu")["yes"] == pytest.approx(flu)
    assert learn("count\n1\n3\n", {"count": []}).query("count") == {"1": 0.5, "3": 0.5}
    with pytest.raises(lmkit.LmkitError, match="line 4: this is the others' total"):
        learn(text.format("count") + "Total,1000\n", {"flu": []})


def test_values_that_are_missing_because_of_another_column(learn):
    """Half of all days are rainy, but on wet ones the sky was seldom noted."""
    text = "rain,wet,count\ntrue,true,9\nfalse,true,2\n,true,99\ntrue,false,10\nfalse,false,80\n"
    rain, wet = learn(text, prior=0).factors
    np.testing.assert_allclose(rain.values, [0.5, 0.5], atol=1e-4)
    np.testing.assert_allclose(wet.values, [[0.8, 0.2], [0.1, 0.9]], atol=1e-4)


@pytest.mark.parametrize("largest", [1, 1024])
def test_expectation_maximization_against_enumeration(learn, monkeypatch, largest):
    monkeypatch.setattr(expectation, "LARGEST_JOINT", largest)
    parents = {"a": [], "b": ["a"], "c": ["a"], "d": ["c", "b"], "e": ["d"]}
    random, sizes = np.random.default_rng(0), [2, 3, 2, 2, 2]
    cases = np.where(random.random((60, 5)) < 0.25, -1, random.integers(sizes, size=(60, 5)))
    text = "a,b,c,d,e\n" + "\n".join(",".join(map(str, case)) for case in cases).replace("-1", "?")
    worlds = np.array([*itertools.product(*map(range, sizes))])
    fits = ((cases[:, None] == worlds) | (cases[:, None] < 0)).all(axis=2)
    families = [[*map("abcde".index, [*each, name])] for name, each in parents.items()]
    chances = np.ones(len(worlds))
    for _ in range(200):
        expected = (fits * chances / (fits @ chances)[:, None]).sum(axis=0)
        chances, tables = np.ones(len(worlds)), []
        for family in families:
            counts = np.ones([sizes[each] for each in family])
            np.add.at(counts, tuple(worlds[:, family].T), expected)
            tables.append(counts / counts.sum(axis=-1, keepdims=True))
            chances *= tables[-1][tuple(worlds[:, family].T)]
    learned = {factor.child.name: factor.values for factor in learn(text, parents).factors}
    for name, table in zip(parents, tables, strict=True):
        np.testing.assert_allclose(learned[name], table, atol=1e-5)
