"""Reads files as far as their prose. It loads no NumPy, so other processes start on it quickly."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from lmkit.proofing.formats import format_of, prose_of
from lmkit.proofing.formats.detection import has_prose_name, is_prose
from lmkit.runtime import files
from lmkit.runtime.decoding import TextFile, UndecodableError
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.processes import in_processes
from lmkit.text.prose.mask import BREAK, Prose, filled

LONGEST = 5_000_000  # characters of markup or code
WORTH_A_PROCESS = 1_000_000  # bytes
BINARY, DATA, UNDECODABLE, TOO_LARGE = "binary", "data", "not UTF-8", "too large or too deep"
# Tables, logs, drawings, keys, patches, lock files and minified code, by their names.
_DATA = re.compile(
    r"(?i)\.(?:[ct]sv|dat|jsonl|ndjson|dic|aff|log|svg|e?ps|afm|pem|diff|patch|map)$"
    r"|[.-]lock(?:\.json|\.yaml|file)?$|^go\.sum$|^npm-shrinkwrap\.json$|[.-]min\.(?:m?js|css)$"
).search
_SILENCER = re.compile(r"lmkit: ?(ignore|off|on)\b(?!-\w)")
_OPENER = re.compile(r"""(?<![`"'#/%!;-])(?:<!--|#+|//+|/\*+|%+|\.\.|--|;+)[ \t]*\Z""")
_LINE_REST = re.compile(r"[^\r\n]*")
_NEXT_LINE = re.compile(r"\s*[^\r\n]*")


class Source(NamedTuple):
    location: str
    is_named: bool = True  # by the user, and not just found in a folder


class Document(NamedTuple):
    file: TextFile
    format: str | None  # None if it is not understood
    prose: Prose  # without the silenced lines; empty if it has none
    checked: str  # the text, without what is silenced or skipped
    unread: str | None = None  # why only its name is checked

    @classmethod
    def of(cls, file: TextFile, format: str | None) -> "Document":
        """With no format, it is read as plain text."""
        try:
            if len(file.text) > LONGEST and format not in (None, "text", "notebook"):
                raise ValueError(f"it has over {LONGEST:,} characters")
            prose = prose_of(file.text, format or "text")
        except (ValueError, RecursionError) as error:
            message = f"cannot check {files.describe(file.location)}: {error}"
            raise _TooLargeError(message) from None
        prose = prose._replace(text=_silenced(file.text, prose.text))
        return cls(
            file, format, prose, _silenced(file.text, filled(file.text, [*prose.skipped], BREAK))
        )

    @classmethod
    def left_out(cls, location: files.Location, reason: str) -> "Document":
        return cls(TextFile(location, "", "utf-8"), None, Prose(""), "", reason)


class _TooLargeError(LmkitError):
    """A file is past a limit of its parser."""


_REASONS = {files.NotTextError: BINARY, UndecodableError: UNDECODABLE, _TooLargeError: TOO_LARGE}


def read(source: Source, format: str | None, encoding: str | None) -> Document | LmkitError:
    """An error is returned, so that the other files are still read.

    It is one if the user named a file that cannot be checked, but not if a folder has such a file.
    """
    location, is_named = source
    if not is_named and (reason := reason_to_leave(files.expand(location))):
        return Document.left_out(location, reason)
    try:
        return recognized(TextFile.read(location, encoding), format if is_named else None, is_named)
    except LmkitError as error:
        reason = None if is_named else _REASONS.get(type(error))
        return Document.left_out(location, reason) if reason else error


def recognized(file: TextFile, format: str | None, is_named: bool) -> Document:
    """A named file of an unknown format is read as prose if it looks like that."""
    if (
        not format
        and _DATA(PurePath(file.location).name)
        and not (is_named and is_prose(file.text))
    ):
        return Document.left_out(file.location, DATA)
    if (format := format or format_of_file(file)) or (is_named and is_prose(file.text)):
        return Document.of(file, format)
    return Document(file, None, Prose(""), _silenced(file.text, file.text))


def reason_to_leave(path: Path) -> str | None:
    """For a file found in a folder, if that can be told without opening it."""
    if path.suffix.lower() in files.COMPRESSIONS:
        return BINARY
    if _DATA(path.name):
        return DATA
    return TOO_LARGE if size_of(str(path)) > LONGEST and not has_prose_name(path) else None


def format_of_file(file: TextFile) -> str | None:
    if file.location == files.STANDARD_INPUT:
        return "text"
    path = PurePath(file.location)
    is_compressed = path.suffix.lower() in files.COMPRESSIONS
    return format_of(path.with_suffix("") if is_compressed else path, file.text)


def size_of(location: str) -> int:
    path = files.expand(location)
    return path.stat().st_size if path.is_file() else 0


@contextmanager
def reading(
    sources: Sequence[Source], format: str | None, encoding: str | None, processes: int
) -> Iterator[Iterator[Document | LmkitError]]:
    """Each source's `read`, in order. For many files, other processes are at it from the start."""
    work = partial(read, format=format, encoding=encoding)
    worth = sum(size_of(each.location) for each in sources) // WORTH_A_PROCESS
    processes = min(processes, worth + 1, len(sources), 61)  # Windows allows no more
    if processes < 2 or Source(files.STANDARD_INPUT) in sources:
        yield map(work, sources)
        return
    with in_processes(work, sources, processes, min(8, len(sources) // processes)) as results:
        yield results


def line_around(text: str, place: int, reach: int = 10_000) -> tuple[int, int]:
    """The span of a place's line without its end, as far as it is within reach."""
    low = max(place - reach, 0)
    start = max(text.rfind("\n", low, place) + 1, text.rfind("\r", low, place) + 1, low)
    return start, _LINE_REST.match(text, place, place + reach).end()  # type: ignore[union-attr]


def _silenced(text: str, prose: str) -> str:
    """The prose without the lines that `lmkit:` comments silence.

    `ignore` is for its own line or, alone on that, for the next. `off` lasts until `on`.
    """
    if "lmkit:" not in text:
        return prose
    parts: list[str] = []
    done, is_off = 0, False
    for found in _SILENCER.finditer(text):
        start, end = line_around(text, found.start())
        if not (opener := _OPENER.search(text, max(start, found.start() - 80), found.start())):
            continue
        if found[1] == "ignore" and not any(map(str.isalnum, text[start : opener.start()])):
            end = _NEXT_LINE.match(text, end).end()  # type: ignore[union-attr]
        start = done if is_off else max(start, done)
        end = max(end, done)
        parts += prose[done:start], BREAK * (end - start)
        done = end
        if found[1] != "ignore":
            is_off = found[1] == "off"
    return "".join(parts) + (BREAK * (len(prose) - done) if is_off else prose[done:])
