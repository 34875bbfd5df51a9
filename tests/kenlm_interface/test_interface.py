import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import lmkit
from lmkit import kenlm

FOLDER = Path(__file__).parents[1] / "formats/ngram/kenlm"
SENTENCES = [
    *(FOLDER / "queries.txt").read_text("utf-8").split("\n"),
    "  the\tcat\nsat \r\n",
    "the cat </s> <unk> The cat",
    "the café".encode(),
]
NAMES = ["model.arpa", "probing.bin", "rest.bin", "trie.bin", "quantized-compressed.bin"]


@pytest.fixture(scope="module")
def original():
    return pytest.importorskip("kenlm")


@pytest.fixture(scope="module", params=NAMES)
def path(request):
    return str(FOLDER / request.param)


def walk(module, model, words, bos):
    state, steps = module.State(), []
    (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
    for word in words:
        after, again = module.State(), module.State()
        log10, full = model.BaseScore(state, word, after), model.BaseFullScore(state, word, again)
        assert after == again
        steps.append((log10, full.log_prob, full.ngram_length, full.oov, after))
        state = after
    return steps


def test_every_name_of_the_original_is_there(original):
    for name in set(dir(original)) - {"os"}:
        if not name.startswith("_"):
            own = kenlm.Model(FOLDER / "model.arpa") if "Model" in name else getattr(kenlm, name)
            assert {each for each in dir(getattr(original, name)) if each[0] != "_"} <= {*dir(own)}
    for name in "load_method", "show_progress", "arpa_complain":
        assert getattr(kenlm.Config(), name) == getattr(original.Config(), name)


def test_sentences_score_as_in_the_original(original, path):
    ours, theirs = kenlm.Model(path, kenlm.Config()), original.Model(path)
    assert (ours.order, ours.path, repr(ours)) == (theirs.order, theirs.path, repr(theirs))
    for sentence in SENTENCES:
        assert ours.perplexity(sentence) == pytest.approx(theirs.perplexity(sentence), rel=1e-5)
        for marks in (True, True), (True, False), (False, True), (0, 0):
            expected = theirs.score(sentence, *marks)
            assert ours.score(sentence, *marks) == pytest.approx(expected, abs=1e-5)
            expected = [pytest.approx(s, abs=1e-5) for s in theirs.full_scores(sentence, *marks)]
            assert list(ours.full_scores(sentence, *marks)) == expected
    for word in "cat", b"cat", "Cat", "café", "<s>", "</s>", "<unk>", "", "the cat", "cat ":
        assert (word in ours) == (word in theirs)
    assert ours.score("<s> the cat", False) == pytest.approx(theirs.score("<s> the cat", False))


@pytest.mark.parametrize("bos", [True, False])
def test_states_go_as_in_the_original(original, path, bos):
    words = [*" ".join(SENTENCES[:7]).split(), "</s>", "the", "", "the cat"]
    ours = walk(kenlm, kenlm.Model(path), words, bos)
    theirs = walk(original, original.Model(path), words, bos)
    assert [each[:4] for each in ours] == [pytest.approx(each[:4], abs=1e-5) for each in theirs]

    def first_equal(steps):
        firsts = {}
        return [firsts.setdefault(step[4], i) for i, step in enumerate(steps)]

    assert first_equal(ours) == first_equal(theirs)


def test_states_are_values(path):
    model, start, state = kenlm.Model(path), kenlm.State(), kenlm.State()
    model.BeginSentenceWrite(start)
    assert model.BaseScore(state, "<s>", state) == 0
    copies = copy.copy(state), copy.deepcopy(state), pickle.loads(pickle.dumps(state))
    assert model.BaseScore(state, "the", state) == pytest.approx(model.score("the", eos=False))
    assert {*copies} == {start} != {state}
    assert (state < start) != (state > start)
    model.NullContextWrite(state)
    assert state == kenlm.State()


def test_any_model_of_lmkit(tmp_path):
    lm = lmkit.train(["I can phone you.", "You can."])
    lm.save(tmp_path / "own.lm")
    lm.save(tmp_path / "compact.lm", compact=True)
    compact = kenlm.Model(tmp_path / "compact.lm")
    scores = [step[1:4] for step in walk(kenlm, compact, ["i", "can", "i", "x"], True)]
    assert scores == [pytest.approx(each) for each in compact.full_scores("i can i x", eos=False)]
    assert compact.score("you can .") == compact.lm.score("You can.")
    for model in kenlm.Model(lm), kenlm.LanguageModel(tmp_path / "own.lm"):
        twin = pickle.loads(pickle.dumps(model))
        assert twin.score("You CAN phone .") == lm.score("You can phone.")
        steps = walk(kenlm, twin, ["You", "CAN", "phone", ".", "</s>"], True)
        assert sum(step[0] for step in steps) == pytest.approx(lm.score("You can phone."))
        assert "PHONE" in twin


def test_mistakes_raise_what_the_original_does():
    for path in "missing.arpa", FOLDER / "text.txt", lmkit.train(["a b"], model="set"):
        with pytest.raises(OSError, match="Cannot read model"):
            kenlm.Model(path)
    model = kenlm.Model(FOLDER / "probing.bin")
    with pytest.raises(TypeError):
        model.score(["the"])
    with pytest.raises(TypeError):
        model.BaseScore(kenlm.State(), b"the", kenlm.State())


def test_registering():
    program = """
import importlib.metadata, importlib.util, lmkit
lmkit.kenlm.register()
import kenlm
assert kenlm is lmkit.kenlm and importlib.util.find_spec("kenlm")
assert "0.3.0+lmkit" in [each.version for each in importlib.metadata.distributions(name="kenlm")]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
