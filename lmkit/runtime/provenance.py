"""Which files a result was made from: it may not replace them, nor be more readable than they are.

`files.reading` records each file in the current `tracking` block, and a command is one such block.
In a program, `traced` carries the record from the call that makes a model to the one that saves it.
"""

import functools
import io
import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ACCESS_LIST = "system.posix_acl_access"


class Source(NamedTuple):
    identity: tuple[int, int, int]
    folder: Path | None
    mode: int
    group: int


# The record of each block that is open, the outermost first. That one has all that the others have.
_records = ContextVar[tuple[set[Source], ...]]("records", default=())


@contextmanager
def tracking(is_part: bool = False) -> Iterator[set[Source]]:
    """A new record of what is read. Enclosing blocks see that too only if this `is_part` of them."""
    sources: set[Source] = set()
    token = _records.set((*_records.get(), sources) if is_part else (sources,))
    try:
        yield sources
    finally:
        _records.reset(token)


def _add(sources: Collection[Source]) -> None:
    for each in _records.get():
        each.update(sources)


def _sources() -> set[Source]:
    return next(iter(_records.get()), set())


def record(file: Any) -> None:
    """Note a path or an open file as a source, unless it is a pipe, a device, remote or not there."""
    with suppress(OSError, ValueError, AttributeError):
        if isinstance(file, Path):
            place: Any = file
            folder = (file.resolve() if file.is_symlink() else file.absolute()).parent
        else:
            place, folder = file.fileno(), None
        status = os.stat(place)  # noqa: PTH116 (it may be a descriptor)
        if stat.S_ISREG(status.st_mode):
            _add([Source(_identity(status), folder, _mode(place, status), status.st_gid)])


def inherit(thing: Any) -> None:
    """Note as sources those of a model, or of anything else that a `traced` function made."""
    for holder in _holders(thing):
        _add(vars(holder).get("_sources", ()))


def traced(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function whose outputs have as sources what it reads, and its arguments' sources."""

    @functools.wraps(function)
    def with_sources(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with tracking(is_part=True) as sources:
            for argument in (*arguments, *keywords.values()):
                if isinstance(argument, io.IOBase) and not argument.closed and argument.readable():
                    record(argument)
                inherit(argument)
            result = function(*arguments, **keywords)
        for holder in _holders(result) if sources else ():
            vars(holder)["_sources"] = sources.union(vars(holder).get("_sources", ()))
        return result

    return with_sources


def pickled_sources(model: Any) -> dict[str, Any]:
    """For the state of a model that pickles itself."""
    return {"_sources": vars(model).get("_sources", ())}


def _holders(thing: Any) -> list[Any]:
    """The objects that keep a thing's sources: itself, and its network, as queries use that."""
    if not type(thing).__module__.startswith("lmkit."):
        return []
    if not hasattr(thing, "__dict__"):  # as a query has none
        return _holders(getattr(thing, "network", None))
    return [thing, *_holders(vars(thing).get("network"))]


def was_read(path: Path) -> bool:
    """Whether a file is a source, under any of its names."""
    identity = _identity(path.stat())
    return any(source.identity == identity for source in _sources())


def permitted(target: Path, group: int | None = None) -> int:
    """The mode bits that let no one read a file of this group who cannot read all of its sources.

    A closed folder hides a source too, unless the target lies in it as well.
    """
    sources = _sources()
    permissions = {(source.mode & 0o044, source.group) for source in sources}
    folders = {folder.resolve() for folder in {source.folder for source in sources} if folder}
    above = {each for folder in folders for each in (folder, *folder.parents)}
    for folder in above.difference(target.parents):
        with suppress(OSError):
            status = folder.stat()
            permissions.add((_mode(folder, status) & 0o011, status.st_gid))
    bits = 0o777
    for allowed, owners in permissions:
        if not allowed & stat.S_IRWXO:
            bits &= 0o770 if group in (None, owners) else 0o700
        if not allowed & stat.S_IRWXG:
            bits &= 0o700
    return bits


def _identity(status: os.stat_result) -> tuple[int, int, int]:
    """With the time of change, as a deleted file's inode is used again."""
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _mode(place: Path | int, status: os.stat_result) -> int:
    """Under an access list, the group's bits are only a mask for the users that it names."""
    with suppress(OSError, AttributeError):
        if not status.st_mode & stat.S_IRWXO and ACCESS_LIST in os.listxattr(place):
            return status.st_mode & ~stat.S_IRWXG
    return status.st_mode
