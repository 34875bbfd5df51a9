import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmkit import Corrector, LmkitError, train
from lmkit.text.tokens.word_list import offensive, read_words

FRAGMENTS = [
    *["teh", "Recieve", "alot", "some times", "I", "the", "by", "dont", "’", "'", "`", "```", "-"],
    *[" ", " ", " ", "\n", "\r\n", "\r", ". ", ", ", "\ufeff", "\u0301", "İ", "ß", "\ud800", "\0"],
    *["<s>", "</s>", "<unk>", "\x02", "\x03", "\u2028", "\xa0", "](", ")", "    ", "字", "😀"],
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("typed", "intended"),
    [
        ("Teh", "The"),
        ("TEH", "THE"),
        ("teh", "the"),
        ("dont", "don't"),
        ("It’s late and I dont care.", "It’s late and I don’t care."),
        ("peice", "piece"),
        ("realy", "really"),
        ("collegue", "colleague"),
        ("whatareyou", "what are you"),
        ("alot", "a lot"),
        ("some times I go", "sometimes I go"),
        ("We saw thier house.", "We saw their house."),
        ("I want to by a car.", "I want to buy a car."),
        ("\ufeffTeh  end,\t(realy)!\r\n", "\ufeffThe  end,\t(really)!\r\n"),
    ],
)
def test_corrected(corrector, typed, intended):
    assert corrector.correct(typed).text == intended


@pytest.mark.parametrize(
    "text",
    [
        "We are open 24/7 ,  or until 5pm 😀 ...",
        "See https://teh.com/recieve or /usr/teh/bin or write to teh@recieve.org",
        "Call recieve_all or `teh recieve` or recieveAll.",
        "I don't know and I don’t care.",
        "Yesterday Oluwaseun met Tadeusz Brzezicki.",
        "Ich habe das nicht gewusst und bin müde.",
        "I realise that the wifi is down, and you realize it too.",
        "The colour of the centre is the color of the center.",
        "fuck this shit",
        "what the fuk",
        "The ob-\nject of this exam-\r\n  ple is to show the differ-\nence.",
        "We met at the caf\ufffd by the \ufffdcole, or the caf\udce9.",
        "",
    ],
)
def test_kept(corrector, text):
    assert corrector.correct(text).text == text


def test_an_edit_has_offsets_and_alternatives(corrector):
    [edit] = corrector.correct("😀 It is a nice plase.").edits
    assert (edit.start, edit.end, edit.original, edit.replacement) == (15, 20, "plase", "place")
    assert 0.5 < edit.probability + sum(other.probability for other in edit.alternatives) <= 1


def test_an_edit_below_the_confidence_is_only_reported(english):
    correction = Corrector(english, confidence=1).correct("Have a peice.")
    assert correction.edits == []
    assert correction.unknown[0].alternatives[0].text == "piece"


@pytest.mark.parametrize("word", ["xqzvbn", "asdkjhqwe", "Xqzvbnk"])
def test_gibberish_is_unknown(corrector, word):
    [unknown] = corrector.correct(f"{word} is here").unknown
    assert (unknown.original, unknown.alternatives) == (word, ())


@pytest.mark.parametrize(
    "text", ["you are a bitc h", "sh it happens", "a piece ofshit", "you as shole", "a bastrad"]
)
def test_no_obscenity_is_offered(corrector, text):
    correction = corrector.correct(text)
    offered = [edit.replacement for edit in correction.edits]
    for finding in (*correction.edits, *correction.unknown):
        offered += [guess.text for guess in finding.alternatives]
    offered += [guess.text for word in text.split() for guess in corrector.candidates(word, 20)]
    assert not any(map(offensive(), " ".join(offered).lower().split()))


def test_obscenities_can_be_allowed(english):
    assert Corrector(english, allow_offensive=True).correct("a bastrad").text == "a bastard"


def test_candidates_are_other_words(corrector):
    assert corrector.candidates("Recieve", k=1)[0].text == "Receive"
    assert "house" not in [guess.text for guess in corrector.candidates("house")]


def test_personal_words_stand_and_are_offered(english, tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("# ours\nteh, kubectl  # a tool\nZorblax Inc\n")
    corrector = Corrector(english, words=read_words(path))
    assert corrector.correct("Ask teh Zorblx for kubctl").text == "Ask teh Zorblax for kubectl"


def test_markdown(corrector):
    code = "\ufeff---\ntitel: teh\n---\n\n    teh code\n\n~~~\nteh code\n~~~\n<p>\nteh tag</p>\n\n"
    correction = corrector.correct(code + "Read [the mesage](recieve).", markdown=True)
    assert correction.text == code + "Read [the message](recieve)."
    text = "# The mesage\n\n!!! note\n    The mesage.\n\n```{note}\nThe mesage.\n```\n"
    assert corrector.correct(text, markdown=True).text == text.replace("mesage", "message", 2)


@given(TEXTS, st.booleans())
def test_only_the_edited_spans_change(corrector, text, markdown):
    correction = corrector.correct(text, markdown=markdown)
    for finding in (*correction.edits, *correction.unknown):
        assert text[finding.start : finding.end] == finding.original != ""
    rebuilt, limit = text, len(text)
    for edit in reversed(correction.edits):
        assert edit.end <= limit
        assert edit.replacement != edit.original
        assert corrector.confidence <= edit.probability <= 1
        rebuilt, limit = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :], edit.start
    assert rebuilt == correction.text
    assert len(rebuilt.splitlines()) == len(text.splitlines())


@given(TEXTS)
def test_any_text_gets_candidates_and_suggestions(corrector, keyboard, text):
    for guesses in corrector.candidates(text, 3), keyboard.suggest(text, 3):
        assert len(guesses) <= 3
        assert all(guess.text and 0 <= guess.probability <= 1 for guess in guesses)


def test_nothing_of_a_long_word_or_line_is_lost(corrector):
    middle = "x" * 100_000 + " a" + "\u0301\u0316" * 200_000 + " and so on" * 2000
    assert corrector.correct(f"Becuase {middle} teh end").text == f"Because {middle} the end"


def test_threads_share_a_corrector(english, corrector):
    texts = [f"I {verb} teh {noun}, realy." for verb in ("saw", "lke") for noun in ("cta", "huose")]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(Corrector(english).correct, texts * 20))
    assert answers == list(map(corrector.correct, texts)) * 20


def test_ties_fall_the_same_way_in_every_process():
    script = (
        "import lmkit; model = lmkit.train(['жаба', 'жабё', 'жабо', 'жабу', 'жабы']);"
        "print(ascii([lmkit.Corrector(model).candidates('жабщ'), "
        "lmkit.Keyboard(model).suggest('жа')]))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | seed)
        for seed in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    )
    assert first == second
    assert first.count(b"Guess") == 8


@pytest.mark.parametrize(
    "settings",
    [{"confidence": 2}, {"confidence": "high"}, {"words": "wifi"}, {"words": [1]}, {"edits": "a"}],
)
def test_mistaken_settings(english, settings):
    with pytest.raises(LmkitError):
        Corrector(english, **settings)


def test_a_model_of_letters_is_refused():
    with pytest.raises(LmkitError, match="train one of words"):
        Corrector(train(["some text"], unit="letter"))
