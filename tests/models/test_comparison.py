import numpy as np
import pytest

import lmkit
from lmkit.models.comparison import ComparedModels

NOTES = ["How can I phone my phone?", "I can phone you.", "My phone is new."]
FOUR = {
    "set": lmkit.train(NOTES, model="set"),
    "bag": lmkit.train(NOTES, order=1),
    "bigram": lmkit.train(NOTES, order=2),
    "trigram": lmkit.train(NOTES, order=3),
}


def test_bayes_rule_among_the_models_of_sequences():
    text = "how can I phone my phone"
    found = lmkit.compare(FOUR, text)
    assert found.scores == pytest.approx({name: model.score(text) for name, model in FOUR.items()})
    chances = {name: 10 ** FOUR[name].score(text) for name in ("bag", "bigram", "trigram")}
    total = sum(chances.values())
    assert found.posteriors == pytest.approx({n: each / total for n, each in chances.items()})


@pytest.mark.parametrize("text", ["My phone, my zebra. My phone.", ""])
def test_the_factors_add_up(text):
    found = lmkit.compare(FOUR, text)
    for name in "bag", "bigram", "trigram":
        assert sum(log for _, log in found.factors[name]) == pytest.approx(found.scores[name])
    assert str(found).count("log10") == 1


def test_a_set_counts_a_word_once():
    found = lmkit.compare(FOUR, "phone phone")
    assert found.factors["set"] == [
        ("phone", pytest.approx(np.log10(4 / 5))),
        ("phone", 0),
        ("</s>", 0),
    ]
    # Of three sentences, five words are in one and four in two. `<unk>` is in none.
    assert 10 ** found.absent["set"] == pytest.approx((3 / 5) ** 5 * (2 / 5) ** 4 * (4 / 5))


def test_a_small_vocabulary_is_not_favoured():
    models = {"small": lmkit.train(["a"], order=1), "large": lmkit.train(NOTES, order=1)}
    found = lmkit.compare(models, "my phones can phone")
    assert found.scores["small"] > found.scores["large"]
    assert found.posteriors["large"] > 0.99


def test_letters_tell_a_language():
    texts = {"en": "the weather is nice and the children play with the dog"}
    texts["de"] = "das wetter ist schön und die kinder spielen auf der straße"
    models = {name: lmkit.train([text], unit="letter", order=3) for name, text in texts.items()}
    assert lmkit.compare(models, "der hund ist schön").posteriors["de"] > 0.99
    assert lmkit.compare(models, "they play there").posteriors["en"] > 0.99


def test_models_of_different_things_get_no_posterior():
    others = {
        "letters": lmkit.train(NOTES, unit="letter"),
        "other": lmkit.train(["a"], model="set"),
    }
    found = lmkit.compare({"set": FOUR["set"], "bag": FOUR["bag"], **others}, "my phone")
    assert found.posteriors == {}
    assert str(found).count("log10") == 2


def test_an_impossible_line_spoils_no_other():
    models = {name: lmkit.train([name], smoothing="mle") for name in ("a b", "b a")}
    results = ComparedModels(models).score_lines(["a a", "b a"])
    assert [posteriors for _, posteriors in results] == [{}, {"a b": 0, "b a": 1}]
    assert "-inf" in str(lmkit.compare(models, "a a"))


@pytest.mark.parametrize("models", [{}, list(FOUR.values()), {"a": "a.lm"}])
def test_models_need_names(models):
    with pytest.raises(lmkit.LmkitError, match="by name"):
        lmkit.compare(models, "a")


@pytest.mark.parametrize(("alias", "name"), [("laplace", "add-1"), ("mle", "maximum-likelihood")])
def test_a_smoother_by_its_other_name(alias, name):
    models = {each: lmkit.train(NOTES, smoothing=each) for each in (alias, name)}
    assert lmkit.compare(models, NOTES[0]).posteriors[alias] == 0.5
    assert models[alias].info() == models[name].info()
