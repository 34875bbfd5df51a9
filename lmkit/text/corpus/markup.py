"""The prose of HTML and Markdown: paragraphs apart by blank lines, without code, scripts or styles."""

import html
import math
import re
from collections.abc import Mapping
from typing import Any

from lmkit.runtime.errors import LmkitError

# The parser looks through the open elements for each end tag, so one of the two must be bounded.
MOST_TAGS = 10_000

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


def html_text(text: str, name: str = "the page") -> str:
    """The title comes first. Menus and blocks of code go; code inside a sentence stays."""
    from lxml import etree

    paragraphs: Any = _Paragraphs(name, MOST_TAGS if text.count("</") > MOST_TAGS else math.inf)
    parser = etree.HTMLParser(target=paragraphs, encoding="utf-8", huge_tree=True)
    parser.feed(text.encode(errors="replace") + b"\n")
    parser.close()
    joined = ("".join(parts).replace("\xad", "") for parts in paragraphs.found)
    return "\n\n".join(filter(None, (" ".join(each.split()) for each in joined)))


def markdown_text(text: str, name: str = "the page") -> str:
    """As `html_text`. Front matter goes, but for its title."""
    from lmkit.text.prose.markdown import as_html

    front_matter, page = as_html(text)
    title = _TITLE.search(front_matter)
    heading = html.escape(title[1].strip(_QUOTES)) if title else ""
    page = _PRICES.sub(r"$\1$", page)
    for tag in set(_BARE_TAG.findall(page)):
        if f"</{tag}>" not in page:  # it is only mentioned, and would swallow the rest of the page
            page = page.replace(f"<{tag}>", tag)
    return html_text(f"<h1>{heading}</h1>{page}", name)


class _Paragraphs:
    """Takes the parser's events, so that no tree is built."""

    def __init__(self, name: str, deepest: float) -> None:
        self.name, self.deepest = name, deepest
        self.found: list[list[str]] = [[]]
        self.depth = 0
        self.hidden_at = 0  # the depth of the open element that is not prose, if there is one

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if self.depth > self.deepest:
            raise LmkitError(f"{self.name} has over {self.deepest:,} tags open at once; close them")
        if not self.hidden_at:
            self._separate(tag)
            if tag in _NOT_PROSE or (attributes and _is_boilerplate(attributes)):
                self.hidden_at = self.depth

    def end(self, tag: str) -> None:
        if self.hidden_at in (0, self.depth):
            self.hidden_at = 0
            self._separate(tag)
        self.depth -= 1

    def data(self, text: str) -> None:
        if not self.hidden_at:
            self.found[-1].append(text)

    def close(self) -> None:
        """The parser asks for it."""

    def _separate(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.found.append([])
        elif tag in ("br", "button"):
            self.found[-1].append(" ")


def _is_boilerplate(attributes: Mapping[str, str]) -> bool:
    """A menu, a formula or a footnote's number, as site generators mark them."""
    classes = attributes.get("class", "").split()
    return attributes.get("role") == "navigation" or not _NOT_PROSE_CLASSES.isdisjoint(classes)
