"""A recognizer's output in NumPy's files. Nothing in them is unpickled.

An .npy file holds an utterance or a batch. An .npz file holds any number of those, or else one
array and the `offsets` at which to cut it. It may also hold the `labels`, and the true `texts`.
"""

import io
import itertools
import tokenize
import zipfile
from typing import NamedTuple

import numpy as np

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location

_DAMAGE = ValueError, TypeError, SyntaxError, RuntimeError, tokenize.TokenError, zipfile.BadZipFile


class Utterance(NamedTuple):
    name: str  # such as "a.npy", "a.npz:first" or "a.npz:0"
    frames: np.ndarray


class Recognized(NamedTuple):
    utterances: list[Utterance]
    labels: tuple[str, ...]  # these two are empty if the file has none
    texts: tuple[str, ...]


def read_utterances(location: Location) -> Recognized:
    name, arrays = files.describe(location), _arrays(location)
    labels, texts = (_strings(arrays.pop(key, None), name, key) for key in ("labels", "texts"))
    if (offsets := arrays.pop("offsets", None)) is not None:
        return Recognized(_numbered(name, _cut(arrays, offsets, name)), labels, texts)
    utterances = []
    for key, array in arrays.items():
        whole = f"{name}:{key}" if key else name
        is_batch = array.ndim == 3 and 1 not in array.shape[:2]
        utterances += _numbered(whole, list(array)) if is_batch else [Utterance(whole, array)]
    return Recognized(utterances, labels, texts)


def _arrays(location: Location) -> dict[str, np.ndarray]:
    with files.reading(location) as file:
        if not file.peek(6).startswith((b"\x93NUMPY", b"PK")):
            raise LmkitError(
                f"{files.describe(location)} is not an .npy or .npz file; "
                "give a recognizer's output, saved with numpy.save"
            )
        try:
            loaded = np.load(file if file.seekable() else io.BytesIO(file.read()))
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
            if all(isinstance(array, np.ndarray) for array in arrays.values()):
                return arrays
            cause = "it holds more than arrays; save a tensor with numpy.save"
        except _DAMAGE as error:
            cause = str(error)
            if "allow_pickle" in cause:
                cause = "it holds Python objects; give each utterance to numpy.savez by itself"
    raise LmkitError(f"cannot read {files.describe(location)}: {cause}")


def _strings(array: np.ndarray | None, name: str, key: str) -> tuple[str, ...]:
    if array is None:
        return ()
    if array.dtype.kind != "U" or array.ndim != 1:
        raise LmkitError(f"{name}: `{key}` must be a list of strings")
    return tuple(array.tolist())


def _cut(arrays: dict[str, np.ndarray], offsets: np.ndarray, name: str) -> list[np.ndarray]:
    matrices = [array for array in arrays.values() if array.ndim == 2]
    if len(matrices) != 1:
        raise LmkitError(f"{name} has offsets, so it needs one array of frames by labels to cut")
    [frames] = matrices
    ends = offsets.tolist() if offsets.ndim == 1 and offsets.dtype.kind in "iu" else []
    if ends[:1] != [0] or ends[-1] != len(frames) or ends != sorted(ends):
        raise LmkitError(
            f"{name}: the offsets must rise from 0 to {len(frames)}, the frames' count"
        )
    return [frames[start:end] for start, end in itertools.pairwise(ends)]


def _numbered(name: str, many: list[np.ndarray]) -> list[Utterance]:
    return [Utterance(f"{name}:{number}", frames) for number, frames in enumerate(many)]
