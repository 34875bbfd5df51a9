"""The prose of reStructuredText. Docutils gives the blocks; no directive is ever run."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList

from lmkit.proofing.formats.deadline import Deadline
from lmkit.text.prose.code import is_example
from lmkit.text.prose.directives import ADMONITIONS, CHANGES, FIELD, HEADER, WITH_PROSE
from lmkit.text.prose.mask import INLINE, MARKUP, SHOWN, Mask, Prose, Span

_INDENT = re.compile(r"^[ \t]*+(?:(?:[-*+]|[\w#]{1,3}[.)]|\.\.)[ \t]++)?", re.MULTILINE)
# The commonest blocks, in their simplest forms, which Docutils is slow to tell.
_FIRST = (
    r"(?!\w++[.)]\s)(?:[^\W_]|[`*\"(]{1,2}+[^\W_](?!\w*+\))|:[\w:]++`).*+"  # a paragraph's line
)
_NEXT = r"(?=\S)(?:[^\w\n]|_)*+\w.*+"
_INDENTED = r"(?:\n++[ ].*+)*+\n"
_ITEM_TEXT = rf"{_FIRST}(?:(?<!::)\n[ ][ ]{_NEXT})*+(?<!::)"
_SIMPLE = re.compile(
    rf"""(?<![^\n])(?<![^\n]\n)(?:
      =++[ ]++=[= ]*+\n(?s:.*?)(?:\n=[= ]*+\n\n|\Z)  # a table, whose rows may look like paragraphs
    | (?P<title>{_FIRST})\n(?P<rule>[-=~^'"*+\#])(?P=rule){{3,}}+\n(?=\n)
    | (?P<paragraph>{_FIRST}(?:\n{_NEXT})*+)(?:(?<!::)\n(?=\n)|(?<=[^\s\\]::)(?=\n\n++[ ]){_INDENTED})
    | (?P<list>(?:[-*][ ]{_ITEM_TEXT}(?:\n\n[ ][ ]{_ITEM_TEXT})*+\n)++)(?=\n++(?![ ]))
    | (?P<targets>(?:\.\.[ ]_[^\n:]++:.*+\n)++)(?=\n++(?![ ]))
    | \.\.[ ](?:code|code-block|sourcecode)::(?P<code>(?![^ \n]).*+{_INDENTED}))""",
    re.VERBOSE,
)
_IN_LIST = re.compile(r"^..(.++(?:\n  .++)*+)", re.MULTILINE)
_DIRECTIVE = re.compile(r"\.\. +(\w[\w.+:-]*?) ?::(?: +|$)")
_NOTE_OR_TARGET = re.compile(r"\.\. +[\[_]")
_OPTION = re.compile(r":[\w-]+:(?: |$)")
_PROSE_FIELD = re.compile(FIELD)
_CODE_FIELD = re.compile(r":(?:r?type|vartype|meta)\b|:[^:]++: ++\S++$")
# Docutils' inline parser gives no offsets. This hides all that it would, and a little more.
_INLINE = re.compile(
    r"""
      ``(?P<literal>(?s:.+?))(?:``(?![\w`])|\Z)
    | :(?<![\w`]:)(?P<role>[\w.+:-]{1,60}:`[^`]*+`?)
    | `(?P<link>[^`<]*+)(?:<[^`<>]*+>)?`(?P<underscores>__?)
    | `[^`]*+(?:`(?::[\w.+:-]+:)?)?
    | _`[^`]*+`?
    | _(?P<name>(?<=[^\W_]_)_?(?!\w))
    | \|[^\s|][^|]{0,200}+(?<!\s)\|_{0,2}
    | \[(?P<note>[\w#*.-]++\]_)
    | \*(?P<stars>\*?)
    | \\(?P<escaped>(?s:.))
    """,
    re.VERBOSE,
)
_NAME_BACKWARDS = re.compile(r"(?:[-_.:+]?[^\W_])+")


def rst_prose(text: str) -> Prose:
    mask = Mask(text)
    source = HEADER.sub(lambda header: re.sub(".", " ", header[0]), mask.source)
    document = utils.new_document("", _settings())
    document.prose_reader = reader = _Reader(mask, source)  # type: ignore[attr-defined]
    if "\t" in source:  # the text of a line must stay as it is, to be found again
        source = _INDENT.sub(lambda indent: indent[0].expandtabs(), source)
    lines = _lines(source)
    machine = states.RSTStateMachine(_STATES, "Body")
    try:
        for first, last in _beside_simple_blocks(lines, reader):
            machine.run(StringList(lines[first:last], ""), document, first, inliner=_NO_INLINER)
    except RecursionError:
        raise ValueError("the text is nested too deeply to be read as reStructuredText") from None
    return mask.prose()


def _lines(source: str) -> list[str]:
    spaced = source.replace("\t", " ").replace("\v", " ").replace("\f", " ")
    return [line.rstrip() for line in spaced.split("\n")]


def _beside_simple_blocks(lines: list[str], reader: "_Reader") -> Iterator[tuple[int, int]]:
    """Shows the simple blocks, and gives the rows of what lies between them."""
    text = "\n".join(lines) + "\n\n"
    done = row = 0  # the offset and the row up to which all is read
    for block in _SIMPLE.finditer(text):
        reader.deadline.check()
        between = text[done : block.start()]
        may_be_literal = not block[0][0].isalnum() and between.rstrip().endswith("::")
        if may_be_literal or not block.lastgroup:
            continue
        first = row + between.count("\n")
        if between.strip():
            yield row, first
        if block["title"]:
            reader.locked(reader.show, block["title"], first + 1)
        elif paragraph := block["paragraph"]:
            reader.show(paragraph[: -1 if paragraph.endswith("::") else None], first + 1)
        elif block["list"]:
            number, place = first + 1, 0
            for found in _IN_LIST.finditer(block[0]):
                number, place = number + block[0].count("\n", place, found.start()), found.start()
                reader.show(found[1], number)
        done, row = block.end(), first + block[0].count("\n")
    yield row, len(lines)


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    return settings


class _Reader:
    """Finds the texts that Docutils reports in the source, and paints them."""

    def __init__(self, mask: Mask, source: str) -> None:
        self.mask, self.deadline = mask, Deadline(len(source))
        self.lines = _lines(source)
        self.starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self.locking = 0  # how many of the open blocks lock their text

    def locked(self, method: Any, *arguments: Any) -> Any:
        """Calls the method, and locks all that it shows."""
        self.locking += 1
        try:
            return method(*arguments)
        finally:
            self.locking -= 1

    def lock_line(self, row: int) -> None:
        self.mask.locked.append((self.starts[row], self.starts[row + 1] - 1))

    def _find(self, text: str, first_row: int) -> list[Span]:
        spans = []
        for row, line in enumerate(text.split("\n"), first_row):
            column = self.lines[row].rfind(line) if 0 <= row < len(self.lines) else -1
            if column < 0:
                return []
            spans.append((self.starts[row] + column, self.starts[row] + column + len(line)))
        return spans

    def show(self, text: str, number: int) -> None:
        """Shows a block's text, whose first line has the given number."""
        self.deadline.check()
        mask = self.mask
        first = self.starts[min(max(number - 1, 0), len(self.lines))]
        if not self.locking and mask.source.startswith(text + "\n", first):  # as most paragraphs do
            spans = [(first, first + len(text))]
        else:
            spans = self._find(text, number - 1)
        if not spans and self.locking:  # before 0.23, Docutils counts a line too many in tables
            spans = self._find(text, number - 2)
        if not spans:
            return
        first, last = spans[0][0], spans[-1][1]
        if mask.source.startswith(f":{text}:", first - 1):  # a field's name
            return
        if self.locking:
            mask.locked += spans
            for span in spans:  # a table's other cells lie between the lines
                mask.paint(*span, SHOWN)
            self._hide_inline(
                text, [place for start, end in spans for place in range(start, end + 1)]
            )
        else:
            mask.paint(first, last, SHOWN)
            self._hide_inline(mask.source[first:last], range(first, last + 1))

    def _hide_inline(self, text: str, places: range | list[int]) -> None:
        """`places` has the offset in the source of each character of `text`."""
        mask = self.mask

        def paint(start: int, end: int, kind: bytes) -> None:
            if places[end] - places[start] == end - start:
                mask.paint(places[start], places[end], kind)
            else:
                for place in places[start:end]:
                    mask.paint(place, place + 1, kind)

        for found in _INLINE.finditer(text):
            start, end = found.span()
            kind = found.lastgroup
            if kind == "underscores" and found["link"].strip():
                paint(start, start + 1, MARKUP)
                paint(found.end("link"), end, MARKUP)
                if found["underscores"] == "_":  # the text is a name, or defines one
                    mask.locked.append((places[start], places[end]))
            elif kind == "name":
                name = _NAME_BACKWARDS.match(text[max(start - 200, 0) : start][::-1])
                mask.locked.append((places[start - len(name[0] if name else "")], places[end]))
                paint(start, end, MARKUP)
            elif (
                kind == "stars"
                and text[end : end + 1].isalpha()
                and "*" not in text[end : end + 500]
            ):
                paint(start, end, INLINE)  # as in *args
            elif kind in ("stars", "note"):
                paint(start, end, MARKUP)
            elif kind == "escaped":
                paint(start, end, MARKUP if found[kind].isspace() else INLINE)
            else:
                paint(start, end, INLINE)


class _Reporting:
    """Mixed into each state of Docutils' parser, to report its text instead of building a tree."""

    document: Any
    state_machine: Any
    nested_sm_cache: list[Any] = []  # noqa: RUF012 - apart from the one of Docutils' own states

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    @property
    def reader(self) -> _Reader:
        return self.document.prose_reader

    def inline_text(self, text: str, lineno: int) -> tuple[list[Any], list[Any]]:
        self.reader.show(text, lineno)
        return [], []

    def paragraph(self, lines: list[str], lineno: int) -> Any:
        """Docutils' own is slow, and is needed only where a literal block may follow."""
        if lines[-1].endswith("::"):
            return super().paragraph(lines, lineno)  # type: ignore[misc]
        self.reader.show("\n".join(lines), lineno)
        return [], False

    def nested_list_parse(self, *arguments: Any, initial_state: str, **options: Any) -> Any:
        """Builds only the states that a list needs. All fifteen took a third of the time."""
        names = initial_state, initial_state.removesuffix("List")  # as `Definition` is one too
        needed = [each for each in _STATES if each.__name__ in names]
        options["state_machine_kwargs"] = {"state_classes": needed}
        parse = super().nested_list_parse  # type: ignore[misc]
        return parse(*arguments, initial_state=initial_state, **options)

    def section(self, title: str, source: str, style: Any, lineno: int, messages: Any) -> None:
        self.reader.locked(self.reader.show, title.strip(), lineno)

    def term(self, *arguments: Any) -> Any:
        return self.reader.locked(super().term, *arguments)  # type: ignore[misc]

    def table(self, *arguments: Any) -> Any:
        return self.reader.locked(super().table, *arguments)  # type: ignore[misc]

    def field(self, match: re.Match[str]) -> Any:
        """Programs read fields too, such as `:slug:`. A type or a single name is code."""
        field = super().field  # type: ignore[misc]
        if _PROSE_FIELD.match(match.string):
            return field(match)
        if _CODE_FIELD.match(match.string):
            *_, blank_finish = self.state_machine.get_first_known_indented(match.end())
            return nodes.field(), blank_finish
        return self.reader.locked(field, match)

    def block_quote(self, indented: StringList, line_offset: int) -> Any:
        if is_example("\n".join(indented)):
            return []
        return super().block_quote(indented, line_offset)  # type: ignore[misc]

    def add_target(self, *_: Any) -> None:
        """Docutils' own would register it, and report duplicates."""

    def explicit_construct(self, match: re.Match[str]) -> tuple[list[Any], bool]:
        """Takes the place of Docutils' own, which would run directives."""
        if directive := _DIRECTIVE.match(match.string):
            return [], self._directive(directive)
        if _NOTE_OR_TARGET.match(match.string):
            return super().explicit_construct(match)  # type: ignore[misc]
        return self.comment(match)  # type: ignore[attr-defined]

    def _directive(self, match: re.Match[str]) -> bool:
        name = match[1].lower().rpartition(":")[2]
        block, _, offset, blank_finish = self.state_machine.get_first_known_indented(
            match.end(), strip_top=False
        )
        if name in WITH_PROSE:
            head = next((row for row, line in enumerate(block) if row and not line), len(block))
            is_text = name in ADMONITIONS or name in CHANGES
            if is_text and not any(map(_OPTION.match, block[:head])):
                head = 0 if name in ADMONITIONS else 1
            if name == "admonition":  # its title names its class in HTML
                self.reader.lock_line(offset)
            self.nested_parse(block[head:], offset + head, nodes.Element())  # type: ignore[attr-defined]
        return blank_finish


class _NoInliner:
    def init_customizations(self, settings: Any) -> None:
        """Docutils' own would compile its patterns here, for each file."""


_NO_INLINER: Any = _NoInliner()
_STATES: Any = tuple(
    type(state.__name__, (_Reporting, state), {}) for state in states.state_classes
)
