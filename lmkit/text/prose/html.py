"""The prose of HTML, from the standard library's parser."""

import re
from html.parser import HTMLParser
from itertools import accumulate

from lmkit.text.prose.directives import FRONT_MATTER
from lmkit.text.prose.mask import BLOCK, INLINE, MARKUP, SHOWN, Mask, Prose

CODE_ELEMENTS = frozenset("code kbd math pre samp script style svg textarea tt var".split())

_PHRASING = frozenset(
    "a abbr b bdi bdo big cite del dfn em font i ins mark q s small span strong sub sup time u "
    "wbr".split()
)
_INLINE_CODE = frozenset("code kbd math samp span tt var".split())
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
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
    html = html.replace("<![", "<!.")  # a comment in HTML, but some Pythons raise on it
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


class _Reader(HTMLParser):
    """The parser says where each event starts, so each is painted when the next one comes."""

    def __init__(self, mask: Mask, source: str, offset: int) -> None:
        super().__init__(convert_charrefs=True)
        self.mask = mask
        self.starts = [*accumulate((len(line) + 1 for line in source.split("\n")), initial=offset)]
        self.start, self.end, self.kind = offset, offset + len(source), BLOCK
        self.element, self.depth = "", 0  # the open element that holds no prose, and its nesting
        self.is_value = False  # whether the text is what a form will send

    def read(self, source: str) -> None:
        self.feed(source + "<br>")  # ends the last text; close() would show an unfinished tag
        self._begin(BLOCK)

    def _begin(self, kind: bytes) -> None:
        line, column = self.getpos()
        place = min(self.starts[line - 1] + column, self.end)
        self.mask.paint(self.start, place, self.kind)
        if self.depth:
            kind = INLINE if self.element in _INLINE_CODE else BLOCK
        self.start, self.kind = place, kind

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self.is_value = tag == "option" and "value" not in attributes
        is_code = tag in CODE_ELEMENTS or attributes.get("translate") == "no"
        if tag in _ALWAYS_CLOSED and _CODE_CLASS.search(attributes.get("class") or ""):
            is_code = True
        if not self.depth and is_code and tag not in _VOID:
            self.element, self.depth = tag, 1
        elif self.depth and tag == self.element:
            self.depth += 1
        self._begin(MARKUP if tag in _PHRASING else BLOCK)

    def handle_endtag(self, tag: str) -> None:
        self.is_value = False
        self._begin(MARKUP if tag in _PHRASING else BLOCK)
        if self.depth and tag == self.element:
            self.depth -= 1

    def handle_data(self, data: str) -> None:
        self._begin(BLOCK if self.is_value else SHOWN)

    def handle_comment(self, data: str) -> None:
        self._begin(MARKUP)

    def handle_decl(self, decl: str) -> None:
        self._begin(BLOCK)

    handle_pi = handle_decl  # type: ignore[assignment]
