"""The version-2 models in `subwords/` are bigrams of TEXT, trained with `normalize="ccnet"`."""

import pickle
import re
import sys
import unicodedata
from pathlib import Path

import pytest

import lmkit
from lmkit import cli
from lmkit.text.tokens.custom import recorded
from lmkit.text.tokens.normalizing import normalized

FOLDER = Path(__file__).parent / "subwords"
TEXT = Path(__file__).parents[2] / "formats/ngram/kenlm/text.txt"
LINES = [*normalized(TEXT.read_text("utf-8")).splitlines(), 'we saw "00" - a cafe']
RAW = ["The CAT sat ón the mat", "We saw “42”—a Café\x07", "THE DOG\nThey ran"]
PLAIN = ["the cat sat on the mat", 'we saw "00" - a cafe', "the dog\nthey ran"]
TOKENIZERS = {
    "pieces": FOLDER / "pieces.model",
    "json": FOLDER / "tokenizer.json",
    "words": "spaces",
}


@pytest.fixture(params=TOKENIZERS)
def imported(request, tmp_path):
    """An ARPA file of normalized text, and its tokenizer."""
    pytest.importorskip({"pieces": "sentencepiece", "json": "tokenizers"}.get(request.param, "re"))
    tokenizer = TOKENIZERS[request.param]
    lmkit.train(LINES, tokenizer=tokenizer).save(tmp_path / "model.arpa")
    return tmp_path / "model.arpa", tokenizer


def test_a_worked_example():
    raw = "Zoë’s İ, ΟΔΟΣ: 1,987.5 ٣１ «a»…\tb\x85\r\n中文。\ud83d"
    assert normalized(raw) == 'zoe\'s i, οδος: 0,000.0 00 "a"...b\n中文.\ud83d'


def test_every_character_is_treated_as_by_datatrove():
    """Which has CCNet's rules, but for runs of digits."""
    theirs = pytest.importorskip("datatrove.utils.perplexity").KenlmModel("", "").normalize
    codes = map(chr, range(sys.maxunicode + 1))
    text = "|".join(c for c in codes if c != "\n" and unicodedata.category(c) not in ("Cn", "Co"))
    assert normalized(text).split("|") == theirs(text).split("|")


def test_raw_text_scores_as_normalized_text(imported, tmp_path):
    path, tokenizer = imported
    plain, model = (lmkit.load(path, tokenizer=tokenizer, normalize=n) for n in (None, "ccnet"))
    expected = plain.score_lines(PLAIN)
    assert (plain.score_lines(RAW) < expected).all()
    model.save(tmp_path / "with.lm")
    plain.save(tmp_path / "without.lm")
    models = [
        model,
        model.detached(),
        lmkit.load(tmp_path / "with.lm"),
        lmkit.load(tmp_path / "with.lm", tokenizer=tokenizer),
        lmkit.load(tmp_path / "without.lm", normalize="ccnet"),
        lmkit.train(map(str.upper, LINES), tokenizer=tokenizer, normalize="ccnet"),
    ]
    for each in *models, *pickle.loads(pickle.dumps(models)):
        assert each.tokenizer.to_facts()["normalize"] == "ccnet"
        assert each.score_lines(RAW) == pytest.approx(expected, abs=1e-4)
        assert list(map(each.score, RAW)) == pytest.approx(expected, abs=1e-4)
    assert model.predict("The CAT") == plain.predict("the cat")
    assert model.probability("SAT", "The Cat") == plain.probability("sat", "the cat")
    assert list(lmkit.perplexities(model, RAW)) == list(lmkit.perplexities(plain, PLAIN))
    assert plain.tokenizer.to_facts().get("version", 1) == 1


def test_the_commands_take_it(imported, capsys, monkeypatch):
    path, tokenizer = imported
    monkeypatch.chdir(path.parent)
    reading = ["--tokenizer", str(tokenizer), "--normalize", "ccnet"]
    assert cli.run(["convert", path.name, "converted.lm", *reading]) == 0
    assert cli.run(["mix", path.name, path.name, "-o", "mixed.lm", *reading]) == 0
    assert cli.run(["train", str(TEXT), "-o", "trained.lm", *reading]) == 0
    for model in [path.name, *reading], ["converted.lm"], ["mixed.lm"], ["trained.lm"]:
        capsys.readouterr()
        assert not any(cli.run(["score", "-m", *model, text]) for text in (RAW[0], PLAIN[0]))
        assert len(set(re.findall(r"-\d+\.\d+", capsys.readouterr().out))) == 1


@pytest.mark.parametrize("name", ["pieces", "words"])
def test_a_stored_model_opens(name):
    pytest.importorskip("sentencepiece")
    fresh = lmkit.train(TEXT, order=2, tokenizer=TOKENIZERS[name], normalize="ccnet")
    stored = lmkit.load(FOLDER / f"version-2.{name}.lm")
    assert stored.score_lines(RAW) == pytest.approx(fresh.score_lines(PLAIN))
    for change in {"version": 3}, {"normalize": "other"}:
        with pytest.raises(lmkit.LmkitError, match="newer lmkit"):
            recorded(stored.tokenizer.to_facts() | change, stored.tokenizer.to_arrays())


def test_blanks_are_filled_in_the_text_as_it_was_written():
    model = lmkit.train(LINES, pretokenized=True, normalize="ccnet")
    assert model.fill("The CAT\t_ on the mat")[0].text == "The CAT\tsat on the mat"
    assert model.fill("We saw _—a Café")[0].text == 'We saw "00"—a Café'


def test_one_notice_and_only_where_normalizing_would_help(caplog):
    pytest.importorskip("tokenizers")

    def notices(lines, texts, **settings):
        model = lmkit.train(lines, tokenizer=TOKENIZERS["json"], **settings)
        model.score_lines(texts * 3000)
        count = caplog.text.count("--normalize ccnet")
        caplog.clear()
        return count

    assert notices(LINES, RAW) == 1
    assert notices(LINES, RAW, normalize="ccnet") == 0
    assert notices(LINES, PLAIN) == 0
    assert notices(LINES, ["中文 😀 мир"]) == 0
    assert notices([*LINES, "Bob, Eve or Kim"], RAW) == 0


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: lmkit.train(LINES, normalize=True), "use ccnet"),
        (lambda: lmkit.train([[1, 2]], normalize="ccnet"), "for ids"),
        (lambda: lmkit.train(LINES, unit="letter", normalize="ccnet"), "letters"),
        (lambda: lmkit.train(LINES, tokenizer=str.split, normalize="ccnet"), "your own"),
        (lambda: lmkit.load("english", normalize="ccnet"), "its own tokenizer"),
        (lambda: lmkit.mix(lmkit.train(LINES, normalize="ccnet"), lmkit.train(LINES)), "same tok"),
    ],
)
def test_mistakes(call, advice):
    with pytest.raises(lmkit.LmkitError, match=advice):
        call()
