import itertools
import lzma
import math
from pathlib import Path

import numpy as np
import pytest
from damage import damaged_copies
from planted_concepts import SHAPES, plant, recovery_error

import lmkit
from lmkit import LmkitError, Network
from lmkit.engine.query import Probability, Query
from lmkit.models.concepts.model import KIND, ConceptModel

THEMES = [
    ["apple", "pie", "flour", "butter", "ice cream"],
    ["apple", "phone", "screen", "battery", "charger"],
    ["team", "goal", "coach", "match", "referee"],
]


def notes(count=300):
    random, documents = np.random.default_rng(0), []
    for _ in range(count):
        terms = [t for theme in THEMES if random.random() < 0.2 for t in theme]
        documents.append(" ".join(t for t in random.permutation(terms) if random.random() < 0.7))
    return documents


@pytest.fixture(scope="module")
def model():
    return ConceptModel.train(notes())


def chance(model, text, word):
    """Of the concept that has the word."""
    [number] = [c.number for c in model.concepts() if c.layer == 1 and word in dict(c.words)]
    return model.pose(text).run()[f"concept {number}"][1]


@pytest.mark.parametrize(
    ("shape", "seed"), [*itertools.product(SHAPES, [0]), *itertools.product(list(SHAPES)[:3], [1])]
)
@pytest.mark.slow
def test_a_planted_network_is_recovered(shape, seed):
    planted = plant(SHAPES[shape], seed)
    assert recovery_error(planted, ConceptModel.train(planted.documents)) < 0.2


def test_sorted_lists_of_words_have_no_phrases():
    planted = plant(SHAPES["plain"], 2)
    model = ConceptModel.train(map(sorted, planted.documents))
    assert model.info()["phrases"] == 0
    assert recovery_error(planted, model) < 0.2


def test_an_upper_concept_joins_siblings():
    model = ConceptModel.train(plant(SHAPES["plain"], 0).documents)
    [upper] = [model.concept(a.concept, 99) for a in model.infer("w0 w6") if a.layer == 2]
    assert {word.text for word in upper.words} == {f"w{i}" for i in range(18)}
    assert [model.concept(child).layer for child in upper.children] == [1, 1, 1]
    assert chance(model, "w0 w6", "w12") > 5 * chance(model, "w0 w6", "w18")


@pytest.mark.parametrize("whole", [False, True])
def test_answers_equal_those_of_the_general_network(whole):
    model = ConceptModel.train(plant(SHAPES["plain"], 1).documents)
    posed = model.pose("w0 w7 w20", whole=whole)
    assert (posed.evidence.share == 1) == whole
    general = Network(model.network.unroll(posed.evidence.share))
    given = {word: int(word in ("w0", "w7", "w20")) for word in model.vocabulary}
    expected = general.marginals(given)
    for name, posterior in posed.run().items():
        assert posterior[1] == pytest.approx(expected[name]["true"], abs=1e-9)
    if whole:
        assert model.score("w0 w7 w20") == pytest.approx(Query(general, given, Probability()).run())


def test_concepts_explain_each_other_away(model):
    assert chance(model, "apple", "phone") > 0.5
    assert chance(model, "apple flour", "phone") < 0.1
    assert chance(model, "apple goal", "phone") > 0.3  # the team explains no apple
    [active] = model.infer("An Apple's battery")
    assert "phone" in active.text
    assert {word.text for word in model.predict("apple battery", 3)} == {
        "phone",
        "screen",
        "charger",
    }
    assert model.interpret("zebra") == ([], [])


def test_phrases_are_switched_on_too(model):
    assert model.vocabulary[len(model.terms) :] == ["ice cream"]
    assert "ice cream" in [word.text for word in model.predict("cream")]
    assert "'ice cream'" in str(model.pose("Ice cream").plan())
    assert "'ice cream'" not in str(model.pose("ice, cream").plan())
    assert ConceptModel.train(notes(), phrases=False).info()["phrases"] == 0


def test_the_baseline_is_the_set_of_words_model():
    documents = [line for line in notes() if line]
    seen, unseen = documents[:100], documents[100:]
    measured = ConceptModel.train(seen, phrases=False).evaluate(unseen)
    word_set = lmkit.train(seen, model="set", pretokenized=True)
    unknown_word = math.log10(1 - 1 / (len(seen) + 2))  # which only that model has
    assert measured["set_of_words"] + unknown_word == pytest.approx(
        word_set.score_lines(unseen).mean()
    )
    assert measured["score"] > measured["set_of_words"] + 1


def test_reuters_is_explained_better_than_by_a_set_of_words(data):
    lines = lzma.decompress((data / "topics/reuters.txt.xz").read_bytes()).decode().splitlines()
    model = ConceptModel.train(lines[:1000], concepts=30, phrases=False)
    measured = model.evaluate(lines[7769:7969])
    assert model.info()["concepts"] == 30
    assert measured["score"] > measured["set_of_words"] + 3


def test_the_seed_decides_and_threads_do_not(monkeypatch):
    def leaks(seed, threads):
        monkeypatch.setenv("LMKIT_THREADS", threads)
        return ConceptModel.train(notes(600), seed=seed).network.leaks.tolist()

    assert leaks(0, "1") == leaks(0, "2") != leaks(1, "1")


def test_a_saved_model_answers_alike(model, tmp_path):
    model.save(tmp_path / "notes.concepts")
    loaded = ConceptModel.load(tmp_path / "notes.concepts")
    assert loaded.concepts() == model.concepts()
    assert loaded.interpret("ice cream") == model.interpret("ice cream")
    assert loaded.info() == model.info()


def test_the_first_version_still_opens():
    first = ConceptModel.load(Path(__file__).with_name("version-1.concepts"))
    assert "coach" in first.infer("a goal")[0].text


def test_damaged_contents_are_refused_or_harmless(model, tmp_path):
    refused = 0
    for path in damaged_copies(model, KIND, tmp_path / "notes.concepts"):
        try:
            loaded = ConceptModel.load(path)
        except LmkitError:
            refused += 1
        else:
            assert all(0 <= each.probability <= 1 for each in loaded.infer("apple ice cream goal"))
            assert loaded.score("apple goal") < 0
            assert loaded.concepts()
    assert refused > 40


@pytest.mark.parametrize(
    ("corpus", "settings", "message"),
    [
        ([], {}, "empty"),
        (["one lonely document"], {}, "more documents than 1"),
        (np.random.default_rng(0).choice(list("bcfghjkp"), (500, 2)).tolist(), {}, "by chance"),
        (["apple"], {"concepts": 0}, "concepts must be"),
        (["apple"], {"concepts": 5000}, "may have 2,000 concepts"),
        (["apple"], {"seed": -1}, "seed must be"),
    ],
)
def test_mistakes_in_training(corpus, settings, message):
    with pytest.raises(LmkitError, match=message):
        ConceptModel.train(corpus, **settings)


def test_mistakes_in_asking(model):
    with pytest.raises(LmkitError, match=f"numbered from 0 to {len(model) - 1}"):
        model.concept(len(model))
    with pytest.raises(LmkitError, match="no word that the model knows"):
        model.evaluate(["zebra"])
    with pytest.raises(LmkitError, match="k must be"):
        model.predict("apple", 0)
