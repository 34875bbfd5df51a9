import numpy as np
import pytest
from oracle_backoff import START, random_backoff

import lmkit
from lmkit.engine.chain import network
from lmkit.engine.chain.compact.table import CompactTable
from lmkit.engine.chain.network import Chain


@pytest.fixture(autouse=True)
def any_vocabulary(monkeypatch):
    monkeypatch.setattr(network, "MANY_WORDS", 0)


def settled(chain, history, k):
    """Whether there is an answer, which must then be that of the whole row."""
    history = np.array([START, *history], np.int32)
    ranked, row = chain.best_next(history, k), chain.next_row(history).astype(float)
    if ranked:
        words = np.argsort(-row, kind="stable")[:k]
        assert [word for word, _ in ranked] == words.tolist()
        assert [share for _, share in ranked] == pytest.approx(row[words] / row.sum(), rel=1e-5)
    return bool(ranked)


@pytest.mark.parametrize("compact", [False, True])
def test_awkward_tables_give_the_best_of_the_row_or_no_answer(compact):
    answers = []
    for seed in range(24):
        random, order = np.random.default_rng(seed), 1 + seed % 3
        chain = random_backoff(random, order, size=45 if order < 3 else 12).chain()
        if compact:
            chain = Chain(CompactTable.pack(chain.table), chain.states, START)
        for _ in range(60):
            history = random.integers(2, 8, random.integers(4))
            answers.append(settled(chain, history, int(random.integers(1, 12))))
    assert 0.5 < np.mean(answers) < 1


@pytest.mark.parametrize("compact", [False, True])
def test_a_trained_model_seldom_needs_the_whole_row(compact):
    random = np.random.default_rng(0)
    lines = [" ".join(f"w{n}" for n in random.zipf(1.2, 8) % 2000) for _ in range(9000)]
    model = lmkit.train(lines[300:], order=4, pretokenized=True).in_layout(compact)
    histories = [model.context(line)[1 : 1 + i % 8] for i, line in enumerate(lines[:600])]
    assert np.mean([settled(model.chain, each, k) for each in histories for k in (1, 10)]) > 0.95
    assert model.predict("w1 w2", 30) == [
        (text, pytest.approx(share, rel=1e-5)) for text, share in model.predict("w1 w2", 31)[:30]
    ]
