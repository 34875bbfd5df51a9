"""Finds and opens the files of a corpus: in folders and archives, by patterns and behind URLs."""

import glob
import io
import os
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, TypeGuard, TypeVar

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location, NotTextError
from lmkit.runtime.progress import log
from lmkit.text.corpus import nltk_corpora, remote

Item = TypeVar("Item")

DEEPEST_NESTING = 3  # archives in one another
_GZIP = b"\x1f\x8b"
_TAR_NAMES = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz", ".tzst": ".tar.zst"}


class Member(NamedTuple):
    """An open, decompressed file."""

    name: str  # for messages
    suffix: str  # of its format
    file: io.BufferedReader


def is_location(source: Any) -> TypeGuard[Location]:
    return isinstance(source, (str, os.PathLike))


def is_findable(source: Any) -> TypeGuard[Location]:
    """Whether it stands for files, as the name of an NLTK corpus does not."""
    return is_location(source) and not nltk_corpora.is_named(source)


def is_url(location: Location) -> bool:
    return isinstance(location, str) and "://" in location and " " not in location.split("://")[0]


def is_archive(location: Location) -> bool:
    return files.format_suffix(location) in (*_ARCHIVES, *_TAR_NAMES)


def find(location: Location) -> list[Location]:
    """The files that a name stands for. A file called `a[1].txt` is itself, and no pattern."""
    if location == files.STANDARD_INPUT:
        return [location]
    if is_url(location):
        return list(remote.find(str(location)))
    path = files.expand(location)
    if os.path.exists(path):  # noqa: PTH110 (pathlib's raises for long names)
        return list(files.walk(path)) if path.is_dir() else [location]
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (it may be absolute)
    if matches:  # `**` matches a folder and its files too
        return list(dict.fromkeys(files.expand(each) for one in matches for each in find(one)))
    name = str(location)
    if len(name.split()) > 3 and not files.has_separator(name[:20]):
        raise LmkitError(f"there is no file {name[:60]!r}; to train on a string, put it in a list")
    raise LmkitError(f"cannot read {name}: there is no such file or folder")


def read_each(
    location: Location, read: Callable[[Member], Iterator[Item]], skips: bool = True
) -> Iterator[Item]:
    """What `read` finds in each file. Among many, one that is not text is skipped with a notice."""
    for found in find(location):
        with _skipping(skips and found != location), opened(found) as member:
            yield from _unpacked(member, read, 0)


@contextmanager
def opened(location: Location) -> Iterator[Member]:
    name = files.describe(location)
    if not is_url(location):
        with files.reading(location) as file, _decompressed(file, name, name, True) as member:
            yield member
        return
    path = name.split("::")[0].split("?")[0]
    with io.BufferedReader(download := remote.RemoteFile(name), 1 << 20) as stream:
        # Some servers call a .gz file's own compression its encoding, which is then undone already.
        if "gzip" in download.headers.get("Content-Encoding", "") and stream.peek(2)[:2] != _GZIP:
            path = path.lower().replace(".tgz", ".tar").removesuffix(".gz")
        with _decompressed(stream, name, path) as member:
            yield member


@contextmanager
def random_access(file: io.BufferedReader) -> Iterator[IO[bytes]]:
    """Zip and Parquet keep their index at the end, so a mere stream goes to a temporary file."""
    if isinstance(getattr(file, "raw", None), (io.FileIO, remote.RemoteFile)) and file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


@contextmanager
def _decompressed(file: Any, name: str, path: str, is_done: bool = False) -> Iterator[Member]:
    """Decompressed as `path` says. If `is_done`, only a suffix such as .tgz is left to undo."""
    last = PurePosixPath(path.lower()).suffix
    long_form = _TAR_NAMES.get(last)
    opener = files.COMPRESSIONS.get(PurePosixPath(long_form).suffix if long_form else last)
    with files.explaining("read", name):
        if opener and (long_form or not is_done):
            file = opener(file, "rb")
        yield Member(name, ".tar" if long_form else files.format_suffix(path), file)


@contextmanager
def _skipping(is_among_others: bool) -> Iterator[None]:
    try:
        yield
    except NotTextError as error:
        if not is_among_others:
            raise
        log.warning("Skipped: %s.", error)


def _unpacked(
    member: Member, read: Callable[[Member], Iterator[Item]], depth: int
) -> Iterator[Item]:
    if member.suffix not in _ARCHIVES:
        yield from read(member)
        return
    if depth == DEEPEST_NESTING:
        raise LmkitError(f"{member.name} lies inside {depth} other archives; unpack them first")
    try:
        for path, file in _ARCHIVES[member.suffix](member):
            if _is_hidden(path):
                continue
            name = f"{member.name}/{path.removeprefix('./')}"
            with _skipping(True), _decompressed(_Stream.of(file), name, path) as inner:
                yield from _unpacked(inner, read, depth + 1)
    except (tarfile.TarError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise LmkitError(f"cannot unpack {member.name}: {error}; copy it again") from error


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") and part != ".." for part in PurePosixPath(path).parts)


class _Stream(io.RawIOBase):
    """A member of an archive, which is read once from start to end."""

    def __init__(self, file: Any) -> None:
        self.file = file

    @classmethod
    def of(cls, file: IO[bytes]) -> io.BufferedReader:
        return io.BufferedReader(cls(file), 1 << 16)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(buffer)


def _tar_members(member: Member) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=member.file, mode="r|*") as archive:
        for entry in archive:
            if entry.isfile() and (file := archive.extractfile(entry)):
                yield entry.name, file
            elif not entry.isdir():
                log.warning("Skipped: %s/%s is a link or a device.", member.name, entry.name)


def _zip_members(member: Member) -> Iterator[tuple[str, IO[bytes]]]:
    with random_access(member.file) as whole, zipfile.ZipFile(whole) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                raise LmkitError(f"{member.name} needs a password; unpack it first")
            if not entry.filename.endswith("/"):
                with archive.open(entry) as file:
                    yield entry.filename, file


_ARCHIVES = {".tar": _tar_members, ".zip": _zip_members}
