"""Reads trees in the Penn Treebank's brackets, on one line each or indented."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from lmkit.display.tables import html_tree
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import progress
from lmkit.text.corpus import nltk_corpora, records, sources
from lmkit.text.corpus.reader import Source, listed
from lmkit.text.corpus.sources import Member

ROOT = "ROOT"
DEEPEST = 200  # brackets in one another
_ROOTS = {"", ROOT, "TOP", "S1", "VROOT"}
_TRACE = "-NONE-"
_PIECE = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|([()]|[^\s()]+)", re.ASCII)
_BARE_LABEL = re.compile(r"-[^-]+-|.[^-=]*")
_COMMENT = re.compile(r"\s*(?:#|%|;|//|\*x\*|<[^()]*$)")
EXAMPLE = "a tree is written as (S (NP (NNS Dogs)) (VP (VBP bark)))"


class Tree(NamedTuple):
    """A phrase with its children, or a tag with its word."""

    label: str
    children: tuple["Tree", ...] = ()
    word: str = ""

    def leaves(self) -> list["Tree"]:
        found, waiting = [], [self]
        while waiting:
            tree = waiting.pop()
            waiting += reversed(tree.children)
            if tree.word:
                found.append(tree)
        return found

    def __str__(self) -> str:
        return f"({self.label} {escaped(self.word) or ' '.join(map(str, self.children))})"

    def _repr_html_(self) -> str:
        return html_tree(self)


def escaped(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def read_trees(treebank: Iterable[Source], encoding: str | None = None) -> Iterator[Tree]:
    """Paths, patterns, URLs, `-`, `nltk:NAME`, and iterables of bracketed texts or NLTK's trees.

    Traces and function tags are left out, and every tree gets the label ROOT at its top.
    """
    with progress("Reading", None, " trees") as advance:
        for source in listed(treebank):
            for tree in _read(source, encoding):
                advance(1)
                yield tree


def _read(source: Any, encoding: str | None) -> Iterator[Tree]:
    if nltk_corpora.is_named(source):
        yield from _read(nltk_corpora.read_trees(source), encoding)
    elif sources.is_location(source):
        yield from sources.read_each(source, partial(_read_file, encoding))
    elif isinstance(source, io.TextIOBase):
        yield from parse_trees(source, "the open file")
    elif hasattr(source, "label"):  # a single tree, and not a list of its children
        yield from _read([source], encoding)
    elif isinstance(source := records.texts_of(source), Iterable):
        for number, item in enumerate(source, 1):
            yield from parse_trees(str(item).split("\n"), f"item {number} of the treebank")
    else:
        raise LmkitError(f"a treebank is a path or a list of trees, not {type(source).__name__}")


def _read_file(encoding: str | None, member: Member) -> Iterator[Tree]:
    return parse_trees(records.lines(member, encoding), member.name)


class _Open:
    """A bracket that is not yet closed."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.texts: list[str] = []  # its label, and then its word
        self.children: list[Tree | None] = []  # None where only traces were


def parse_trees(lines: Iterable[str], name: str) -> Iterator[Tree]:
    """Between trees there may be comments, which start with #, %, ; or //, and lines of markup."""
    opened: list[_Open] = []

    def mistake(line: int, problem: str) -> LmkitError:
        return LmkitError(f"{name}, line {line}: {problem}")

    for number, line in enumerate(lines, 1):
        if not opened and _COMMENT.match(line):
            continue
        for tag, word, piece in _PIECE.findall(line):
            if piece == "(":
                opened.append(_Open(number))
                if len(opened) > DEEPEST:
                    raise mistake(
                        opened[0].line,
                        f"this tree is more than {DEEPEST} brackets deep; is a ) missing?",
                    )
                continue
            if piece and not opened:
                problem = "a ) closes nothing" if piece == ")" else f"{piece[:40]!r} is in no tree"
                raise mistake(number, f"{problem}; {EXAMPLE}")
            if piece not in ("", ")"):
                if opened[-1].children or len(opened[-1].texts) == 2:
                    raise mistake(number, f"the word {piece[:40]!r} has no tag; {EXAMPLE}")
                opened[-1].texts.append(piece)
                continue
            if piece:
                closed = opened.pop()
                if fault := _fault(closed, is_top=not opened):
                    raise mistake(closed.line, fault)
                tree = _made(closed.texts, closed.children)
            else:
                tree = _made([tag, word], [])
            if opened:
                opened[-1].children.append(tree)
            elif tree:
                yield Tree(
                    ROOT, tree.children if tree.label in _ROOTS and tree.children else (tree,)
                )
    if opened:
        raise mistake(opened[0].line, "the tree that starts here is never closed; add a )")


def _fault(bracket: _Open, is_top: bool) -> str | None:
    texts, children = bracket.texts, bracket.children
    if len(texts) == 2 and children:
        return f"the word {texts[1][:40]!r} has no tag; {EXAMPLE}"
    if len(texts) == 1 and not children:
        return f"({texts[0][:40]}) needs both a tag and a word; {EXAMPLE}"
    if not texts and not is_top:
        return "a bracket has no label; or does the tree before it lack a )?"
    return None


def _made(texts: list[str], children: list[Tree | None]) -> Tree | None:
    label = _BARE_LABEL.match(texts[0])[0] if texts else ""  # type: ignore[index]
    if len(texts) == 2:
        return None if label == _TRACE else Tree(label, word=texts[1])
    kept = tuple(filter(None, children))
    return Tree(label, kept) if kept else None
