"""The prose of LaTeX, from Pygments' tokens. A command's arguments are code unless it is known."""

import re
from typing import NamedTuple

from pygments.lexers.markup import TexLexer
from pygments.token import Comment, Keyword, Name, String, Text

from lmkit.text.prose.code import is_example
from lmkit.text.prose.mask import BLANK, BLOCK, INLINE, MARKUP, SHOWN, Mask, Prose, Span, filled

# The lexer would take a % or $ in these for TeX's own.
_VERBATIM = re.compile(
    r"""\\\\ | \\% | %.*
    | (?P<block>\\begin\{(?P<name>\w*(?:[vV]erbatim|listing|minted|code|comment|alltt|filecontents)
        \w*\*?)\}(?s:.*?)(?:\\end\{(?P=name)\}|\Z))
    | (?P<inline>\\(?:verb\*?|lstinline(?:\[[^\]\n]*\])?|mintinline\{\w+\})
        (?:\{[^}\n]*+\}?|(?P<mark>[^\w\s]).*?(?:(?P=mark)|$))
      | \\(?:url|path)\{[^}\n]*+\}?)
    | (?P<target>\\href\{[^}\n]*+\}?)
    | (?P<setting>\\(?:input|[hv]skip|kern|[hv]rule|let|font|catcode)\b(?!\{)[^{}\n]*+)""",
    re.VERBOSE | re.MULTILINE,
)
_STYLE = re.compile(r"emph|text(?:bf|it|sl|sc|sf|rm|up|md|normal)?|underline|mbox|enquote|uline")
_DECLARATION = re.compile(
    r"em|bf|it|sl|sc|rm|sf|\w\w(?:series|shape)|(?:foot|script|normal)\w*size|small|tiny|large|huge"
    r"|noindent|centering|protect|xspace|relax|/|-|@",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(?:sub)*(?:section|paragraph|title|caption)|chapter|part|frametitle|footnote(?:text)?|thanks"
)
_NOTE = re.compile(r"label|index|cite[pt]?|nocite|[hv]space")  # adds no word to its sentence
_SEPARATOR = re.compile(
    r"item|par|\\|newline|(?:new|clear)page|hline|maketitle|(?:small|med|big)skip"
)
_SPACE = re.compile(r"[ ,;:!]?|q?quad")
_NOT_PROSE = re.compile(
    r"math|equation|align|gather|multline|eqnarray|array|matrix|cases|split|picture|tikz|axis"
    r"|algorithmic|tree|forest|tableau|derivation|thebibliography|^CD$"
)
# Classes and authors name their theorems in many ways.
_PROSE = re.compile(
    r"""(?:document|abstract|appendi(?:x|ces)|acknowledge?ments?|(?:compact)?(?:item|enum)\w*
    |description|quot(?:e|ation)|verse|center|flush\w+|(?:sub|wrap)?(?:figure|table)|tabular\w*
    |longtable|minipage|multicols|frame|columns?|(?:alert|example)?block|letter|small|proof|th(?:eore)?m
    |lem(?:ma)?|cor(?:ollary)?|prop(?:osition)?|def(?:n|inition)|ex(?:ample|ercise)?|prob(?:lem)?
    |rem(?:ark)?|note|claim|conjecture|solution)\*?""",
    re.VERBOSE,
)
# Markup of running text. An environment that has some is typeset, and is no listing.
_TYPESET = re.compile(
    r"\\(?:emph|text(?:bf|it)|[a-z]*ref|cite[pt]?)\{|[ ~]\$[^\s$][^$]*+(?<! )\$[ ,.]"
)
_BOUNDARY = re.compile(r"\\\\|\\%|%.*|\\(begin|end)\s*+\{([^{}]*+)\}")
_LABELLED_ITEM = re.compile(r"(\\item\s?)\[((?:[^\[\]{}]|\{[^{}]*+\}){0,500}+)\]")
_ENVIRONMENT = re.compile(r"\s*\{([^{}]*)\}")
_SENTENCE = re.compile(r"\{\s*+(?:(?:[^\W\d_]++[,.]?\s++){3}|[A-Z][a-z]++\s)[^\W\d_]")
_CODE_GROUP = re.compile(r"\{(?:\s*+\\tt|\w++\})")
_BETWEEN_ARGUMENTS = re.compile(
    r"(?:\s?\[[^\[\]]{0,500}+\]|#\d|\*|<[\d,+-]++>)*+(?:[ ]*+\n?[ ]*+(?=\{))?"
)
_GAP = re.compile(r"(?P<paragraph>\n[ \t]*+\n\s*+)|~")


class _Group(NamedTuple):
    """What an open brace interrupted, and how its end is painted."""

    hidden: bytes | None
    kind: bytes
    is_argument: bool
    locked_from: int | None = None


def latex_prose(text: str) -> Prose:
    mask = Mask(text)
    verbatim = [found for found in _VERBATIM.finditer(mask.source) if found.lastgroup]
    source = _VERBATIM.sub(
        lambda found: "." * len(found[0]) if found.lastgroup else found[0], mask.source
    )
    unknown = [span for span in _unknown_environments(source) if not _TYPESET.search(source, *span)]
    mask.locked += unknown
    listings = [(start, end) for start, end in unknown if _is_listing(source[start:end])]
    source = filled(source, listings, ".")
    mask.locked += [item.span(2) for item in _LABELLED_ITEM.finditer(source)]
    source = _LABELLED_ITEM.sub(r"\1~\2&", source)  # the label is a block, as a table's cell is
    _Reader(mask, source).read()
    for span in listings:
        mask.paint(*span, BLOCK)
    for found in verbatim:
        if mask.shows(found.start()):
            kind = {"inline": INLINE, "target": MARKUP}.get(found.lastgroup or "", BLOCK)
            mask.paint(*found.span(), kind)
    return mask.prose()


