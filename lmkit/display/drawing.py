"""A network as cards and arrows, and that as SVG.

Styles are attributes, so they leak into no page. The font is monospaced, so its widths are known.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from lmkit.display.layout import MARGIN, Arrow, Box, Layout, lay_out
from lmkit.display.tables import columns, escaped, figure, if_possible, in_columns
from lmkit.runtime.terminal import visible_line

MOST_BARS = 6
MOST_COLUMNS = 28  # of a text on a card
COLUMN, LINE, PADDING, BAR = 7.3, 17, 8, 56  # pixels
INK, FAINT, ACCENT, TRACK = "#1a2130", "#667085", "#2456c9", "#e6eaf2"

Role = Literal["observed", "hidden", "pruned"]
_FRAMES: dict[Role, str] = {
    "observed": f'fill="#ffe9b8" stroke="{INK}" stroke-width="1.6"',
    "hidden": f'fill="#fff" stroke="{ACCENT}" stroke-width="1.2"',
    "pruned": f'fill="#f4f5f7" stroke="{FAINT}" stroke-dasharray="4 3"',
}


class Card(NamedTuple):
    name: str
    parents: Sequence[str]
    role: Role
    title: str
    notes: Sequence[str] = ()
    bars: Sequence[tuple[str, float]] = ()  # states, with their posteriors


class Drawing:
    """A notebook shows it, and `svg` is the text of its file."""

    def __init__(self, cards: Iterable[Card], in_a_row: bool = False) -> None:
        self.cards, self.in_a_row = {card.name: card for card in cards}, in_a_row

    @cached_property
    def layout(self) -> Layout:
        sizes = {name: _size(card) for name, card in self.cards.items()}
        parents = {name: card.parents for name, card in self.cards.items()}
        return lay_out(sizes, parents, self.in_a_row)

    @property
    def svg(self) -> str:
        width, height, boxes, arrows = self.layout
        roles = [role for role in _FRAMES if any(c.role == role for c in self.cards.values())]
        key = list(_key(roles, height)) if len(roles) > 1 else []
        width, height = round(max(width, 100 * len(key))), round(height + 24 * bool(key))
        pruned = {name for name, card in self.cards.items() if card.role == "pruned"}
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="lmkit-network" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" font-size="12" fill="{INK}" '
            'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">',
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
            *(_arrow(arrow, bool(pruned & {arrow.parent, arrow.child})) for arrow in arrows),
            *("".join(_card(self.cards[name], box)) for name, box in boxes.items()),
            *key,
            "</svg>",
        ]
        return "\n".join(parts)

    def _repr_svg_(self) -> str | None:
        return if_possible(lambda: self.svg)

    def __repr__(self) -> str:
        rows = [
            [title, role, ", ".join([*notes, *(f"{state} {figure(p)}" for state, p in bars)])]
            for _, _, role, title, notes, bars in self.cards.values()
        ]
        return "\n".join(in_columns(rows))


def _short(text: str) -> str:
    text = visible_line(text)
    if len(text) <= 2 * MOST_COLUMNS and columns(text) <= MOST_COLUMNS:  # an accent has no width
        return text
    starts = (text[:length] for length in range(MOST_COLUMNS, 0, -1))
    return next(start for start in starts if columns(start) < MOST_COLUMNS) + "…"


def _size(card: Card) -> tuple[float, float]:
    widths = [COLUMN * columns(_short(text)) for text in (card.title, *card.notes)]
    widths += [COLUMN * (columns(_short(state)) + 8) + BAR for state, _ in card.bars]
    return round(max(widths)) + 2 * PADDING, LINE * len(widths) + PADDING


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{style}>{escaped(_short(text))}</text>'


def _rectangle(box: Box, style: str) -> str:
    x, y, width, height = box
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {style}/>'


def _card(card: Card, box: Box) -> Iterator[str]:
    left, middle, right = box.x + PADDING, box.x + box.width / 2, box.x + box.width - PADDING
    y = box.y + LINE
    faint = f' fill="{FAINT}"' if card.role == "pruned" else ""
    yield f'<g class="{card.role}"><title>{escaped(visible_line(card.title))}</title>'
    yield _rectangle(box, f'rx="5" {_FRAMES[card.role]}')
    yield _text(middle, y, card.title, f' text-anchor="middle" font-weight="bold"{faint}')
    for state, probability in card.bars:
        y += LINE
        track = Box(right - 7 * COLUMN - BAR, y - 9, BAR, 10)
        yield _text(left, y, state)
        yield _rectangle(track, f'fill="{TRACK}"')
        yield _rectangle(track._replace(width=BAR * probability), f'fill="{ACCENT}"')
        yield _text(right, y, _percentage(probability), ' text-anchor="end"')
    for note in card.notes:
        y += LINE
        yield _text(middle, y, note, f' text-anchor="middle"{faint}')
    yield "</g>"


def _percentage(probability: float) -> str:
    """What is only unlikely is not shown as impossible."""
    if 0 < probability < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= probability < 1 else f"{probability:.1%}"


def _arrow(arrow: Arrow, is_faint: bool) -> str:
    colour = "#b8bfcc" if is_faint else "#475069"
    start, *rest = (f"{x},{y}" for x, y in arrow.curve)
    head = " ".join(f"{x},{y}" for x, y in arrow.head)
    return (
        f'<path d="M{start}C{" ".join(rest)}" fill="none" stroke="{colour}"/>'
        f'<polygon points="{head}" fill="{colour}"/>'
    )


def _key(roles: Sequence[Role], top: float) -> Iterator[str]:
    for place, role in enumerate(roles):
        x = MARGIN + 100 * place
        sample = _rectangle(Box(x, top + 4, 16, 12), f'rx="3" {_FRAMES[role]}')
        yield sample + _text(x + 22, top + 14, role, f' fill="{FAINT}"')
