"""The prose of Markdown. pulldown-cmark gives the structure; site generators' tags lie over it."""

import re
from typing import Any

import pyromark
from pyromark import Options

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
)

CODE_ELEMENTS = frozenset("code kbd math pre samp script style svg textarea tt var".split())

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_GFM
)
FRONT_MATTER = re.compile(
    r"\A\n?(?:--- *\n(?=\s*+(?:[\"'#-]|[\w. -]+:)).*?^(?:---|\.\.\.)|\+\+\+ *\n.*?^\+\+\+) *$",
    re.S | re.M,
)
_ADMONITION = re.compile(
    r"""^[ ]*+(!!![ ]|\?\?\?[ +]|===[ ](?="))(.*)(?:\n\s*\n|\n)?""" r"(?:(?:    |\t).*\n*)*", re.M
)
_WITHIN_PARAGRAPH = r"(?:[^\n]|\n(?![ ]*\n)){0,1000}?"
_EXTENSION = re.compile(
    rf"""
      \{{(?P<listing>(?:%-?|\{{[<%])\s*+(?P<tag>highlight|comment|code|codeblock|mermaid|katex|math)\b
        (?s:.*?)(?:(?:end|/\s?)(?P=tag)\b[^}}]*+\}}+|\Z))
    | \{{(?P<statement>%{_WITHIN_PARAGRAPH}%\}} | \*[ ].{{0,500}}?\*\}} | ![^{{}}]*+\}}
        | :[^{{}}]*+\}} | \#[^{{}}]*+\}} | /\*{_WITHIN_PARAGRAPH}\*/\}})
    | \{{\{{{_WITHIN_PARAGRAPH}\}}\}}
    | \\\({_WITHIN_PARAGRAPH}\\\)
    | \\(?P<formula>\[[ ]*\n{_WITHIN_PARAGRAPH}\\\]
        | begin\{{(?P<name>[\w*]+)\}}(?s:.*?)(?:\\end\{{(?P=name)\}}|\Z))
    | \$(?P<display>\$(?s:.{{0,2000}}?)\$\$)
    | \](?P<target>\([^()\n]*+\))
    | \[\[[^\[\]\n]*+\]\]
    | \[(?=(?P<label>[^\[\]]{{1,200}}+)\](?!\())
    | <(?P<element>(?P<kind>pre|script|style)\b(?s:.{{0,5000}}?)</(?P=kind)>)
    | _(?<!\w_)_\w+__
    | :(?<![\w:]:)[a-z][a-z_+-]*+:
    | \n(?P<line>[ ]*+(?::::|///|--8<--|\*\[[^\]\n]*+\]:|\[[^\]\n^][^\]\n]*+\]:[ ]*+\S++[ ]*+$).*
        | (?:import[ ].*(?:['"];?|\{{)[ ]*$|export[ ](?:const|default|function|let|\{{))
          (?:.|\n(?=.*\S))*+)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SITE_TAG = re.compile(r"\{[%{*!:#/]|:::|///")
_TAG = re.compile(r"<(/?)([\w-]*)")
_NOT_IN_SLUG = re.compile(r"[^\w -]")
_OWN_ID = re.compile(r"\{:? *#([^\s}]+)[^{}]*\}\s*$")
_EMPHASES = frozenset(["Emphasis", "Strong", "Strikethrough"])


def markdown_prose(text: str) -> Prose:
    mask = Mask(text)
    source = _as_commonmark(mask)
    reader = _Reader(mask)
    reader.read(source)
    _hide_extensions(mask, _blanked(source, reader.quoted))
    return mask.prose()


def as_html(text: str) -> tuple[str, str]:
    """The front matter, and the page as a site would show it: without template tags."""
    mask = Mask(text)
    front_matter = FRONT_MATTER.match(mask.source)
    source = _as_commonmark(mask)
    if _SITE_TAG.search(source):
        (reader := _Reader(mask)).read(source)
        parts, done = [], 0
        for found in _EXTENSION.finditer("\n" + _blanked(source, reader.quoted)):
            if _SITE_TAG.match(found[0].lstrip()):
                parts.append(source[done : found.start() - (found.lastgroup != "line")])
                done = found.end() - 1
        source = "".join(parts) + source[done:]
    return front_matter[0] if front_matter else "", pyromark.html(source, options=_OPTIONS)


def _as_commonmark(mask: Mask) -> str:
    """The source without front matter, and with MkDocs' admonitions as items of a list."""

    def as_item(found: re.Match[str]) -> str:
        mask.locked.append(found.span())  # other renderers take the indented text for code
        before, after = (place - found.start() for place in (found.start(1), found.end(2)))
        return (
            found[0][:before] + "-   ***".ljust(after - before)[: after - before] + found[0][after:]
        )

    source = FRONT_MATTER.sub(lambda found: "\n" * len(found[0]), mask.source)
    if "!!! " in source or "???" in source or '=== "' in source:
        source = _ADMONITION.sub(as_item, source)
    return source


class _Reader:
    """Paints the parser's events. All that lies between two inline events of a block is markup."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.last: int | None = None  # the end of the block's last inline event
        self.title: list[str] = []  # the block's text so far
        self.element: tuple[str, int] | None = None  # an open <code> or the like, and its start
        self.in_code_block = False
        self.quoted: list[Span] = []  # code spans and fenced blocks, where no tag has its meaning

    def read(self, source: str) -> None:
        mask, offset = self.mask, character_offsets(source)
        event: Any
        for event, place in pyromark.events_with_range(source, options=_OPTIONS):
            start, end = offset(place["start"]), offset(place["end"])
            [(name, value)] = [(event, "")] if isinstance(event, str) else event.items()
            if name == "Text":
                if not self.in_code_block:
                    is_entity = source[start] == "&" and source[start:end] != value
                    self._inline(start, end, INLINE if is_entity else SHOWN)
                    self.title.append(value)
            elif name in ("SoftBreak", "HardBreak"):
                self._inline(start, end, BLANK)
                mask.paint(end - 1, end, SHOWN)
                self.title.append(" ")
            elif name in ("Code", "InlineMath"):
                self._inline(start, end, INLINE)
                mask.code.append(value)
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
                self.mask.hide_code(start, end)
                if details != "Indented":
                    self.quoted.append((start, len(self.mask.source[start:end].rstrip()) + start))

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
            self.mask.hide_code(self.element[1], self.last, INLINE)
        self.last = self.element = None
        self.title = []
        self.in_code_block = False

    def _tag(self, html: str, start: int, end: int) -> None:
        closing, name = _TAG.findall(html.lower())[0]
        self._inline(start, end, BLANK if name in ("br", "li", "p", "td", "th") else MARKUP)
        if self.element is None and name in CODE_ELEMENTS and not closing:
            self.element = name, start
        elif self.element and closing and name == self.element[0]:
            self.mask.hide_code(self.element[1], end, INLINE)
            self.element = None


def slug(title: str) -> str:
    """The id that a heading states, or else GitHub's, without the number that a repeat gets."""
    own = _OWN_ID.search(title)
    return own[1] if own else _NOT_IN_SLUG.sub("", title.strip().lower()).replace(" ", "-")


def _hide_extensions(mask: Mask, source: str) -> None:
    """Template tags, mathematics, directives, and the links whose labels are defined elsewhere."""
    for found in _EXTENSION.finditer("\n" + source):  # the first line starts as the others do
        kind = found.lastgroup
        start, end = found.start() - (kind != "line"), found.end() - 1
        if kind == "label":
            if mask.shows(start):
                mask.locked.append((start, found.end("label")))
        elif kind == "target":
            if mask.shows(start):
                mask.paint(start, end, MARKUP)
        elif mask.kinds.find(SHOWN, start, end) >= 0:
            mask.paint(start, end, INLINE if kind is None else BLOCK)


def _blanked(source: str, spans: list[Span]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [source[done:start], OBJECT * (end - start)]
        done = end
    return "".join(parts) + source[done:]
