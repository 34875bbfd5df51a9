import pickle

import pytest
from tiny_neural import save_tiny

import lmkit


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    model = lmkit.train(["the cat sat on the mat", "the dog sat on a log"])
    return lmkit.Keyboard(model, neural=save_tiny(tmp_path_factory.mktemp("tiny")))


def test_a_word_costs_one_step_and_a_letter_none(tiny):
    text, neural = "the cat sat on the mat", tiny.predictor.model
    passes, positions = neural.passes, neural.positions
    for end in range(len(text)):
        tiny.suggest(text[:end])
    assert (neural.passes - passes, neural.positions - positions) == (6, 7)  # the first has a quote


def test_it_pickles_and_differs_from_the_ngram_alone(tiny):
    def chances(keyboard):
        return dict(keyboard.suggest("Zorb and the dog sat on ", 20))

    assert chances(pickle.loads(pickle.dumps(tiny))) == pytest.approx(chances(tiny), rel=1e-3)
    assert chances(lmkit.Keyboard(tiny.model)) != pytest.approx(chances(tiny), rel=0.1)


def test_the_pretrained_model_sees_past_the_trigram(english):
    keyboard = lmkit.Keyboard(english, neural=True)
    assert keyboard.suggest("It began to rain, so she opened her u")[0].text == "umbrella"
    assert keyboard.suggest("I met Zorbek today. Tomorrow I will call Z")[0].text == "Zorbek"
