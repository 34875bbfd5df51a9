import itertools
import math
from collections import Counter

import numpy as np
import pytest
from oracle_backoff import END, START, PlainBackoff, random_backoff
from three_ways import CLOSE, check_best, check_chain

from lmkit.engine.chain.compact.table import CompactTable
from lmkit.engine.chain.network import Chain
from lmkit.engine.chain.separation import SeparatedPlan, best_together
from lmkit.engine.query import Assignment, Batch, Best, Marginals, Probability, Query, Samples
from lmkit.engine.sequences.lattice import Lattice
from lmkit.engine.top_k import largest
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, QueryTooLargeError


def random_step(random, size):
    match random.integers(4):
        case 0:
            return range(int(random.integers(3)), size)
        case 1:
            return random.random(size) * (random.random(size) < 0.7)
    return int(random.choice([word for word in range(size) if word != START]))


def compacted(chain):
    return Chain(CompactTable.pack(chain.table), chain.states, chain.start)


@pytest.mark.parametrize(("seed", "compact"), [(n, n >= 120) for n in range(160)])
def test_three_ways_agree(seed, compact):
    random = np.random.default_rng(seed)
    size = int(random.integers(4, 7))
    chain = random_backoff(random, order=1 + seed % 4, size=size).chain()
    steps = [random_step(random, size) for _ in range(random.integers(1, 6))]
    chain, k = compacted(chain) if compact else chain, int(random.integers(1, 9))
    check_chain(chain, steps, k)
    if seed % 3 == 0:  # a beam that drops nothing, so the table is stepped through as a machine
        check_chain(chain.with_beam(10**6, 700), steps, k)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_separated_parts_give_the_answer_of_the_whole(order, monkeypatch):
    separated = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        chain = random_backoff(random, order=order, size=5).chain()
        steps = [random_step(random, 5) for _ in range(9)]
        steps[1:1] = [range(2, 5), *random.integers(2, 5, order - 1).tolist(), range(2, 5)]
        whole = chain.plan(steps, Best(10_000))
        with monkeypatch.context() as patch:
            patch.setattr("lmkit.engine.chain.network.MANY_WORDS", 0)
            parts = chain.plan(steps, Best(6))
        if Query(chain, steps, Probability()).run() == -math.inf:
            with pytest.raises(ImpossibleEvidenceError):
                parts.run()
        else:
            check_best(parts.run(), whole.run(), 6)
            separated += isinstance(parts, SeparatedPlan)
    assert separated > 10


def test_answers_are_ranked_where_their_product_underflows():
    level = [Assignment({"W1": 0}, 0.01), Assignment({"W1": 1}, 0.001)]
    close = [Assignment({"W1": 0}, 0.01), Assignment({"W1": 1}, 0.009)]
    best = best_together([*[level] * 200, close, level], 2)
    assert [states for states, _ in best] == [[0] * 202, [0] * 200 + [1, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_dense_factors_follow_the_definition_of_backoff(seed):
    plain = random_backoff(np.random.default_rng(seed), order=1 + seed % 4, size=4)
    for place, factor in enumerate(plain.chain().unroll(4)):
        opening = (START,) if place == len(factor.parents) else ()
        for (*history, word), value in np.ndenumerate(factor.dense()):
            assert value == pytest.approx(plain.probability((*opening, *history), word), rel=1e-5)


def test_a_stored_entry_below_its_fallback_is_not_bypassed():
    unigrams = {(word,): (0.25, 1.0) for word in range(5)}
    chain = PlainBackoff(2, 5, unigrams | {(3,): (0.3, 2.0), (3, END): (0.001, 1.0)}).chain()
    [best] = Query(chain, [range(3, 5), END], Best(1)).run()
    assert best.states == {"W1": 4}


@pytest.mark.parametrize("seed", range(60))
def test_lattices_agree_with_listing_their_paths(seed):
    random = np.random.default_rng(seed)
    plain, last = random_backoff(random, order=1 + seed % 4, size=6), int(random.integers(1, 5))
    spans = [
        (start, end, np.sort(random.choice([0, 2, 3, 4, 5], random.integers(1, 4), replace=False)))
        for end in range(1, last + 1)
        for start in range(end)
        for _ in range(random.integers(end - start == 1, 3))
    ]
    starts, ends, options = zip(*spans, strict=True)
    first, words = np.cumsum([0, *map(len, options)]), np.concatenate(options)
    lattice = Lattice(np.array(starts), np.array(ends), first, words, random.random(len(words)))

    def paths(position):
        if position == last:
            yield []
        for span in np.flatnonzero(lattice.start == position):
            for option, rest in itertools.product(
                range(*first[span : span + 2]), paths(ends[span])
            ):
                yield [option, *rest]

    weighed = [(plain.joint(words[p].tolist()) * lattice.likelihood[p].prod(), p) for p in paths(0)]
    total, posterior = sum(weight for weight, _ in weighed), np.zeros(len(words))
    ask = lambda wish: Query(plain.chain(), lattice, wish).run()  # noqa: E731
    compact = compacted(plain.chain())
    twin = Chain(compact.table.unpacked(), compact.states, START)
    assert Query(compact, lattice, Probability()).run() == Query(twin, lattice, Probability()).run()
    assert 10 ** ask(Probability()) == pytest.approx(total, rel=1e-5, abs=0)
    if total:
        for weight, path in weighed:
            posterior[path] += weight / total
        assert ask(Marginals())["options"] == pytest.approx(posterior, **CLOSE)
        best, expected = ask(Best(5)), sorted((w for w in weighed if w[0]), reverse=True)[:5]
        assert [p for _, p in best] == pytest.approx([w / total for w, _ in expected], **CLOSE)
        assert list(best[0].states.values()) == words[expected[0][1]].tolist()


def test_a_batch_of_long_sequences_with_wide_rows():
    random = np.random.default_rng(0)
    size = 700
    grams = random.zipf(1.2, (30_000, 3)) % (size - 2) + 2
    entries = {(word,): (random.random() / size, random.random()) for word in range(size)}
    entries |= {tuple(gram[:n]): (random.random(), 0.5) for gram in grams.tolist() for n in (2, 3)}
    plain = PlainBackoff(3, size, entries)
    rows = [[START, *(random.zipf(1.2, n) % (size - 2) + 2).tolist()] for n in (0, 1, 5, 3000, 600)]
    batch = Batch(np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)]))
    expected = [
        sum(
            math.log10(plain.probability(row[max(i - 2, 0) : i], row[i]))
            for i in range(1, len(row))
        )
        for row in rows
    ]
    assert Query(plain.chain(), batch, Probability()).run() == pytest.approx(expected, rel=1e-6)


