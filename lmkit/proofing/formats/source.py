"""The comments and docstrings of source files, as tree-sitter's grammars find them."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import tree_sitter

from lmkit.proofing.formats.comments import show_comment
from lmkit.proofing.formats.deadline import Deadline
from lmkit.proofing.formats.languages import LANGUAGES
from lmkit.text.prose.mask import Mask, Prose, Span, character_offsets, readable

_COMMENTS = ("comment", "line_comment", "block_comment", "documentation_comment")
_FIRST_STRING = "(expression_statement . (string) @docstring .)"
_DOCSTRINGS = f"""
    (module . (comment)* . {_FIRST_STRING})
    (function_definition body: (block . {_FIRST_STRING}))
    (class_definition body: (block . {_FIRST_STRING}))"""
_QUOTES = re.compile(r"[rRuU]?(\"\"\"|'''|\"|')")
_LEADER = re.compile(r"^[ \t]*+(?://++!?<?|#++[:']?)", re.MULTILINE)
_BLOCK_MARKS = re.compile(r"\A/\*++!?<?|\*++/\Z|^[ \t]*+\*++(?!/)|^=(?:begin|end).*", re.MULTILINE)
_NEXT_LINE = re.compile(r"[ \t]*+\n?[ \t]*+")
_ESCAPED_QUOTE = re.compile(r"\\.|'\"'")
_LONGEST_LINE = 500
_CHUNK = 1024  # bytes
_CGO = re.compile(r'\s*import "C"')


def source_prose(text: str, language: str) -> Prose:
    mask = Mask(text)
    source = readable(text).replace("\ufeff", "\n")  # a CR after a backslash must stay one
    captures = _captures(language, re.sub("\r(?!\n)", "\n", source).encode())
    offset = character_offsets(source)
    found = {
        name: sorted({(offset(node.start_byte), offset(node.end_byte)) for node in nodes})
        for name, nodes in captures.items()
    }
    mask.locked += found.pop("error", [])  # where the grammar is lost, a comment may be none
    done = 0
    for start, end in sorted(span for spans in found.values() for span in spans):
        mask.code.append(source[done:start])
        done = max(done, end)
    mask.code.append(source[done:])

    # The grammar of C takes a // in a macro's string for a comment.
    comments = [span for span in found.get("comment", []) if not _is_quoted(mask.source, span[0])]
    for start, end in _joined(mask.source, comments):
        if not _CGO.match(mask.source, end):  # that comment is compiled
            is_block = mask.source.startswith(("/*", "=begin"), start)
            _show(mask, start, end, _BLOCK_MARKS if is_block else _LEADER)
    for start, end in found.get("docstring", []):
        quotes = _QUOTES.match(mask.source, start)
        if quotes and " " in mask.source[start:end]:  # without one it is a pattern or a key
            _show(mask, quotes.end(), end - len(quotes[1]), None)
            if quotes[1] == "'":  # an apostrophe would end it
                mask.locked.append((start, end))
    return mask.prose()


def _captures(language: str, data: bytes) -> dict[str, list[tree_sitter.Node]]:
    """The comments, strings and errors. To stop the parser at the deadline, its input ends."""
    grammar, query = _grammar(language)
    deadline = Deadline(len(data))

    def read(offset: int, _point: tree_sitter.Point) -> bytes:
        return b"" if deadline.has_passed() else data[offset : offset + _CHUNK]

    root = tree_sitter.Parser(grammar).parse(read).root_node
    captures = tree_sitter.QueryCursor(query).captures(
        root, progress_callback=lambda _: deadline.has_passed()
    )
    deadline.check()
    return captures


@cache
def _grammar(name: str) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    language = LANGUAGES[name]
    package = import_module(f"tree_sitter_{language.grammar}")
    grammar = tree_sitter.Language(getattr(package, language.loader)())
    patterns = [f"({node}) @comment" for node in _COMMENTS if grammar.id_for_node_kind(node, True)]
    patterns += ["(ERROR) @error"]
    patterns += [f"({node}) @string" for node in language.strings.split()]
    return grammar, tree_sitter.Query(
        grammar, " ".join(patterns) + _DOCSTRINGS * (name == "python")
    )


def _line_before(source: str, place: int) -> str:
    return source[max(place - _LONGEST_LINE, 0) : place].rpartition("\n")[2]


def _is_quoted(source: str, place: int) -> bool:
    return _ESCAPED_QUOTE.sub("", _line_before(source, place)).count('"') % 2 == 1


def _joined(source: str, comments: list[Span]) -> Iterator[Span]:
    """Line comments that follow each other with the same leader are one comment."""
    first = last = 0
    leader = None
    for start, end in comments:
        found = _LEADER.match(source[start:end])
        if not (found and found[0] == leader and _NEXT_LINE.fullmatch(source, last, start)):
            if last:
                yield first, last
            first = start
        last = end - source.endswith("\n", start, end)
        leader = found and found[0]
    if last:
        yield first, last


def _show(mask: Mask, start: int, end: int, marks: re.Pattern[str] | None) -> None:
    text = mask.source[start:end]
    if marks:
        text = marks.sub(lambda found: " " * len(found[0]), text)
    show_comment(mask, text, start, column=len(_line_before(mask.source, start)))
