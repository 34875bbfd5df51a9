"""The prose of Markdown. pulldown-cmark gives the structure; site generators' tags lie over it."""

import re
from bisect import bisect_left
from typing import Any

import pyromark
from pyromark import Options

from lmkit.text.prose import extensions
from lmkit.text.prose.code import hide_examples
from lmkit.text.prose.directives import FRONT_MATTER, HEADER, WITH_PROSE
from lmkit.text.prose.html import CODE_ELEMENTS, show_html
from lmkit.text.prose.mask import (
    BLANK,
    BLOCK,
    INLINE,
    MARKUP,
    OBJECT,
    SHOWN,
    Heading,
    Mask,
    Prose,
    Span,
    character_offsets,
    filled,
)

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
_ADMONITION = re.compile(
    r"""^[ ]*+(!!![ ]|\?\?\?[ +]|===[ ](?="))(.*)(?:\n\s*\n|\n)?""" r"(?:(?:    |\t).*\n*)*", re.M
)
_DIRECTIVE = re.compile(r"\{([\w:-]++)\}")  # MyST's, after a fence
_OPTIONS_OF_DIRECTIVE = re.compile(r"(?:[ ]*+:[\w-]++:.*+\n)*+")
_DEEPEST = 4
_TAG = re.compile(r"<(/?)([\w-]*)")
_NOT_IN_SLUG = re.compile(r"[^\w -]")
_OWN_ID = re.compile(r"\{:? *#([^\s}]+)[^{}]*\}\s*$")
_EMPHASES = frozenset(["Emphasis", "Strong", "Strikethrough"])


def markdown_prose(text: str, embedded: bool = True) -> Prose:
    """Prose that is `embedded` in HTML blocks, directives and components is shown, but locked."""
    mask = Mask(text)
    source = _as_commonmark(mask)
    reader = _Reader(mask, _DEEPEST if embedded else 0)
    reader.read(source)
    for name, (start, end) in extensions.enclosures(filled(mask.source, reader.quoted, OBJECT)):
        if not extensions.holds_prose(name):
            mask.locked.append((start, end))
        elif embedded and name[0].isupper():
            reader.show_indented(start, end)
    extensions.hide_extensions(mask, filled(source, reader.quoted, OBJECT))
    if header := HEADER.match(source):
        mask.locked.append(header.span())
    return mask.prose()


def as_html(text: str) -> tuple[str, str]:
    """The front matter, and the page as a site would show it: without template tags."""
    mask = Mask(text)
    front_matter = FRONT_MATTER.match(mask.source)
    source = _as_commonmark(mask)
    if extensions.has_site_tags(source):
        (reader := _Reader(mask, _DEEPEST)).read(source)
        parts, done = [], 0
        for start, end in extensions.site_tags(filled(source, reader.quoted, OBJECT)):
            parts.append(source[done:start])
            done = end
        source = "".join(parts) + source[done:]
    return front_matter[0] if front_matter else "", pyromark.html(source, options=_OPTIONS)


def _as_commonmark(mask: Mask) -> str:
    """The source without front matter or MDX's tags, and with MkDocs' admonitions as list items."""

    def as_item(found: re.Match[str]) -> str:
        mask.locked.append(found.span())  # other renderers take the indented text for code
        before, after = (place - found.start() for place in (found.start(1), found.end(2)))
        return (
            found[0][:before] + "-   ***".ljust(after - before)[: after - before] + found[0][after:]
        )

    source = extensions.COMPONENT_LINE.sub(
        _as_newlines, FRONT_MATTER.sub(_as_newlines, mask.source)
    )
    if "!!! " in source or "???" in source or '=== "' in source:
        source = _ADMONITION.sub(as_item, source)
    return source


def _as_newlines(found: re.Match[str]) -> str:
    return "\n" * len(found[0])


