"""Results as columns of text and as HTML. No other module writes HTML."""

import html
from collections.abc import Callable, Iterable, Sequence
from itertools import starmap
from typing import Any, TypeVar

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.terminal import visible, visible_line

Row = TypeVar("Row")

MOST_ROWS = 200  # of a table in a notebook


def escaped(text: str) -> str:
    return html.escape(_visible_lines(text))


def _visible_lines(text: str) -> str:
    return visible(text.replace("\r\n", "\n").expandtabs())


def figure(probability: float) -> str:
    """Four decimals, unless that would show what is possible as impossible."""
    return f"{probability:.1e}" if 0 < probability < 5e-5 else f"{probability:.4f}"


def columns(text: str) -> int:
    """How wide a line with no control characters is, in a terminal or a monospaced font."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # which is slow to load

    return max(wcswidth(text), 0)


def in_columns(rows: Iterable[Sequence[Any]], numbers_from: int | None = None) -> list[str]:
    """A line for each row. The columns from `numbers_from` on are flush right."""
    cells = [[visible_line(_words(value)) for value in row] for row in rows]
    widths = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    first = len(widths) if numbers_from is None else numbers_from

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - columns(cell))
        return gap + cell if place >= first else cell + gap

    return ["  ".join(starmap(padded, enumerate(row))).rstrip() for row in cells]


def if_possible(make: Callable[[], str]) -> str | None:
    """For a notebook's hook, from which None asks for plain text instead."""
    try:
        return make()
    except LmkitError:
        return None


class Described:
    """A mixin whose `repr`, and so what the prompt shows, is its `str`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return _visible_lines(str(self))


class Explanation(Described, str):
    """A string that the prompt shows as lines."""

    __slots__ = ()


class Results(list[Row]):
    """A list of named tuples, which a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str | None:
        rows: list[Any] = self
        fields = {getattr(row, "_fields", None) for row in rows}
        return html_table(rows, *fields) if len(fields) == 1 and None not in fields else None


def html_table(rows: Sequence[Sequence[Any]], headings: Sequence[str] | None = None) -> str:
    lines = [[_cell("th", heading) for heading in headings]] if headings else []
    lines += [[_cell("td", value) for value in row] for row in rows[:MOST_ROWS]]
    table = "".join(f"<tr>{''.join(cells)}</tr>" for cells in lines)
    more = f"and {len(rows) - MOST_ROWS:,} more" if len(rows) > MOST_ROWS else ""
    return _block(f"<table>{table}</table>{more}")


def _cell(tag: str, value: Any) -> str:
    side = "right" if isinstance(value, int | float) else "left"
    return f'<{tag} style="text-align:{side};white-space:pre-wrap">{escaped(_words(value))}</{tag}>'


def _words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_words(getattr(item, "text", item)) for item in value)
    if isinstance(value, float):
        return figure(value)
    return f"{value:,}" if type(value) is int else str(value)


def html_changes(text: str, edits: Iterable[Any]) -> str:
    """A corrected text, with each edit's `original` struck out before its `replacement`."""
    parts, done, growth = [], 0, 0
    for edit in edits:
        start = edit.start + growth
        parts += [
            escaped(text[done:start]),
            f'<del style="color:#d33">{escaped(edit.original)}</del>',
            f'<ins title="{edit.probability:.0%}">{escaped(edit.replacement)}</ins>',
        ]
        done = start + len(edit.replacement)
        growth = done - edit.end
    return _block(f'<p style="white-space:pre-wrap">{"".join(parts)}{escaped(text[done:])}</p>')


def html_tree(tree: Any) -> str:
    """Each `label` over its `children`, or over its `word`."""

    def branch(node: Any) -> str:
        below = "".join(map(branch, node.children)) or f"<b>{escaped(node.word)}</b>"
        return (
            f'<div style="margin:0 4px;text-align:center">{escaped(node.label)}'
            f'<div style="display:flex;justify-content:center;border-top:1px solid">{below}</div></div>'
        )

    return _block(f'<div style="display:flex;white-space:pre">{branch(tree)}</div>')


def _block(content: str) -> str:
    """Without these classes, a notebook typesets what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
