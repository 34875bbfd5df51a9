import numpy as np
import pytest

import lmkit

RUDE = ["What the hell is this?", *["What the fuck is this?"] * 9, "What the devil is this?"]


@pytest.mark.parametrize("settings", [{}, {"pretokenized": True}])
def test_obscenities_are_evidence_against_a_word(settings):
    model = lmkit.train([*RUDE, "What the Shit, is this?"], **settings)
    every = dict(model.fill("What the _ is this?", 100, allow_offensive=True))
    clean = {text: p for text, p in every.items() if "fuck" not in text and "Shit" not in text}
    expected = {text: p / sum(clean.values()) for text, p in clean.items()}
    assert len(clean) == len(every) - 2
    assert dict(model.fill("What the _ is this?", 100)) == pytest.approx(expected, rel=1e-5)
    assert not any("fuck" in text for text, _ in model.fill("What _ _ _ this?", 500))
    assert model.predict("What the")[0].text == "fuck"
    assert "fuck" not in dict(model.predict("What the", 100, allow_offensive=False))


@pytest.mark.parametrize("unit", ["word", "letter"])
def test_no_obscenity_is_drawn_unless_allowed_or_typed(unit):
    model = lmkit.train(RUDE, unit=unit)
    assert not any("fuck" in model.generate(seed=seed) for seed in range(20))
    assert any("fuck" in model.generate(seed=seed, allow_offensive=True) for seed in range(20))
    assert model.generate("What the fuck ", seed=0).startswith("What the fuck")
    blank = "_" if unit == "word" else "f_ck"
    assert not any("fuck" in text for text, _ in model.fill(f"What the {blank} is this?"))


@pytest.mark.parametrize(
    ("text", "word"), [("Le train est en retard.", "retard"), ("Nu är det slut.", "slut")]
)
def test_other_languages_keep_their_words(text, word):
    assert lmkit.train([text]).fill(text.replace(word, "_"))[0].text == text


def test_letters_get_their_capitals_from_their_place():
    names = lmkit.train(["Wynn", "Dora", "Will", "Pam", "Dan", "Gerard"], unit="letter", order=2)
    drawn = [names.generate(seed=seed) for seed in range(50)]
    assert drawn == [name.capitalize() for name in drawn]
    assert lmkit.train(["GATTACA"], unit="letter").generate("GA", seed=0).isupper()


def test_ids_fold_as_the_decoder_does_and_are_one_for_each_word():
    model = lmkit.train(["I don't know my İzmir"])
    tokens = ["I", "DON’T", "a\nb", "my", "", "my x", "İzmir"]
    decoder, ids = model.decoder, model.vocabulary.ids(tokens)
    assert [model.vocabulary[i] for i in ids] == "i don't <unk> my <unk> <unk> izmir".split()
    one_by_one = [decoder.advance(decoder.start, token) for token in tokens]
    assert np.transpose(decoder.advance_many(decoder.start, ids)) == pytest.approx(
        np.array(one_by_one)
    )
    assert lmkit.train(["a B"], pretokenized=True).vocabulary.ids(["A", "B"]).tolist() == [0, 3]


@pytest.mark.parametrize("k", ["1e308", "1e-320", "inf", "nan", "0", "-1"])
def test_an_absurd_k_to_add_is_refused(k):
    with pytest.raises(lmkit.LmkitError, match="must lie"):
        lmkit.train(["a b"], smoothing=f"add-{k}")


@pytest.mark.parametrize("k", ["1e20", "1e-20"])
def test_the_extremes_of_add_k_are_sound(k):
    model = lmkit.train(["a b", "b c"], smoothing=f"add-{k}")
    assert np.isfinite(model.score("c a z b"))
    assert sum(p for _, p in model.predict("a")) == pytest.approx(1)


def test_huge_weights_and_sizes_are_understood_or_refused():
    models = lmkit.train(["a b"]), lmkit.train(["b c"])
    huge, even = (lmkit.mix(*models, weights=[weight] * 2) for weight in (1e308, 1))
    assert huge.score("a c") == even.score("a c")
    with pytest.raises(lmkit.LmkitError, match="weights"):
        lmkit.mix(*models, weights=[10**400, 1])
    with pytest.raises(lmkit.LmkitError, match="a size"):
        lmkit.train(["a b"], memory=10**400)


@pytest.mark.parametrize("settings", [{}, {"pretokenized": True}, {"unit": "letter"}])
def test_probability_is_what_predict_gives(settings):
    model = lmkit.train(["How can I phone you?", "I can phone my phone."], **settings)
    for context in "", "Well. How can I", "my ":
        for token, probability in model.predict(context, 100):
            assert model.probability(token, context) == pytest.approx(probability, rel=1e-5)
    both = model.probability("my ", "I ") * model.probability("phone", "I my ")
    assert model.probability("my phone", "I ") == pytest.approx(both)
    assert model.probability("<s>") == 0


@pytest.mark.parametrize("pretokenized", [False, True])
def test_a_token_list_is_one_sentence_as_in_training(pretokenized):
    tokens = ["Stop", ".", "Go", "on,"]
    model = lmkit.train([tokens], pretokenized=pretokenized)
    [scores] = model.score_tokens(tokens)
    assert [score.stored for score in scores] == [2] + [3] * (len(scores) - 1)
    expected = pytest.approx([sum(score.log10 for score in scores), model.score("Go")])
    assert [model.score(tokens), model.score(("Go",))] == expected
    assert model.score_lines([tokens, "Go"]) == expected
    assert model.predict(tokens[:2])[0].text == "Go"


def test_an_impossible_unknown_word_leaves_the_perplexity_of_the_others():
    summary = lmkit.train(["a a b"], order=1, smoothing="mle").summarize(["a zzz"])
    assert summary.perplexity == np.inf
    assert summary.perplexity_without_unknown == pytest.approx((1 / 2 * 1 / 4) ** -0.5)


def test_what_to_prune_is_understood_or_refused():
    model = lmkit.train(RUDE)
    for size in 2e1, "2e1", "20":
        assert sum(lmkit.prune(model, size).sizes) == 20
    with pytest.raises(lmkit.LmkitError, match="list of counts"):
        lmkit.train(RUDE, prune=iter([0, 1]))