def test_a_long_chain_does_not_underflow():
    plain = PlainBackoff(1, 4, {(word,): (1e-3, 1.0) for word in range(4)})
    log = Query(plain.chain(), [range(2, 4)] * 2000, Probability()).run()
    assert log == pytest.approx(2000 * math.log10(2e-3))


def test_samples_follow_the_posterior():
    chain = random_backoff(np.random.default_rng(3), order=3, size=6).chain()
    steps = [3, 4, range(2, 6)]
    drawn = Query(chain, steps, Samples(20_000, seed=1)).run()["W3"]
    posterior = Query(chain, steps, Marginals()).run()["W3"]
    assert np.bincount(drawn, minlength=6) / 20_000 == pytest.approx(posterior, abs=0.015)


@pytest.mark.parametrize("seed", range(24))
def test_samples_of_several_words_follow_their_joint(seed):
    chain = random_backoff(np.random.default_rng(seed), order=1 + seed % 4, size=5).chain()
    steps, count = [range(2, 5), np.array([1, 0, 2, 0.5, 1]), 3, range(2, 5), range(5)], 20_000
    if Query(chain, steps, Probability()).run() > -math.inf:
        exact = {(*states.values(),): p for states, p in Query(chain, steps, Best(999)).run()}
        drawn = Query(chain, steps, Samples(count, seed)).run()
        counts = Counter(zip(*(each.tolist() for each in drawn.values()), strict=True))
        assert list(drawn) == ["W1", "W2", "W4", "W5"]
        assert counts.keys() <= exact.keys()
        assert {words: counts[words] / count for words in exact} == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("k", [1, 7, 5000])
def test_largest_is_a_stable_sort(k):
    values = np.random.default_rng(k).integers(0, 50, 3000).astype(np.float32)
    expected = np.argsort(-values, kind="stable")[: min(k, np.count_nonzero(values))]
    assert largest(values, k) == expected.tolist()


def test_a_query_that_cannot_fit_is_refused_with_its_size():
    chain = PlainBackoff(2, 100_000, {(word,): (1e-5, 1.0) for word in range(100_000)}).chain()
    with pytest.raises(QueryTooLargeError, match=r"needs 800\.\d GB"):
        Query(chain, [range(100_000)] * 100_000, Best(1)).plan()


@pytest.mark.parametrize("step", [9, -1, range(2, 9), np.ones(3)])
def test_evidence_outside_the_states_is_refused(step):
    chain = random_backoff(np.random.default_rng(0), order=2, size=4).chain()
    with pytest.raises(LmkitError, match="does not fit"):
        Query(chain, [step, 3], Probability()).run()
