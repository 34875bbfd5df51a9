"""Reads edge lists: a link on each line, as a source, a target and perhaps a weight."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.parallel.threads import in_order
from lmkit.runtime.progress import log, progress
from lmkit.text.tables import cells
from lmkit.text.tables.cells import UNCLOSED
from lmkit.text.tables.layout import (
    HEADER_WITHIN,
    Layout,
    check_first_row,
    find_layout,
    require_columns,
)
from lmkit.text.tables.reader import sample, uncommented, unfenced, width_error
from lmkit.text.tables.rows import DELIMITERS, SPACES, as_weights, is_number
from lmkit.text.tables.schema import WEIGHT, WEIGHTS, Choice, Schema, lookalike
from lmkit.text.tokens.numbering import Numbering

LONGEST_LINE = 1 << 20
MOST_TYPED = 10_000  # pages

_NOUNS = ["", *"node page url vertex article id name nodeid pageid vertexid".split()]
_UNDIRECTED = re.compile(r"(?im)^(?:#\s*undirected\b|%\s*sym\b)")  # as SNAP and KONECT say it
_BIPARTITE = re.compile(r"(?m)^%\s*bip\b")


def _headings(words: str) -> list[str]:
    return [a + word + b for word in words.split() for a in _NOUNS for b in _NOUNS]


LINKS = Schema(
    {
        "source": [*_headings("source src from origin citing follower sender caller"), "node1"],
        "target": [
            *_headings("target tgt dst dest destination to cited followee followed"),
            *"following recipient receiver callee node2".split(),
        ],
    },
    {WEIGHT: WEIGHTS},
    delimiters=[*DELIMITERS, SPACES],
    has_comments=True,
)


class Links(NamedTuple):
    """Sources and targets are numbers into `pages`. No weights means that all are 1."""

    pages: Sequence[Any]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    undirected: bool = False


def read_links(
    location: Location,
    *,
    header: bool | None = None,
    columns: Choice = None,
    undirected: bool | None = None,
    encoding: str | None = None,
) -> Links:
    """Pages are numbered as they appear. What is not given is found from the file's opening."""
    name, schema = files.describe(location), LINKS.choose(columns)
    blocks = _blocks(location, encoding)
    _, opening = next(blocks)
    if opening.startswith("%%MatrixMarket"):
        raise LmkitError(f"{name} is in Matrix Market format; give an edge list, a link a line")
    lines = opening.split("\n")
    layout = find_layout(sample(uncommented(lines, schema)), name, schema, header)
    if layout.header:
        require_columns(layout, name, schema)
    if undirected is None:
        undirected = _is_undirected(lines, layout, name)
    numbering = Numbering()
    ends: list[np.ndarray] = []
    weights: list[Any] = []
    blocks = itertools.chain([(layout.start, "\n".join(lines[layout.start :]))], blocks)
    if layout.header:
        blocks = ((line, _without(lines[layout.start - 1], text)) for line, text in blocks)
    with progress("Reading", None, " links") as advance:
        parsed = in_order(lambda block: _parse(*block, layout, name), blocks)
        for distinct, pairs, numbers in parsed if layout.places else ():
            ends.append(numbering.add(distinct)[pairs])
            weights.append(numbers)
            advance(len(pairs))
    if not numbering.count:
        raise LmkitError(f"{name} holds no links; give a source and a target on each line")
    sources, targets = (np.concatenate([pairs[:, i] for pairs in ends]) for i in range(2))
    if layout.first and not any(map(is_number, layout.first[1])):
        check_first_row(layout, name, schema, _is_first_a_link(sources, targets, layout.first[1]))
    joined = np.concatenate(weights) if WEIGHT in layout.places else None
    pages = cells.numbered(numbering)
    _note_lookalikes(pages, name)
    return Links(pages, sources, targets, joined, undirected)


def _without(header: str, text: str) -> str:
    """With a blank line wherever the header recurs, as where files were joined."""
    return f"\n{text}".replace(f"\n{header}\n", "\n\n")[1:] if header in text else text


def _note_lookalikes(pages: list[str], name: str) -> None:
    """Warn of names that differ only in case or the like, in a list short enough to be typed."""
    spellings: dict[str, str] = {}
    for page in pages if len(pages) <= MOST_TYPED else ():
        if (usual := spellings.setdefault(lookalike(page), page)) != page:
            log.warning(f"{name}: {usual!a} and {page!a} are ranked as two pages")
            return


