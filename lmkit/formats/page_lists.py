"""Reads the lists that go with an edge list: a page on each line, perhaps with a weight."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from lmkit.runtime.errors import LmkitError
from lmkit.text.tables.reader import Table, read_table
from lmkit.text.tables.rows import DELIMITERS, SPACES, as_weights
from lmkit.text.tables.schema import WEIGHT, WEIGHTS, Choice, Schema
from lmkit.text.tokens.tokenizer import composed

_HEADINGS = [a + b for a in ("page", "node", "url", "vertex") for b in ("", "s", "id", "name")]
PAGES = Schema({"page": _HEADINGS}, {WEIGHT: WEIGHTS}, option="--pages-column", has_comments=True)
_WEIGHTED = replace(PAGES, option="--personal-columns", delimiters=[*DELIMITERS, SPACES])


def read_pages(
    source: Any, linked: Container[Any] = (), column: Choice = None, encoding: str | None = None
) -> list[str]:
    """A first row that is among the `linked` pages is no title."""
    return [page for _, page in _pages(read_table(source, PAGES.choose(column), encoding), linked)]


def read_weights(
    source: Any, linked: Container[Any] = (), columns: Choice = None, encoding: str | None = None
) -> dict[str, float]:
    """A page without a weight has 1."""
    table = read_table(source, _WEIGHTED.choose(columns), encoding)
    weights: dict[str, float] = {}
    written = [cell or "1" for cell in table.columns.get(WEIGHT, [""] * len(table.lines))]
    shares = as_weights(written, table.layout.delimiter, table.place)
    for row, page in _pages(table, linked):
        weights[page] = weights.get(page, 0) + shares[row]
    return weights


def _pages(table: Table, linked: Container[Any]) -> Iterator[tuple[int, str]]:
    for row, page in enumerate(map(composed, table.columns["page"])):
        if not row:
            table.check_first_row(page in linked or None)
        if "\n" in page:
            raise LmkitError(f"{table.place(row)}: a name spans lines; keep each page on one")
        if page:
            yield row, page
