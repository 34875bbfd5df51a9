"""Shows control characters as text, so that no name or word can command the user's terminal."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

# What a terminal would obey or XML cannot hold, apart from tabs and line ends.
_UNSAFE = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
_IN_TEXT = re.compile(rf"[{_UNSAFE}]|\r(?!\n)")
_IN_LINE = re.compile(rf"[{_UNSAFE}\t\n\r\u2028\u2029]")


def visible(text: str) -> str:
    """With escape sequences in place of control characters. Tabs and line ends stay."""
    return _IN_TEXT.sub(_escape, text)


def visible_line(text: str) -> str:
    """As `visible`, for a label or a table's cell: tabs and line ends are escaped too."""
    return _IN_LINE.sub(_escape, text)


def _escape(control: re.Match[str]) -> str:
    """Those that JSON may hold raw get JSON's escapes, so that printed JSON stays valid."""
    code = ord(control[0])
    return ascii(control[0])[1:-1] if code < 0x20 else f"\\u{code:04x}"


def guarded(stream: TextIO) -> TextIO:
    """A terminal, with all that is written to it made visible. A pipe or a file stays as it is."""
    if not (stream and stream.isatty()):
        return stream
    escaping = io.BufferedWriter(_Escaping(stream))
    return io.TextIOWrapper(escaping, "utf-8", "surrogateescape", "\n", line_buffering=True)


def has_colour() -> bool:
    """Whether standard output should be coloured."""
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return is_wanted and sys.stdout.isatty()


def write_styled(stream: Any, lines: Iterable[str]) -> None:
    """Write past the guard, so that colours show. The caller makes users' text `visible`."""
    stream.flush()
    terminal = stream.buffer.raw.terminal if stream.isatty() else stream
    for line in lines:
        terminal.write(line.encode(errors="backslashreplace").decode() + "\n")
    terminal.flush()


class _Escaping(io.RawIOBase):
    def __init__(self, terminal: TextIO) -> None:
        self.terminal = terminal
        self.decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.terminal.fileno()

    def write(self, data: Any) -> int:
        self.terminal.write(visible(self.decoder.decode(bytes(data))))
        self.terminal.flush()
        return len(data)