def _unknown_environments(source: str) -> list[Span]:
    """The content of the outermost of those that are not known to hold prose, or to hold none."""
    theorems = set(re.findall(r"\\newtheorem\*?\{([^{}]*+)\}", source))
    spans, name, start, depth = [], "", 0, 0
    for found in _BOUNDARY.finditer(source):
        if depth and found[2] == name:
            depth += 1 if found[1] == "begin" else -1
            if not depth:
                spans.append((start, found.start()))
        elif not depth and found[1] == "begin":
            name = found[2]
            if not (name in theorems or _PROSE.fullmatch(name) or _NOT_PROSE.search(name)):
                start, depth = found.end(), 1
    return spans + [(start, len(source))] * (depth > 0)


def _is_listing(content: str) -> bool:
    return 3 * content.count("\\") < content.count("\n") and is_example(content.strip())


class _Reader:
    def __init__(self, mask: Mask, source: str) -> None:
        self.mask, self.source = mask, source + "\n"  # the lexer's comments end in a newline
        self.groups: list[_Group] = []
        self.hidden: bytes | None = None  # the filler of the argument that is open, if it is code
        self.math: bytes | None = None  # the filler of the formula that is open
        self.environments: list[str] = []  # those open that are not prose
        self.command: tuple[str, bytes] | None = None  # whose argument may follow, and its filler
        self.done = 0
        self.body = max(source.find("\\begin{document}"), 0)

    def read(self) -> None:
        for start, token, value in TexLexer().get_tokens_unprocessed(self.source):
            end = start + len(value)
            if end <= self.done:
                continue
            start = max(start, self.done)
            if token is Comment:
                self._paint(start, end, MARKUP)
                if self.source.startswith("\n", end):
                    self._paint(start, end, BLOCK)
            elif value == "{":
                self._open(start)
            elif value == "}":
                self._close(start)
            elif token in String:
                kind = BLOCK if value in ("\\[", "\\]", "$$") else INLINE
                self._paint(start, end, kind)
                self.math = None if self.math else kind
                self.command = None
            elif value[0] == "\\" and token in (Keyword, Name.Variable):
                self._command(value[1:], start, end)
            elif token is Text:
                self._text(start, end)
            else:
                self._paint(start, end, BLOCK if value == "&" else INLINE)
                self.command = None

    def _paint(self, start: int, end: int, kind: bytes) -> None:
        outside = self.environments or start < self.body
        kind = BLOCK if outside else self.hidden or self.math or kind
        self.mask.paint(start, min(end, len(self.mask.kinds)), kind)
        self.done = end

    def _text(self, start: int, end: int) -> None:
        self.command = None
        self._paint(start, end, SHOWN)
        for found in _GAP.finditer(self.source, start, end):
            self._paint(*found.span(), BLOCK if found.lastgroup else BLANK)
        self.done = end

    def _command(self, name: str, start: int, end: int) -> None:
        if name in ("begin", "end") and (found := _ENVIRONMENT.match(self.source, end)):
            if name == "begin" and _NOT_PROSE.search(found[1]) and not self.hidden:
                self.environments.append(found[1])
            elif name == "end" and self.environments[-1:] == [found[1]]:
                self.environments.pop()
            end, kind = found.end(), BLOCK
        elif _STYLE.fullmatch(name) or _NOTE.fullmatch(name) or _DECLARATION.fullmatch(name):
            kind = MARKUP
        elif _TITLE.fullmatch(name) or _SEPARATOR.fullmatch(name):
            kind = BLOCK
        else:
            kind = BLANK if _SPACE.fullmatch(name) else INLINE
            if name in ("c", "v", "u", "H", "ss", "o", "l", "ae", "oe", "aa", "i"):
                end += self.source.startswith(" ", end)  # the word goes on, as in `gar\c con`
        self._paint(start, end, kind)
        self._await_argument(name, kind)
        if name in ("end", "item") or kind == BLANK or _DECLARATION.fullmatch(name):
            self.command = None

    def _await_argument(self, name: str, kind: bytes) -> None:
        self.command = name, kind
        if not self.math and (found := _BETWEEN_ARGUMENTS.match(self.source, self.done)):
            self._paint(*found.span(), kind)

    def _open(self, start: int) -> None:
        name, kind = self.command or ("", MARKUP)
        is_code = self.command and not (_STYLE.fullmatch(name) or _TITLE.fullmatch(name))
        # An unknown command's argument may look like a sentence and still be a key.
        may_be_prose = is_code and not self.math and not _NOTE.fullmatch(name)
        is_doubtful = may_be_prose and _SENTENCE.match(self.source, start)
        if is_doubtful:
            is_code, kind = False, BLOCK
        elif self.math or (not self.command and _CODE_GROUP.match(self.source, start)):
            is_code, kind = True, INLINE
        is_argument = bool(is_code or is_doubtful)
        self.groups.append(_Group(self.hidden, kind, is_argument, start if is_doubtful else None))
        self._paint(start, start + 1, kind)
        self.hidden = self.hidden or (kind if is_code else None)
        self.command = None

    def _close(self, start: int) -> None:
        group = self.groups.pop() if self.groups else _Group(None, MARKUP, False)
        self._paint(start, start + 1, group.kind)
        self.hidden, self.command = group.hidden, None
        if group.locked_from is not None:
            self.mask.locked.append((group.locked_from, start))
        if group.is_argument:
            self._await_argument("", group.kind)
