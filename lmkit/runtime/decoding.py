"""Turns a file's bytes into text. Nothing is guessed: a byte that does not fit is an error.

The encoding is that of a byte-order mark, or else the one that the user named, or else UTF-8.
"""

import codecs
import io
import re
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import (
    MODEL_MAGIC,
    Location,
    NotTextError,
    describe,
    format_suffix,
    reading,
)

_MARKED = "utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"  # UTF-32's begins as UTF-16's
_MARKS = {"\ufeff".encode(name): name for name in _MARKED}
# As in browsers: files that are called Latin-1 have Windows's quotation marks, not control codes.
_READ_AS = {"iso8859-1": "cp1252", "utf-8-sig": "utf-8"}
_CONTROL = re.compile("[\x01-\x07\x0e-\x19\x1c-\x1f]")  # that no text is full of
_HEAD, _BLOCK = 4096, 1 << 20  # bytes


class UndecodableError(LmkitError):
    """A file's bytes do not fit its encoding."""


def text_encoding(head: bytes, encoding: str | None = None) -> str:
    """The encoding of a file that starts with these bytes, given the one that the user named."""
    try:
        "".encode(encoding := encoding or "utf-8")
    except LookupError:
        raise LmkitError(f"unknown encoding {encoding!r}; try utf-8, latin-1 or cp1252") from None
    marked = (name for mark, name in _MARKS.items() if head.startswith(mark))
    name = next(marked, codecs.lookup(encoding).name)
    return _READ_AS.get(name, name)


def preview(head: bytes, encoding: str | None = None) -> str:
    """The text of a file's first bytes, for telling its format. Bytes that do not fit are dropped."""
    return normalized(head.decode(text_encoding(head, encoding), "ignore"))


def normalized(text: str) -> str:
    """With plain newlines and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decoded(
    file: io.BufferedReader,
    name: str,
    encoding: str | None = None,
    exact: bool = False,
    lenient: bool = False,
) -> Iterator[str]:
    """A file's text as it arrives: unless `exact`, with plain newlines and no byte-order mark.

    `lenient` is for JSON Lines, whose bad records can be skipped: a byte that does not fit becomes
    a lone surrogate.
    """
    head = file.peek(_HEAD)[:_HEAD]
    encoding = text_encoding(head, encoding)
    if not (lenient and head.lstrip().startswith(b"{")):
        _require_text(head, name, encoding)
    read = file.read if file.seekable() else file.read1  # a pipe gets each answer at once
    blocks = iter(partial(read, _BLOCK), b"")
    newlines = io.IncrementalNewlineDecoder(None, translate=not exact)
    mark, lines = "" if exact else "\ufeff", 0
    try:
        for part in codecs.iterdecode(blocks, encoding, "surrogateescape" if lenient else "strict"):
            if text := newlines.decode(part):
                yield text.removeprefix(mark)
                mark, lines = "", lines + text.count("\n")
    except UnicodeError as error:  # a plain one is for UTF-16 that lacks its mark
        fitting = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        before = newlines.decode(fitting.decode(encoding, "ignore"), final=True)
        line = lines + before.count("\n") + 1
        raise UndecodableError(
            f"{name}, line {line}: not {encoding} text; name its encoding with --encoding "
            "(cp1252 and utf-16-le are common), or save it as UTF-8"
        ) from None
    if last_end := newlines.decode("", final=True):
        yield last_end


def _require_text(head: bytes, name: str, encoding: str) -> None:
    text = head.decode(encoding, "replace")
    if head.startswith(MODEL_MAGIC):
        raise NotTextError(f"{name} is an lmkit model, not text; a model goes after -m")
    if "\0" in text[:1024]:
        raise NotTextError(
            f"{name} has NUL bytes: it is not text, or is in an encoding to name with --encoding"
        )
    is_binary = "\ufffd" in text[:-1] and len(_CONTROL.findall(text)) > 0.03 * len(text)
    if is_binary or head.startswith(b"%PDF"):
        raise NotTextError(f"{name} is not text")


def read_text(location: Location, encoding: str | None = None) -> str:
    with reading(location) as file:
        return "".join(decoded(file, describe(location), encoding))


def line_batches(location: Location, encoding: str | None = None) -> Iterator[list[str]]:
    """A file's lines without their ends, as many at a time as have arrived."""
    with reading(location) as file:
        yield from split_lines(decoded(file, describe(location), encoding))


def split_lines(texts: Iterable[str]) -> Iterator[list[str]]:
    """The lines that each of the consecutive parts of a text completes."""
    begun: list[str] = []
    for text in texts:
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join([*begun, lines[0]])
            begun = []
            yield lines
        begun.append(rest)
    if any(begun):
        yield ["".join(begun)]


class TextFile(NamedTuple):
    """A file's text just as it is, so that writing it back changes only what was edited."""

    location: Location
    text: str
    encoding: str

    @classmethod
    def read(cls, location: Location, encoding: str | None = None) -> "TextFile":
        with reading(location) as file:
            data = file.read()
        if format_suffix(location) in (".py", ".pyi", ".pyw"):
            encoding = _declared_by_python(data) or encoding
        encoding = text_encoding(data, encoding)
        again: Any = io.BufferedReader(io.BytesIO(data))
        text = "".join(decoded(again, describe(location), encoding, exact=True))
        return cls(location, text, encoding)

    def encode(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            letter = error.object[error.start]
            raise LmkitError(
                f"{self.encoding} has no {letter!r}; convert the file to UTF-8"
            ) from None


def _declared_by_python(source: bytes) -> str | None:
    with suppress(SyntaxError):  # it declares none, and is not UTF-8
        if (name := tokenize.detect_encoding(io.BytesIO(source).readline)[0]) != "utf-8":
            return name
    return None
