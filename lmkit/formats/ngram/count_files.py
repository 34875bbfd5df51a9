"""Reads lists of n-grams with their counts: SRILM's, and those that Google has published."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log
from lmkit.text.corpus import records
from lmkit.text.corpus.sources import Member
from lmkit.text.tokens.tokenizer import split_chunks
from lmkit.text.tokens.vocabulary import MARKS

_OTHER_MARKS = {"<UNK>": 0, "<S>": 1, "</S>": 2, "_START_": 1, "_END_": 2}
_BY_YEAR = re.compile(r"([12]?\d{1,3})\t(\d{1,18})(?:\t\d+){1,2}")  # year, matches, pages, volumes
_YEARS_IN_A_ROW = re.compile(r"(?:\d{1,4},\d{1,18},\d+(?:\t|$))+")
_COUNT_LAST = re.compile(r"(.*\S)[ \t]+(\d{1,18})|([^\t]+)[,;](\d{1,18})")
_ALL_QUOTED = re.compile(r'"((?:[^"]|"")+)"[\t,;]"(\d{1,18})"')
_HEADER = re.compile(r"(?i).*[\s,;\"](?:count|freq|frequency)\"?")
TAGGED = re.compile(r"_(?:NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|ROOT|X|\.)_?(?: |$)|=>")


class Listed(NamedTuple):
    """N-grams of one length."""

    words: np.ndarray  # a row for each
    counts: np.ndarray


class CountLists:
    """The n-grams of any number of files, with their words numbered as they are written."""

    def __init__(self) -> None:
        self.numbers = {mark: number for number, mark in enumerate(MARKS)}
        self._words = defaultdict[int, "array[int]"](lambda: array("I"))
        self._counts = defaultdict[int, "array[int]"](lambda: array("q"))
        self._last = ""

    def add(self, ngram: str, count: int) -> None:
        words = split_chunks(ngram)
        if ngram == self._last:  # another of its years
            self._counts[len(words)][-1] += count
            return
        numbers, self._last = self.numbers, ngram
        self._counts[len(words)].append(count)
        self._words[len(words)].extend(
            _OTHER_MARKS[word] if word in _OTHER_MARKS else numbers.setdefault(word, len(numbers))
            for word in words
        )

    @property
    def longest(self) -> int:
        return max(self._counts, default=0)

    def of_length(self, length: int) -> Listed:
        words = np.array(self._words.get(length, ()), np.uint32).reshape(-1, length)
        return Listed(words, np.array(self._counts.get(length, ()), np.int64))


def read_counts(member: Member, encoding: str | None) -> Iterator[tuple[str, int]]:
    """Each n-gram and its count, but for Google's repeats of it with parts of speech."""
    tagged = total = 0
    has_begun = False
    for number, written in enumerate(records.lines(member, encoding), 1):
        if not (line := written.strip(" \t")):
            continue
        ngram, _, rest = line.partition("\t")
        if (years := by_year(rest)) and TAGGED.search(ngram):
            tagged += 1
        elif years:
            yield ngram, sum(count for _, count in years)
        elif match := _ALL_QUOTED.fullmatch(line):
            yield match[1].replace('""', '"'), int(match[2])
        elif match := _COUNT_LAST.fullmatch(line):
            ngram, count = match[1] or match[3], int(match[2] or match[4])
            if ngram == "Total" and count == total and number > 2:
                raise LmkitError(
                    f"{member.name}, line {number}: this is the others' total; remove it"
                )
            total += count
            yield ngram, count
        elif has_begun or not _HEADER.fullmatch(line):
            raise LmkitError(
                f"{member.name}, line {number}: expected words, a tab and a whole count, not "
                f"{line!r:.60}; mend or remove the line"
            )
        has_begun = True
    if tagged:
        log.info("Left out %d lines of %s that have parts of speech.", tagged, member.name)


def by_year(cells: str) -> list[tuple[int, int]] | None:
    """The years and counts that follow an n-gram: one until 2012, and all of them in 2020."""
    if match := _BY_YEAR.fullmatch(cells):
        return [(int(match[1]), int(match[2]))]
    if _YEARS_IN_A_ROW.fullmatch(cells):
        numbers = cells.replace("\t", ",").split(",")
        return list(zip(map(int, numbers[::3]), map(int, numbers[1::3]), strict=True))
    return None
