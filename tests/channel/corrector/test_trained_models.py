"""Correction and typing with the models that users train."""

import pytest

import lmkit
from lmkit import Corrector, Keyboard

ENGLISH = ["I like their house .", "my phone is in their house ."] * 30 + [
    "I like thier house ."
] * 2


@pytest.mark.parametrize(
    "settings", [{}, {"order": 1}, {"order": 5}, {"model": "set"}, {"pretokenized": True}]
)
def test_a_typo_in_the_training_text_is_still_one(settings):
    model = lmkit.train(ENGLISH, **settings)
    correction = Corrector(model).correct("I like thier house . my phome is in Zorblax with wifi")
    assert correction.text == "I like their house . my phone is in Zorblax with wifi"
    offered = [guess.text for guess in Keyboard(model).suggest("I like th", 5)]
    assert offered[0] == "their"
    assert "thier" not in " ".join(offered)


def test_a_phrase_holds_no_typo_or_obscenity():
    model = lmkit.train(["the receive button"] * 60 + ["we recieve it", "holy shit"] * 4)
    assert "we recieve" not in " ".join(guess.text for guess in Keyboard(model).suggest("we", 9))
    assert "shit" not in " ".join(guess.text for guess in Keyboard(model).suggest("hol", 9))
    allowed = Keyboard(model, allow_offensive=True).suggest("hol")
    assert "holy shit" in [guess.text for guess in allowed]


def test_a_phrase_does_not_loop():
    keyboard = Keyboard(lmkit.train(["so very very very very very very very very"] * 5))
    assert "very very" not in [guess.text[:9] for guess in keyboard.suggest("so ve")]


def test_a_rarer_word_that_lacks_an_accent_is_no_typo():
    model = lmkit.train(["er könnte schön singen"] * 30 + ["sie konnte schon gehen"] * 8)
    assert Keyboard(model).suggest("sie ko")[0].text == "konnte"
    assert Corrector(model).correct("sie konnte schon gehen").edits == []


def test_arpa_without_an_unknown_word(tmp_path):
    path = tmp_path / "small.arpa"
    rows = "-99 <s>\n-0.6 </s>\n-0.6 phone\n-0.6 my\n-0.6 house\n"
    path.write_text(f"\\data\\\nngram 1=5\n\n\\1-grams:\n{rows}\n\\end\\\n")
    model = lmkit.load(path)
    assert Corrector(model).correct("my phome is with Zorblax").text == "my phone is with Zorblax"
    assert Keyboard(model).suggest("my ph")[0].text == "phone"


@pytest.mark.parametrize(
    ("sentence", "typed"),
    [
        ("Wir müssen über die Straße gehen.", "Wir mussen uber die Strasse gehen."),
        ("Le président a été très déçu.", "Le president a ete tres decu."),
        ("Η επιτροπή ψήφισε την πρόταση.", "Η επιτροπη ψήφσιε την προταση."),
        ("Сегодня очень хорошая погода.", "Сегодня очень хорошяа погода."),
    ],
)
def test_other_languages(sentence, typed):
    model = lmkit.train([sentence] * 300 + [typed])
    assert Corrector(model).correct(f"{sentence} {typed}").text == f"{sentence} {sentence}"
    *before, last = sentence.removesuffix(".").split()
    assert Keyboard(model).suggest(" ".join([*before, last[:2]]))[0].text == last


def test_an_imported_probability_above_one_does_not_derail_the_search(tmp_path):
    words = "-1 <unk>\n-99 <s>\n-1 </s>\n0.009 print\n-1 paint\n"
    (tmp_path / "a.arpa").write_text(f"\\data\\\nngram 1=5\n\n\\1-grams:\n{words}\n\\end\\\n")
    assert lmkit.Corrector(lmkit.load(tmp_path / "a.arpa")).candidates("pirnt")[0].text == "print"


def test_an_unsmoothed_model_answers_what_it_can():
    model = lmkit.train(ENGLISH, smoothing="mle")
    assert Keyboard(model).offer("I like their ho", "", 3)[0].text == "house"
    assert Keyboard(model).suggest("my phone is in their ho")[0].text == "house"
    assert Corrector(model).correct("I like their huose.").text == "I like their house."
    assert Corrector(model).correct("House my like.").edits == []
