"""A kernel that cuts the lines of a large table into cells, with no Python per line.

It reads quotation marks as `rows` does, and a test holds the two together. Leaving those to `rows`
would make a list of quoted links twelve times as slow to read.

Cells are written out between spaces, for `chunks.intern` to number. White space inside a cell is
swapped for bytes that UTF-8 never uses, and back when the cell is read.
"""

from typing import NamedTuple

import numpy as np

from lmkit.runtime.kernels import kernel, leaf
from lmkit.text.tokens import chunks
from lmkit.text.tokens.numbering import Numbering
from lmkit.text.tokens.tokenizer import composed

UNCLOSED = -1  # as the width of a line with a quotation mark that is not closed

_TAB, _NEWLINE, _SPACE, _QUOTE, _HASH, _PERCENT = b'\t\n "#%'
_HIDE = bytes.maketrans(b" \t\v\f\r", b"\xf8\xf9\xfa\xfb\xfc")
_HIDDEN = np.frombuffer(_HIDE, np.uint8)
_EMPTY = 0xFD
_SHOW = bytes.maketrans(b"\xf8\xf9\xfa\xfb\xfc", b" \t\v\f\r")


class Cells(NamedTuple):
    """The lines that are neither blank nor comments. Empty cells at their ends do not count."""

    lines: np.ndarray  # of each row, from 0
    widths: np.ndarray
    numbers: np.ndarray  # of every cell among the distinct ones, row after row
    distinct: chunks.Strings

    def texts(self, numbers: np.ndarray) -> list[str]:
        data, starts, stops, _ = self.distinct
        places = zip(starts[numbers].tolist(), stops[numbers].tolist(), strict=True)
        return [_shown(data[start:stop]) for start, stop in places]

    def empty(self) -> np.ndarray:
        """Whether each distinct cell is the empty one."""
        return self.distinct.data[self.distinct.starts] == _EMPTY


def cut(text: str, delimiter: str) -> Cells:
    """The text ends with a newline. An accent counts the same whether it is composed or not."""
    text = composed(text)
    lines, widths, data = _cut(chunks.as_array(text), ord(delimiter))
    data.flags.writeable = False
    stream, distinct = chunks.intern(data)
    return Cells(lines, widths, stream[:-1], distinct)


def numbered(numbering: Numbering) -> list[str]:
    """The cells that a numbering was given, in its order."""
    end = numbering.known.stops[numbering.count - 1]
    return _shown(numbering.known.data[:end]).split("\n")


def _shown(data: np.ndarray) -> str:
    return data.tobytes().translate(_SHOW, bytes([_EMPTY])).decode("utf-8", "surrogatepass")


@kernel
def _cut(text: np.ndarray, delimiter: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lines, widths = np.empty(len(text), np.int32), np.empty(len(text), np.int32)
    cells = np.empty(2 * len(text), np.uint8)
    at = line = rows = size = 0
    while at < len(text):
        at = _skip_padding(text, at, delimiter)
        width = count = 0
        begun = filled = size
        if not _opens_comment(text, at):
            while text[at] != _NEWLINE:
                opened = size
                at, size = _copy_cell(text, at, delimiter, cells, size)
                if size < 0:
                    width, filled = UNCLOSED, begun
                    break
                count += 1
                if size == opened:
                    cells[size] = _EMPTY
                    size += 1
                else:
                    width, filled = count, size + 1
                cells[size] = _SPACE
                size += 1
                at = _skip_padding(text, at + (text[at] != _NEWLINE), delimiter)
        while text[at] != _NEWLINE:
            at += 1
        if width:
            lines[rows], widths[rows] = line, width
            rows += 1
        at, line, size = at + 1, line + 1, filled
    return lines[:rows], widths[:rows], cells[:size]


@leaf
def _is_padding(byte: int, delimiter: int) -> bool:
    return byte == _SPACE or (byte == _TAB and delimiter != _TAB)


@leaf
def _ends_cell(byte: int, delimiter: int) -> bool:
    return (byte == delimiter) | (byte == _NEWLINE) | ((byte == _TAB) & (delimiter == _SPACE))


@leaf
def _skip_padding(text: np.ndarray, at: int, delimiter: int) -> int:
    while _is_padding(text[at], delimiter):
        at += 1
    return at


@leaf
def _opens_comment(text: np.ndarray, at: int) -> bool:
    """A name from a URL may begin with a percent sign, as in %C3%89ire."""
    if text[at] == _PERCENT:
        return text[at + 1] <= _SPACE or text[at + 1] == _PERCENT
    return text[at] == _HASH


@leaf
def _copy_cell(
    text: np.ndarray, at: int, delimiter: int, cells: np.ndarray, size: int
) -> tuple[int, int]:
    """Where the cell ends in the text and in `cells`; the latter is -1 if a quote stays open."""
    if text[at] == _QUOTE:
        stop, end = at + 1, size
        while text[stop] != _NEWLINE and (text[stop] != _QUOTE or text[stop + 1] == _QUOTE):
            cells[end] = _HIDDEN[text[stop]]
            stop, end = stop + 1 + (text[stop] == _QUOTE), end + 1
        if text[stop] == _QUOTE:
            stop = stop + 1 if delimiter == _SPACE else _skip_padding(text, stop + 1, delimiter)
            if _ends_cell(text[stop], delimiter):
                return stop, end
        elif delimiter != _TAB:  # between tabs a lone quotation mark is usually just text
            return stop, -1
    end = size
    while not _ends_cell(text[at], delimiter):
        cells[size] = _HIDDEN[text[at]]
        size += 1
        end = size if text[at] > _SPACE else end
        at += 1
    return at, end
