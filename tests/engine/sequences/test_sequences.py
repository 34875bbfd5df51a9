"""Every wish of a lattice under an n-gram automaton, against the enumeration of its paths."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmkit
from lmkit.engine.query import Best, Conditionals, Joint, Marginals, Probability, Query, Samples
from lmkit.engine.sequences import network
from lmkit.engine.sequences.lattice import EMPTY, Lattice, Lattices
from lmkit.engine.sequences.network import Alignments, Transducer
from lmkit.engine.sequences.unfolding import Beam

MODEL = lmkit.train(["a b c", "b a", "c c a b"])
CHAIN = MODEL.chain.transducer
OPTIONS = st.dictionaries(st.sampled_from([EMPTY, 3, 4, 5]), st.floats(0.01, 9), min_size=1)


@st.composite
def lattices(draw):
    last = draw(st.integers(1, 4))
    pairs = [
        (a, b) for b in range(1, last + 1) for a in range(b) if b == a + 1 or draw(st.booleans())
    ]
    spans = [draw(OPTIONS) for _ in pairs]
    return Lattice(
        *np.array(pairs).T.copy(),
        np.cumsum([0, *map(len, spans)]),
        np.array([word for span in spans for word in span]),
        np.array([likelihood for span in spans for likelihood in span.values()]),
    )


def paths(lattice, position=0):
    if position == lattice.end[-1]:
        yield ()
    for span in np.flatnonzero(lattice.start == position):
        for option in range(*lattice.first_option[span : span + 2]):
            yield from ((option, *rest) for rest in paths(lattice, lattice.end[span]))


def words_of(lattice, path):
    return tuple(int(lattice.word[option]) for option in path if lattice.word[option] != EMPTY)


def enumerated(lattice):
    """Each path's posterior, each string's, and P(evidence)."""
    weights = {
        path: 10 ** Query(MODEL.chain, list(words_of(lattice, path)), Probability()).run()
        * math.prod(lattice.likelihood[list(path)])
        for path in paths(lattice)
    }
    total, strings = sum(weights.values()), Counter()
    for path, weight in weights.items():
        strings[words_of(lattice, path)] += weight / total
    return {path: weight / total for path, weight in weights.items()}, strings, total


@pytest.mark.parametrize("chain", [CHAIN, MODEL.chain, MODEL.chain.with_beam(1000, 700)])
@given(lattices())
def test_every_wish(chain, lattice):
    posteriors, strings, total = enumerated(lattice)
    assert Query(chain, lattice, Probability()).run() == pytest.approx(math.log10(total), abs=1e-5)

    taken = [
        sum(p for path, p in posteriors.items() if i in path) for i in range(len(lattice.word))
    ]
    assert Query(chain, lattice, Marginals()).run()["options"] == pytest.approx(taken, abs=1e-5)

    best = Query(chain, lattice, Best(4)).run()
    assert [p for _, p in best] == pytest.approx(sorted(posteriors.values())[:-5:-1], abs=1e-5)
    for states, probability in best:
        own = [
            p for path, p in posteriors.items() if words_of(lattice, path) == (*states.values(),)
        ]
        assert any(probability == pytest.approx(each, abs=1e-5) for each in own)

    found = Query(CHAIN, lattice, Alignments(4)).run().alignments
    expected = [p for _, p in strings.most_common(4)]
    assert [each.probability for each in found] == pytest.approx(expected, abs=1e-5)
    assert [strings[words_of(lattice, each.options)] for each in found] == pytest.approx(
        expected, abs=1e-5
    )

    drawn = list(Query(chain, lattice, Samples(4000, 0)).run().values())
    counts = Counter(tuple(row[row != EMPTY].tolist()) for row in np.reshape(drawn, (-1, 4000)).T)
    assert counts.keys() <= strings.keys()
    assert {s: counts[s] / 4000 for s in strings} == pytest.approx(dict(strings), abs=0.04)


@given(st.lists(lattices(), min_size=1, max_size=3), st.integers(0, 9))
def test_lattices_under_several_likelihoods(batch, seed):
    start, end, _, word, _ = map(np.concatenate, zip(*batch, strict=True))
    first_span = np.cumsum([0, *(len(each.end) for each in batch)])
    first_option = np.cumsum([0, *np.concatenate([np.diff(each.first_option) for each in batch])])
    rows = np.random.default_rng(seed).choice([0, 1e-60, 0.3, 1, 4], (3, len(word)))
    together = Lattices(first_span, start, end, first_option, word, rows)
    log10, (posteriors, offsets) = Query(MODEL.chain, together, Conditionals()).run()
    for (state, item), log in np.ndenumerate(log10):
        options = slice(*offsets[item : item + 2])
        alone = batch[item]._replace(likelihood=rows[state, options])
        assert log == pytest.approx(Query(CHAIN, alone, Probability()).run())
        if log > -math.inf:
            expected = Query(CHAIN, alone, Marginals()).run()["options"]
            assert posteriors[state, options] == pytest.approx(expected)


def test_a_long_window_outgrows_its_room_and_does_not_underflow():
    short, long = blanks(2), blanks(3000)
    start, end, _, word, _ = map(np.concatenate, zip(short, long, strict=True))
    rows = np.outer([1, 1e-9], np.ones(len(word)))
    together = Lattices(np.array([0, 2, 3002]), start, end, 3 * np.arange(3003), word, rows)
    log10, (posteriors, _) = Query(MODEL.chain, together, Conditionals()).run()
    whole = Query(MODEL.chain, long, Probability()).run()
    assert log10[:, 1] == pytest.approx([whole, whole - 9 * 3000])
    assert posteriors.reshape(-1, 3).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "change",
    [
        {"word": [3, 4, 5, 3, 4, 99]},
        {"end": [2, 1]},
        {"start": [0, 2]},
        {"first_option": [0, 3, 9]},
        {"likelihood": [1, 1, 1, 1, 1, math.nan]},
    ],
)
def test_a_chain_refuses_a_malformed_lattice(change):
    with pytest.raises(lmkit.LmkitError, match="likelihood"):
        Query(MODEL.chain, blanks(2)._replace(**change), Best()).run()


def blanks(count):
    ends = np.arange(count + 1)
    return Lattice(ends[:-1], ends[1:], 3 * ends, np.tile([3, 4, 5], count), np.ones(3 * count))


def test_a_batch_gets_an_answer_for_each():
    batch = [blanks(2), blanks(1), blanks(3)]
    assert Query(CHAIN, batch, Best()).run() == [Query(CHAIN, each, Best()).run() for each in batch]


def test_a_beam_says_that_it_is_not_exact_and_drops_the_unlikely():
    narrow = Transducer(CHAIN.machine, CHAIN.start, Beam(2, 10.0))
    whole, pruned = (Query(each, blanks(6), Probability()) for each in (CHAIN, narrow))
    assert "not exact" in str(pruned.plan())
    assert "not exact" not in str(whole.plan())
    assert whole.run() - 2 < pruned.run() < whole.run() - 0.01


def test_a_long_lattice_outgrows_its_room_and_does_not_underflow(monkeypatch):
    monkeypatch.setattr(network, "ARCS_PER_POSITION", 1)
    expected = Query(MODEL.chain, [range(3, 6)] * 5000, Probability()).run()
    assert Query(CHAIN, blanks(5000), Probability()).run() == pytest.approx(expected, rel=1e-6)
    [(states, _)] = Query(CHAIN, blanks(5000), Best()).run()
    [(exact, _)] = Query(MODEL.chain, [range(3, 6)] * 5000, Best()).run()
    scores = [Query(MODEL.chain, [*each.values()], Probability()).run() for each in (states, exact)]
    assert scores[0] == pytest.approx(scores[1])


def test_impossible_evidence_and_other_wishes():
    impossible = blanks(2)._replace(likelihood=np.zeros(6))
    assert Query(CHAIN, impossible, Probability()).run() == -math.inf
    with pytest.raises(lmkit.ImpossibleEvidenceError):
        Query(CHAIN, impossible, Best()).run()
    for wish in Joint(("W1",)), Marginals(("W1",)):
        with pytest.raises(lmkit.LmkitError, match="lattice"):
            Query(CHAIN, blanks(2), wish).run()
