import pickle
import sys
from pathlib import Path

import pytest
import wordfreq

import lmkit
from lmkit.models.ngram.frequency_lists import CODES


@pytest.fixture(scope="module")
def danish():
    return lmkit.load("danish")


def test_every_name_has_a_list():
    assert set(CODES.values()) < set(wordfreq.available_languages())


@pytest.mark.parametrize("word", ["ikke", "købe", "regering"])
def test_probabilities_are_the_lists(danish, word):
    ours = danish.probability(word) / danish.probability("og", "det er")
    theirs = wordfreq.word_frequency(word, "da") / wordfreq.word_frequency("og", "da")
    assert ours == pytest.approx(theirs, rel=0.02)


def test_they_sum_to_one(danish):
    assert danish.table.unigrams.sum() == pytest.approx(1, abs=1e-4)


def test_what_the_lists_folded_is_a_word_again():
    german = lmkit.load("german")
    both = sum(german.probability(word) for word in ("straße", "strasse"))
    theirs = wordfreq.word_frequency("straße", "de") / wordfreq.word_frequency("und", "de")
    assert both / german.probability("und") == pytest.approx(theirs, rel=0.02)
    assert german.score("Die Straße ist groß.") > german.score("Die Strase ist groz.")
    assert "δρόμος" in lmkit.load("greek").vocabulary


def test_it_is_built_once(danish, tmp_path, monkeypatch):
    with monkeypatch.context() as lacking:
        lacking.setitem(sys.modules, "wordfreq", None)
        assert lmkit.load("danish").checksum == danish.checksum
        lacking.setenv("LMKIT_CACHE", str(tmp_path))
        with pytest.raises(lmkit.LmkitError, match=r"extra \[languages\]"):
            lmkit.load("danish")


def test_a_file_wins_and_a_folder_does_not(danish, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("danish").mkdir()
    assert lmkit.load("danish").checksum == danish.checksum
    lmkit.train(["my own words"]).save("dutch")
    assert "own" in (own := lmkit.load("dutch").vocabulary)
    assert "het" not in own


def test_an_unknown_name_gets_the_list():
    with pytest.raises(lmkit.LmkitError, match=r"klingon: .*dutch, english, filipino"):
        lmkit.load("klingon")


def test_a_pickle_holds_only_the_name(danish):
    assert len(pickled := pickle.dumps(danish)) < 1000
    assert pickle.loads(pickled).score("Det er godt.") == danish.score("Det er godt.")


def test_own_text_adds_context(danish, tmp_path):
    lmkit.mix("danish", lmkit.train(3 * ["Vi bor i København."])).save(tmp_path / "mine.lm")
    mixed = lmkit.load(tmp_path / "mine.lm")
    assert mixed.predict("Vi bor i", 1)[0].text == "København"
    assert danish.predict("Vi bor i", 1)[0].text != "København"
    assert lmkit.Corrector(mixed).correct("Regerignen har talt.").text == "Regeringen har talt."
