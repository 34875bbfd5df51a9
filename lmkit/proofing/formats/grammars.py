"""Finds the comments and docstrings of a source file with a grammar of tree-sitter."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Point

from lmkit.proofing.formats.deadline import Deadline
from lmkit.proofing.formats.languages import Parsed, Parts
from lmkit.text.prose.mask import Span, character_offsets

_COMMENTS = {"comment", "line_comment", "block_comment", "documentation_comment"}
_DOCUMENTED = {"module", "function_definition", "class_definition"}
_CHUNK = 1024  # bytes


def parsed(source: str, language: Parsed) -> Parts:
    """To stop the parser at the deadline, its input ends."""
    data = re.sub("\r(?!\n)", "\n", source).encode()
    deadline, offset = Deadline(len(data)), character_offsets(source)

    def read(place: int, _point: Point) -> bytes:
        return b"" if deadline.has_passed() else data[place : place + _CHUNK]

    root = Parser(_grammar(language)).parse(read).root_node
    deadline.check()
    parts = Parts([], [], [])

    def add(spans: list[Span], node: Node) -> None:
        spans.append((offset(node.start_byte), offset(node.end_byte)))

    for node in _marked(root, data, language.marks):
        if node.type in _COMMENTS:
            add(parts.comments, node)
        elif node.is_error:
            add(parts.errors, node)
        elif language.grammar == "python" and (docstring := _docstring(node)):
            add(parts.docstrings, docstring)
    return Parts._make(map(sorted, parts))


def _marked(root: Node, data: bytes, marks: str) -> Iterator[Node]:
    """The root, and the nodes that hold a mark or an error. A query would visit all the others."""
    patterns = map(re.escape, marks.encode().split())
    places = sorted(found.start() for each in patterns for found in re.finditer(each, data))
    places.append(len(data))
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        for child in node.named_children:
            if places[bisect_left(places, child.start_byte)] < child.end_byte or child.has_error:
                waiting.append(child)


def _docstring(node: Node) -> Node | None:
    if node.type not in _DOCUMENTED:
        return None
    body = node.child_by_field_name("body") or node
    first = next((each for each in body.named_children if each.type != "comment"), None)
    inside = first.named_children if first and first.type == "expression_statement" else []
    return inside[0] if len(inside) == 1 and inside[0].type == "string" else None


@cache
def _grammar(language: Parsed) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{language.grammar}"), language.loader)())
