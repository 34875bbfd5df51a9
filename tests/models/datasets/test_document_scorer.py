import math

import numpy as np
import pytest

import lmkit
from lmkit import perplexities
from lmkit.models.datasets.document_scorer import DocumentScorer

PROSE = [
    "The cat sat on the mat. Then it went to sleep.",
    "We went to the market on Monday, and bought 12 apples.",
    "She said that the house was too small for the children.",
]
JUNK = [
    "xqzt vbnmw kjhgf plkqz",
    "asdf asdf asdf asdf",
    "the the the the the the the the the the",
    "click here " * 30,
    "the the the",
    "12 345 6789 0",
    "... !!! ???",
    ".",
    "a" * 5000,
    "ᚠᚢᚦ ᚨᚱᚲ",
]


def test_the_order_of_a_worked_example():
    """No word of so small a model is rare, so what is left is a plain perplexity and capitals."""
    model = lmkit.train(PROSE)
    log10 = model.score("the sat cat.") + model.score("it went")
    found = perplexities(model, ["the sat cat.\n\nit went", "The sat cat. It went", " \n"])
    expected = [20 * 10 ** (-log10 / 10.5), 20 * 10 ** ((2 - log10) / 10.5), np.nan]
    assert found == pytest.approx(expected, rel=1e-5, nan_ok=True)


def test_the_words_of_a_worked_example():
    """A bag knows no order, so it is asked only about words."""
    bag = lmkit.train(["a a a bcd"], order=1, smoothing="mle")
    a, bcd = -math.log10(3 / 5) / 2, -math.log10(1 / 5) / 4
    usual = (3 * a + bcd) / 4
    expected = [90 ** (bcd / usual), 90 ** ((a + bcd) / 2 / usual)]
    assert perplexities(bag, ["bcd", "a bcd"]) == pytest.approx(expected, rel=1e-5)


def test_prose_with_numbers_and_names_ranks_ahead_of_noise():
    prose = [
        "The war ended in 1945.",
        "In 1921 Nikolai Vavilov took charge of a collection that grew to 250,000 seeds.",
        "The enzyme is inhibited by staurosporine at a concentration of 0.5 percent.",
    ]
    noise = [
        "a s d f g h j k l",
        "qwerty asdf zxcv hjkl",
        "1945 in ended war The of took a charge",
        "Home | Products | Careers | Blog | Sitemap | Login",
        "2021-03-04 10:22:31 WARN [pool-3] worker timeout retrying id=77",
        "TG9yZW0gaXBzdW0gZG9sb3Igc2l0IGFtZXQ=",
    ]
    english = lmkit.load("english")
    assert perplexities(english, prose).max() < 1500 < perplexities(english, noise).min()


@pytest.mark.parametrize("settings", [None, {}, {"pretokenized": True}, {"unit": "letter"}])
def test_junk_never_outranks_prose(settings):
    model = lmkit.load("english") if settings is None else lmkit.train(PROSE, **settings)
    unseen = "The children went to the house on Monday, and the cat was there."
    assert perplexities(model, [*PROSE, unseen]).max() < perplexities(model, JUNK).min()


def test_other_languages_are_dropped_and_short_texts_kept():
    foreign = [
        "La casa de mi madre es grande, y no tiene un jardín para los niños.",
        "Nous avons mis la table, et il est temps de manger.",
        "Die Kinder sind in den Wald gegangen, um Pilze zu suchen.",
        "Dit is een van de beste boeken die ik ooit heb gelezen.",
        "Мы пошли на рынок и купили яблок.",
    ]
    short = ["Payment complete", "Order cancelled", "Thanks!", "Release Notes", "See you at 10."]
    english = lmkit.load("english")
    assert perplexities(english, short).max() < 1500 < perplexities(english, foreign).min()


def test_an_address_does_not_outweigh_its_sentence():
    text = (
        "You can read more about the new rules on our site at https://example.org/a/8f3b2c?x=zq9."
    )
    assert perplexities(lmkit.load("english"), [text])[0] < 1500


@pytest.mark.parametrize(
    "settings", [{}, {"vocabulary": 9}, {"model": "set"}, {"unit": "letter"}, {"smoothing": "mle"}]
)
def test_plain_figures_are_those_of_score(settings):
    models = [lmkit.train(PROSE, **settings), lmkit.load("english"), lmkit.train(JUNK)]
    texts = [*PROSE, "Zorb met zorb in 1987.\nThe end", ""]
    for model, scores in zip(models, DocumentScorer(models)(texts), strict=True):
        assert scores.log10 == pytest.approx(model.score_lines(texts))
        assert scores.tokens.tolist() == [sum(map(len, model.score_tokens(t))) for t in texts]


def test_a_small_vocabulary_does_not_win_what_no_model_knows(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Governments negotiated several treaties."}')
    models = {"notes": lmkit.train(PROSE), "english": lmkit.load("english")}
    text = "Governments negotiated several treaties."
    assert models["notes"].score(text) > models["english"].score(text)
    for wish in {"likeliest": "notes"}, {"max_difference": 0}:
        assert not lmkit.score_dataset(
            models, tmp_path / "a.jsonl", tmp_path / "b.jsonl", **wish
        ).kept


def test_a_missing_text_has_no_perplexity():
    found = perplexities(lmkit.load("english"), [None, "Payment complete"])
    assert np.isnan(found).tolist() == [True, False]
