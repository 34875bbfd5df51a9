"""Reading users' files: compressed or not, with errors that name the file."""

import bz2
import gzip
import importlib
import io
import lzma
import mmap
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

from lmkit.runtime import provenance
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import ALWAYS_FITS, require_memory
from lmkit.runtime.progress import log

Location = str | os.PathLike[str]

STANDARD_INPUT = STANDARD_OUTPUT = "-"
MODEL_MAGIC = b"\x89lmkit\r\n"  # as in PNG: a transfer that alters text alters this too
HEAD = 1 << 20  # bytes, in which a file must show what it is
# Windows cannot replace a file that is mapped, so up to this size it reads them instead.
_MOST_COPIED = 1 << 30 if sys.platform == "win32" else 0
_END_OF_INPUT = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def _open_zstd(file: Any, mode: str) -> Any:
    """Large public dumps are written with `--long=31`, a window that is refused by default."""
    zstd = importlib.import_module(_ZSTD)
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(file, mode, options={window: window.bounds()[1]} if mode == "rb" else None)


COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}


class NotTextError(LmkitError):
    """A file holds something other than text."""


def expand(location: Location) -> Path:
    """The path that a user means. An empty one, as from an unset variable, is not this folder."""
    if not isinstance(location, (str, os.PathLike)) or not location or "\0" in str(location):
        raise LmkitError(f"expected the name of a file, not {location!r:.60}")
    return Path(os.path.expanduser(location))  # noqa: PTH111 (pathlib's raises for "~draft.txt")


def literal(name: str) -> str:
    """A name found on disk, so written that it is not taken for an option, a home or the input."""
    return f"./{name}" if name.startswith(("-", "~")) else name


def has_separator(name: str) -> bool:
    """Windows takes either slash."""
    return "/" in name or os.sep in name


def cache_folder() -> Path:
    """Where what can be made again is kept: LMKIT_CACHE, or the system's place for it."""
    import platformdirs

    return expand(os.environ.get("LMKIT_CACHE") or platformdirs.user_cache_dir("lmkit"))


@cache
def shipped(name: str) -> Path:
    """A file or folder of `corpora/`, which is installed with the package."""
    from importlib import resources

    return Path(str(resources.files("lmkit.corpora") / name))


def describe(location: Location) -> str:
    return "standard input" if location == STANDARD_INPUT else str(location)


def format_suffix(location: Location) -> str:
    """The suffix that names a file's format: `.arpa` for `notes.ARPA.gz`, or for a URL of it."""
    name = str(location).lower()
    path = Path(name.partition("?")[0] if "://" in name else name)
    return Path(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files under a folder, in order. Hidden ones are left out, as are links that loop."""
    above = (*above, folder.resolve())
    with explaining("read", folder):
        paths = sorted(folder.iterdir())
    for path in paths:
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in above):
            yield from walk(path, above)


@contextmanager
def explaining(action: str, location: Location) -> Iterator[None]:
    """Turn what the system or a decompressor raises into an error that names the file."""
    try:
        yield
    except BrokenPipeError:  # whoever reads the output has had enough, which is no mistake
        raise
    except reading_errors() as error:
        cause = getattr(error, "strerror", None) or error
        raise LmkitError(f"cannot {action} {describe(location)}: {cause}") from error


def reading_errors() -> tuple[type[Exception], ...]:
    """Zstandard's module is imported only for a file that needs it."""
    zstd_error = getattr(sys.modules.get(_ZSTD), "ZstdError", OSError)
    return OSError, EOFError, lzma.LZMAError, zlib.error, zstd_error


def is_damage(error: Exception) -> bool:
    """Whether such an error lies in the file's bytes. One of the system has a number, and may pass."""
    return getattr(error, "errno", None) is None


@contextmanager
def reading(location: Location) -> Iterator[io.BufferedReader]:
    """The bytes of a file, decompressed as its name says, or of standard input."""
    path = expand(location)
    standard = location == STANDARD_INPUT
    if standard and not sys.stdin:
        raise LmkitError("standard input is closed; name a file")
    if standard and sys.stdin.isatty():
        log.info("Reading what you type; end it with %s.", _END_OF_INPUT)
    if not path.is_relative_to(shipped("")):
        provenance.record(sys.stdin if standard else path)
    opener = COMPRESSIONS.get(path.suffix.lower(), open)
    with (
        explaining("read", location),
        nullcontext(sys.stdin.buffer) if standard else opener(path, "rb") as file,
    ):
        stream: Any = file
        yield stream if hasattr(stream, "peek") else io.BufferedReader(stream)


def contents(file: io.BufferedReader, extent: Callable[[bytes], int]) -> mmap.mmap | bytes:
    """A file's bytes, mapped into memory if they lie on disk as they are.

    Any other file may unpack to any size, so `extent` tells from its head how much is worth reading.
    """
    if hasattr(file, "raw") and file.seekable() and file.peek(1):
        if os.fstat(file.fileno()).st_size <= _MOST_COPIED:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    data, piece = io.BytesIO(), file.read(HEAD)
    most = extent(piece)
    while data.write(piece) and data.tell() <= most:
        if data.tell() % ALWAYS_FITS == 0:  # the buffer may be copied as it grows
            require_memory(data.tell(), "unpack the file first, so that it can be mapped")
        piece = file.read(HEAD)
    return data.getvalue()
