import io
import json
from pathlib import Path

import numpy as np
import pytest

import lmkit

LABELS = ["<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"]


def heard(*sounds):
    """Two frames for each sound: its letters, each a little less likely than the last, and a blank."""
    logits = np.zeros((2 * len(sounds), len(LABELS)), np.float32)
    logits[1::2, 0] = 30
    for frame, letters in zip(logits[::2], sounds, strict=True):
        frame[[LABELS.index(letter) for letter in letters]] = 30 - np.arange(len(letters))
    return logits


PHOME = heard(*"MY|PHO", "MN", "E")
CAT = heard(*"A|CAT")


@pytest.fixture
def decode(command):
    np.save("phome.npy", PHOME)
    np.savez("both.npz", first=PHOME, second=CAT, labels=LABELS, texts=["MY PHONE", "A CAT"])
    Path("vocab.json").write_text(json.dumps({label: at for at, label in enumerate(LABELS)}))
    return lambda arguments, **more: command("decode", arguments, **more)


def test_a_line_for_each_utterance(decode):
    assert decode("phome.npy --labels vocab.json").out == "MY PHONE\n"
    assert decode("both.npz both.npz --no-model").out == 2 * "MY PHOME\nA CAT\n"


def test_standard_input(run):
    np.savez(file := io.BytesIO(), CAT, labels=LABELS)
    assert run("decode - --no-model", stdin=file.getvalue()) == b"A CAT\n"


def test_a_folders_model_holds_unless_another_is_named(decode):
    Path("language_model").mkdir()
    lmkit.train(["my phome", "a phome"]).save("language_model/3gram.arpa")
    assert decode("phome.npy --labels .").out == "MY PHOME\n"
    assert decode("phome.npy --labels . -m english").out == "MY PHONE\n"


def test_own_phrases(decode):
    Path("words.txt").write_text("# products\nMy Phome\n")
    assert decode("both.npz --words words.txt").out == "MY PHOME\nA CAT\n"


def test_candidates(decode):
    printed = decode("phome.npy --labels vocab.json --no-model -k 2").out
    assert printed == "phome.npy\t0.7311\tMY PHOME\nphome.npy\t0.2689\tMY PHONE\n"  # e : 1


def test_json(decode):
    first, second = map(json.loads, decode("both.npz --no-model --json -k 2").out.splitlines())
    assert (first["name"], second["text"]) == ("both.npz:first", "A CAT")
    assert [each["text"] for each in first["candidates"]] == ["MY PHOME", "MY PHONE"]
    posterior = lmkit.CtcDecoder(LABELS, None).decode(PHOME).words[1].probability
    assert first["words"][1] == {
        "text": "PHOME",
        "start": 6,
        "end": 15,
        "probability": pytest.approx(posterior),
    }


def test_naming_the_blank_and_the_space(decode):
    Path("keys.txt").write_text("\n".join(["/", *LABELS[2:]]))
    for space in "/", "0":
        assert decode(f"both.npz --labels keys.txt --blank first --space {space}").out.endswith(
            "A CAT\n"
        )


def test_tuning_finds_settings_that_give_the_references(decode):
    assert decode("both.npz --weight 0 --beam 9").out == "MY PHOME\nA CAT\n"
    Path("said.txt").write_text("MY PHONE\nA CAT\n\n")
    settings = decode("both.npz --weight 0 --tune said.txt").out
    assert decode(f"both.npz {settings}").out == "MY PHONE\nA CAT\n"
    record = json.loads(decode("both.npz --weight 0 --tune both.npz --json").out)
    assert settings == f"--weight {record['weight']:.3g} --bonus {record['bonus']:.3g}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("phome.npy", "--labels"),
        ("vocab.json", "not an .npy or .npz file"),
        ("both.npz --labels _ab", "both.npz:first: the frames have 28 columns"),
        ("both.npz --no-model -m english", "not both"),
        ("both.npz --tune vocab.json", "a reference for each utterance"),
    ],
)
def test_mistakes(decode, arguments, message):
    assert message in decode(arguments, status=2).err
