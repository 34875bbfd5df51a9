"""Turns a file's bytes into text. No legacy encoding is guessed: a byte that does not fit is an error.

A byte-order mark decides the encoding. Without one, a file that is UTF-8 is read as that, and any
other in the encoding that it declares, as a web page may, or else in the one that the user named.
So one name serves a folder whose files differ.
"""

import codecs
import io
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import MODEL_MAGIC, Location, NotTextError, describe, reading

_UTF_8 = "utf-8"
_MARKED = _UTF_8, "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"  # UTF-32's begins as UTF-16's
_MARKS = {"\ufeff".encode(name): name for name in _MARKED}
_WIDE = "utf-16", "utf-32"
# As in browsers: files that are called Latin-1 have Windows's quotation marks, not control codes.
_READ_AS = {"iso8859-1": "cp1252", "utf-8-sig": _UTF_8}
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])  # that no text is full of
_HEAD = 4096  # bytes


class UndecodableError(LmkitError):
    """A file's bytes do not fit its encoding."""


def text_encoding(head: bytes, encoding: str | None = None) -> str:
    """The encoding of a file that starts with these bytes, given the one that the user named."""
    try:
        "".encode(encoding or _UTF_8)
    except LookupError:
        raise LmkitError(f"unknown encoding {encoding!r}; try utf-8, latin-1 or cp1252") from None
    if marked := next((name for mark, name in _MARKS.items() if head.startswith(mark)), None):
        return marked
    name = codecs.lookup(_declared(head[:_HEAD]) or encoding or _UTF_8).name
    if name.startswith(_WIDE):  # in which even a space has a zero byte
        return _UTF_8 if b"\0" not in head and _as_utf_8(head) and not _is_binary(head) else name
    return _READ_AS.get(name, name) if _as_utf_8(head).isascii() else _UTF_8


def preview(head: bytes, encoding: str | None = None) -> str:
    """The text of a file's first bytes, for telling its format. Bytes that do not fit are dropped."""
    return normalized(head.decode(text_encoding(head, encoding), "ignore"))


def normalized(text: str) -> str:
    """With plain newlines and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _declared(head: bytes) -> str | None:
    """What HTML, XML or Python says of itself, unless that is UTF-8, which is tried anyway."""
    name = None
    if head.lstrip().startswith(b"<"):
        from w3lib.encoding import html_body_declared_encoding

        name = html_body_declared_encoding(head)
    elif b"coding" in head:
        with suppress(SyntaxError, LookupError, UnicodeError):  # it names no encoding of text
            coding, _ = tokenize.detect_encoding(io.BytesIO(head).readline)
            name = coding if "#".encode(coding) == b"#" else None
    return None if not name or name.startswith("utf") else name


def _as_utf_8(data: bytes) -> str:
    """Empty if it is not UTF-8. The last letter may be cut off."""
    try:
        return codecs.getincrementaldecoder(_UTF_8)().decode(data)
    except UnicodeDecodeError:
        return ""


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
    named, encoding = encoding, text_encoding(head, encoding)
    if not (lenient and head.lstrip().startswith(b"{")):
        _require_text(head, name, encoding)
    newlines = io.IncrementalNewlineDecoder(None, translate=not exact)
    mark = "" if exact else "\ufeff"
    lines = 0
    try:
        for part, is_last in _parts(file, encoding, "surrogateescape" if lenient else "strict"):
            if text := newlines.decode(part, is_last):
                yield text.removeprefix(mark)
                mark = ""
                lines += text.count("\n")
    except UnicodeDecodeError as error:
        tried = encoding if error.encoding == "charmap" else error.encoding
        before = error.object[: error.start].decode(tried, "ignore")
        line = lines + len((before + ".").splitlines())
        raise UndecodableError(
            f"{name}, line {line}: not {tried} text; {_remedy(named, tried)}"
        ) from None
    except UnicodeError as error:
        raise UndecodableError(f"{name}: {error}; name its encoding with --encoding") from None


def _require_text(head: bytes, name: str, encoding: str) -> None:
    if head.startswith(MODEL_MAGIC):
        raise NotTextError(f"{name} is an lmkit model, not text; a model goes after -m")
    if "\0" in head[:1024].decode(encoding, "ignore"):
        raise NotTextError(
            f"{name} has NUL bytes: it is not text, or is in an encoding to name with --encoding"
        )
    is_binary = _is_binary(head) and not _as_utf_8(head) and not encoding.startswith(_WIDE)
    if is_binary or head.startswith(b"%PDF"):
        raise NotTextError(f"{name} is not text")


def _remedy(named: str | None, tried: str) -> str:
    if not named or codecs.lookup(named).name.startswith(_UTF_8):
        return (
            "name its encoding with --encoding (latin-1 and cp1252 are common), or save it as UTF-8"
        )
    if tried == _UTF_8:
        return "it begins in that and goes on in another encoding, so save all of it as UTF-8"
    return "name another --encoding, or save it as UTF-8"


def _parts(file: io.BufferedReader, encoding: str, errors: str) -> Iterator[tuple[str, bool]]:
    """Each block's text, and whether it is the last.

    A file may begin in ASCII, so the first block with other bytes decides whether it is UTF-8.
    """
    read = file.read if file.seekable() else file.read1  # a pipe gets each answer at once
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    is_settled = encoding.startswith("utf")
    while data := read(1 << 20):
        if not is_settled and not data.isascii():
            data += file.readline(3) if data[-1] > 127 else b""  # the rest of a letter
            is_settled = True
            if not _as_utf_8(data).isascii():
                decoder = codecs.getincrementaldecoder(_UTF_8)(errors)
        yield decoder.decode(data), False
    yield decoder.decode(b"", final=True), True


def _is_binary(head: bytes) -> bool:
    return len(head.translate(None, _CONTROLS)) < 0.97 * len(head)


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
