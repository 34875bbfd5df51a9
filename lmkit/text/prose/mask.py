"""`Prose`, and the mask that a reader paints over a text to make one."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

SPACE = " "  # fills markup that separates nothing
OBJECT = "\ufffc"  # fills what stands for a word, such as a code span
BREAK = "\u2029"  # fills the end of a block, and all that is not prose

Span = tuple[int, int]

# What a mask holds for each character. MARKUP ends as SPACE, unless it is inside a word.
SHOWN, MARKUP, INLINE, BLOCK, BLANK = b"s", b"m", b"i", b"b", b"_"
_FILLERS = {MARKUP[0]: "\0", INLINE[0]: OBJECT, BLOCK[0]: BREAK, BLANK[0]: SPACE}
_HIDDEN_RUN = re.compile(b"mm*|ii*|bb*|__*")

_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_WIDE = re.compile("[^\0-\x7f]")
_LETTER = rf"[\w\u0300-\u036f\xad{OBJECT}]"
_JOINER = "['’./]"
_INSIDE_WORD = re.compile(
    rf"\0(?:(?<={_LETTER}\0)|(?<={_LETTER}['’]\0))\0*+(?={_JOINER}?{_LETTER})"
)
_GLUED = re.compile(rf"{OBJECT}(?!{OBJECT})(?:{_JOINER}?{_LETTER})++")
_HYPHENATED = re.compile(r"-(?<=[^\W\d]-)([ \t]*+\n[ \t\0]*+)[^\W\d]")
_ADDRESS_END = r"[^\s<>]*[\w/=#]"
# Each branch starts with a literal, which makes the search fast. The rest is hidden as glued.
_NOT_A_WORD = re.compile(
    rf"""://(?:{_ADDRESS_END})? | \.(?<=\bwww\.){_ADDRESS_END} | @\w[\w.-]*(?<=\w) | \ufffd
    | :(?<=\bmailto:)
    | &\#?\w++;? | \\[A-Za-z]\w* | \$[A-Za-z_]\w*
    | </?[A-Za-z][\w:.-]*+(?:\s[^<>={BREAK}]{{0,80}}=[^<>{BREAK}]{{0,500}}|\s?/)?>
    | \{{\{{[^{{}}{BREAK}]*+\}}\}} | \{{[^{{}}{BREAK}]*+\}}""",
    re.VERBOSE,
)
_PROSE_TAG = re.compile(r"</?(?:[abipu]|br|div|em|h[1-6]|li|mark|small|span|strong|t[dh])[\s/>]")


class Heading(NamedTuple):
    """A heading, and the fragment by which a link names it."""

    start: int
    end: int
    slug: str


class Prose(NamedTuple):
    """A text of the same length as its source, with SPACE, OBJECT or BREAK for what is not prose."""

    text: str
    locked: tuple[Span, ...] = ()
    """Where a word may be reported but not rewritten. Sorted; spans may overlap."""
    headings: tuple[Heading, ...] = ()
    """Each has an entry of its own in `locked`, which only a link to its slug makes necessary."""
    skipped: tuple[Span, ...] = ()
    """What is not to be checked even a word at a time, such as a notebook's outputs. Sorted."""


class Mask:
    """Says of each character whether it is prose. At first, all have the kind `background`.

    Readers parse `source`: the text at the same offsets, with no CR, BOM, NUL or lone surrogate.
    """

    def __init__(self, text: str, background: bytes = BLOCK) -> None:
        source = text.replace("\r\n", " \n").replace("\r", "\n")
        if source.startswith("\ufeff"):
            source = "\n" + source[1:]
        self.source = readable(source.replace("\ufeff", " "))
        self.kinds = bytearray(background * len(text))
        self.locked: list[Span] = []
        self.headings: list[Heading] = []
        self.skipped: list[Span] = []

    def paint(self, start: int, end: int, kind: bytes) -> None:
        self.kinds[start:end] = kind * (end - start)

    def shows(self, place: int) -> bool:
        return self.kinds[place] == SHOWN[0]

    def painted(self) -> str:
        """The source with its fillers so far, where markup is NUL."""
        source, kinds, done = self.source, self.kinds, 0
        parts: list[str] = []
        for run in _HIDDEN_RUN.finditer(kinds):
            start, end = run.span()
            parts += source[done:start], _FILLERS[kinds[start]] * (end - start)
            done = end
        return "".join(parts) + source[done:]

    def prose(self, newline: str = SPACE) -> Prose:
        """Also hides what is prose in no format: addresses, tags, placeholders, parts of words."""
        text = _NOT_A_WORD.sub(_as_object_or_tag, self.painted())
        text = _HYPHENATED.sub(rf"{OBJECT}\1{OBJECT}", text)
        text = without_glued(_INSIDE_WORD.sub(_as_object, text))
        return Prose(
            text.replace("\0", SPACE).replace("\n", newline),
            tuple(sorted(self.locked + [heading[:2] for heading in self.headings])),
            tuple(self.headings),
            tuple(self.skipped),
        )


def without_glued(text: str) -> str:
    """Letters that touch an object are part of it."""
    return _GLUED.sub(_as_object, _GLUED.sub(_as_object, text)[::-1])[::-1]


def _as_object(match: re.Match[str]) -> str:
    return OBJECT * len(match[0])


def _as_object_or_tag(match: re.Match[str]) -> str:
    """A tag around prose is only markup, so that the words which touch it stay in view."""
    return ("\0" if _PROSE_TAG.match(match[0]) else OBJECT) * len(match[0])


def filled(text: str, spans: list[Span], filler: str) -> str:
    """The text with a filler in the spans, which are sorted and do not overlap."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += text[done:start], filler * (end - start)
        done = end
    return "".join(parts) + text[done:]


def readable(text: str) -> str:
    """The text with U+FFFD for the characters that parsers refuse."""
    return text.replace("\0", "\ufffd") if text.isascii() else _UNREADABLE.sub("\ufffd", text)


def character_offsets(text: str) -> Callable[[int], int]:
    """A function from an offset in the text's UTF-8 to the offset in the text."""
    if text.isascii():
        return int
    wide = [(found.start(), len(found[0].encode()) - 1) for found in _WIDE.finditer(text)]
    extra = [0, *accumulate(more for _, more in wide)]
    starts = [place + before for (place, _), before in zip(wide, extra, strict=False)]
    return lambda offset: offset - extra[bisect_left(starts, offset)]
