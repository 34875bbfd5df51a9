"""Where large arrays go: into memory or, when they would not fit, into mapped temporary files."""

import mmap
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location

_SMALLEST_FILE = 1 << 24
_COPIED_AT_ONCE = 1 << 25  # bytes


class Workspace:
    """Allocates arrays. This base class uses ordinary memory."""

    def empty(self, size: int, dtype: Any) -> np.ndarray:
        return np.empty(size, dtype)

    def zeros(self, size: int, dtype: Any) -> np.ndarray:
        return np.zeros(size, dtype)

    def keep(self, array: np.ndarray) -> np.ndarray:
        """An array, or a copy of it here."""
        return array

    def release(self) -> None:
        """Give up the memory of what can be read back from disk."""

    def join(self, parts: Sequence[Any], dtype: Any) -> np.ndarray:
        return np.concatenate(parts, dtype=dtype, casting="unsafe")


class Pool(Workspace):
    """Cuts small arrays from large blocks, for many that are dropped together.

    The system gives a block in huge pages and takes it back whole. The heap would do neither.
    """

    _block = 1 << 26  # bytes

    def __init__(self) -> None:
        self._free = np.empty(0, np.uint8)
        self._total = 0
        self._lock = threading.Lock()

    def zeros(self, size: int, dtype: Any) -> np.ndarray:
        length = size * np.dtype(dtype).itemsize
        with self._lock:
            if length >= self._block:
                return self._map(length).view(dtype)
            if length > len(self._free):  # blocks grow with the job, as a file stays open
                self._free = self._map(max(self._block, self._total // 16))
            array, self._free = self._free[:length], self._free[length + -length % 64 :]
        return array.view(dtype)

    empty = zeros

    def keep(self, array: np.ndarray) -> np.ndarray:
        kept = self.empty(len(array), array.dtype)
        kept[:] = array
        return kept

    def _map(self, length: int) -> np.ndarray:
        return np.zeros(length, np.uint8)


class DiskWorkspace(Pool):
    """The files have no names, so the system removes them however the process ends."""

    _block = _SMALLEST_FILE

    def __init__(self, folder: Location | None = None) -> None:
        super().__init__()
        self.folder = files.expand(folder or tempfile.gettempdir())
        self._maps = weakref.WeakSet[mmap.mmap]()

    def keep(self, array: np.ndarray) -> np.ndarray:
        return self.join([array], array.dtype)

    def join(self, parts: Sequence[Any], dtype: Any) -> np.ndarray:
        joined = self.empty(sum(map(len, parts)), dtype)
        place, step = 0, _COPIED_AT_ONCE // joined.itemsize
        for part in parts:
            for start in range(0, len(part), step):
                piece = part[start : start + step]
                joined[place : place + len(piece)] = piece
                if place // step < (place + len(piece)) // step:
                    self.release()
                place += len(piece)
        return joined

    def release(self) -> None:
        with self._lock:
            maps = list(self._maps)
        for each in maps if hasattr(mmap, "MADV_DONTNEED") else ():
            each.madvise(mmap.MADV_DONTNEED)

    def _map(self, length: int) -> np.ndarray:
        try:
            with tempfile.TemporaryFile(dir=self.folder) as file:
                file.truncate(length)
                if hasattr(os, "posix_fallocate"):  # or a full disk would kill the process later
                    os.posix_fallocate(file.fileno(), 0, length)
                mapped = mmap.mmap(file.fileno(), length)
        except OSError as error:
            raise LmkitError(
                f"cannot write temporary files in {self.folder}: {error.strerror}; "
                "name another folder with --temp"
            ) from error
        self._maps.add(mapped)
        self._total += length
        return np.frombuffer(mapped, np.uint8)


MEMORY = Workspace()


def parse_size(size: int | str, what: str) -> int:
    """Bytes, from a number or from text such as 500M or 1.5 GB."""
    written = re.fullmatch(r"(\d{1,40}(?:\.\d+)?) ?([KMGT]?)i?B?", str(size).strip(), re.IGNORECASE)
    if not written:
        raise LmkitError(f"{what} is {size!r}; give a size such as 500M or 2G")
    return int(float(written[1]) * 1000 ** " KMGT".index(written[2].upper() or " "))
