"""Reads the columns of a table, from a file as people type or export it, or from a data frame."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.text.tables import frames
from lmkit.text.tables.delimiters import SAMPLE_ROWS
from lmkit.text.tables.layout import (
    Layout,
    check_first_row,
    find_layout,
    require_columns,
    with_header,
)
from lmkit.text.tables.rows import DELIMITERS, SAMPLE, Row, has_quoting, is_total, split, trimmed
from lmkit.text.tables.schema import WEIGHT, Schema

_COMMENT = re.compile(r"[ \t]*(?:#|%[\s%])")
_UNNAMED = re.compile(r"(?:column_|f)?\d+")  # as data frames call columns that were given no name
# A quoted cell, and any spaces after it, where CSV allows none.
_PADDED = re.compile(r'(?m)((?:^|[\t,;|]) *+"(?:[^"]++|"")*+")(?: ++(?=[,;|]|$))?')


class Table(NamedTuple):
    name: str
    schema: Schema
    layout: Layout
    lines: Sequence[int]  # or the rows of a data frame
    columns: dict[str, list[str]]  # those that were found; a cell that is missing is empty

    def place(self, row: int) -> str:
        return f"{self.name}, {'line' if self.layout.delimiter else 'row'} {self.lines[row]}"

    def check_first_row(self, is_data: bool | None) -> None:
        check_first_row(self.layout, self.name, self.schema, is_data)


def read_table(source: Any, schema: Schema, encoding: str | None = None) -> Table:
    """All of a file or a data frame."""
    if frames.is_frame(source):
        layout, found = _frame_columns(source, schema)
        columns = {name: list(map(_written, frames.values(each))) for name, each in found.items()}
        count = max(map(len, columns.values()), default=0)
        return Table(frames.NAME, schema, layout, range(1, count + 1), columns)
    name, text = files.describe(source), decoding.read_text(source, encoding)
    text = _PADDED.sub(r"\1", text) if '" ' in text else text
    lines = list(uncommented(unfenced(text).split("\n"), schema))
    layout = find_layout(sample(iter(lines)), name, schema)
    quotes = has_quoting(lines[layout.start :], layout.delimiter, is_all=True)
    numbers, rows = [], []
    for line, cells in data_rows(lines, name, layout, quotes):
        cells = trimmed(cells if quotes else map(_unquoted, cells))
        if cells != layout.header:  # as where files were joined
            numbers.append(line)
            rows.append(cells)
    if rows:
        require_columns(layout, name, schema)
        if is_total(rows[-1], rows[:-1]):
            raise LmkitError(f"{name}, line {numbers[-1]}: this is the others' total; remove it")
    places = layout.places if rows else dict.fromkeys(schema.required, 0)
    columns = {
        column: [row[at] if at < len(row) else "" for row in rows] for column, at in places.items()
    }
    return Table(name, schema, layout, numbers, columns)


def unfenced(text: str) -> str:
    """Blank in place of the fences around a table that was pasted from Markdown."""
    return re.sub(r"(?m)^```\w*$", "", text) if "`" in text else text


def uncommented(lines: Iterable[str], schema: Schema) -> Iterator[str]:
    """With their ends, and blank in place of comments."""
    return ("\n" if schema.has_comments and _COMMENT.match(each) else each + "\n" for each in lines)


def sample(lines: Iterator[str]) -> list[str]:
    """The lines that a layout is found from: SAMPLE more after the first that is not blank."""
    taken = []
    for line in lines:
        taken.append(line)
        if not line.isspace():
            break
    return [*taken, *itertools.islice(lines, SAMPLE)]


def data_rows(lines: Iterable[str], name: str, layout: Layout, quotes: bool) -> Iterator[Row]:
    """The rows below the header, out of all the lines. None is wider than the table."""
    width, data = layout.width, itertools.islice(lines, layout.start, None)
    for row in split(data, layout.delimiter, quotes, name, layout.start):
        if len(row[1]) > width and (found := len(trimmed(row[1]))) > width:
            raise width_error(f"{name}, line {row[0]}", found, layout)
        yield row


def width_error(place: str, found: int, layout: Layout) -> LmkitError:
    between = DELIMITERS.get(layout.delimiter, "spaces")
    remedy = "quote cells that hold those, or name every column in a header"
    return LmkitError(
        f"{place}: expected {layout.width} with {between} between, but found {found} "
        f"cell{'s' * (found > 1)}; {remedy if found > layout.width else 'fill in the rest'}"
    )


def frame_rows(frame: Any, schema: Schema) -> Iterator[tuple[Any, ...]]:
    """A frame's rows, with their own values in the schema's order. A missing value is an error."""
    _, found = _frame_columns(frame, schema)
    columns = (frames.values(found[name]) for name in schema.columns if name in found)
    for number, row in enumerate(zip(*columns, strict=True), 1):
        if None in row:
            raise LmkitError(f"{frames.NAME}, row {number}: a cell is empty; fill it in or drop it")
        yield row


def _frame_columns(frame: Any, schema: Schema) -> tuple[Layout, dict[str, Any]]:
    """The frame's own columns, by the schema's names for them."""
    columns = frames.columns(frame)
    header = [name for name, _ in columns]
    heads = (itertools.islice(frames.values(column), SAMPLE_ROWS) for _, column in columns)
    below = [list(map(_written, row)) for row in zip(*heads, strict=True)]
    # Unknown headings are taken in order for links, but not for two texts, which come either way.
    in_order = all(map(_UNNAMED.fullmatch, header)) or WEIGHT in schema.optional
    fits = len(schema.required) <= len(header) <= len(schema.columns)
    layout = with_header(
        header, below, frames.NAME, schema, in_order=in_order and fits and schema.header == "any"
    )
    require_columns(layout, frames.NAME, schema)
    if max(layout.places.values(), default=0) >= len(header):
        raise LmkitError(f"{frames.NAME} has only {len(header)} columns; choose among those")
    return layout, {name: columns[at][1] for name, at in layout.places.items()}


def _written(value: Any) -> str:
    """A frame's value as a cell. 3.0 is 3, since a gap turns a column of integers to floats."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _unquoted(cell: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell)
    return quoted[1].replace('""', '"') if quoted else cell
