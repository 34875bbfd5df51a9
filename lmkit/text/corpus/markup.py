"""The prose of HTML and Markdown: paragraphs apart by blank lines, without code, scripts or styles."""

import html
import re
from collections.abc import Mapping

from lmkit.text.prose.elements import ElementReader

_NOT_PROSE = frozenset(
    "script style pre template noscript noembed noframes iframe xmp svg math nav rt rp".split()
)
_NOT_PROSE_CLASSES = frozenset(
    "math-inline math-display headerlink footnote-reference footnote-definition-label".split()
)
_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary
    table td th title ul""".split()
)
_TITLE = re.compile(r"^title *[:=](.*)", re.MULTILINE)
_BARE_TAG = re.compile(f"<({'|'.join(sorted(_NOT_PROSE))}|title|textarea|plaintext)>")
# As in Pandoc, a dollar sign before a digit closes no formula: $5-$10.
_PRICES = re.compile(r'<span class="math math-inline">([^<]*+)</span>(?=\d)')
_QUOTES = "\"' "


def html_text(text: str) -> str:
    """The title comes first. Menus and blocks of code go; code inside a sentence stays."""
    paragraphs = _Paragraphs()
    paragraphs.read(text)
    joined = ("".join(parts).replace("\xad", "") for parts in paragraphs.found)
    return "\n\n".join(filter(None, (" ".join(each.split()) for each in joined)))


def markdown_text(text: str) -> str:
    """As `html_text`. Front matter goes, but for its title."""
    from lmkit.text.prose.markdown import as_html

    front_matter, page = as_html(text)
    title = _TITLE.search(front_matter)
    heading = html.escape(title[1].strip(_QUOTES)) if title else ""
    page = _PRICES.sub(r"$\1$", page)
    for tag in set(_BARE_TAG.findall(page)):
        if f"</{tag}>" not in page:  # it is only mentioned, and would swallow the rest of the page
            page = page.replace(f"<{tag}>", tag)
    return html_text(f"<h1>{heading}</h1>{page}")


class _Paragraphs(ElementReader):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[list[str]] = [[]]

    def hides(self, tag: str, attributes: Mapping[str, str | None]) -> bool:
        """Also a menu, a formula or a footnote's number, as site generators mark them."""
        return (
            tag in _NOT_PROSE
            or attributes.get("role") == "navigation"
            or not _NOT_PROSE_CLASSES.isdisjoint((attributes.get("class") or "").split())
        )

    def handle_tag(self, tag: str) -> None:
        if self.hidden not in ("", tag):
            return
        if tag in _BLOCKS:
            self.found.append([])
        elif tag in ("br", "button"):
            self.found[-1].append(" ")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.found[-1].append(data)
