"""Texts in the languages of the frequency lists: some to fit weights on, and others to measure."""

import random
import re
from itertools import groupby
from pathlib import Path

import nltk

import lmkit
from benchmarks import spelling_sets as sets
from benchmarks.spelling_sets import Example

HUNSPELL = Path("/usr/share/hunspell")
DICTIONARIES = {
    "spanish": "es_ES", "french": "fr_FR", "italian": "it_IT", "dutch": "nl_NL",
    "portuguese": "pt_PT", "swedish": "sv_SE", "german": "de_DE",
}  # fmt: skip
_TREEBANKS = {
    "spanish": "es", "french": "fr", "italian": "it", "portuguese": "pt-br", "swedish": "sv",
    "german": "de",
}  # fmt: skip


def dictionary(language: str) -> list:
    return lmkit.read_own_words(HUNSPELL / f"{DICTIONARIES[language]}.dic")


def news(language: str, part: str) -> list[str]:
    """The `train` or `test` sentences of a treebank, which are mostly of news and the web."""
    if language == "dutch":
        name, column, encoding = f"conll2002/ned.{part.replace('test', 'testb')}", 0, "latin-1"
    else:
        code = _TREEBANKS[language]
        name = f"universal_treebanks_v20/std/{code}/{code}-universal-{part}.conll"
        column, encoding = 1, "utf-8"
    rows = map(str.split, Path(nltk.data.find(f"corpora/{name}")).read_text(encoding).split("\n"))
    lines = (" ".join(row[column] for row in group) for key, group in groupby(rows, bool) if key)
    return list(dict.fromkeys(lines))


def restored(line: str) -> str:
    """As it was written. These corpora set the apostrophe of `l'homme` apart, and have lost `œ`."""
    line = re.sub(r"(?<=\w) ?' (?=\w)", "'", line)
    return re.sub(r"\b(?=uvr)|(?<=\bman)(?=uvr)|(?<=\bv)(?=ux\b)|(?<=\bc)(?=urs?\b)", "œ", line)


def slipped(lines: list[str], count: int, seed: int = 0) -> tuple[list[Example], list[Example]]:
    """Some of the lines, as they are and with a slip in one word."""
    chance = random.Random(seed)
    clean = [sets.plain(restored(line), 0) for line in chance.sample(lines, min(count, len(lines)))]
    return clean, sets.with_slips(clean, lines, chance)
