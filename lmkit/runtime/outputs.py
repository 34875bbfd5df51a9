"""Writing users' files: whole or not at all, and only in the place of what may be replaced.

The rule is in `check`. An output replaces only an empty file or an earlier output of its own kind,
judged by content. It replaces nothing that it was made from, but for a model that is being updated.
"""

import io
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from lmkit.runtime import files, provenance
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location, expand, explaining
from lmkit.runtime.progress import log


class Kind(NamedTuple):
    """A kind of output. Only a model may replace a file that was read to make it."""

    noun: str  # for messages, as in "a language model"
    recognizes: Callable[[io.BufferedReader], bool]
    is_model: bool = True


def check(location: Location, kind: Kind | None) -> None:
    """Refuse a location that cannot be written, or holds another kind of file. Call it early too."""
    target = expand(location)
    if location == files.STANDARD_INPUT:
        raise LmkitError("cannot write to -, which stands for standard input; name a file")
    with explaining("write", location):
        if target.is_dir():
            raise _refusal(location, "it is a folder; name a file")
        if not target.resolve().parent.is_dir():
            raise _refusal(location, f"there is no folder {target.parent}")
        if not target.is_file():
            return
        if not os.access(target, os.W_OK):
            raise _refusal(location, "it is write-protected")
        if kind and target.stat().st_size:
            _check_replaceable(location, kind)


def _check_replaceable(location: Location, kind: Kind) -> None:
    head, is_own = b"\0", False
    with suppress(LmkitError), provenance.tracking(), files.reading(location) as file:
        head = file.peek(1)
        is_own = bool(head) and kind.recognizes(file)
    if provenance.was_read(expand(location)) and not (is_own and kind.is_model):
        raise _refusal(location, "it is also the input; name another file")
    if head and not is_own:
        what = "not" if b"\0" in head else "a text, and not"
        raise LmkitError(
            f"{location} is {what} {kind.noun}, so it is not replaced; "
            "name another file, or remove it first"
        )


def _refusal(location: Location, reason: str) -> LmkitError:
    return LmkitError(f"cannot write {location}: {reason}")


@contextmanager
def writing(
    location: Location, kind: Kind | None = None, private: bool = False
) -> Iterator[IO[bytes]]:
    """A file that takes its place only once it is whole, with the owner and mode of any before it.

    One of a `kind` is no more readable than its sources. The others are caches and files that
    are being updated, whose callers know what they replace.
    """
    check(location, kind)
    target = expand(location)
    with explaining("write", location), ExitStack() as cleanup:
        if target.exists() and not target.is_file():  # a device or pipe is not to be replaced
            yield cleanup.enter_context(target.open("wb"))
            return
        compressor = files.COMPRESSIONS.get(target.suffix.lower())
        target = target.resolve()

        def permitted(group: int | None = None) -> int:
            return 0o600 if private else provenance.permitted(target, group) if kind else 0o7777

        draft = _beside(target, f"{secrets.token_hex(4)}.part")
        with _drafting(draft, 0o600 if target.exists() else 0o666 & permitted()) as file:
            cleanup.callback(draft.unlink, missing_ok=True)
            mode = _inherit(file.fileno(), target)
            _set_mode(file, 0o600)  # until all of its sources are known
            with compressor(file, "wb") if compressor else nullcontext(file) as output:
                yield output
            file.flush()
            _set_mode(file, mode & permitted(os.fstat(file.fileno()).st_gid))
            os.fsync(file.fileno())
        check(location, kind)  # again, as more may have been read, or put there, in the meantime
        draft.replace(target)


def _set_mode(file: IO[bytes], mode: int) -> None:
    with suppress(PermissionError, AttributeError):  # on a disk or a system that has no modes
        os.fchmod(file.fileno(), mode)


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name[:48]}.{ending}")


@contextmanager
def _drafting(draft: Path, mode: int) -> Iterator[IO[bytes]]:
    """Where Linux can, a file gets its name only when written, so that a kill leaves nothing."""
    with ExitStack() as stack:
        try:
            handles = os.open("/proc/self/fd", os.O_RDONLY)
            stack.callback(os.close, handles)
            unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
        except (AttributeError, OSError):
            unnamed = None
        if unnamed is None:
            yield stack.enter_context(open(draft, "xb", opener=partial(os.open, mode=mode)))
        else:
            yield stack.enter_context(os.fdopen(unnamed, "wb"))
            os.link(str(unnamed), draft, src_dir_fd=handles)


def _inherit(draft: int, target: Path) -> int:
    """Give a draft what it can have of the earlier file's owner and attributes. Returns its mode."""
    if not target.exists():
        return stat.S_IMODE(os.fstat(draft).st_mode)
    earlier = target.stat()
    for owner in (-1, earlier.st_gid), (earlier.st_uid, -1):
        with suppress(OSError, AttributeError):
            os.fchown(draft, *owner)
    with suppress(OSError, AttributeError):
        for name in os.listxattr(target):  # an access list is one of them
            with suppress(OSError):
                os.setxattr(draft, name, os.getxattr(target, name))
    lost = 0 if os.fstat(draft).st_gid == earlier.st_gid else stat.S_IRWXG
    return stat.S_IMODE(earlier.st_mode) & ~lost


@contextmanager
def locked(location: Location) -> Iterator[None]:
    """Around reading a file, changing it and writing it back. Threads and processes take turns."""
    from filelock import FileLock, Timeout

    path = _beside(expand(location).resolve(), "lock")
    lock = FileLock(path)
    with explaining("write", location):
        try:
            lock.acquire(timeout=2, poll_interval=0.005)
        except Timeout:
            log.info("Waiting for another program that is changing %s...", location)
            lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # whoever is waiting sees that it is gone, and makes another
            path.unlink()
        lock.release()


def rewrite(original: TextFile, text: str) -> None:
    """Change a text in place, unless anything else about its file would be lost."""
    if text == original.text:
        return
    location = original.location
    with locked(location), writing(location) as file:
        earlier, draft = expand(location).stat(), os.fstat(file.fileno())
        if earlier.st_nlink > 1:
            raise _refusal(location, "it has other hard links, which would keep the old text")
        if (draft.st_uid, draft.st_gid) != (earlier.st_uid, earlier.st_gid):
            raise _refusal(location, "it would pass to another owner or group")
        if TextFile.read(location, original.encoding).text not in (original.text, text):
            raise _refusal(location, "it has changed since it was read; run the command again")
        file.write(original.encode(text))
