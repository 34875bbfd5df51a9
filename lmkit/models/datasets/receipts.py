"""The record that a shard is done: what was read, with which settings, and what was written.

A receipt is an empty file, with all of that in its name: `.lmkit/SHARD/1-ORIGIN-INPUT-...`. Most
readers of a folder pass over hidden files, but Polars only over empty ones. It is made after its
output is in place, and holds that output's digest, so it cannot vouch for any other file.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from lmkit.runtime import files

VERSION = 1
FOLDER = ".lmkit"
_NAME = re.compile(rf"{VERSION}" + r"-([0-9a-f]{16})" * 4 + r"-([0-9]+)" * 3)


class Receipt(NamedTuple):
    """Four digests and three counts."""

    origin: str  # where the input is
    input: str
    settings: str
    output: str
    documents: int
    kept: int
    skipped: int


def digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.encode(errors="surrogatepass"))


def file_digest(path: Path) -> str:
    """Of its bytes, as a file can change and keep its size and time, or be copied and lose them."""
    total = xxhash.xxh3_64()
    with files.explaining("read", path), path.open("rb") as file:
        while data := file.read(1 << 20):
            total.update(data)
    return total.hexdigest()


class Receipts:
    """Those of a folder, by the name of an output within it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def has(self, name: str) -> bool:
        return self._place(name).is_dir()

    def find(self, name: str) -> Receipt | None:
        """The receipt for the output as it is now. One of an unknown version is none."""
        output = self.folder / name
        if not (self.has(name) and output.is_file()):
            return None
        written = file_digest(output)
        with files.explaining("read", self._place(name)):
            for path in self._place(name).iterdir():
                if (match := _NAME.fullmatch(path.name)) and match[4] == written:
                    origin, read, settings, _, *counts = match.groups()
                    return Receipt(origin, read, settings, written, *map(int, counts))
        return None

    def give(self, name: str, receipt: Receipt) -> None:
        """In place of any before it, and for those to see who may read the output."""
        place = self._place(name)
        with files.explaining("write", place):
            place.mkdir(0o700, parents=True, exist_ok=True)
            for earlier in place.iterdir():
                earlier.unlink()
            output, own = (self.folder / name).stat(), place.stat()
            readers = output.st_mode & (0o066 if output.st_gid == own.st_gid else 0o006)
            mode = 0o700 | readers | (readers & 0o044) >> 2
            with suppress(PermissionError):  # on a disk that has no modes
                place.chmod(mode)
            (place / "-".join(map(str, (VERSION, *receipt)))).touch()

    def _place(self, name: str) -> Path:
        return self.folder / FOLDER / digest(name)
