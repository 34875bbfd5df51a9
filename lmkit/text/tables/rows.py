"""Cuts lines into rows of cells, as CSV does, and never lets a stray quotation mark take a row."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from lmkit.runtime.errors import LmkitError

Row = tuple[int, list[str]]  # the number of its first line, and its cells

SPACES = " "  # as a delimiter: any run of spaces and tabs
DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
LONGEST_CELL = 1 << 26  # characters
SAMPLE = 1024  # lines
TOTALS = "total", "totals", "sum"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def split(
    lines: Iterable[str], delimiter: str, quotes: bool, name: str = "", start: int = 0
) -> Iterator[Row]:
    """The rows that are not empty. The lines have their ends, and `start` others came before.

    Given the `name` of the file, a misplaced quotation mark is an error.
    """
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    rows = _reader(lines, delimiter, quotes, strict=bool(name))
    line = start + 1
    first_cells: set[str] = set()
    try:
        for cells in rows:
            if any(map(str.strip, cells)):
                is_multiline = start + rows.line_num > line
                if is_multiline and name and _swallowed_rows(cells, delimiter, first_cells):
                    raise csv.Error
                if line < SAMPLE:
                    first_cells.add(cells[0][:100])
                yield line, cells
            line = start + rows.line_num + 1
    except csv.Error:
        raise LmkitError(
            f"{name}, line {line}: a quotation mark is not closed at the end of its cell; "
            'close it, and write one within the cell as ""'
        ) from None


def _reader(lines: Iterable[str], delimiter: str, quotes: bool, strict: bool) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _swallowed_rows(cells: list[str], delimiter: str, first_cells: set[str]) -> bool:
    """Whether a cell of several lines is really whole rows, between two stray quotation marks.

    Each line must be as wide as the row, and the second begin with the next id or an earlier label.
    """
    lines = delimiter.join(cells).split("\n")
    first = lines[1].partition(delimiter)[0]
    is_next_id = first.isdecimal() and len(first) < 20 and cells[0] == str(int(first) - 1)
    return (
        len(cells) > 1
        and (is_next_id or (bool(first) and (first == cells[0] or first in first_cells)))
        and all(line.count(delimiter) == len(cells) - 1 for line in lines if line)
    )


def has_quoting(lines: Sequence[str], delimiter: str, is_all: bool = False) -> bool:
    """Between tabs, quotation marks are just text unless they are placed as CSV places them."""
    if delimiter != "\t" or not any('"' in line for line in lines):
        return True
    rows = _reader(lines, delimiter, True, strict=True)
    try:
        count = sum(1 for _ in rows)
    except csv.Error:  # which is no fault if a sample merely ends inside a cell
        if is_all or rows.line_num < max(len(lines), SAMPLE):
            return False
        count = 0
    tabs = {line.count("\t") for line in lines if not line.isspace()}
    return count == len(lines) or len(tabs) > 1 or tabs == {0}  # or else each line is a whole row


def trimmed(cells: Iterable[str]) -> list[str]:
    """Without the spaces around cells, or the empty ones at the end."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def is_number(text: str) -> bool:
    return not math.isnan(_as_number(text))


def _as_number(text: str) -> float:
    """NaN if it is none. A decimal comma is fine, unless it could as well set off thousands."""
    if "," in text and not _THOUSANDS.fullmatch(text):
        text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return math.nan


def as_count(text: str) -> int | None:
    """A whole number from 0 up, if it is one. `21.000` may be 21 or 21000, so it is none."""
    number = _as_number(text)
    is_count = number >= 0 and number.is_integer() and not _THOUSANDS.fullmatch(text)
    return int(number) if is_count else None


def is_total(cells: list[str], above: list[list[str]]) -> bool:
    """Whether a row is labelled as a total, and holds the sum of a column."""
    return (
        len(above) > 1
        and any(cell.casefold() in TOTALS for cell in cells)
        and any(
            math.isclose(_as_number(cell), sum(_as_number(row[at]) for row in above if row[at:]))
            for at, cell in enumerate(cells)
        )
    )


def as_weights(texts: Sequence[str], delimiter: str, place: Callable[[int], str]) -> list[float]:
    """A column's numbers. Where decimals follow a comma, a point may set off thousands."""
    weights = list(map(_as_number, texts))
    has_commas = delimiter == ";" or "," in "".join(texts)
    pointed = [text for text in texts if "." in text] if has_commas else []
    if pointed and all(map(_THOUSANDS.fullmatch, pointed)):
        weights[texts.index(pointed[0])] = math.nan
    for row, weight in enumerate(weights):
        if not 0 <= weight < math.inf:
            doubt = ", which can be read in two ways" * bool(_THOUSANDS.fullmatch(texts[row]))
            raise LmkitError(
                f"{place(row)}: the weight is {texts[row]!r:.40}{doubt}; "
                "write a number from 0 up, such as 1500 or 0.25"
            )
    return weights
