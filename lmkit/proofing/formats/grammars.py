"""Finds the comments and docstrings of a source file with a grammar of tree-sitter."""

import re
from functools import cache
from importlib import import_module

import tree_sitter

from lmkit.proofing.formats.deadline import Deadline
from lmkit.proofing.formats.languages import Parsed, Parts
from lmkit.text.prose.mask import character_offsets

_COMMENTS = ("comment", "line_comment", "block_comment", "documentation_comment")
_FIRST_STRING = "(expression_statement . (string) @docstrings .)"
_DOCSTRINGS = f"""
    (module . (comment)* . {_FIRST_STRING})
    (function_definition body: (block . {_FIRST_STRING}))
    (class_definition body: (block . {_FIRST_STRING}))"""
_CHUNK = 1024  # bytes


def parsed(source: str, language: Parsed) -> Parts:
    """To stop the parser at the deadline, its input ends."""
    grammar, query = _grammar(language)
    data = re.sub("\r(?!\n)", "\n", source).encode()
    deadline = Deadline(len(data))

    def read(offset: int, _point: tree_sitter.Point) -> bytes:
        return b"" if deadline.has_passed() else data[offset : offset + _CHUNK]

    root = tree_sitter.Parser(grammar).parse(read).root_node
    captures = tree_sitter.QueryCursor(query).captures(
        root, progress_callback=lambda _: deadline.has_passed()
    )
    deadline.check()
    offset = character_offsets(source)
    return Parts._make(
        sorted(
            {(offset(node.start_byte), offset(node.end_byte)) for node in captures.get(name, ())}
        )
        for name in Parts._fields
    )


@cache
def _grammar(language: Parsed) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    package = import_module(f"tree_sitter_{language.grammar}")
    grammar = tree_sitter.Language(getattr(package, language.loader)())
    patterns = [f"({node}) @comments" for node in _COMMENTS if grammar.id_for_node_kind(node, True)]
    patterns += ["(ERROR) @errors"]
    return grammar, tree_sitter.Query(
        grammar, " ".join(patterns) + _DOCSTRINGS * (language.grammar == "python")
    )