class _Reader:
    """Paints the parser's events. All that lies between two inline events of a block is markup."""

    def __init__(self, mask: Mask, depth: int) -> None:
        self.mask = mask
        self.depth = depth  # to which it reads the blocks that are embedded in each other
        self.last: int | None = None  # the end of the block's last inline event
        self.title: list[str] = []  # the block's text so far
        self.element: tuple[str, int] | None = None  # an open <code> or the like, and its start
        self.in_code_block = False
        self.quoted: list[Span] = []  # code spans and fenced blocks, where no tag has its meaning
        self.indented: list[Span] = []  # blocks of code

    def read(self, source: str, first: int = 0) -> None:
        """`source` starts at the offset `first`."""
        mask, offset = self.mask, character_offsets(source)
        event: Any
        for event, place in pyromark.events_with_range(source, options=_OPTIONS):
            start, end = first + offset(place["start"]), first + offset(place["end"])
            [(name, value)] = [(event, "")] if isinstance(event, str) else event.items()
            if name == "Text":
                if not self.in_code_block:
                    is_entity = mask.source[start] == "&" and mask.source[start:end] != value
                    self._inline(start, end, INLINE if is_entity else SHOWN)
                    self.title.append(value)
            elif name in ("SoftBreak", "HardBreak"):
                self._inline(start, end, BLANK)
                mask.paint(end - 1, end, SHOWN)
                self.title.append(" ")
            elif name in ("Code", "InlineMath"):
                self._inline(start, end, INLINE)
                self.quoted.append((start, end))
                self.title.append(value)
            elif name == "Start":
                self._start(value, start, end)
            elif name == "End":
                self._end(value, start, end)
            elif name == "InlineHtml":
                self._tag(value, start, end)
            elif name == "DisplayMath":
                self._inline(start, end, BLOCK)

    def _inline(self, start: int, end: int, kind: bytes) -> None:
        if self.last is not None and self.last < start:
            self.mask.paint(self.last, start, MARKUP)
        self.mask.paint(start, end, kind)
        self.last = end

    def _start(self, tag: Any, start: int, end: int) -> None:
        [(name, details)] = [(tag, dict[str, str]())] if isinstance(tag, str) else tag.items()
        if name in ("Link", "Image"):
            self._inline(start, start, MARKUP)
            if details["link_type"] in ("Shortcut", "Collapsed"):
                self.mask.locked.append((start, end))
        elif name in _EMPHASES:
            self._inline(start, start, MARKUP)
        else:
            self._end_block()
            if name == "CodeBlock":
                self.in_code_block = True
                self._code_block(
                    None if isinstance(details, str) else details["Fenced"], start, end
                )
            elif name == "HtmlBlock" and self.depth:
                show_html(self.mask, self.mask.source[start:end], start)
                self._lock_without_examples(start, end)

    def _code_block(self, info: str | None, start: int, end: int) -> None:
        block = self.mask.source[start:end].rstrip()
        directive = _DIRECTIVE.match(info or "")
        if directive and directive[1].rpartition(":")[2] in WITH_PROSE and self.depth:
            self.mask.locked.append((start, end))  # other renderers take it for code
            head, newline, rest = block.rstrip("`~").partition("\n")
            options = _OPTIONS_OF_DIRECTIVE.match(rest)[0]  # type: ignore[index]
            content = FRONT_MATTER.sub(_as_newlines, rest[len(options) :])
            inner = _Reader(self.mask, self.depth - 1)
            inner.read(content, start + len(head + newline + options))
            self.quoted += inner.quoted
        else:
            self.mask.paint(start, end, BLOCK)
            (self.indented if info is None else self.quoted).append((start, start + len(block)))

    def show_indented(self, start: int, end: int) -> None:
        """Within a component of MDX, indentation makes no code."""
        first, last = (bisect_left(self.indented, (place, 0)) for place in (start, end))
        for span in self.indented[first:last]:
            self.mask.paint(*span, SHOWN)
            self._lock_without_examples(*span)
        del self.indented[first:last]

    def _lock_without_examples(self, start: int, end: int) -> None:
        self.mask.locked.append((start, end))
        hide_examples(self.mask, self.mask.source[start:end], start, column=4)

    def _end(self, tag: Any, start: int, end: int) -> None:
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name == "Link" and self.mask.source[start] == "<":
            self._inline(start, end, INLINE)
        elif name in _EMPHASES or name in ("Link", "Image"):
            self._inline(end, end, MARKUP)
        else:
            if name == "Heading":
                self.mask.headings.append(Heading(start, end, slug("".join(self.title))))
            self._end_block()

    def _end_block(self) -> None:
        if self.element and self.last:
            self.mask.paint(self.element[1], self.last, INLINE)
        self.last = self.element = None
        self.title = []
        self.in_code_block = False

    def _tag(self, html: str, start: int, end: int) -> None:
        closing, name = _TAG.findall(html.lower())[0]
        self._inline(start, end, BLANK if name in ("br", "li", "p", "td", "th") else MARKUP)
        if self.element is None and name in CODE_ELEMENTS and not closing:
            self.element = name, start
        elif self.element and closing and name == self.element[0]:
            self.mask.paint(self.element[1], end, INLINE)
            self.element = None


def slug(title: str) -> str:
    """The id that a heading states, or else GitHub's, without the number that a repeat gets."""
    own = _OWN_ID.search(title)
    return own[1] if own else _NOT_IN_SLUG.sub("", title.strip().lower()).replace(" ", "-")
