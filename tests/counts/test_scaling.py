"""However the counting is divided up, the model file comes out the same, byte for byte."""

import errno
import itertools
import os
import signal

import numpy as np
import pytest
from oracle_ngrams import random_sentences

import lmkit
from lmkit.counts import merging, scaling
from lmkit.counts.table import Counts, CountTable
from lmkit.engine.chain import trie
from lmkit.models.ngram.model import NgramModel
from lmkit.text.tokens.chunks import START


@pytest.fixture(scope="module")
def texts():
    random = np.random.default_rng(0)
    cased = lambda word: word.upper() if random.random() < 0.4 else word  # noqa: E731
    return [" ".join(map(cased, words)) + "." for words in random_sentences(random, 3000, 400)]


@pytest.fixture
def little_memory(monkeypatch):
    """400M then holds a few thousand tokens, and merging has to split the rows of common words."""
    monkeypatch.setattr(scaling, "OVERHEAD", scaling.LEAST_MEMORY - 200_000)
    monkeypatch.setattr(merging, "AT_ONCE", 200)


SETTINGS = [
    {"order": 1},
    {"order": 4},
    {"model": "set"},
    {"unit": "letter"},
    {"pretokenized": True, "smoothing": "katz"},
    {"vocabulary": ["w1", "W2", "w7", "absent", "."]},
]


@pytest.mark.parametrize("settings", [*SETTINGS, {"vocabulary": 50}, {"prune": [0, 1, 2]}])
def test_bounded_memory_gives_the_same_model(texts, saved, little_memory, tmp_path, settings):
    bounded = lmkit.train(texts, memory="400M", temp=tmp_path, **settings)
    assert not list(tmp_path.iterdir())
    assert saved(bounded) == saved(lmkit.train(texts, **settings))


@pytest.mark.parametrize("settings", SETTINGS)
def test_adding_and_merging_equal_training_on_everything(texts, saved, settings, tmp_path):
    everything = saved(lmkit.train(texts, **settings))
    parts = [lmkit.train(some, **settings) for some in (texts[:20], texts[20:900], texts[900:])]
    parts[0].save(tmp_path / "first.lm")
    assert saved(lmkit.add_text(lmkit.load(tmp_path / "first.lm"), texts[20:])) == everything
    assert saved(lmkit.merge(*reversed(parts))) == everything


def test_merging_on_disk(texts, saved, little_memory):
    halves = lmkit.train(texts[:1500]), lmkit.train(texts[1500:])
    assert saved(lmkit.merge(*halves, memory="400M")) == saved(lmkit.train(texts))


def test_models_that_cannot_be_merged_point_to_mix(texts, tmp_path):
    model = lmkit.train(texts)
    model.save(tmp_path / "model.arpa")
    others = [lmkit.train(texts, **settings) for settings in [*SETTINGS, {"prune": [0, 1]}]]
    for other in lmkit.load(tmp_path / "model.arpa"), *others:
        with pytest.raises(lmkit.LmkitError, match="`mix`"):
            lmkit.merge(model, other)
    with pytest.raises(lmkit.LmkitError, match="`mix`"):
        lmkit.add_text(lmkit.load("english"), texts)


def test_counts_past_32_bits_add_up(texts):
    model = lmkit.train(texts[:50], smoothing="maximum-likelihood")
    counts = CountTable(
        model.counts.trie, Counts.of(model.counts.counts.unpack().astype(np.int64) * 2**31)
    )
    huge = NgramModel.from_counts(model.vocabulary, model.tokenizer, counts, model.recipe)
    merged = lmkit.merge(huge, huge, huge)
    assert merged.counts.level(1)[START] == 50 * 3 * 2**31
    assert merged.info()["tokens"] == model.info()["tokens"] * 3 * 2**31
    assert merged.score_lines(texts[:50]) == pytest.approx(model.score_lines(texts[:50]))


def test_64_bit_pointers_give_the_same_answers(texts, monkeypatch, little_memory, tmp_path):
    narrow = lmkit.train(texts)
    monkeypatch.setattr(trie, "NARROW_LIMIT", 100)
    lmkit.train(texts, memory="400M").save(tmp_path / "wide.lm")
    wide = lmkit.load(tmp_path / "wide.lm")
    assert wide.table.trie.first_child.dtype == np.int64
    assert np.array_equal(wide.score_lines(texts), narrow.score_lines(texts))
    assert wide.predict("w1") == narrow.predict("w1")


def test_a_full_disk_is_an_error(texts, little_memory, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(lmkit.LmkitError, match=r"No space left.*--temp"):
        lmkit.train(texts, memory="400M")


@pytest.mark.parametrize("memory", ["lots", "10M", -1])
def test_a_bad_memory_size_is_refused(memory):
    with pytest.raises(lmkit.LmkitError, match="memory"):
        lmkit.train(["a b"], memory=memory)


def test_a_cluster_gives_the_same_model_though_a_worker_is_killed(texts, saved, monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected = saved(lmkit.train(texts, order=4))
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert saved(lmkit.train(texts, order=4, cluster=cluster.scheduler_address)) == expected

        gather, killed = scaling.gather, []

        def gather_and_kill(shards, *rest):
            first = next(shards)
            held = client.has_what()
            victim = max(held, key=lambda worker: sum("count_run" in key for key in held[worker]))
            killed.append(client.run(os.getpid, workers=[victim])[victim])
            os.kill(killed[0], signal.SIGKILL)
            return gather(itertools.chain([first], shards), *rest)

        monkeypatch.setattr(scaling, "gather", gather_and_kill)
        assert saved(lmkit.train(texts, order=4, cluster=client)) == expected
        assert killed[0] not in client.run(os.getpid).values()


def test_a_percentage_is_of_the_available_memory(monkeypatch):
    monkeypatch.setattr(scaling, "available", lambda: 10**10)
    assert scaling.tokens_that_fit("80%", 5) == scaling.tokens_that_fit("8G", 5)
    assert scaling.tokens_that_fit(None, 5) == scaling.tokens_that_fit("5G", 5)
    for share in "0%", "101%":
        with pytest.raises(lmkit.LmkitError, match="100%"):
            scaling.tokens_that_fit(share, 5)
