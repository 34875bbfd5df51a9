"""Finds how a table is laid out from its opening: the delimiter, the header and the columns."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.text.tables.rows import SPACES, Row, has_quoting, is_number, split, trimmed
from lmkit.text.tables.schema import COMMON_HEADINGS, MOST_WORDS, WEIGHT, Schema, plain

SAMPLE_ROWS = 200
HEADER_WITHIN = 20  # rows
MOST_TITLES = 5  # rows; below more that could be data, a row of headings is data too
_RULE = re.compile(r"[ |:]*+--[-|: ]*+\n?")  # under the header of a Markdown table
_DELIMITER_WEIGHTS = {"\t": 2, SPACES: 0.6}  # names often hold spaces and seldom tabs


class Layout(NamedTuple):
    delimiter: str
    start: int  # how many lines come before the data
    header: list[str]  # empty if there is none
    width: int
    places: dict[str, int]  # of the columns that were found
    first: Row | None = None  # the first row, if it is data only because it named no columns
    is_odd: bool = False  # whether that is written unlike the others


class _Score(NamedTuple):
    """How much a row looks like a header. Scores compare field by field."""

    suffices: bool  # it names every required column, or stands above numbers
    known_headings: int
    is_above_numbers: bool


class _Candidate(NamedTuple):
    score: _Score
    line: int
    delimiter: str
    cells: list[str]
    below: list[list[str]]
    places: list[list[int] | None]  # of the required columns


def find_layout(
    lines: Sequence[str], name: str, schema: Schema, header: bool | None = None
) -> Layout:
    """From the first lines, with their ends. `header` says whether there is one, if that is known.

    A row with known headings is the header, and settles the delimiter. Failing that, the delimiter
    is the one that cuts the most rows alike, and the first row after any title is judged by its shape.
    """
    text = "".join(lines)
    default, *others = schema.delimiters
    tried = [default, *(each for each in others if each in text)]
    samples = {each: _opening(lines, each) for each in tried}
    delimiter = max(samples, key=lambda each: _consistency(samples[each], each, schema))
    if header is not False and (found := _named_header(samples, delimiter, name, schema)):
        _skip_to_header(found, samples[found.delimiter], name, schema)
        has_rule = _RULE.fullmatch("".join(lines[found.start : found.start + 1]))
        return found._replace(start=found.start + bool(has_rule))
    width = _usual_width(samples[delimiter], delimiter, schema)
    if not samples[delimiter]:
        return Layout(delimiter, len(lines), [], width, {})
    start, rows = _skip_titles(samples[delimiter], width, delimiter, name, schema)
    line, cells = rows[0]
    below = [cells for _, cells in rows[1:]]
    place = f"{name}, line {line}"
    if schema.header == "required":
        return with_header(cells, below, place, schema, delimiter, line)
    if header is None and schema.header == "any" and _is_above_numbers(cells, below, schema):
        log.info(f"{place}: taken for a header")
        header = True
    if header:
        return with_header(cells, below, place, schema, delimiter, line, in_order=True)
    if not schema.order:
        width = min(width, len(schema.columns if schema.header == "any" else schema.required))
    places = dict(zip(schema.columns, schema.order or range(width), strict=False))
    first = None if schema.is_chosen or header is False else rows[0]
    width = max(width, 1 + max(places.values()))
    return Layout(delimiter, start, [], width, places, first, _is_odd(rows, schema))


def _skip_titles(
    rows: list[Row], width: int, delimiter: str, name: str, schema: Schema
) -> tuple[int, list[Row]]:
    """The line of the last title, or 0, and the rows below it. If all look like titles, none is."""
    for count, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        is_row = schema.has_short_rows and not _is_comment(cells)
        if is_row or not _is_title(cells, width, delimiter):
            _announce_titles(rows[:count], name)
            return rows[count - 1][0] if count else 0, rows[count:]
    return 0, rows


def _skip_to_header(layout: Layout, rows: list[Row], name: str, schema: Schema) -> None:
    """Only titles may be skipped, so anything else above the header is refused."""
    at = [line for line, _ in rows].index(layout.start)
    for line, cells in _data_above(rows, at, layout.delimiter, schema):
        as_data = f"; if line {layout.start} is data too, choose the columns by number"
        raise LmkitError(
            f"{name}, line {line}: {', '.join(cells)!r:.80} may be a title or data, above the "
            f"header in line {layout.start}; remove a title, or move the header to the top"
            + as_data
            * (schema.header == "any")
        )
    _announce_titles(rows[:at], name)


def _announce_titles(titles: list[Row], name: str) -> None:
    for line, _ in titles:
        log.info(f"{name}, line {line}: passed over as a title")


def _data_above(rows: list[Row], at: int, delimiter: str, schema: Schema) -> list[Row]:
    """The rows above a header that could be data. All others there are titles."""
    width, below = len(rows[at][1]), [cells for _, cells in rows[at + 1 :]]
    return [
        (line, cells)
        for line, cells in rows[:at]
        if (len(cells) == width or schema.header != "required")  # or it may be of another table
        and not (_is_title(cells, width, delimiter) or _is_above_numbers(cells, below))
    ]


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


def _opening(lines: Sequence[str], delimiter: str) -> list[Row]:
    rows = split(lines, delimiter, has_quoting(lines, delimiter))
    return [(line, trimmed(cells)) for line, cells in itertools.islice(rows, SAMPLE_ROWS)]


def _widths(rows: list[Row], delimiter: str, schema: Schema) -> Counter[int]:
    """How many rows have each number of cells from 2 up.

    Names may hold any delimiter, so in a list only a name followed by a number counts as two cells.
    """
    widths = (len(cells) for _, cells in reversed(rows))
    if schema.is_list and delimiter != "\t":
        cut = [2 for _, cells in rows if len(cells) == 2 and is_number(cells[1])]
        return Counter(cut if 2 * len(cut) >= len(rows) else [])
    return Counter(width for width in widths if width > 1)


def _consistency(rows: list[Row], delimiter: str, schema: Schema) -> float:
    """How many rows a delimiter cuts into the same number of cells, weighted by its prior."""
    most = max(_widths(rows, delimiter, schema).values(), default=0)
    return most * _DELIMITER_WEIGHTS.get(delimiter, 1)


def _usual_width(rows: list[Row], delimiter: str, schema: Schema) -> int:
    widths = _widths(rows, delimiter, schema)
    usual = max(widths, key=widths.__getitem__, default=1)
    return max(usual, len(schema.columns if schema.is_list else schema.required))


def _named_header(
    samples: dict[str, list[Row]], likeliest: str, name: str, schema: Schema
) -> Layout | None:
    """The row of the opening that is most like a header, under any delimiter."""
    candidates = []
    for delimiter, rows in samples.items():
        for at, (line, cells) in enumerate(rows[:HEADER_WITHIN]):
            fits = all(len(row) == len(cells) for _, row in rows[at + 1 : at + 2])
            if delimiter == SPACES and not (fits and likeliest == SPACES):  # any title has spaces
                continue
            if _may_be_header(rows, at, delimiter, schema) and (
                cells[1:] or _is_lone_column(samples, line, schema)
            ):
                below = [cells for _, cells in rows[at + 1 :]]
                named = schema.named(cells)
                above_numbers = _is_above_numbers(cells, below)
                suffices = schema.is_complete(named) or above_numbers
                score = _Score(suffices, schema.known(cells), above_numbers)
                places = [named.get(each) for each in schema.required]
                candidates.append(_Candidate(score, line, delimiter, cells, below, places))
    if not candidates:
        return None
    # Rows that lie far below one that would do are data, whatever words they have.
    earliest = min((each.line for each in candidates if each.score.suffices), default=math.inf)
    near = [each for each in candidates if each.line <= earliest + MOST_TITLES]
    best = max(near, key=lambda each: (each.score, -each.line, len(each.cells)))
    if schema.header == "required" and not schema.is_chosen and best.score.suffices:
        for each in near:
            if each.score == best.score and each.line > best.line and each.places != best.places:
                doubt = f"line {best.line} or line {each.line} may be the header"
                raise schema.ambiguity(name, doubt)
    place = f"{name}, line {best.line}"
    return with_header(best.cells, best.below, place, schema, best.delimiter, best.line)


def _may_be_header(rows: list[Row], at: int, delimiter: str, schema: Schema) -> bool:
    """Data can hold the words of headings too.

    So a row that has data above it, or only some words of the headings, may be the header only if
    no other row repeats its headings or would do as well.
    """
    _, cells = rows[at]
    if schema.header == "required":
        if schema.is_chosen:
            return schema.is_complete(schema.named(cells))
        return schema.known(cells) > 0 and not _is_data_with_heading(rows, at, schema)
    is_exact = schema.is_complete(exact := schema.named(cells))
    if schema.header == "named":
        return 2 * len(exact) >= len(schema.required)
    named = schema.named(cells, loosely=not schema.is_list)
    if not schema.is_complete(named) or any(map(is_number, cells)):
        return False
    above = _data_above(rows, at, delimiter, schema)
    if is_exact and not above:
        return True
    others = [row for _, row in rows if row != cells]
    return not (
        schema.is_chosen
        or len(above) > (MOST_TITLES if cells[1:] else 0)
        or any(row[i : i + 1] == [cells[i]] for i, *_ in named.values() for row in others)
        or any(schema.is_complete(schema.named(row, loosely=True)) for row in others)
    )


def _is_data_with_heading(rows: list[Row], at: int, schema: Schema) -> bool:
    """As `ann,text,Hello` is under `sender,kind,message`, which is then no title."""
    (line_above, above), (line, cells) = rows[max(at - 1, 0)], rows[at]
    if line != line_above + 1 or len(above) < max(len(cells), 2) or schema.known(cells) > 1:
        return False
    column = next(place for place, cell in enumerate(cells) if schema.known([cell]))
    recurs = any(row != cells and row[column : column + 1] == [cells[column]] for _, row in rows)
    return recurs or any(cell[:1].isdigit() or len(cell.split()) > MOST_WORDS for cell in cells)


def _is_lone_column(samples: dict[str, list[Row]], line: int, schema: Schema) -> bool:
    """Whether a row of one cell heads a column. It is a title if the rows below form a table."""
    if schema.header != "required" or schema.is_chosen:
        return len(schema.required) == 1
    below = ([len(cells) for number, cells in rows if number > line] for rows in samples.values())
    return not any(widths[1:] and min(widths) == max(widths) > 1 for widths in below)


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


def _is_odd(rows: list[Row], schema: Schema) -> bool:
    """Whether the first row has a heading, or capitals or spaces where no other row has them."""
    (line, cells), below = rows[0], [cells for _, cells in rows[1:]]
    if any(map(is_number, cells)) or not below:
        return False

    def stands_out(at: int) -> bool:
        column = [row[at] for row in below if row[at:]]
        return (cells[at][:1].isupper() and not any(cell[:1].isupper() for cell in column)) or (
            " " in cells[at] and (rows[1][0] > line + 1 or not any(" " in cell for cell in column))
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
