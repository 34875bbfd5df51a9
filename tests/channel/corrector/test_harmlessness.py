"""Right text stays as it is. None of these sentences is among those that the weights were fitted on."""

import pickle

import pytest

import lmkit
from lmkit import Corrector, Keyboard

CAREFUL = "The committee met on Tuesday and agreed to publish the report next month. "
CARELESS = "We realy beleive that the goverment shuold lisen to teh peopel. "


@pytest.mark.parametrize(
    "text",
    [
        "The cafe is open.",
        "My fiance is here.",
        "It is the application's job to close the file.",
        "The zorblax's owner and the tokenizer's author agreed.",
        "The struct has an enum and a placeholder.",
        "A synchronous function returns at once.",
        "New in version 3.2.",
        "Only the IR builder is needed.",
        "States should not allow patents to restrict development.",
        "Please git rebase the branch.",
        "The docstring says that the mutex is deallocated in Jupyter.",
        "I lost my airpods, brb.",
        "ii. moral rights",
        "The input is unvalidated, so we are sunsetting it.",
        "The unencoded bytes are returned as they are.",
        "Remove the leading whitespaces from objects with immortal refcounts.",
        "The plugin monkeypatches the stream.",
        "The i-th best with the j-th is behind the other pairs.",
        "Nie wiem, czy to jest dobry pomysl.",
        "Saya tidak tahu apa yang terjadi di sana.",
        "Je ne sais pas ce que tu veux dire.",
        "Option a is faster than option b.",
    ],
)
def test_kept(corrector, text):
    assert corrector.correct(text).text == text


@pytest.mark.parametrize(
    ("typed", "intended"),
    [
        ("a podcst", "a podcast"),
        ("a selfei", "a selfie"),
        ("The shop is opne every day.", "The shop is open every day."),
        ("Teh qiuck borwn fxo jmups", "The quick brown fox jumps"),
        ("I saw <b>teh</b> cat in a 😀huose.", "I saw <b>the</b> cat in a 😀house."),
        ("The aplication's window is open.", "The application's window is open."),
    ],
)
def test_mended(corrector, typed, intended):
    assert corrector.correct(typed).text == intended


def test_a_word_that_the_text_uses_is_a_likelier_candidate(corrector):
    def chance(word, text):
        query = corrector.pose(f"{text} I saw the hoase there.")
        answer = query.run()
        *_, option = (each for each in query.options() if each.text == word)
        return answer[option.language][option.place]

    for used, other in ("horse", "house"), ("house", "horse"):
        assert chance(used, f"We like the {used}.") > chance(used, f"We like the {other}.")


def test_the_error_rate_is_inferred_and_sets_the_odds_of_an_edit(corrector):
    def inferred(text):
        query = corrector.pose(text + "He is taller then me.")
        answer = query.run()
        *_, option = (each for each in query.options() if each.text == "than")
        return answer["rate"].argmax(), answer["english"][option.place]

    (low, seldom), (high, often) = inferred(CAREFUL * 300), inferred(CARELESS * 2)
    assert (low, high) == (0, 3)
    assert often / (1 - often) > 10 * seldom / (1 - seldom)


def test_a_plain_typo_is_mended_in_a_long_clean_text(corrector):
    [edit] = corrector.correct(CAREFUL * 300 + "They recieved the letter.").edits
    assert edit.replacement == "received"


def test_each_sentence_has_a_language(corrector):
    text = "I recieved it. Ich habe das nicht gewusst. It was realy good."
    assert corrector.pose(text).run()["language"].argmax(axis=1).tolist() == [0, 1, 0]
    assert [edit.replacement for edit in corrector.correct(text).edits] == ["received", "really"]
    assert len(corrector.correct("Ich habe ein Hund. I recieved it.").edits) == 1


def test_forms_of_the_user_s_words_are_right(english):
    text = "The zlinters and the zlinter's friend were rezlinter zlintered."
    assert Corrector(english, words=["zlinter"]).correct(text).unknown == []
    assert Corrector(english, words=["zlinter"]).correct(text).edits == []


def test_a_word_that_the_training_text_uses_often_is_right():
    queries = ["logitech mx master", "logitech mx keys"] * 20 + ["pro max case", "max size"] * 90
    assert Corrector(lmkit.train(queries)).correct("logitech mx").edits == []


@pytest.mark.parametrize(
    ("training", "text"),
    [
        (
            ["La canción es muy dura."] * 60 + ["La sanción es muy dura."] * 2,
            "La sanción es muy dura.",
        ),
        (["Je pense qu'il a raison.", "Mais elle a raison."] * 30, "Je pense qu'elle a raison."),
        (["Ο δρόμος είναι μεγάλος."] * 30, "Ο ΔΡΟΜΟΣ ΕΙΝΑΙ ΜΕΓΑΛΟΣ."),
        (["Die Straße ist groß und schön."] * 30, "DIE STRASSE IST GROSS UND SCHÖN."),
    ],
)
def test_kept_in_other_languages(training, text):
    assert Corrector(lmkit.train(training)).correct(text).text == text


def test_capitals_and_elision_follow_the_language():
    turkish = Corrector(lmkit.train(["bugün inceleme için izin aldım ılık ırmak"] * 40))
    assert turkish.correct("İncelme için").text == "İnceleme için"
    assert turkish.correct("BUGÜN İNCELME İÇİN İZİN ALDIM").text == "BUGÜN İNCELEME İÇİN İZİN ALDIM"
    french = Corrector(lmkit.train(["Je vois que l'homme parle et qu'il a raison."] * 40))
    assert french.correct("Je vois que l'hommme parle").text == "Je vois que l'homme parle"


def test_obscenities_are_english_alone():
    model = lmkit.train(["Le train est en retard ce matin."] * 40)
    assert Corrector(model).correct("Le train est en retrad").text == "Le train est en retard"
    assert Keyboard(model).suggest("Le train est en ret")[0].text.startswith("retard")


def test_a_mixed_model_keeps_each_language_s_words(english):
    german = [
        "Ich habe das Treffen verschoben.",
        "Wir haben das nicht gewusst.",
        "Das ist in Ordnung.",
    ]
    german += [
        "Er hat den Zug verpasst, und sie auch.",
        "Die Kinder spielen mit dem Hund im Garten.",
    ]
    corrector = Corrector(lmkit.mix(lmkit.train(german * 20), lmkit.prune(english, 200_000)))
    text = "Ich habe das Meeting verschoben. Wir haben das nciht gewusst. I recieved teh letter."
    assert [edit.replacement for edit in corrector.correct(text).edits] == [
        "nicht",
        "received",
        "the",
    ]


def test_a_corrector_can_be_pickled(english):
    again = pickle.loads(pickle.dumps(Corrector(english, words=["kubectl"], confidence=0.4)))
    assert (again.confidence, again.correct("Run kubctl now.").text) == (0.4, "Run kubectl now.")
