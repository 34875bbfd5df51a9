"""Finds the delimiter of a table that has no known header: the one that cuts most rows alike."""

import itertools
from collections import Counter
from collections.abc import Sequence

from lmkit.text.tables.rows import SPACES, Row, has_quoting, is_number, split, trimmed
from lmkit.text.tables.schema import Schema

Samples = dict[str, list[Row]]  # a table's first rows, as each delimiter cuts them

SAMPLE_ROWS = 200
_PRIORS = {"\t": 2, SPACES: 0.6}  # names often hold spaces and seldom tabs


def cut_each_way(lines: Sequence[str], schema: Schema) -> Samples:
    text = "".join(lines)
    default, *others = schema.delimiters
    return {each: _opening(lines, each) for each in [default, *filter(text.__contains__, others)]}


def likeliest(samples: Samples, schema: Schema) -> str:
    def rows_alike(delimiter: str) -> float:
        widths = _widths(samples[delimiter], delimiter, schema)
        return max(widths.values(), default=0) * _PRIORS.get(delimiter, 1)

    return max(samples, key=rows_alike)


def usual_width(rows: list[Row], delimiter: str, schema: Schema) -> int:
    widths = _widths(rows, delimiter, schema)
    usual = max(widths, key=widths.__getitem__, default=1)
    return max(usual, len(schema.columns if schema.is_list else schema.required))


def _opening(lines: Sequence[str], delimiter: str) -> list[Row]:
    rows = split(lines, delimiter, has_quoting(lines, delimiter))
    return [(line, trimmed(cells)) for line, cells in itertools.islice(rows, SAMPLE_ROWS)]


def _widths(rows: list[Row], delimiter: str, schema: Schema) -> Counter[int]:
    """How many rows have each number of cells from 2 up.

    Names may hold any delimiter, so in a list only a name followed by a number counts as two cells.
    """
    if schema.is_list and delimiter != "\t":
        cut = [2 for _, cells in rows if len(cells) == 2 and is_number(cells[1])]
        return Counter(cut if 2 * len(cut) >= len(rows) else [])
    return Counter(len(cells) for _, cells in reversed(rows) if len(cells) > 1)
