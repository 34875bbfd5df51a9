import io
import zipfile

import numpy as np
import pytest

from lmkit import LmkitError
from lmkit.formats.utterances import read_utterances

FRAMES = np.arange(24.0).reshape(6, 4)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return {name: frames.tolist() for name, frames in read_utterances(name).utterances}


def test_one_utterance_or_a_batch():
    np.save("one.npy", FRAMES)
    np.save("two.npy", FRAMES.reshape(2, 3, 4))
    assert read("one.npy") == {"one.npy": FRAMES.tolist()}
    assert read("two.npy") == {"two.npy:0": FRAMES[:3].tolist(), "two.npy:1": FRAMES[3:].tolist()}


def test_many_arrays_keep_their_order():
    np.savez_compressed("a.npz", z=FRAMES, b=FRAMES[:1], labels=list("_abc"))
    assert [*read("a.npz").items()] == [("a.npz:z", FRAMES.tolist()), ("a.npz:b", [[0, 1, 2, 3]])]
    assert read_utterances("a.npz")[1:] == (("_", "a", "b", "c"), ())


def test_offsets():
    np.savez("a.npz", log_probs=FRAMES, offsets=[0, 0, 6], texts=["", "cab"])
    assert read("a.npz") == {"a.npz:0": [], "a.npz:1": FRAMES.tolist()}
    assert read_utterances("a.npz").texts == ("", "cab")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": FRAMES, "offsets": [0, 4]}, "rise from 0 to 6"),
        ({"a": FRAMES, "offsets": [0, 4, 2, 6]}, "rise from 0 to 6"),
        ({"a": FRAMES, "offsets": [0.0, 6.0]}, "rise from 0 to 6"),
        ({"a": FRAMES, "b": FRAMES, "offsets": [0, 6]}, "one array"),
        ({"a": FRAMES, "labels": [1, 2]}, "list of strings"),
        ({"a": np.array([FRAMES, None], object)}, "Python objects"),
    ],
)
def test_mistakes(arrays, message):
    np.savez("a.npz", **arrays)
    with pytest.raises(LmkitError, match=message):
        read("a.npz")


def test_other_files(tmp_path):
    (tmp_path / "a.wav").write_bytes(b"RIFF....WAVE")
    with zipfile.ZipFile("a.pt", "w") as archive:
        archive.writestr("data.pkl", "")
    for name in "a.wav", "a.pt":
        with pytest.raises(LmkitError, match=r"numpy\.save"):
            read(name)


@pytest.mark.parametrize("save", [np.save, np.savez_compressed])
def test_a_file_that_is_cut_off(save, tmp_path):
    save(whole := io.BytesIO(), FRAMES)
    for length in range(0, whole.tell(), 7):
        (tmp_path / "cut").write_bytes(whole.getvalue()[:length])
        with pytest.raises(LmkitError, match="cut"):
            read("cut")
