import pickle

import numpy as np
import pytest
from tiny_neural import save_tiny

import lmkit
from lmkit.channel.corrector import rescoring


@pytest.fixture(scope="module")
def tiny(english, tmp_path_factory):
    return lmkit.Corrector(english, neural=save_tiny(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="module")
def pretrained(english):
    return lmkit.Corrector(english, neural=True)


def read(corrector, tiny, text):
    return [doubt.texts for doubt, _ in tiny.rescorer.described(corrector.pose(text))]


def test_an_option_is_read_in_its_own_sentence_with_the_others_mended(corrector, tiny):
    groups = read(corrector, tiny, "Fine. I recieved 25 `x`,\nand wnt it (more or less) today.")
    assert any("I received 25 X, and want it (more or" in texts for texts in groups)
    assert any("It was a cat!" in texts for texts in read(corrector, tiny, "It was a caat! Yes."))


def test_words_in_no_doubt_are_not_read(tiny):
    before = tiny.rescorer.model.passes
    assert tiny.correct("Thank you very much.").edits == []
    assert tiny.rescorer.model.passes == before


def test_the_second_answer_has_the_fitted_odds(corrector, tiny):
    first = corrector.pose("It was a cst!")
    [(doubt, features)] = tiny.rescorer.described(first)
    [options] = first.by_language
    answer = tiny.rescorer.weighed(first).run()["english"][options.places[doubt.heads]]
    odds = np.log10(answer[: len(features)]) * options.weights.inverse_temperature
    expected = features @ rescoring.shipped_weights()[0]
    # Not exactly, as the error rate is inferred anew.
    assert odds - odds[0] == pytest.approx(expected - expected[0], abs=0.1)


@pytest.mark.parametrize(
    "text", ["", "teh", "to gether alot \udcff wnt", "wnt " * 500, "wnt " + "9" * 9999 + " wnt"]
)
def test_odd_texts(tiny, text):
    found = tiny.correct(text)
    assert all(text[e.start : e.end] == e.original and e.probability <= 1 for e in found.edits)


def test_it_pickles(tiny, corrector):
    text = "I wnt it for my cst."
    assert pickle.loads(pickle.dumps(tiny)).correct(text) == tiny.correct(text)
    assert tiny.correct(text) != corrector.correct(text)


def test_the_pretrained_model_sees_past_the_trigram(pretrained):
    text = "The baker mixed sugar, butter and a little flur."
    assert pretrained.correct(text).text == text.replace("flur", "flour")
    text = "The carpenter got out his hammer and nails to mend the old flur."
    assert pretrained.correct(text).text == text.replace("flur", "floor")


def test_the_pretrained_model_leaves_right_text_alone(pretrained):
    text = "Their form was sent to Anselm, who put it in the bin by the quay."
    assert pretrained.correct(text).text == text
