"""Reads the files of the Google Books Ngram corpus by year, with the totals that go with them."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lmkit.formats.ngram.count_files import TAGGED, by_year
from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import progress
from lmkit.text.corpus import records
from lmkit.text.corpus.sources import Member
from lmkit.text.tokens.tokenizer import composed, split_chunks
from lmkit.text.tokens.vocabulary import MARKS

TOTALS_NAME = re.compile(r"(?i)total[-_]?counts(?:-([1-5])\b)?[^/\\]*$")  # with the n-grams' length
_HEADING = r"(?i:\"?n-?gram\b.*|[^\t\n]*\t*)"  # a header, or a title
_HEADING_WITHIN = 5  # lines
_OPENING = re.compile(
    rf"\s*+(?:{_HEADING}\n){{0,{_HEADING_WITHIN}}}"
    r"[^\t\n]+\t(?:\d{1,4}(?:\t\d+){2,3}\s*(?:\n|\Z)|\d{1,4},\d+,\d)"
)
_RESAVED = re.compile(r'[^\t\n]+?([,;])"?\d{4}(?:[,;]\d+){2,3}(?:"?\1"?\d{4},\d+,\d+)*["\s,;]*\n')
# A first line with numbers in its last two cells is no header of a corpus.
_NUMBERS_LAST = re.compile(r"[^\t\n]*\t[^\t\n]*(?:\t\d[\d.,E+\xa0]*){2,3}\n")
# As a spreadsheet writes a cell with a comma. Google's own quotation marks stand between spaces.
_QUOTED = re.compile(r'(?<![^\t\n])"(?! )((?:[^"\t\n]|"")++)(?<! )"(?![^\t\n])')
_ROW = re.compile(r"(?:[,;\t]\d+){2}")
_TOTAL = re.compile(r"(?<!\S)(\d{1,4})[,;\t](\d{1,18})(?:[,;\t]\d+){2}(?!\S)")


def holds_counts(member: Member, encoding: str | None) -> bool:
    """Whether a file has yearly counts. Names cannot tell: those of 2009 end in .csv."""
    text = decoding.preview(member.file.peek(1024)[:1024], encoding)
    is_table = files.format_suffix(member.name) in (".csv", ".tsv")
    if is_table and _RESAVED.match(text):
        raise LmkitError(
            f"{member.name} looks like Google's counts without their tabs; use the file as it was "
            "published, or save it with tabs between the cells"
        )
    return bool(_OPENING.match(_unquoted(text)) or (is_table and _NUMBERS_LAST.match(text)))


def _unquoted(text: str) -> str:
    return _QUOTED.sub(lambda cell: cell[1].replace('""', '"'), text) if '"' in text else text


class YearlyCounts:
    """N-grams as the numbers of their words, each with its years and counts.

    If `only` some phrases are wanted, in which `*` stands for any letters, the rest are not kept.
    """

    def __init__(self, only: Sequence[str] | None, encoding: str | None) -> None:
        self.encoding = encoding
        self.numbers = {mark: number for number, mark in enumerate(MARKS)}
        self.tokens, self.offsets = array("i"), array("q", [0])
        self.years, self.counts, self.starts = array("i"), array("q"), array("q", [0])
        self.published: dict[int, dict[int, int]] = {}  # totals, by the n-grams' length and year
        self.sums = defaultdict[int, Counter[int]](Counter)  # likewise; to stand in for them
        self.files = 0
        self._wanted = re.compile("|".join(map(_pattern, only)) if only else "", re.IGNORECASE)

    def read_totals(self, member: Member) -> None:
        """Cells of year, words, pages and books; in 2009 a line for each, under one of prose."""
        text = records.whole(decoding.decoded(member.file, member.name, self.encoding), member.name)
        totals: dict[int, int] = {}
        for number, line in enumerate(text.split("\n"), 1):
            found = _TOTAL.findall(line)
            totals |= {int(year): int(total) for year, total in found if int(year)}
            if (found or totals or _ROW.search(line)) and _TOTAL.sub("", line).strip(" \t,;"):
                raise _malformed(member, number, line, "years, each with three counts")
        if not any(totals.values()):
            raise LmkitError(f"{member.name} has no totals such as 1999,words,pages,books")
        named = TOTALS_NAME.search(member.name)
        self.published[int(named[1] or 1) if named else 1] = totals

    def read(self, member: Member) -> None:
        """Given the totals, lines that are not wanted need not be parsed."""
        self.files += 1
        last, is_wanted, sums = None, False, None
        for number, line in self._lines(member):
            ngram, _, cells = line.strip(" \t").partition("\t")
            if (years := by_year(cells)) is None:
                if not line.strip() or (
                    number <= _HEADING_WITHIN and last is None and re.fullmatch(_HEADING, line)
                ):
                    continue
                raise _malformed(member, number, line, "an n-gram, a tab, a year and its counts")
            if ngram != last:
                last, words = ngram, split_chunks(ngram)
                # Google lists an n-gram again with its parts of speech, which would count it twice.
                sums = None if self.published or TAGGED.search(ngram) else self.sums[len(words)]
                if is_wanted := bool(self._wanted.match(line)):
                    self._add(words)
            for year, count in years:
                if sums is not None:
                    sums[year] += count
                if is_wanted:
                    self.years.append(year)
                    self.counts.append(count)
            self.starts[-1] = len(self.years)

    def _lines(self, member: Member) -> Iterator[tuple[int, str]]:
        first, is_wanted = 1, self._wanted.match
        with progress("Reading", None, " lines") as advance:
            for lines in records.line_batches(member, self.encoding):
                plain = _unquoted("\n".join(lines)).split("\n")
                numbered = enumerate(map(composed, plain), first)
                if self.published:
                    yield from [each for each in numbered if is_wanted(each[1])]
                else:
                    yield from numbered
                first += len(lines)
                advance(len(lines))

    def _add(self, words: list[str]) -> None:
        self.tokens.extend(self.numbers.setdefault(word, len(self.numbers)) for word in words)
        self.offsets.append(len(self.tokens))
        self.starts.append(len(self.years))


def _pattern(phrase: str) -> str:
    """For the start of a line. It may let more through than the phrase stands for."""

    def word(written: str) -> str:
        if "*" in written:
            return re.escape(written.partition("*")[0]) + r"[^ \t]*+"
        return re.escape(written)

    return (
        " *"
        + re.sub("['’]", "['’]", " +".join(map(word, split_chunks(composed(phrase)))))
        + r" *\t"
    )


def _malformed(member: Member, number: int, line: str, expected: str) -> LmkitError:
    return LmkitError(
        f"{member.name}, line {number}: expected {expected}, not {line!r:.60}; mend or remove it"
    )
