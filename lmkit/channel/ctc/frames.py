"""A recognizer's output, checked and turned into log likelihoods.

This runs for every utterance, so the usual input takes three passes: a copy, a minimum, a maximum.
"""

from functools import cache
from typing import Any

import numpy as np

from lmkit.channel.ctc.alphabet import Alphabet
from lmkit.runtime.errors import LmkitError

_ROUNDING = 0.01  # by which probabilities may miss a sum of 1; those in bfloat16 miss it by 0.004
_PADDING = -100  # with which Transformers fills the frames after an utterance's end
_TELLING = 16  # frames, in which a pattern is no longer chance


def log_likelihoods(given: Any, alphabet: Alphabet) -> np.ndarray:
    """Natural logs as (frames, labels) in float32, each row only up to a constant.

    So logits and log probabilities stay as they are. Probabilities are told by what holds for each
    frame alone, and so for every piece of a stream: none is negative, and they sum to 1.
    """
    frames = _matrix(_numbers(given), alphabet)
    if len(frames):
        frames = _logs(frames)
    if alphabet.is_blank_assumed:
        _require_blank_last(frames)
    if missing := len(alphabet.texts) - frames.shape[1]:
        frames = np.pad(frames, [(0, 0), (0, missing)], constant_values=-np.inf)
    return np.require(frames, np.float32, ["C", "A", "W"])


def _numbers(given: Any) -> np.ndarray:
    """In single or double precision."""
    if hasattr(given, "detach"):  # a tensor, perhaps on a GPU or of a type that NumPy lacks
        given = given.detach().cpu()
        given = given.float() if given.element_size() < 4 else given
    try:
        array = np.asarray(given)
        if array.dtype == np.float16:
            return _singles().take(array.view(np.uint16), mode="wrap")
        if array.dtype in (np.float32, np.float64):
            return array
        if array.dtype.kind not in "OUSc":
            return array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise LmkitError(
        f"expected an array of numbers, with a row for each frame, not {given!r:.60}; "
        "for a list of utterances use decode_batch"
    )


@cache
def _singles() -> np.ndarray:
    """Every float16 by its bits. Looking one up takes under half the time of NumPy's cast."""
    with np.errstate(invalid="ignore"):
        return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _matrix(array: np.ndarray, alphabet: Alphabet) -> np.ndarray:
    shape, width = array.shape, len(alphabet.texts)
    if array.ndim == 3 and 1 in shape[:2]:  # a batch of one, before or after the frames
        array = array[0] if shape[0] == 1 else array[:, 0]
    if array.ndim in (1, 2) and not len(array):
        return np.empty((0, width), np.float32)
    if array.ndim != 2:
        remedy = "; for several utterances use decode_batch" if array.ndim == 3 else ""
        raise LmkitError(f"expected an array of frames by {width} labels, not {shape}{remedy}")
    rows, columns = array.shape
    if columns == width:
        return array
    if rows == width:
        raise LmkitError(
            f"expected frames by {width} labels, not {shape}; if the array is transposed, "
            "give its .T"
        )
    # A tokenizer may add special tokens, after the labels for which the network has columns.
    if alphabet.blank < columns < width and not any(alphabet.texts[columns:]):
        return array
    listed, remedy = width - alphabet.is_blank_assumed, "give the labels of this network"
    if columns == listed:
        remedy = "none of them is a usual blank, so name it with blank= (--blank)"
    elif columns == width + 1 and not alphabet.is_blank_assumed:
        remedy = 'if the blank is one more column, give blank="first" or blank="last" (--blank)'
    raise LmkitError(f"the frames have {columns} columns, and there are {listed} labels; {remedy}")


def _logs(frames: np.ndarray) -> np.ndarray:
    lowest, highest = frames.min(), frames.max()
    if not highest < np.inf:
        frame = np.argmin(frames.max(axis=1) < np.inf)
        raise LmkitError(
            f"frame {frame} has {frames[frame].max()}; "
            "a network that overflows in half precision may need to run in single"
        )
    if lowest >= 0 and 0 < highest <= 1 + _ROUNDING:
        return _of_probabilities(frames)
    if lowest == -np.inf and (best := frames.max(axis=1)).min() == -np.inf:
        raise LmkitError(f"frame {best.argmin()} gives every label a probability of zero")
    if lowest <= _PADDING and (frames[-1] == _PADDING).all():
        frames = frames[(frames != _PADDING).any(axis=1)]
    if frames.dtype == np.float64:  # whose range is wider
        frames = frames - frames.max(axis=1, keepdims=True)
        with np.errstate(over="ignore"):
            return frames.astype(np.float32)
    return frames


def _of_probabilities(frames: np.ndarray) -> np.ndarray:
    """Or, by chance, a few small logits. A frame of zeros says nothing, whichever they are."""
    sums = frames.sum(axis=1)
    if (is_off := (abs(sums - 1) > _ROUNDING) & (sums > 0)).any():
        if len(frames) < _TELLING:
            return frames
        raise LmkitError(
            f"the values look like probabilities, but those of frame {is_off.argmax()} sum to "
            f"{sums[is_off][0]:.3g}; take the softmax over the labels, or give the logits"
        )
    with np.errstate(divide="ignore"):
        logs = np.log(frames)
    logs[sums == 0] = 0
    return logs


def _require_blank_last(frames: np.ndarray) -> None:
    """NeMo and pyctcdecode put an unlisted blank last, but most OCR toolkits put it first."""
    if len(frames) >= _TELLING and np.mean(frames[:, 0] > frames[:, -1]) > 0.9:
        raise LmkitError(
            "the labels have no blank, and the last column does not look like one; "
            'give blank="first" or blank="last" (--blank)'
        )
