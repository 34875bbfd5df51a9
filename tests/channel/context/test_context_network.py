import numpy as np
import pytest

from lmkit.channel.context.english import english_context
from lmkit.channel.context.network import CASES, WINDOW, ContextNetwork, score
from lmkit.channel.context.symbols import FIRST_KNOWN, REACH


def test_it_reads_as_the_network_that_was_trained(monkeypatch):
    torch = pytest.importorskip("torch")
    from context import training

    monkeypatch.setattr(training, "_pretrained", lambda w: torch.zeros(FIRST_KNOWN + len(w), 96))
    torch.manual_seed(0)
    trained = training.Network(words := ["cats", "sat", "mats"])
    for parameter in trained.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    draw = np.random.default_rng(0)
    symbols = draw.integers(FIRST_KNOWN + len(words), size=(300, 2 * REACH))
    cases = draw.integers(CASES, size=(300, WINDOW))
    with torch.no_grad():
        table, own = trained.table(), torch.tensor(cases)
        hidden = trained(table[symbols], own[:, :-1], own[:, -1])
        expected = (hidden @ table[-1] + trained.bias[-1]).numpy() / np.log(10)

    network = ContextNetwork.from_contents(trained.to_contents(words))
    windows = np.column_stack([symbols * CASES + cases[:, :-1], cases[:, -1]]).astype(np.int32)
    found = [score(network.embeddings, each, len(table) - 1) for each in network.read(windows)]
    assert found == pytest.approx(expected, abs=0.1 * expected.std())  # vectors are rounded


def test_a_word_s_rivals_are_its_other_forms():
    rivals = english_context().rivals
    assert {"collected", "collects", "collecting"} <= set(rivals.of("collect")[0].split())
    assert rivals.of("qzxv")[0] == ""
