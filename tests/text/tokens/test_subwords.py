"""Both tokenizers in `subwords/` were trained on TEXT, and so were the version-1 models there."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import lmkit
from lmkit import cli

FOLDER = Path(__file__).parent / "subwords"
TEXT = Path(__file__).parents[2] / "formats/ngram/kenlm/text.txt"
LINES = TEXT.read_text("utf-8").splitlines()
QUERIES = ["the old bird sat on the café", "a tea\t\ttable", "", "they ran"]
NAMES = ["pieces.model", "tokenizer.json"]


def encoder(name):
    """From text to ids, by the library alone."""
    if name == "pieces.model":
        library = pytest.importorskip("sentencepiece")
        return library.SentencePieceProcessor(model_file=str(FOLDER / name)).encode
    own = pytest.importorskip("tokenizers").Tokenizer.from_file(str(FOLDER / name))
    if hasattr(own, "compile"):
        own.truncation = None
        own = own.compile()
    else:
        own.no_truncation()
    return lambda text: list(map(int, own.encode(text).ids))


def spelled(ids):
    return " ".join(map(str, ids))


@pytest.fixture(scope="module", params=NAMES)
def case(request):
    """A model of subwords, its library, and a plain model of the same ids as words."""
    encode = encoder(request.param)
    plain = lmkit.train([spelled(encode(line)) for line in LINES], pretokenized=True)
    return lmkit.train(TEXT, tokenizer=FOLDER / request.param), encode, plain


def test_text_pieces_and_ids_score_alike(case):
    model, encode, plain = case
    ids = list(map(encode, QUERIES))
    expected = pytest.approx([plain.score(spelled(each)) for each in ids])
    pieces = [[token.text for token in model.score_tokens(text)[0][:-1]] for text in QUERIES]
    for given in QUERIES, ids, pieces, [np.array(each, np.uint16) for each in ids]:
        assert list(map(model.score, given)) == expected
        assert model.score_lines(given) == expected
        assert model.summarize(given).sentences == 3
    on_ids = lmkit.train(map(encode, LINES), tokenizer=model.tokenizer)
    assert on_ids.score_lines(QUERIES) == expected
    assert lmkit.add_text(model, [ids[0]]).checksum == lmkit.add_text(model, QUERIES[:1]).checksum


def test_a_decoder_keeps_the_numbers(case):
    model, encode, plain = case
    of_ids = lmkit.train(np.array(encode(line)) for line in LINES)
    for decoder in model.decoder, of_ids.decoder:
        state, expected = decoder.start, plain.decoder.start
        for number in encode("the old cat sat"):
            row = decoder.row(state, 300)
            by_name = [plain.decoder.advance(expected, str(i))[0] for i in range(3, 300)]
            assert row[3:] == pytest.approx(by_name, abs=1e-5)
            assert decoder.advance_many(state, np.arange(300))[0] == pytest.approx(row, abs=1e-5)
            assert list(decoder.row(state)) == list(row[: len(decoder.row(state))])
            log10, state = decoder.advance(state, number)
            assert log10 == pytest.approx(row[number], abs=1e-5)
            expected = plain.decoder.advance(expected, str(number))[1]
    pieces = [token.text for token in model.score_tokens("the cat")[0][:-1]]
    assert model.vocabulary.ids(pieces).tolist() == encode("the cat")


def test_a_words_probability_is_that_of_its_pieces(case):
    model, encode, _ = case
    shares = [token.log10 for token in model.score_tokens("we saw the bird")[0]]
    expected = 10 ** sum(shares[len(encode("we saw the")) : -1])
    assert model.probability("bird", "we saw the") == pytest.approx(expected)
    for piece, probability in model.predict("we saw the", 3):
        assert model.probability([piece], "we saw the ") == pytest.approx(probability, rel=1e-5)


def test_generated_text_is_plain(case):
    model, encode, _ = case
    texts = [model.generate("the  cat", seed) for seed in range(10)]
    assert all(text.startswith("the  cat") for text in texts)
    assert sum(" sat on the " in text for text in texts) > 1
    assert not set("▁Ġ") & set("".join(texts))
    assert model.generate(encode("the cat"), 1) == model.generate("the cat", 1)


def test_pieces_spell_no_obscenity():
    encoder(NAMES[0])
    model = lmkit.train(["the bastard sat", *["the cat sat"] * 2] * 9, tokenizer=FOLDER / NAMES[0])
    assert any("bastard" in model.generate(seed=i, allow_offensive=True) for i in range(20))
    assert not any("bastard" in model.generate(seed=i).split() for i in range(20))


@pytest.mark.parametrize("name", NAMES)
def test_a_file_needs_nothing_else(name, tmp_path):
    encoder(name)
    model = lmkit.train(TEXT, tokenizer=str(FOLDER / name), order=2)
    model.save(tmp_path / "own.lm")
    model.save(tmp_path / "own.arpa")
    stored = lmkit.load(FOLDER / f"version-1.{name.partition('.')[0]}.lm")
    imported = lmkit.load(tmp_path / "own.arpa", tokenizer=FOLDER / name)
    for each in model, lmkit.load(tmp_path / "own.lm"), stored, imported:
        twin = pickle.loads(pickle.dumps(each))
        assert twin.score_lines(QUERIES) == pytest.approx(model.score_lines(QUERIES), abs=1e-5)
    with pytest.raises(lmkit.LmkitError, match="records its own"):
        lmkit.load(tmp_path / "own.lm", tokenizer="spaces")


def test_ids_in_a_file_and_a_matrix():
    matrix = np.array([[10, 9, 200], [9, 200, 7]])
    plain = lmkit.train(list(map(spelled, matrix)), pretokenized=True)
    for model in lmkit.train(matrix), lmkit.load(FOLDER / "version-1.ids.lm"):
        assert list(model.score_lines(matrix)) == list(plain.score_lines(map(spelled, matrix)))
        assert model.probability(200, [10, 9]) == plain.probability("200", "10 9")
    decoder = lmkit.train(matrix, vocabulary=range(256)).decoder
    chances = 10 ** np.append(decoder.row(decoder.start), decoder.finish(decoder.start))
    assert chances.sum() + 10 ** decoder.advance(decoder.start, 999)[0] == pytest.approx(1)


def test_commands_that_read_no_text_need_no_tokenizer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    lmkit.train(["a b"], tokenizer=lambda text: text.split()).save("own.lm")
    for name in "own.lm", str(FOLDER / "version-1.pieces.lm"):
        for command in ["info", name], ["list", name], ["convert", name, "copy.lm"]:
            assert cli.run(command) == 0
        assert cli.run(["score", "-m", "copy.lm", "a"]) != 0
    assert "needs sentencepiece, of lmkit's extra [subwords]; run:" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: lmkit.train(["a b"]).score([3, 4]), "trained on ids"),
        (lambda: lmkit.train(["a b"]).score(["a b", "b a"]), "score_lines"),
        (lambda: lmkit.train([[1, 2]]).score("some text"), "whole numbers"),
        (lambda: lmkit.train([[1, 2, -100]]), "from 0 up"),
        (lambda: lmkit.train([[1, 2]]).score([1.0]), "tokens"),
        (lambda: lmkit.mix(lmkit.train([[1, 2]]), lmkit.train(["a b"])), "same tokenizer"),
        (lambda: lmkit.train(TEXT, tokenizer="missing.model"), "cannot read"),
        (lambda: lmkit.train(TEXT, tokenizer=TEXT), "SentencePiece|sentencepiece"),
    ],
)
def test_mistakes(call, advice):
    with pytest.raises(lmkit.LmkitError, match=advice):
        call()


def test_what_subwords_cannot_do(case):
    with pytest.raises(lmkit.LmkitError, match="ids are 0 to"):
        case[0].score([1, 5000])
    with pytest.raises(lmkit.LmkitError, match="no blanks"):
        case[0].fill("the _ sat")
