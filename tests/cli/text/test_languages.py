"""The languages of the frequency lists, as their writers meet them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import wordfreq

import lmkit
from lmkit.proofing import foreign

pytestmark = pytest.mark.slow

RIGHT = {
    "german": "Herr Weißenberger wohnt in einer großen Straße und zahlt die Hundehaftpflicht.",
    "french": "Aujourd’hui, l'œuvre qu'elle a peinte est à Saint-Étienne, où il fait beau.",
    "spanish": "¿Quién sabe si él llegó? Sí, dé usted las gracias a Iñaki.",
    "greek": "Ο δρόμος προς τη θάλασσα είναι στενός. ΠΡΟΣΟΧΗ ΣΤΟΝ ΔΡΟΜΟ.",
    "russian": "Всё было ещё хорошо, когда Фёдор приехал в Санкт-Петербург.",
    "arabic": "يُولَدُ جميع الناس أحراراً متساوين في الكرامة والحقوق.",
}
LETTER = (
    "Ich habe eine neue Addresse, und das ist nicht mehr mein Girokotno.\n"
    "Die Steuererklärnug kommt in der nächsten woche. Die Strasse ist am Fluß.\n"
)
MENDED = {
    "Addresse": "Adresse", "Girokotno": "Girokonto", "Steuererklärnug": "Steuererklärung",
    "woche": "Woche", "Strasse": "Straße", "Fluß": "Fluss",
}  # fmt: skip
GERMAN = "Wir haben gestern die Regierugn in der Hauptstadt besucht.\n"
ENGLISH = "We will recieve the letter from the government tomorrow.\n"


@pytest.fixture
def dictionary(tmp_path):
    """Of the commonest words, and of those of the letter. No list has the last one."""
    words = [
        *wordfreq.top_n_list("de", 200),
        "nächsten",
        "natürlich",
        *MENDED.values(),
        "Zwirbelkanne",
    ]
    (tmp_path / "de.aff").write_text("SET ISO8859-1\n")
    (tmp_path / "de.dic").write_text("\n".join([str(len(words)), *words]), "latin-1")
    return lmkit.read_own_words(tmp_path / "de.dic")


def findings(printed):
    """By word, the first suggestion."""
    found = (line.partition(": ")[2].partition(" -> ") for line in printed.out.splitlines())
    return {word: guesses.partition(",")[0] for word, _, guesses in found}


@pytest.mark.parametrize("language", RIGHT)
def test_right_text_is_left_alone(command, language):
    printed = command("correct", f"-m {language}", RIGHT[language])
    assert printed.out == RIGHT[language]
    assert "another language" not in printed.err


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("german", "Die Regierugn hat eine Straßnebahn.", "Die Regierung hat eine Straßenbahn."),
        ("german", "Das Parlaßment tagt heute.", "Das Parlament tagt heute."),
        ("french", "C'est l'histiore du gouvernemnet.", "C'est l'histoire du gouvernement."),
        ("spanish", "El gobeirno no tiene dinero.", "El gobierno no tiene dinero."),
        ("greek", "Η κυβέρνσηη δεν έχει χρήματα.", "Η κυβέρνηση δεν έχει χρήματα."),
    ],
)
def test_slips_are_mended(command, language, typed, meant):
    assert command("correct", f"-m {language}", typed).out == meant


def test_what_a_dictionary_rejects_is_reported(command, dictionary):
    Path("brief.txt").write_text(LETTER)
    assert findings(command("check", "-m german --words de.dic brief.txt", status=1)) == MENDED
    alone = findings(command("check", "-m german brief.txt", status=1))
    assert {"Girokotno", "Steuererklärnug"} <= alone.keys() <= MENDED.keys() - {"Strasse", "Fluß"}


def test_a_dictionary_restores_capitals_and_eszett(dictionary):
    corrector = lmkit.Corrector(lmkit.load("german"), words=[*dictionary, "Addresse"])
    corrector, text = pickle.loads(pickle.dumps(corrector)), LETTER
    for typed in MENDED.keys() - {"Addresse"}:
        text = text.replace(typed, MENDED[typed])
    assert corrector.correct(LETTER).text == text
    assert not corrector.correct("DIE STRAßE IST AM FLUSS.").edits


def test_a_common_misspelling_is_mended(dictionary):
    corrector = lmkit.Corrector(lmkit.load("german"), words=dictionary)
    assert corrector.correct("Das ist meine Addresse.").text == "Das ist meine Adresse."


def test_an_english_term_is_not_rewritten(command, dictionary):
    text = "Das ist mein {}, und das ist nicht mehr so {} wie in der nächsten Woche.\n"
    Path("a.md").write_text(text.format("address", "natürlihc"))
    assert "address" in command("check", "-m german --words de.dic a.md", status=1).out
    command("correct", "-m german --words de.dic --in-place a.md")
    assert Path("a.md").read_text() == text.format("address", "natürlich")


def test_a_dictionarys_words_are_offered(command, dictionary):
    printed = command("check", "-m german --words de.dic -", "Das ist eine Zwirbelkanen.", status=1)
    assert findings(printed) == {"Zwirbelkanen": "Zwirbelkanne"}


def test_another_languages_dictionary_rejects_nothing(command, dictionary):
    command("check", "-m spanish --words de.dic -", RIGHT["spanish"])


def test_suggestions(dictionary):
    german = lmkit.load("german")
    alone, aided = lmkit.Keyboard(german), lmkit.Keyboard(german, words=dictionary)
    assert alone.suggest("Die Straß")[0].text == "Straße"
    assert "ß" not in str(alone.suggest("Ich trinke Wa", 30))
    assert pickle.loads(pickle.dumps(aided)).suggest("Die stra")[0].text == "Straße"


def test_own_text_tells_where_eszett_belongs():
    mixed = lmkit.mix("german", lmkit.train(3 * ["Wir wohnen in dieser Straße."]))
    keyboard = lmkit.Keyboard(mixed)
    assert keyboard.suggest("Wir wohnen in dieser Stra")[0].text == "Straße"
    assert "ß" not in str(keyboard.suggest("Ich trinke Wa", 30))


def test_decode(command):
    labels = ["<pad>", "|", *"abcdefghijklmnopqrstuvwxyzß"]
    sounds = [*"die|stra", "ßs", "e", "|", *"is", "dt", *"|gro", "ß"]
    logits = np.zeros((2 * len(sounds), len(labels)), np.float32)
    logits[1::2, 0] = 30
    for frame, letters in zip(logits[::2], sounds, strict=True):
        frame[[labels.index(letter) for letter in letters]] = 30 - np.arange(len(letters))
    np.savez("heard.npz", logits, labels=labels)
    assert command("decode", "heard.npz --no-model").out == "die straße isd groß\n"
    assert command("decode", "heard.npz -m german").out == "die straße ist groß\n"


def test_each_file_and_sentence_is_checked_in_its_own_language(command):
    Path(".lmkit.toml").write_text('model = ["english", "german"]')
    expected = {"Regierugn": "Regierung", "recieve": "receive"}
    for name, text in {"de.md": GERMAN, "en.md": ENGLISH, "both.md": GERMAN + ENGLISH}.items():
        Path(name).write_text(text)
        printed = command("check", name, status=1)
        assert findings(printed) == {word: expected[word] for word in expected if word in text}
        assert "another language" not in printed.err
    both = command("correct", "-m german -m english", GERMAN + ENGLISH).out
    assert "Regierung" in both
    assert "receive" in both


@pytest.mark.parametrize("model", ["[]", '["german", 1]', '["german", "klingon"]'])
def test_a_mistaken_list_is_refused(command, model):
    Path(".lmkit.toml").write_text(f"model = {model}")
    Path("a.md").write_text(GERMAN)
    assert "german" in command("check", "a.md", status=2).err


@pytest.mark.parametrize("how", ["check a.md", "correct -i a.md", "correct --in-place a.md"])
@pytest.mark.parametrize(
    ("model", "text", "advice"),
    [
        ("english", LETTER, "-m german"),
        ("german", ENGLISH, "-m english"),
        ("english", "我们明天会收到政府的来信。", "Name its language"),
        ("english", "Vláda nemá peníze na školy, protože je už všechny utratila.", "train on it"),
    ],
)
def test_a_text_in_another_language_gets_a_notice(command, how, model, text, advice):
    Path("a.md").write_text(text)
    name, arguments = how.split(" ", 1)
    notices = command(name, f"-m {model} {arguments}").err
    assert "a.md: mostly not checked" in notices
    assert advice in notices
    assert Path("a.md").read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        "El gobierno no tiene dinero para las escuelas.",
        "Señor Presidente, quiero felicitar al ponente por su excelente informe.",
        "Il governo non ha denaro per le scuole.",
    ],
)
def test_a_third_language_is_neither_of_two(command, text):
    assert "another language" in command("check", "-m english -m german -", text).err


def test_a_quotation_gets_none(command):
    text = "He said so in his letter to the bank, and we all agreed. Das ist nicht mein Bier.\n"
    assert "another language" not in command("check", "-", text).err


def test_the_notice_never_advises_a_language_that_is_in_use():
    languages, prose = lmkit.Corrector(lmkit.load()).languages, "the qux of the zorb and the blat"
    assert "-m english" in foreign.notice(prose, [])
    assert "-m" not in foreign.notice(prose, languages)
