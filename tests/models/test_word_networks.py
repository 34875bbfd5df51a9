import re
from decimal import Decimal

import numpy as np
import pytest

import lmkit
from lmkit.models.word_networks import AROUND, WordNetworks

LINES = ["how can I phone you", "I can phone my phone", "how is my phone"]
TEXT = "How is it. How can I phone my phone"


def scores(model, text=TEXT, sentence=1):
    return {each.name: each for each in WordNetworks(model).around(text, sentence, 0)}


def test_lower_orders_are_those_that_the_model_backs_off_to():
    """Witten-Bell's lower orders are smoothed from plain counts, as a shorter model's are."""
    models = [lmkit.train(LINES, order=order, smoothing="witten-bell") for order in (1, 2, 3, 4)]
    _, *chains = scores(models[-1]).values()
    assert [each.name for each in chains] == ["bag", "bigram", "trigram", "4-gram"]
    assert [each.is_derived for each in chains] == [True, True, True, False]
    expected = [model.score("How can I phone my phone") for model in models]
    assert [each.log10 for each in chains] == pytest.approx(expected, abs=1e-5)


def test_the_set_holds_a_word_as_often_as_the_bag_draws_it():
    bag = lmkit.train(LINES, order=1)
    words, chances = zip(*bag.predict("", 100), strict=True)
    drawn = np.random.default_rng(0).choice(words, 100_000, p=np.divide(chances, sum(chances)))
    holding = np.mean(["phone" in each.split() for each in " ".join(drawn).split("</s>")])
    [card] = (c for c in scores(bag)["set"].cards.values() if c.title == "phone")
    assert float(card.notes[1]) == pytest.approx(holding, abs=0.015)
    assert list(scores(bag)) == ["set", "bag"]


def test_a_set_of_words_is_its_own_set():
    model = lmkit.train(LINES, model="set")
    own, bag = scores(model).values()
    assert (own.is_derived, bag.is_derived) == (False, True)
    assert own.log10 == pytest.approx(model.score("How can I phone my phone"))


def test_a_long_sentence_is_drawn_around_the_chosen_word():
    text = "my phone " * 50 + "you " + "my phone " * 50
    for each in WordNetworks(lmkit.train(LINES)).around(text, 0, 100):
        assert each.cards[each.chosen].title == "you"
        assert len(each.layout.boxes) <= 2 * AROUND + 4


@pytest.mark.parametrize("place", [0, 13, 30, 60])
def test_the_cards_multiply_to_the_total_however_much_is_cut(place):
    words = "we were born in 1987 and 1990 near the old Zorbville mill on a hill".split()
    text = " ".join(
        words + [word for word in lmkit.load().vocabulary[5000:5100] if word.isalpha()][:45]
    )
    for each in WordNetworks(lmkit.load()).around(text, 0, place):
        notes = [note for card in each.cards.values() for note in card.notes]
        factors = [found[1] for note in notes if (found := re.match(r"(?:× )?(\d\S*)", note))]
        assert sum(Decimal(it).log10() for it in factors) == pytest.approx(
            Decimal(each.log10), abs=Decimal("0.03")
        )
        assert any("…" in card.title for card in each.cards.values())


def test_the_first_word_depends_on_the_start():
    trigram = scores(lmkit.train(LINES))["trigram"]
    assert trigram.cards["W0"].title == "<s>"
    assert [trigram.cards[f"W{i}"].parents for i in (1, 2, 3)] == [
        ["W0"],
        ["W0", "W1"],
        ["W1", "W2"],
    ]


def test_a_cut_of_probability_zero_says_so():
    bigram = scores(lmkit.train(LINES, smoothing="mle"), "how " * 30, 0)["bigram"]
    assert bigram.cards["later"].notes == ["together", "0"]
