import lzma
import math

import numpy as np
import pytest

import lmkit
from lmkit.engine.chain.backoff import next_row

NOTES = ["How can I phone my phone?", "Hello, I use NumPy with Zorblax."]
ONE, OTHER = ["a b a", "b c", "a a c b"], ["c c b a", "b b", "c a b c"]


def row(model, words):
    return next_row(model.table, model.vocabulary.ids(words)).astype(float)


def chance(model, *words):
    return row(model, words[:-1])[model.vocabulary.ids(words[-1:])[0]]


@pytest.fixture(scope="module")
def mine():
    return lmkit.mix(lmkit.train(NOTES), "english")


def test_a_stored_ngram_has_the_weighted_mean():
    one, other = lmkit.train(ONE, order=2), lmkit.train(OTHER, order=4)
    mixed = lmkit.mix(one, other, weights=[1, 3])
    stored = [ngram.words for ngram in mixed.ngrams()]
    assert set(stored) == {ngram.words for model in (one, other) for ngram in model.ngrams()}
    for words in stored:
        mean = chance(one, *words) / 4 + chance(other, *words) * 3 / 4
        assert chance(mixed, *words) == pytest.approx(mean, rel=1e-5)


def test_spellings_are_pooled_and_a_lacking_word_shares_in_the_unknown():
    cased = lmkit.train(["Bob met bob", "Bob left"], order=1, pretokenized=True)
    folded = lmkit.train(["ann left"], order=1)
    mixed = lmkit.mix(cased, folded, weights=[1, 1e-9])
    assert chance(mixed, "bob") == pytest.approx(chance(cased, "Bob") + chance(cased, "bob"))
    assert chance(mixed, "ann") + chance(mixed, "<unk>") == pytest.approx(chance(cased, "<unk>"))
    assert chance(mixed, "ann") > 0.01
    assert "Bob" in mixed.vocabulary.forms


def test_fitted_weights_are_the_best_of_a_grid():
    models = [lmkit.train(each, order=1) for each in (["a a a b c"], ["a b c c c"])]
    text = "a a c a c b"
    words = [*text.split(), "</s>"]
    one, other = (np.array([chance(model, word) for word in words]) for model in models)
    best = max(np.linspace(0, 1, 1001), key=lambda w: np.log(w * one + (1 - w) * other).sum())
    assert lmkit.fit_weights(*models, held_out=[text]) == pytest.approx([best, 1 - best], abs=2e-3)


@pytest.mark.parametrize("context", ["<s>", "of the", "yes ,", "phone ?", "zorblax of", "<unk> ."])
def test_notes_plus_english_sums_to_one(mine, context):
    assert row(mine, context.split()).sum() == pytest.approx(1, abs=1e-5)


def test_english_sees_through_a_comma_and_places_stops(mine):
    english = lmkit.load()
    assert chance(mine, "yes", ",", "sir") == pytest.approx(chance(english, "yes", "sir"), rel=0.2)
    assert chance(mine, "very", "much", ".") > 10 * chance(mine, "of", "the", ".")
    assert chance(mine, "much", "!", "</s>") > 0.8


def test_notes_plus_english_corrects_and_suggests(mine):
    assert not mine.is_built_in
    fixed = lmkit.Corrector(mine).correct("I like thier house alot, and Zorblax too.")
    assert fixed.text == "I like their house a lot, and Zorblax too."
    assert lmkit.Keyboard(mine).suggest("I use num")[0].text == "NumPy"


def test_english_and_everyday_together_beat_both(data):
    with lzma.open(data / "text/everyday.txt.xz", "rt", encoding="utf-8") as text:
        parts = [lmkit.load(), lmkit.train(text.read().split("\n")[::4])]
    lines = (data / "typing/enron-mobile.txt").read_text("utf-8").splitlines()
    known = set(parts[0].vocabulary) & set(parts[1].vocabulary)

    def log10(model):
        total = 0
        for line in lines[1::2]:
            state = model.decoder.start
            for word in line.split():
                share, state = model.decoder.advance(state, word)
                total += share * (word in known)
        return total

    assert log10(lmkit.mix(*parts, held_out=lines[::2])) > max(map(log10, parts))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": [1]}, "each of the 2"),
        ({"weights": [-1, 2]}, "from 0 up"),
        ({"weights": [math.nan, 2]}, "from 0 up"),
        ({"weights": [1, 1], "held_out": ["a"]}, "not both"),
        ({"held_out": ["zzz"]}, "no word"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.mix(lmkit.train(ONE), lmkit.train(OTHER), **settings)


def test_letters_do_not_mix_with_words():
    with pytest.raises(lmkit.LmkitError, match="letters cannot be mixed"):
        lmkit.mix(lmkit.train(ONE), lmkit.train(ONE, unit="letter"))
