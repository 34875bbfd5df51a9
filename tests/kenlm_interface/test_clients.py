"""Libraries that import `kenlm` themselves. pyctcdecode runs in `scripts/check-old-numpy`."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import lmkit
from lmkit import kenlm

TESTS = Path(__file__).parents[1]
FOLDER = TESTS / "formats/ngram/kenlm"
LINES = (FOLDER / "text.txt").read_text("utf-8").splitlines()
LABELS = ["", *sorted(set("".join(LINES)))]


@pytest.fixture
def with_each(monkeypatch):
    """Gives the results of some work with KenLM's module, and then with lmkit's."""
    monkeypatch.setitem(sys.modules, "kenlm", pytest.importorskip("kenlm"))
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])

    def run(work):
        theirs = work()
        kenlm.register()
        return theirs, work()

    return run


def heard(sentence, random):
    """Log probabilities of letters, a frame each and a blank between, too noisy to read greedily."""
    frames = [number for letter in sentence for number in (LABELS.index(letter), 0)]
    logits = random.normal(0, 1.6, (len(frames), len(LABELS))) + 6 * np.eye(len(LABELS))[frames]
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["model.arpa", "probing.bin", "quantized-compressed.bin"])
def test_pyctcdecode_gives_the_same_transcripts(with_each, name):
    pytest.importorskip("pyctcdecode")
    random, words = np.random.default_rng(0), sorted(set(" ".join(LINES).split()))
    sounds = [heard(line, random) for line in LINES[:5]]

    def decode(path=str(FOLDER / name)):
        for module in [each for each in sys.modules if each.startswith("pyctcdecode")]:
            del sys.modules[module]
        decoder = importlib.import_module("pyctcdecode").build_ctcdecoder(LABELS, path, words)
        beams = [beam for sound in sounds for beam in decoder.decode_beams(sound, 12)[:3]]
        return [beam[0] for beam in beams], [beam[-1] for beam in beams], type(beams[0][1])

    theirs, ours = with_each(decode)
    assert theirs[2] is not ours[2] is kenlm.State
    assert ours[0] == theirs[0] != decode(None)[0]
    assert ours[1] == pytest.approx(theirs[1], abs=1e-4)


def test_datatrove_gives_the_same_perplexities(with_each, tmp_path, monkeypatch):
    perplexity = pytest.importorskip("datatrove.utils.perplexity")
    pieces = TESTS / "text/tokens/subwords/pieces.model"
    lmkit.train(LINES, tokenizer=pieces, order=4).save(arpa := tmp_path / "en.arpa")
    monkeypatch.setattr(perplexity, "hf_hub_url", lambda _, name: name)
    local = lambda name: str(pieces if name.endswith(".sp.model") else arpa)  # noqa: E731
    monkeypatch.setattr(perplexity, "cached_asset_path_or_download", local)
    texts = ["The cat sat on the mat.\nA dog ran.", "Zebras, 12 of them!", " ".join(LINES), ""]

    def score():
        scorer = perplexity.KenlmModel("wikipedia", "en")
        return list(map(scorer.get_perplexity, texts)), type(scorer.model)

    theirs, ours = with_each(score)
    assert theirs[1] is not ours[1] is kenlm.Model
    assert ours[0] == theirs[0]
