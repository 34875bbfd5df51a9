"""The prose of AsciiDoc, which is told a line at a time. Python has no parser that gives offsets."""

import re

from lmkit.text.prose.directives import ADMONITIONS
from lmkit.text.prose.mask import BLOCK, BREAK, INLINE, MARKUP, SHOWN, Mask, Prose

_PROSE_STYLES = ADMONITIONS | frozenset(
    "abstract appendix colophon dedication discrete example float glossary horizontal loweralpha "
    "normal partintro preface qanda quote".split()
)
_VERBATIM = re.compile(r"([-.+/])\1{3,}|```|[,:]={3,}")
_COMPOUND = re.compile(r"([=*_])\1{3,}|--|[|!]={3,}")
_UNDERLINE = re.compile(r"([-=~^+])\1++")
_ATTRIBUTES = re.compile(r"\[(?:(?P<style>[\w-]++)(?![\w -]*+=))?.*\]")
_NO_TEXT = re.compile(r"//.*|:!?[\w-]++!?:(?: .*)?|\w++::\S*\[.*\]|\+|'{3}|<{3}")
_TITLE = re.compile(r"[=#]{1,6} ++(?=\S)")
_TITLE_TEXT = re.compile(r"(?![\s.\[]|//)\W*+\w")
_ITEM = re.compile(
    r"""[ \t]*+(?:(?:[*.]{1,5}|-|\d++\.|[a-zA-Z]\.|<(?:\d++|\.)>)[ \t]++(?:\[[ x*]\][ ])?
    | (?P<term>\S.*?)(?::{2,4}|;;)(?:[ \t]++|$))""",
    re.VERBOSE,
)
_LEAD = re.compile(r"\.(?=[^\s.])|(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): ")
_INLINE = re.compile(
    r"""(?P<link>\b(?:link|xref|https?|mailto|footnote):[^\s\[]{0,500}+\[)(?P<text>[^\]=]{1,500}+)\]
    | \b[a-z]++:[^\s\[]{0,500}+\[(?:[^\]\\]|\\.){0,500}+\]
    | (?P<marks>``|\+{2,3}|\$\$)[^\u2029]{1,500}?(?P=marks)
    | (?<!\w)`(?=\S)[^`\u2029]++(?<!\s)` | (?<![\w+])\+\S[^\u2029]{0,500}?\+(?!\w)
    | <<[^<>]{1,200}+>> | \(\(.{1,200}?\)\)\)? | \\\S
    | (?P<markup>\[\[[^\[\]]*+\]\] | \[[^\[\]\n]*+\](?=[#*_`]) | [*#^~]++ | ` | (?<!\w)_++ | _++(?!\w)
        | \+[ ]*+$)
    | (?P<cell>(?:(?<!\S)[\d.+*<>^]*+[adehlms]?)?\|)""",
    re.VERBOSE | re.MULTILINE,
)


def asciidoc_prose(text: str) -> Prose:
    mask = Mask(text)
    _Reader(mask).read()
    painted, doubted = mask.painted(), 0
    for found in _INLINE.finditer(painted):
        start, end = found.span()
        if found[0] == "`" and start >= doubted:  # unpaired, so any of its block may be code
            doubted = painted.find(BREAK, end) % (len(painted) + 1)
            mask.locked.append((painted.rfind(BREAK, 0, start) + 1, doubted))
        if found["link"]:
            mask.paint(start, found.end("link"), MARKUP)
            mask.paint(end - 1, end, MARKUP)
            if "`" in found["text"] or "+" in found["text"]:
                mask.paint(start, end, INLINE)
        elif found["markup"] or found["cell"]:
            mask.paint(start, end, MARKUP if found["markup"] else BLOCK)
        else:
            mask.paint(start, end, INLINE)
    return mask.prose()


class _Reader:
    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.lines = mask.source.split("\n")
        self.closing: str | None = None  # the line that ends the code that is open
        self.in_paragraph = self.in_table = False
        self.is_code = False  # whether the next block has a style that is not known to be prose

    def read(self) -> None:
        start, is_underline = 0, False
        for line, following in zip(self.lines, [*self.lines[1:], ""], strict=True):
            text, end = line.rstrip(), min(start + len(line) + 1, len(self.mask.source))
            if is_underline:
                is_underline = False
            elif self.closing is not None:
                self.closing = None if text == self.closing else self.closing
            elif is_underline := self._is_title(text, following.rstrip()):
                self._show_title(start, start + len(text))
            else:
                self._line(text, start, end)
            start = end

    def _is_title(self, text: str, following: str) -> bool:
        """In the older style, with a line under it."""
        is_as_long = abs(len(text) - len(following)) < 2 and bool(_UNDERLINE.fullmatch(following))
        return is_as_long and not self.in_paragraph and bool(_TITLE_TEXT.match(text))

    def _show_title(self, start: int, end: int) -> None:
        self.mask.paint(start, end, SHOWN)
        self.mask.locked.append((start, end))  # links name it
        self.in_paragraph = self.is_code = False

    def _line(self, text: str, start: int, end: int) -> None:
        was_in_paragraph, self.in_paragraph = self.in_paragraph, False
        if not text:
            return
        if _VERBATIM.fullmatch(text) or text.startswith("```"):
            self._open_code("```" if text[0] == "`" else text)
        elif _COMPOUND.fullmatch(text):
            if self.is_code:
                self._open_code(text)
            elif text[0] == "|":
                self.in_table = not self.in_table
        elif attributes := _ATTRIBUTES.fullmatch(text):
            self.is_code |= (attributes["style"] or "normal").lower() not in _PROSE_STYLES
        elif _NO_TEXT.fullmatch(text):
            if text.endswith(" \\"):
                self._open_code("")
            self.is_code &= "::" not in text
        elif not was_in_paragraph and (title := _TITLE.match(text)):
            self._show_title(start + title.end(), start + len(text))
        else:
            self._text(text, start, end, was_in_paragraph)

    def _open_code(self, closing: str) -> None:
        self.closing, self.is_code = closing, False

    def _text(self, text: str, start: int, end: int, goes_on: bool) -> None:
        mask, item = self.mask, _ITEM.match(text)
        lead = None if goes_on else _LEAD.match(text)
        if lead and text[0] == ".":  # a block's title
            mask.paint(start + 1, start + len(text), SHOWN)
            return
        if self.is_code or (text[0] in " \t" and not (goes_on or item or self.in_table)):
            self._open_code("")
            return
        first = item or lead
        mask.paint(start + (first.end() if first else 0), end, SHOWN)
        if item and item["term"]:
            self._show_title(start + item.start("term"), start + item.end("term"))
        if self.in_table:  # a cell's style may make it code
            mask.locked.append((start, end))
        self.in_paragraph = True
