import numpy as np
import pytest

from lmkit import LmkitError
from lmkit.channel.ctc.alphabet import read_alphabet
from lmkit.channel.ctc.frames import log_likelihoods

ALPHABET = read_alphabet("_ abc")
LOGITS = np.random.default_rng(0).normal(0, 2, (40, 5))


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def assert_same(given, tolerance=1e-5):
    found = log_likelihoods(given, ALPHABET)
    assert found.dtype == np.float32
    assert found.flags.c_contiguous
    np.testing.assert_allclose(softmax(found), softmax(LOGITS), atol=tolerance)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f2", ">f4"])
@pytest.mark.parametrize("values", [LOGITS, LOGITS + 9, softmax(LOGITS), np.log(softmax(LOGITS))])
def test_every_kind_and_precision_whole_or_by_frame(values, dtype):
    values = values.astype(dtype)
    assert_same(values, 3e-3)
    assert_same(np.vstack([log_likelihoods(row[None], ALPHABET) for row in values]), 3e-3)


def test_whatever_converts():
    padded = np.vstack([LOGITS, np.full((3, 5), -100)])
    for given in LOGITS.tolist(), LOGITS[None], LOGITS[:, None], np.asfortranarray(LOGITS), padded:
        assert_same(given)


def test_tensors():
    torch = pytest.importorskip("torch")
    assert_same(torch.tensor(LOGITS, requires_grad=True)[None])
    assert_same(torch.tensor(LOGITS).softmax(-1).bfloat16(), 5e-3)


def test_certainty():
    assert np.array_equal(np.exp(log_likelihoods(np.eye(5, dtype=int), ALPHABET)), np.eye(5))


@pytest.mark.parametrize("given", [[], np.empty((0, 5), "f2"), np.empty((1, 0, 5))])
def test_no_frames(given):
    assert log_likelihoods(given, ALPHABET).shape == (0, 5)


def test_special_tokens_for_which_the_network_has_no_column():
    found = log_likelihoods(LOGITS, read_alphabet([*"_ abc", "<s>", "</s>"]))
    np.testing.assert_allclose(softmax(found), np.pad(softmax(LOGITS), [(0, 0), (0, 2)]), atol=1e-6)


def test_an_unlisted_blank_that_is_not_last():
    frames = LOGITS + np.array([12, 0, 0, 0, 0])
    with pytest.raises(LmkitError, match='blank="first"'):
        log_likelihoods(frames, read_alphabet(" abc"))
    assert len(log_likelihoods(frames[:, ::-1], read_alphabet(" abc"))) == 40
    with pytest.raises(LmkitError, match="name it with blank="):
        log_likelihoods(frames, read_alphabet("* abc"))


def changed(value, columns=2):
    frames = LOGITS.astype(np.float16)
    frames[7, columns] = value
    return frames


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (LOGITS.T, "transposed"),
        (LOGITS[:, :3], "3 columns, and there are 5 labels"),
        (np.zeros((9, 6)), 'blank="last"'),
        (LOGITS[0], "frames by 5 labels"),
        (np.stack([LOGITS, LOGITS]), "decode_batch"),
        ([LOGITS, LOGITS[1:]], "decode_batch"),
        (changed(np.nan), "frame 7 has nan"),
        (changed(np.inf), "frame 7 has inf"),
        (changed(-np.inf, slice(None)), "frame 7 gives every label"),
        (softmax(LOGITS.T).T, "softmax over the labels"),
        ("speech.wav", "array of numbers"),
        (None, "array of numbers"),
    ],
)
def test_mistakes(given, message):
    with pytest.raises(LmkitError, match=message):
        log_likelihoods(given, ALPHABET)
