"""Tokenizers that cannot spell every text, as they do not fall back on bytes."""

import io
from pathlib import Path

import pytest

import lmkit

LINES = (Path(__file__).parents[2] / "formats/ngram/kenlm/text.txt").read_text("utf-8").splitlines()
FOREIGN = "Héllo wörld 😀 中文"
CORPUS = [*LINES, FOREIGN, FOREIGN]
QUERIES = [FOREIGN, "the cat ß sat 中"]


def sentencepiece(unknown):
    library, file = pytest.importorskip("sentencepiece"), io.BytesIO()
    library.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=file,
        vocab_size=30,
        unk_piece=unknown,
        minloglevel=2,
    )
    own = library.SentencePieceProcessor(model_proto=file.getvalue())
    return own, own.encode_as_pieces, own.encode


def hugging_face(kind, unknown):
    library = pytest.importorskip("tokenizers")
    named = {"unk_token": unknown}
    of_model, of_trainer = ({}, named) if kind == "Unigram" else (named, {})
    own = library.Tokenizer(getattr(library.models, kind)(**of_model))
    own.pre_tokenizer = library.pre_tokenizers.Metaspace()
    trainer = getattr(library.trainers, kind.replace("BPE", "Bpe") + "Trainer")
    own.train_from_iterator(
        LINES, trainer(special_tokens=[unknown], show_progress=False, **of_trainer)
    )
    return own, lambda text: own.encode(text).tokens, lambda text: own.encode(text).ids


@pytest.mark.parametrize("unknown", ["<unk>", "[UNK]"])
@pytest.mark.parametrize("kind", ["sentencepiece", "Unigram", "BPE", "WordPiece"])
def test_text_pieces_and_ids_score_alike(kind, unknown):
    own, *ways = sentencepiece(unknown) if kind == "sentencepiece" else hugging_face(kind, unknown)
    expected = lmkit.train(CORPUS, tokenizer=own).score_lines(QUERIES)
    for trained_as in str, *ways:
        model = lmkit.train(map(trained_as, CORPUS), tokenizer=own)
        for given_as in str, *ways:
            assert model.score_lines(map(given_as, QUERIES)) == pytest.approx(expected)


def test_kenlm_agrees_on_the_output_of_spm_encode(tmp_path):
    kenlm, (own, pieces, _) = pytest.importorskip("kenlm"), sentencepiece("<unk>")
    ours = lmkit.train(CORPUS, tokenizer=own)
    as_lmplz = lmkit.train(map(pieces, CORPUS), pretokenized=True)
    assert "中文" in as_lmplz.vocabulary
    for model in ours, as_lmplz:
        model.save(path := tmp_path / "model.arpa")
        expected = [kenlm.Model(str(path)).score(" ".join(pieces(text))) for text in QUERIES]
        for given in QUERIES, map(pieces, QUERIES):
            scores = lmkit.load(path, tokenizer=own).score_lines(given)
            assert scores == pytest.approx(expected, abs=1e-4)