def _is_undirected(lines: list[str], layout: Layout, name: str) -> bool:
    above = "\n".join(lines[: layout.start + HEADER_WITHIN])
    if _BIPARTITE.search(above):
        raise LmkitError(
            f"{name} is bipartite, so one number may name a page on each side; "
            "if none does, give --undirected or --directed"
        )
    # Gephi gives each link a type.
    typed = lines[layout.start :] if "type" in map(str.lower, layout.header) else []
    kinds = set(re.findall(r"\b(?:Und|D)irected\b", "\n".join(typed)))
    if len(kinds) > 1:
        raise LmkitError(f"{name} has links of both types; give --undirected or --directed")
    if is_undirected := bool(_UNDIRECTED.search(above)) or kinds == {"Undirected"}:
        log.info(f"{name}: links go both ways, as the file says (see --directed)")
    return is_undirected


def _is_first_a_link(sources: np.ndarray, targets: np.ndarray, names: list[str]) -> bool | None:
    """True if its pages occur again. False if they are words and few links are as isolated."""
    if np.count_nonzero(sources <= targets[0]) + np.count_nonzero(targets <= targets[0]) > 2:
        return True
    degrees = np.bincount(np.append(sources, targets))
    lone = np.count_nonzero(degrees[sources] + degrees[targets] == 2)
    are_words = all(re.fullmatch(r"[^\W\d_]{2}[\w ]+", each) for each in names)
    return False if are_words and lone <= 1 + len(sources) // 100 < len(sources) - 2 else None


def _blocks(location: Location, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Many whole lines at a time, however slowly a pipe gives them, and how many came before."""
    name = files.describe(location)
    pending: list[str] = []
    line = size = 0
    with files.reading(location) as file:
        for text in decoding.decoded(file, name, encoding):
            pending.append(text)
            size += len(text)
            if size > LONGEST_LINE:
                whole, newline, rest = "".join(pending).rpartition("\n")
                if not newline:
                    raise LmkitError(
                        f"{name}, line {line + 1}: over {LONGEST_LINE:,} characters long; "
                        "give one link on each line"
                    )
                yield line, unfenced(whole) + newline
                line += whole.count("\n") + 1
                pending, size = [rest], len(rest)
    yield line, unfenced("".join([*pending, "\n"]))


def _parse(
    start: int, text: str, layout: Layout, name: str
) -> tuple[Any, np.ndarray, np.ndarray | None]:
    """A block's distinct names, each link's two numbers among them, and the weights."""
    table = cells.cut(text, layout.delimiter)
    columns = [layout.places[each] for each in LINKS.columns if each in layout.places]

    def place(line: int) -> str:
        return f"{name}, line {start + line + 1}"

    for row in np.flatnonzero((table.widths <= max(columns)) | (table.widths > layout.width))[:1]:
        where = place(table.lines[row])
        if table.widths[row] == UNCLOSED:
            raise LmkitError(f"{where}: a quotation mark is not closed; keep each link on one line")
        raise width_error(where, int(table.widths[row]), layout)
    for line in _tagged_lines(text, layout):
        raise LmkitError(
            f"{place(line)}: this may be a link or a comment; "
            "quote the name, or put a space after the #"
        )
    firsts = np.cumsum(table.widths) - table.widths
    chosen = table.numbers[firsts[:, None] + columns]
    empty = table.empty()
    if empty.any() and len(rows := np.flatnonzero(empty[chosen].any(axis=1))):
        where = place(table.lines[rows[0]])
        raise LmkitError(f"{where}: a cell is empty; fill it in or remove the line")
    pairs, weights = chosen[:, :2], None
    if columns[2:]:
        written, seen, kinds = np.unique(chosen[:, 2], return_index=True, return_inverse=True)
        texts, lines = table.texts(written), table.lines[seen]
        weights = np.array(as_weights(texts, layout.delimiter, lambda at: place(lines[at])))[kinds]
    if layout.width == 2 and columns == [0, 1]:
        return table.distinct, pairs, weights
    # Other columns' cells are no pages, and must not affect the order in which pages are numbered.
    used, seen, places = np.unique(pairs, return_index=True, return_inverse=True)
    order = np.argsort(seen)
    names = table.distinct._replace(
        starts=table.distinct.starts[used[order]], stops=table.distinct.stops[used[order]]
    )
    return names, np.argsort(order)[places.reshape(pairs.shape)], weights  # flat in NumPy 1


def _tagged_lines(text: str, layout: Layout) -> Iterator[int]:
    """The comments that are shaped like links from a name such as #tag."""
    if layout.delimiter != SPACES and "#" in text:
        mark = re.escape(layout.delimiter)
        for tagged in re.finditer(rf"(?m)^#[^\s#{mark}]+{mark}\S.*", text):
            row = tagged[0].split(layout.delimiter)
            if len(row) == layout.width and not LINKS.is_complete(LINKS.named(row)):
                yield text.count("\n", 0, tagged.start())
