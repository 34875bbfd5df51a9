"""The clean text that the context network learns from."""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from nltk.corpus import wordnet

from benchmarks.packages import fetch_listed
from benchmarks.spelling_sets import documents
from lmkit.proofing.formats import format_of, prose_of
from lmkit.runtime import files
from lmkit.text.prose.mask import BREAK

MANUALS = Path(__file__).with_name("manuals.txt")
KINDS = (".rst", ".rst.txt", ".md", ".go"), (".html",)  # the second if a manual has no sources
_BLOCK = re.compile(f"[^{BREAK}]+")
_IS_PROSE = re.compile(r"(?:\b[a-z]+\s+){3}").search
_IS_CARELESS = re.compile(r"\bi\b|^[a-z]").search  # as chat is, which has many other slips too


class Block(NamedTuple):
    """A paragraph as it was written, and with all but its prose hidden."""

    text: str
    prose: str


def read(data: Path, work: Path) -> list[Block]:
    """Everyday sentences, WordNet's examples, and the manuals with no paragraph twice."""
    with files.reading(data / "text/everyday.txt.xz") as file:
        lines = [line for line in file.read().decode().splitlines() if not _IS_CARELESS(line)]
    lines += [e[0].upper() + e[1:] for each in wordnet.all_synsets() for e in each.examples() if e]
    folders = fetch_listed(MANUALS.read_text().splitlines()[1:], work / "packages" / "manuals")
    with ProcessPoolExecutor() as pool:
        manuals = [block for blocks in pool.map(_manual, folders) for block in blocks]
    manuals += [b for each in documents(data, "train") for b in _blocks(each.text, each.prose)]
    distinct = {" ".join(re.findall("[a-z]+", block.prose)): block for block in manuals}
    return [*map(Block, lines, lines), *distinct.values()]


def _manual(folder: Path) -> list[Block]:
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    sources, pages = ([p for p in paths if p.name.endswith(kind)] for kind in KINDS)
    found: list[Block] = []
    for path in sources if len(sources) > 20 else pages:
        text = path.read_text("utf-8", "ignore")
        if len(text) < 2_000_000 and (format := format_of(path.name.removesuffix(".txt"), text)):
            found += _blocks(text, prose_of(text, format).text)
    return found


def _blocks(text: str, prose: str) -> Iterator[Block]:
    for found in _BLOCK.finditer(prose):
        if _IS_PROSE(found[0]):
            yield Block(text[slice(*found.span())], found[0])
