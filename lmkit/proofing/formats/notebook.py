"""The prose of a Jupyter notebook. Each cell is read alone, and laid back over its JSON strings."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from json import decoder, scanner
from typing import Any

from lmkit.proofing.formats.detection import format_of_language
from lmkit.proofing.formats.languages import LANGUAGES
from lmkit.proofing.formats.source import source_prose
from lmkit.text.prose.markdown import markdown_prose
from lmkit.text.prose.mask import BREAK, OBJECT, SPACE, Heading, Prose, Span, without_glued

# What stands for one character, or for a run of them as they are.
_PIECE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|[^\\]++")
_MAGIC = re.compile(r"^[ \t]*+[%!].*", re.MULTILINE)
_OTHER_LANGUAGE = re.compile(r"\s*+%%(?!time|capture|prun)")
_FILLERS = SPACE, OBJECT, BREAK


class _String(str):
    """A JSON string that knows where its content stands in the file."""

    span: Span


def notebook_prose(text: str) -> Prose:
    """What is no notebook, such as one with the marks of a merge in it, has no prose."""
    try:
        cells = list(_cells(_decoded(text)))
    except (ValueError, TypeError, LookupError, AttributeError):
        return Prose(BREAK * len(text))
    page = _Page(text)
    for strings, read in cells:
        page.add(strings, read("".join(strings)))
    return page.prose()


def _decoded(text: str) -> Any:
    def parse_string(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = decoder.scanstring(text, start, strict)  # type: ignore[attr-defined]
        string = _String(value)
        string.span = start, end - 1
        return string, end

    reader: Any = json.JSONDecoder()
    reader.parse_string = parse_string
    reader.scan_once = scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
    return reader.decode(" " + text[1:] if text.startswith("\ufeff") else text)


def _cells(notebook: Any) -> Iterator[tuple[list[_String], Callable[[str], Prose]]]:
    """The strings of each cell's source, and the reader for them."""
    metadata = notebook.get("metadata", {})
    name = metadata.get("language_info", {}).get("name")
    language = format_of_language(name or metadata.get("kernelspec", {}).get("language", "python"))

    def code_prose(source: str) -> Prose:
        if language not in LANGUAGES or _OTHER_LANGUAGE.match(source):
            return _no_prose(source)
        return source_prose(_MAGIC.sub(lambda line: " " * len(line[0]), source), language)

    readers: dict[str, Callable[[str], Prose]] = {"markdown": markdown_prose, "code": code_prose}
    for cell in notebook["cells"]:
        strings = cell["source"] if isinstance(cell["source"], list) else [cell["source"]]
        if "".join(strings):
            yield strings, readers.get(cell["cell_type"], _no_prose)


def _no_prose(source: str) -> Prose:
    return Prose(BREAK * len(source))


class _Page:
    """The file's prose so far. No edit may touch an escape, or the JSON between two strings."""

    def __init__(self, text: str) -> None:
        self.text, self.done = text, 0
        self.parts: list[str] = []
        self.skipped: list[Span] = []
        self.locked: list[Span] = []
        self.headings: list[Heading] = []

    def add(self, strings: list[_String], cell: Prose) -> None:
        in_cell, in_file = [], []  # where each piece starts
        place, filler = 0, BREAK
        for string in strings:
            for piece in _PIECE.finditer(self.text, *string.span):
                self._skip(piece.start(), filler)
                in_cell.append(place)
                in_file.append(piece.start())
                if piece[0][0] == "\\":
                    filler = _filler(cell.text[place])
                    self._skip(piece.end(), filler)
                    place += 1
                else:
                    self.parts.append(cell.text[place : place + len(piece[0])])
                    place, self.done = place + len(piece[0]), piece.end()
                    filler = _filler(cell.text[place - 1])

        def moved(offset: int) -> int:
            piece = bisect_right(in_cell, offset) - 1
            return in_file[piece] + offset - in_cell[piece]

        self.locked += [(moved(start), moved(end)) for start, end in cell.locked]
        self.headings += [Heading(moved(a), moved(b), slug) for a, b, slug in cell.headings]

    def _skip(self, end: int, filler: str) -> None:
        if self.done < end:
            self.parts.append(filler * (end - self.done))
            self.skipped.append((self.done, end))
            self.done = end

    def prose(self) -> Prose:
        self._skip(len(self.text), BREAK)
        return Prose(
            without_glued("".join(self.parts)),
            tuple(sorted(self.locked + self.skipped)),
            tuple(self.headings),
            tuple(self.skipped),
        )


def _filler(shown: str) -> str:
    """For an escape of this character. A word with one in it is hidden."""
    if shown in _FILLERS:
        return shown
    return SPACE if shown.isspace() or shown in '"“”‘–—…' else OBJECT
