"""Sentences with a right word that no list may have: a person's name, or a rare term.

Each word belongs to one half, by a hash. The corrector is fitted on `tuning`, and measured on `aside`.
"""

import lzma
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from nltk import Tree
from nltk.corpus import wordnet

import lmkit
from benchmarks import packages
from benchmarks.spelling_scores import read_pairs
from benchmarks.spelling_sets import SENTENCE
from lmkit.proofing.formats import format_of, prose_of

_PERSON = re.compile(r"\b([A-Z][^\W\d_]+(?: [^\W\d_]+\.?){0,2} [A-Z][^\W\d_]+) <\S+@")
_TERM = re.compile(r"(?<= )[a-z]{4,}(?=[ .,])")
_FRAMES = (
    "Thanks to {} for the patch.",
    "Copyright (c) 2019 {}",
    "{} wrote the first version.",
    "I met {} at the station yesterday.",
    "Please send the report to {} by Friday.",
)
LEAST_USES = 3  # of a term: sentences of the journals, or files of a package; a typo has fewer


class Use(NamedTuple):
    sentence: str
    word: str


def people(folders: Iterable[Path]) -> list[str]:
    """Those who stand beside a mail address, in the packages and in Debian's copyright files."""
    paths = [path for each in folders for path in each.rglob("*") if path.is_file()]
    paths += filter(Path.is_file, Path("/usr/share/doc").glob("*/copyright"))
    texts = (path.read_text("utf-8", "ignore") for path in paths)
    return sorted({name for text in texts if "@" in text for name in _PERSON.findall(text)})


def names(work: Path, half: str, count: int) -> list[Use]:
    found = [each for each in people(packages.fetch(work, half)) if _half(each.split()[-1]) == half]
    chosen = Random(0).sample(found, min(count, len(found)))
    return [Use(_FRAMES[i % len(_FRAMES)].format(name), name) for i, name in enumerate(chosen)]


def terms(data: Path, work: Path, half: str, count: int) -> list[Use]:
    """Words that `english` lacks: of journals, definitions and software, in turn."""
    with lzma.open(data / "trees/craft.train.mrg.xz", "rt", encoding="utf-8") as file:
        journals = [_sentence(Tree.fromstring(line)) for line in file]
    sources = (
        _recurring(list(_uses(journals))),
        _uses(f"It is {each.definition()}." for each in wordnet.all_synsets("n")),
        _of_packages(packages.fetch(work, half)),
    )
    lacking = lmkit.load().vocabulary.look_up
    wrong = {typed for typed, _ in read_pairs(data / "spelling/train-typed.tsv")}
    found = []
    for uses in sources:
        distinct = {use.word: use for use in uses if _half(use.word) == half}
        rare = [
            use
            for use, token in zip(distinct.values(), lacking(distinct), strict=True)
            if not token and use.word not in wrong
        ]
        found += Random(0).sample(rare, min(math.ceil(count / len(sources)), len(rare)))
    return found


def _half(word: str) -> str:
    return [*packages.HALVES][zlib.crc32(word.encode()) % 2]


def _sentence(tree: Tree) -> str:
    return " ".join(word for word, tag in tree.pos() if not tag.startswith("-"))


def _uses(sentences: Iterable[str]) -> Iterator[Use]:
    return (
        Use(each, word) for each in sentences if len(each) < 200 for word in _TERM.findall(each)
    )


def _recurring(uses: list[Use]) -> Iterator[Use]:
    counts = Counter(use.word for use in uses)
    return (use for use in uses if counts[use.word] >= LEAST_USES)


def _of_packages(folders: list[Path]) -> Iterator[Use]:
    for folder in folders:
        uses, files = [], Counter[str]()
        for path in filter(Path.is_file, sorted(folder.rglob("*"))):
            text = path.read_text("utf-8", "ignore")
            files.update(set(re.findall("[a-z]{4,}", text.lower())))
            if len(text) < 200_000 and (format := format_of(path.name, text)):
                sentences = SENTENCE.findall(prose_of(text, format).text)
                uses += _uses(" ".join(each.split()) for each in sentences if " the " in each)
        yield from (use for use in uses if files[use.word] >= LEAST_USES)
