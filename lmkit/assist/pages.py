"""Reads what a finder learns from: help pages, and tables of example queries."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import Any

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.corpus.markup import html_text, markdown_text
from lmkit.text.tables import frames
from lmkit.text.tables.reader import read_table
from lmkit.text.tables.schema import Choice, Schema, lookalike
from lmkit.text.tokens.tokenizer import composed

Source = Location | Iterable[tuple[str, str]]

SAMPLE = "spreadsheet"
MOST_PAGES = 5000

_PROSE: dict[str, Callable[[str], str]] = {
    **dict.fromkeys((".md", ".markdown"), markdown_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_text),
    **dict.fromkeys((".txt", ".text", ".rst"), str),
}
_PAGES = "page file filename intent label topic category class article document doc url answer"
_QUERIES = "query queries question questions utterance example search text message request"
QUERIES = Schema({"page": _PAGES.split(), "query": _QUERIES.split()})


@dataclass
class Page:
    name: str
    text: str = ""  # its first line is the title
    queries: list[str] = field(default_factory=list)


def shipped(name: str) -> Path:
    return files.shipped(f"help/{name}")


def short_name(name: str) -> str:
    """A page's name without its suffix."""
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _PROSE else name


class Names:
    """Finds a page by its name, with or without the suffix."""

    def __init__(self, names: Sequence[str]) -> None:
        self.numbers = {short_name(name): i for i, name in enumerate(names)}
        self.numbers |= {name: i for i, name in enumerate(names)}

    def number(self, name: str, place: str = "") -> int:
        if name not in self.numbers:
            nearest = get_close_matches(str(name), self.numbers, 1, 0)[0]
            raise LmkitError(f"{place}there is no page {name!r}; the nearest name is {nearest!r}")
        return self.numbers[name]


def read_pages(
    sources: Sequence[Source], encoding: str | None = None, columns: Choice = None
) -> list[Page]:
    """Sorted by name. Where there are folders, every example must name one of their pages."""
    texts: dict[str, str] = {}
    examples: list[tuple[str, str, str]] = []
    for source in sources:
        if isinstance(source, str) and source == SAMPLE and not Path(SAMPLE).exists():
            source = shipped(SAMPLE)
        if frames.is_frame(source):
            examples += _table(source, columns, encoding)
        elif not isinstance(source, str | os.PathLike):
            examples += _pairs(source)
        elif files.expand(source).is_dir():
            for name, text in _folder(files.expand(source), encoding):
                if texts.setdefault(name, text) != text:
                    raise LmkitError(f"two folders hold {name}; give the folder above them both")
        elif _PROSE.get(files.format_suffix(source)) in (markdown_text, html_text):
            raise LmkitError(f"{source} is a single page; give the folder that holds the pages")
        else:
            examples += _table(source, columns, encoding)
    names = sorted(texts or {name for _, name, _ in examples})
    if not names:
        raise LmkitError("there is nothing to learn from; give a folder of pages, or queries")
    _require_few(len(names))
    pages, known = [Page(name, texts.get(name, "")) for name in names], Names(names)
    for place, name, query in examples:
        pages[known.number(name, place)].queries.append(query)
    return pages


def _require_few(pages: int) -> None:
    if pages > MOST_PAGES:
        raise LmkitError(f"{pages:,} pages are too many; a finder takes up to {MOST_PAGES:,}")


def _folder(folder: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    paths = [path for path in files.walk(folder) if files.format_suffix(path) in _PROSE]
    if not paths:
        raise LmkitError(f"{folder} holds no help pages; they are named .md, .html or .txt")
    _require_few(len(paths))
    for path in paths:
        prose = _PROSE[files.format_suffix(path)](decoding.read_text(path, encoding))
        yield path.relative_to(folder).as_posix(), prose.strip()


def _pairs(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    for pair in pairs if isinstance(pairs, Iterable) else [pairs]:
        match pair:
            case [str(page), str(query)] if page:
                yield "", page, query
            case _:
                raise LmkitError(f"expected a path or (page, query) pairs, not {pair!r:.60}")


def _table(source: Any, columns: Choice, encoding: str | None) -> Iterator[tuple[str, str, str]]:
    table = read_table(source, QUERIES.choose(columns), encoding)
    pages, queries = table.columns["page"], table.columns["query"]
    if not pages:
        raise LmkitError(
            f"{table.name} holds no examples; write a page, a tab and a query on each line"
        )
    if table.layout.first and len(set(pages)) >= 2 * len(set(queries)) > 2:
        raise QUERIES.ambiguity(table.name, "it seems to have its queries first")
    # A header is short, and names a page that no other row does.
    first, *others = Counter(pages).values()
    stands_out = len(others) > 1 and min(others) > 1 and len(queries[0].split()) <= 3
    is_data = first > 1 or len(queries[0].split()) > 3
    table.check_first_row(is_data or (False if stands_out else None))
    spellings: dict[str, str] = {}
    for row, (page, query) in enumerate(zip(pages, queries, strict=True)):
        place = table.place(row)
        if not (page and query):
            missing = "query" if page else "page"
            raise LmkitError(f"{place}: the {missing} is missing; give one on every line")
        usual = spellings.setdefault(lookalike(page), page)
        if composed(page) != composed(usual):
            raise LmkitError(f"{place}: the page {page!a} was {usual!a} before; spell it one way")
        yield f"{place}: ", usual, query
