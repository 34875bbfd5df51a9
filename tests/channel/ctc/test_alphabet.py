import json

import numpy as np
import pytest

from lmkit import CtcDecoder, LmkitError
from lmkit.channel.ctc.alphabet import read_alphabet

VOCAB = {"a": 1, "|": 0, "b": 2, "[UNK]": 3, "[PAD]": 4}
TOOLKITS = {
    "wav2vec2": (["<pad>", "<s>", "<unk>", "|", "E", "'"], ["", "", "", " ", "E", "'"], 0),
    "fine-tuned": (VOCAB, [" ", "a", "b", "", ""], 4),
    "one language of MMS": ({"eng": VOCAB}, [" ", "a", "b", "", ""], 4),
    "torchaudio": (("-", "|", "E"), ["", " ", "E"], 0),
    "NeMo": (" ab'", [" ", "a", "b", "'", ""], 4),
    "pyctcdecode": ([" ", "a", "⁇", ""], [" ", "a", "", ""], 3),
    "ESPnet": (np.array(["<pad>", "<blank>", "a", "<space>"]), ["", "", "a", " "], 1),
    "PaddleOCR": (["blank", "a", "A", "|", "<", "　", " "], ["", "a", "A", "|", "<", " ", " "], 0),
    "counted from 1": ({"a": 1, "b": 2}, ["", "a", "b"], 0),
    "by id": ({0: "<ctc>", 1: "a"}, ["", "a"], 0),
    "Maltese": (["<pad>", "|", "Ġ"], ["", " ", "Ġ"], 0),
    "SentencePiece": (["<unk>", "▁he", "l", "▁", "<0x41>"], ["", " he", "l", " ", "A", ""], 5),
    "bytes": (["<pad>", "Ġcaf", "Ã©", "Ġa", "###", "|"], ["", " caf", "é", " a", "###", "|"], 0),
    "WordPiece": (["[PAD]", "he", "##l"], ["", " he", "l"], 0),
    "subword-nmt": (["<blk>", "he@@", "l"], ["", "he", "l "], 0),
    "ends of words": (["<blk>", "he", "l</w>", "<</w>"], ["", "he", "l ", "< "], 0),
}


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_the_conventions_of_toolkits(toolkit):
    labels, texts, blank = TOOLKITS[toolkit]
    assert read_alphabet(labels)[:3] == (texts, blank, None)


@pytest.mark.parametrize(
    ("blank", "space", "texts"),
    [
        ("*", "/", ["", "a", " "]),
        (0, -1, ["", "a", " "]),
        ("first", 2, ["", "*", "a", " "]),
        ("last", 0, [" ", "a", "/", ""]),
        (3, "", ["*", "a", "/", ""]),
    ],
)
def test_naming_the_blank_and_the_space(blank, space, texts):
    assert read_alphabet("*a/", blank, space) == (texts, texts.index(""), None, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tokens.txt", "<blk>\n \na\n1\n"),
        ("tokens.txt", "\ufeff<blk> 0\r\n  1\r\n1 3\r\na 2\r\n\r\n"),
        ("syms.txt", "<ctc>\t0\n<space>\t1\na\t2\n1\t3"),
        ("alphabet.json", '{"labels": ["", " ", "a", "1"], "is_bpe": false}'),
        ("vocab.json", '["<pad>", "|", "a", "1"]'),
        (
            "tokenizer.json",
            '{"model": {"vocab": [["<pad>", 0], ["▁", -1], ["a", -2]]},'
            '"added_tokens": [{"id": 3, "content": "1"}]}',
        ),
    ],
)
def test_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    for labels in tmp_path, str(tmp_path / name):
        assert read_alphabet(labels)[:3] == (["", " ", "a", "1"], 0, None)


def test_scores_are_no_part_of_a_label(tmp_path):
    (tmp_path / "a.vocab").write_text("<unk>\t0\n▁a\t-0\nb\t-3.5\n", "utf-8")
    assert read_alphabet(tmp_path / "a.vocab").texts == ["", " a", "b", ""]
    (tmp_path / "lexicon.txt").write_text("cab c a b |\n")
    with pytest.raises(LmkitError, match="a label on each line"):
        read_alphabet(tmp_path / "lexicon.txt")


@pytest.mark.parametrize("lm", [None, "english"])
@pytest.mark.parametrize("labels", [["Ġcaf", "Ã", "©"], ["▁caf", "<0xC3>", "<0xA9>"]])
def test_a_letter_in_several_pieces(labels, lm):
    transcript = CtcDecoder(labels, lm).decode(np.eye(4))
    assert [transcript.text, *(word.text for word in transcript.words)] == ["café", "café"]


def test_a_published_folder(tmp_path):
    (tmp_path / "language_model").mkdir()
    for name, value in {
        "vocab.json": {"deu": VOCAB, "eng": {"/": 0, "a": 1, "*": 2}},
        "added_tokens.json": {"<s>": 3},
        "tokenizer_config.json": {
            "target_lang": "eng",
            "pad_token": {"content": "*"},
            "word_delimiter_token": "/",
        },
        **{f"language_model/{n}": "" for n in ["attrs.json", "unigrams.txt", "3.arpa", "3.bin"]},
    }.items():
        (tmp_path / name).write_text(json.dumps(value))
    model = tmp_path / "language_model" / "3.bin"
    assert read_alphabet(tmp_path)[:3] == ([" ", "a", "", ""], 2, model)
    assert read_alphabet(tmp_path / "vocab.json").model is None


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("facebook/wav2vec2-base-960h", {}, "no file or folder"),
        ([], {}, "must be strings"),
        ({"a", "b"}, {}, "order"),
        ([1, 2], {}, "must be strings"),
        (None, {}, "must be strings"),
        ({"a": 94802, "b": 51860}, {}, "count the columns"),
        ({"a": "b"}, {}, "their ids"),
        ({"model": {}}, {}, "damaged"),
        ({"eng": VOCAB, "deu": VOCAB}, {}, r"vocab\['eng'\]"),
        (["<pad>", "|"], {}, "writes a letter"),
        ("ab{|}", {}, r'space="\|"'),
        (["<pad>", "_", "a"], {}, 'space="_"'),
        ("ab", {"blank": "c"}, "blank must be"),
        ("ab", {"space": 2}, "space must be"),
        ("ab", {"blank": 0, "space": "a"}, "both"),
    ],
)
def test_mistakes(labels, options, message):
    with pytest.raises(LmkitError, match=message):
        read_alphabet(labels, **options)
