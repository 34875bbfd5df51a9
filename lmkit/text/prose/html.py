"""The prose of HTML, in its place."""

import re
from collections.abc import Mapping
from itertools import accumulate

from lmkit.text.prose.directives import FRONT_MATTER
from lmkit.text.prose.elements import PHRASING, ElementReader
from lmkit.text.prose.mask import BLOCK, INLINE, MARKUP, SHOWN, Mask, Prose

CODE_ELEMENTS = frozenset("code kbd math pre samp script style svg textarea tt var".split())

_INLINE_CODE = frozenset("code kbd math samp span tt var".split())
_CODE_CLASS = re.compile(r"\b(?:code|highlight|math|mermaid|sig)\b")
_ALWAYS_CLOSED = frozenset("div span table h1 h2 h3 h4 h5 h6".split())
_PROGRAM = re.compile(r"<\?(?:php|=).*?(?:\?>|\Z)|<%.*?(?:%>|\Z)", re.DOTALL)
_OPENING = re.compile(r"\{[{%#]|\\[(\[]|\$\$")
_CLOSING = {"{{": "}}", "{%": "%}", "{#": "#}", "\\(": "\\)", "\\[": "\\]", "$$": "$$"}


def html_prose(text: str) -> Prose:
    mask = Mask(text)
    source = FRONT_MATTER.sub(lambda found: "<!--".ljust(len(found[0]) - 3) + "-->", mask.source)
    source = _PROGRAM.sub(lambda found: "." * len(found[0]), source)
    show_html(mask, source, 0)
    for found in _PROGRAM.finditer(mask.source):
        mask.paint(*found.span(), BLOCK)
    _hide_templates(mask)
    return mask.prose()


def show_html(mask: Mask, html: str, offset: int) -> None:
    """Shows the text of the elements in `html`, which starts at `offset`."""
    _Reader(mask, html, offset).read(html)


def _hide_templates(mask: Mask) -> None:
    """Template tags and mathematics, which are text to the parser."""
    place, unclosed = 0, set()
    while opening := _OPENING.search(mask.source, place):
        place = opening.end()
        if mask.shows(opening.start()) and opening[0] not in unclosed:
            end = mask.source.find(_CLOSING[opening[0]], place)
            if end < 0:
                unclosed.add(opening[0])
            else:
                place = end + 2
                mask.paint(opening.start(), place, INLINE if opening[0] in ("{{", "\\(") else BLOCK)


class _Reader(ElementReader):
    """The parser says where each event starts, so each is painted when the next one comes."""

    def __init__(self, mask: Mask, source: str, offset: int) -> None:
        super().__init__()
        self.mask = mask
        self.starts = [*accumulate((len(line) + 1 for line in source.split("\n")), initial=offset)]
        self.start, self.end, self.kind = offset, offset + len(source), BLOCK
        self.is_value = False  # whether the text is what a form will send

    def read(self, html: str) -> None:
        super().read(html)
        self._begin(BLOCK)

    def _begin(self, kind: bytes) -> None:
        line, column = self.getpos()
        place = min(self.starts[line - 1] + column, self.end)
        self.mask.paint(self.start, place, self.kind)
        if self.hidden:
            kind = INLINE if self.hidden in _INLINE_CODE else BLOCK
        self.start, self.kind = place, kind

    def hides(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        is_marked = tag in _ALWAYS_CLOSED and _CODE_CLASS.search(attributes.get("class") or "")
        return bool(is_marked) or tag in CODE_ELEMENTS or attributes.get("translate") == "no"

    def handle_tag(self, tag: str) -> None:
        self.is_value = False
        self._begin(MARKUP if tag in PHRASING else BLOCK)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        super().handle_starttag(tag, attrs)
        self.is_value = tag == "option" and "value" not in dict(attrs)

    def handle_data(self, data: str) -> None:
        self._begin(BLOCK if self.is_value else SHOWN)

    def handle_comment(self, data: str) -> None:
        self._begin(MARKUP)

    def handle_decl(self, decl: str) -> None:
        self._begin(BLOCK)

    handle_pi = handle_decl  # type: ignore[assignment]
