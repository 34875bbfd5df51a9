"""The column that says how often each row counts, in a table of cases or of texts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.text.tables.rows import TOTALS, as_count
from lmkit.text.tables.schema import plain

Weights = str | Literal[False] | None  # the column; none; or one with a usual heading

COUNTS = "count counts frequency freq occurrences".split()
MOST_CHARACTERS = 10**15  # of all the repeats, so that sums of counts are exact in a float
_NUMERIC = re.compile(r"[-+.]?\d").match


def headings(
    weights: Weights, taken: Iterable[str], usual: Sequence[str] = COUNTS
) -> Sequence[str]:
    """Those that the column may have, the best first. The `taken` ones head other columns."""
    if weights is None:
        others = set(map(plain, taken))
        return tuple(each for each in usual if each not in others)
    if weights is not False and not (isinstance(weights, str) and weights):
        raise LmkitError(f"weights is the name of a column, or False, not {weights!r:.60}")
    return (weights,) if weights else ()


def announce(name: str, heading: str) -> None:
    log.info(f"{name}: each row counts as often as its {heading!r} says (see --unweighted)")


class Repeats:
    """Reads how often each text of one table counts, a row at a time.

    A usual heading may stand above other things, as in `"frequency": "daily"`. So a column that
    the user did not choose is ignored if it holds no number at all.
    """

    def __init__(self, name: str, weights: Weights) -> None:
        self.name = name
        self.is_sought = weights is None
        self.heading = weights or ""  # known once it is chosen, or has held a number
        self.rows = self.total = self.characters = 0
        self.first_uncounted: tuple[str, Mapping[str, Any]] | None = None

    def __call__(self, text: str, place: str, cells: Mapping[str, Any]) -> int:
        """`cells` are what the row has under the `headings`; it may lack some."""
        if not self.heading:
            self.heading = _first_numeric(cells) if cells and self.is_sought else ""
            if not self.heading:
                self.first_uncounted = self.first_uncounted or (place, cells)
                return 1
            if self.first_uncounted:
                raise self._no_count(*self.first_uncounted)
        if not self.rows:
            announce(self.name, self.heading)
        if (count := as_count(_written(cells.get(self.heading)))) is None:
            raise self._no_count(place, cells)
        if count == self.total and self.rows > 1 and text.strip().casefold() in TOTALS:
            raise LmkitError(f"{place}: this is the others' total; remove it")
        self.rows += 1
        self.total += count
        self.characters += count * len(text)
        if max(self.total, self.characters) > MOST_CHARACTERS:
            raise LmkitError(
                f"{place}: with a {self.heading!r} of {count:.6g}, the repeated rows have over "
                f"{MOST_CHARACTERS:.0e} characters; divide the counts, or give --unweighted"
            )
        return count

    def _no_count(self, place: str, cells: Mapping[str, Any]) -> LmkitError:
        written = _written(cells.get(self.heading))
        found = f"the {self.heading!r} is {written!r:.40}" if written else f"no {self.heading!r}"
        return LmkitError(
            f"{place}: {found}; write a whole number from 0 up in plain digits, such as 21500, "
            "or name another column with --weights, or give --unweighted"
        )


def _first_numeric(cells: Mapping[str, Any]) -> str:
    return next((heading for heading, value in cells.items() if _NUMERIC(_written(value))), "")


def _written(value: Any) -> str:
    return "" if value is None else str(value).strip()
