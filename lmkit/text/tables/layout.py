"""Finds a table's header, and the places of its columns.

The header is the row near the top that names the columns; of several, the one with most headings.
Rows above it are skipped as titles, unless they could be data. If one could, or if two rows are
equally good headers, the table is refused with the option that settles it.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.text.tables import delimiters
from lmkit.text.tables.delimiters import Samples
from lmkit.text.tables.rows import SPACES, Row, is_number
from lmkit.text.tables.schema import COMMON_HEADINGS, WEIGHT, Schema, plain

HEADER_WITHIN = 20  # rows
_RULE = re.compile(r"[ |:]*+--[-|: ]*+\n?")  # under the header of a Markdown table


class Layout(NamedTuple):
    delimiter: str
    start: int  # how many lines come before the data
    header: list[str]  # empty if there is none
    width: int
    places: dict[str, int]  # of the columns that were found
    first: Row | None = None  # the first row, if it is data only because it named no columns
    is_odd: bool = False  # whether that is written unlike the others


class _Candidate(NamedTuple):
    """A row of the opening, as one delimiter cuts it, and the rows around it."""

    delimiter: str
    above: list[Row]
    line: int
    cells: list[str]
    below: list[list[str]]
    is_set_apart: bool  # by an empty line below it

    @classmethod
    def at(cls, row: int, rows: list[Row], delimiter: str) -> "_Candidate":
        (line, cells), *below = rows[row:]
        is_set_apart = bool(below) and below[0][0] > line + 1
        return cls(delimiter, rows[:row], line, cells, [each for _, each in below], is_set_apart)


def find_layout(
    lines: Sequence[str], name: str, schema: Schema, header: bool | None = None
) -> Layout:
    """From the first lines, with their ends. `header` says whether there is one, if that is known."""
    samples = delimiters.cut_each_way(lines, schema)
    delimiter = delimiters.likeliest(samples, schema)
    if not (rows := samples[delimiter]):
        return Layout(delimiter, len(lines), [], len(schema.required), {})
    if header is not False and (top := _named_header(samples, delimiter, name, schema)):
        _refuse_data_above(top, name, schema)
        header = True
    else:
        width = delimiters.usual_width(rows, delimiter, schema)
        top = _Candidate.at(_count_titles(rows, width, delimiter, schema), rows, delimiter)
    for line, _ in top.above:
        log.info(f"{name}, line {line}: passed over as a title")
    place = f"{name}, line {top.line}"
    if not (_heads_the_table(top, place, schema) if header is None else header):
        return _without_header(top, width, schema, is_sure=schema.is_chosen or header is False)
    start = top.line + bool(_RULE.fullmatch("".join(lines[top.line : top.line + 1])))
    in_order = schema.header == "any"
    return with_header(top.cells, top.below, place, schema, top.delimiter, start, in_order)


def _named_header(samples: Samples, likeliest: str, name: str, schema: Schema) -> _Candidate | None:
    """Under any delimiter, so that a header settles that too."""

    def places(row: _Candidate) -> list[list[int] | None]:
        return list(map(schema.named(row.cells).get, schema.required))

    found = sorted(_naming_rows(samples, likeliest, schema), key=lambda r: (r.line, -len(r.cells)))
    most = max((schema.known(row.cells) for row in found), default=0)
    best = [row for row in found if schema.known(row.cells) == most]
    for row in best:
        if row.line > best[0].line and places(row) != places(best[0]) and not schema.is_chosen:
            doubt = f"line {best[0].line} or line {row.line} may be the header"
            raise schema.ambiguity(name, doubt)
    return best[0] if best else None


def _naming_rows(samples: Samples, likeliest: str, schema: Schema) -> Iterator[_Candidate]:
    for delimiter, rows in samples.items():
        for at in range(min(len(rows), HEADER_WITHIN)):
            row = _Candidate.at(at, rows, delimiter)
            fits = all(len(cells) == len(row.cells) for cells in row.below[:1])
            if delimiter == SPACES and not (fits and likeliest == SPACES):  # any title has spaces
                continue
            is_row = len(row.cells) > 1 or _is_lone_column(samples, row.line, schema)
            if is_row and _names_the_columns(row, schema):
                yield row


def _names_the_columns(row: _Candidate, schema: Schema) -> bool:
    if schema.order or any(map(is_number, row.cells)):
        return False
    if schema.is_complete(named := schema.named(row.cells)):
        return True
    if schema.is_chosen or schema.is_list:
        return False
    if schema.header == "any":
        return _names_them_loosely(row, schema)
    # A header that lacks some is found all the same, so that the error can say which.
    is_known = bool(schema.known(row.cells)) and _is_above_numbers(row.cells, row.below)
    return is_known or 2 * len(named.keys() & schema.required) >= len(schema.required)


def _names_them_loosely(row: _Candidate, schema: Schema) -> bool:
    """By a word of each heading, as in `Customer question`, unless the data is like that too."""
    if not schema.is_complete(named := schema.named(row.cells, loosely=True)):
        return False
    data = [each for each in [*(cells for _, cells in row.above), *row.below] if each != row.cells]
    recurs = any(each[i : i + 1] == [row.cells[i]] for i, *_ in named.values() for each in data)
    return not (recurs or any(schema.is_complete(schema.named(each, True)) for each in data))


def _is_lone_column(samples: Samples, line: int, schema: Schema) -> bool:
    """Whether a row of one cell heads a column. It is a title if the rows below form a table."""
    if schema.is_list or len(schema.required) > 1:
        return False
    below = ([len(cells) for number, cells in rows if number > line] for rows in samples.values())
    return schema.is_chosen or not any(each[1:] and min(each) == max(each) > 1 for each in below)


def _refuse_data_above(header: _Candidate, name: str, schema: Schema) -> None:
    width = len(header.cells)
    for line, cells in header.above:
        is_title = _is_title(cells, width, header.delimiter)
        is_of_other_table = schema.header == "required" and len(cells) != width
        if not (is_title or is_of_other_table or _is_above_numbers(cells, header.below)):
            doubt = (
                f"{', '.join(cells)!r:.80} may be a title or data, above the header in line "
                f"{header.line}; remove a title"
            )
            can_choose = schema.option and not schema.is_chosen
            raise LmkitError(
                f"{name}, line {line}: {doubt}, or "
                + (schema.remedy if can_choose else "move the header to the top")
            )


def _count_titles(rows: list[Row], width: int, delimiter: str, schema: Schema) -> int:
    """Of a table with no known header. If all its opening looks like titles, none is."""
    for count, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        is_row = schema.has_short_rows and not _is_comment(cells)
        if is_row or not _is_title(cells, width, delimiter):
            return count
    return 0


def _heads_the_table(top: _Candidate, place: str, schema: Schema) -> bool:
    """Whether the first row is a header, where none stood out as that."""
    if schema.header == "required" or schema.is_complete(schema.named(top.cells)):
        return True
    if is_header := schema.header == "any" and _is_above_numbers(top.cells, top.below, schema):
        log.info(f"{place}: taken for a header")
    return is_header


def _without_header(top: _Candidate, width: int, schema: Schema, is_sure: bool) -> Layout:
    if not schema.order:
        width = min(width, len(schema.columns if schema.header == "any" else schema.required))
    places = dict(zip(schema.columns, schema.order or range(width), strict=False))
    width, start = max(width, 1 + max(places.values())), top.above[-1][0] if top.above else 0
    first = None if is_sure else (top.line, top.cells)
    return Layout(top.delimiter, start, [], width, places, first, _is_odd(top, schema))


def with_header(
    header: list[str],
    below: Sequence[Sequence[str]],
    place: str,
    schema: Schema,
    delimiter: str = "",
    start: int = 0,
    in_order: bool = False,
) -> Layout:
    """The layout under a given header. If that lacks the usual words, columns may go `in_order`."""
    named = schema.named(header, schema.header == "any" and not schema.is_list)
    places = {name: found[0] for name, found in named.items()}
    if schema.order:
        places = dict(zip(schema.columns, schema.order, strict=False))
    elif twice := [name for name, found in named.items() if found[1:]]:
        raise schema.ambiguity(place, f"several columns may be the {twice[0]!r}")
    elif in_order and not schema.is_complete(named):
        first = int(_is_index(header[0]) and len(header) > len(schema.required))
        usual = dict(zip(schema.required, itertools.count(first)))
        if any(usual.get(name, first + len(usual)) != at for name, at in places.items()):
            raise schema.ambiguity(place, f"the header lacks {' or '.join(schema.required)}")
        places |= usual
    if schema.header == "any" and WEIGHT in schema.columns.keys() - places and not schema.order:
        spare = [
            at
            for at, heading in enumerate(header)
            if not (
                at in places.values() or _is_index(heading) or plain(heading) in COMMON_HEADINGS
            )
        ]
        # The one further column of numbers is the weight, as it would be with no header.
        if len(spare) == 1 and any(is_number("".join(row[spare[0] :][:1])) for row in below):
            log.info(f"{place}: the column {header[spare[0]]!r} is taken for the weight")
            places[WEIGHT] = spare[0]
        elif spare:
            log.info(f"{place}: no column is named weight, so all rows weigh the same")
    return Layout(delimiter, start, header, len(header), places)


def _is_index(heading: str) -> bool:
    """pandas and R write row numbers under an empty heading, which pandas reads back as this."""
    return heading in ("", "Unnamed: 0")


def _is_title(cells: list[str], width: int, delimiter: str) -> bool:
    """A title is one cell, a comment or a phrase. Any other row of the wrong width is an error."""
    is_phrase = delimiter == SPACES and len(cells) > width and not all(map(is_number, cells[2:]))
    return is_phrase or len(cells) == 1 < width or _is_comment(cells)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ")


def _is_above_numbers(
    cells: list[str], below: Sequence[list[str]], schema: Schema | None = None
) -> bool:
    """Whether a row has no number, and yet a column below it has nothing else.

    Names of pages may be numbers, so a schema's required columns count only if all are numeric.
    """
    if not below or any(map(is_number, cells)) or not all(cells[1:]):
        return False
    columns = [all(map(is_number, each)) for each in zip(*below, strict=False)][: len(cells)]
    count = len(schema.required) if schema else 0
    return any(columns[count:]) or (len(columns) >= count > 0 and all(columns[:count]))


def _is_odd(top: _Candidate, schema: Schema) -> bool:
    """Whether the first row has a heading, or capitals or spaces where no other row has them."""
    cells, below = top.cells, top.below
    if any(map(is_number, cells)) or not below:
        return False

    def stands_out(at: int) -> bool:
        column = [row[at] for row in below if row[at:]]
        return (cells[at][:1].isupper() and not any(cell[:1].isupper() for cell in column)) or (
            " " in cells[at] and (top.is_set_apart or not any(" " in cell for cell in column))
        )

    named, next_named = (schema.named(row, not schema.is_list) for row in (cells, below[0]))
    return bool(schema.known(cells) or len(named) > len(next_named)) or all(
        map(stands_out, range(len(cells)))
    )


def require_columns(layout: Layout, name: str, schema: Schema) -> None:
    for column, headings in schema.required.items():
        if column not in layout.places:
            place = f"{name}, line {layout.start}" if layout.start else name
            listed = f"{', '.join(layout.header):.300}"
            if schema.header == "any":
                raise schema.ambiguity(place, f"which of {listed} is the {column!r} is not clear")
            raise LmkitError(
                f"{place}: expected one column {headings[0]!r}, but the header has {listed}"
            )


def check_first_row(layout: Layout, name: str, schema: Schema, is_data: bool | None) -> None:
    """Refuse what may be a header in unknown words.

    `is_data` is the caller's verdict from the row's content; with None, its form decides.
    """
    if layout.first and (is_data is False or (is_data is None and layout.is_odd)):
        line, cells = layout.first
        doubt = f"{', '.join(cells)!r:.80} may be a title (if so, remove it), a header or data"
        raise schema.ambiguity(f"{name}, line {line}", doubt)
