"""How often words and phrases are used over time: P(phrase | period), for every period."""

import fnmatch
import glob
import os
import re
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from lmkit.counts.dated import TOKENIZER, Dated, are_words, read_dated
from lmkit.engine.occurrences import Likelihoods, Occurrences, Rows, Window
from lmkit.engine.query import Best, Query
from lmkit.engine.variables import Variable
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.formats.ngram.count_files import TAGGED
from lmkit.formats.timelines import Series, Timeline
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError, require_positive, require_text
from lmkit.runtime.files import MODEL_MAGIC, Location
from lmkit.runtime.progress import log
from lmkit.runtime.provenance import traced
from lmkit.text.corpus.reader import ReadOptions, Source, listed
from lmkit.text.corpus.sources import is_location
from lmkit.text.dates.calendar import UNITS, Calendar, Date, Period
from lmkit.text.dates.dating import Dating, Within
from lmkit.text.tokens.tokenizer import composed, fold, split_chunks
from lmkit.text.tokens.usage import Usage
from lmkit.text.tokens.vocabulary import MARKS, Lines

KIND = model_file.Kind(
    "trends", 1, "a corpus saved for trends", "make one with lmkit trends --save"
)
WILDCARD = "*"
LONGEST_PHRASE = 100  # tokens
_STAND_IN = "\ufe4f"  # for the wildcard: a sign that the tokenizer keeps inside a word
_FORMS = re.compile("".join(f"{mark}\n" for mark in MARKS) + r"(?:[^ \t-\r]++\n)*+")


class Trends:
    """A dated corpus, ready for any phrase. Made by `read` or `load`."""

    def __init__(self, dated: Dated, by: Period, only: list[str] | None = None) -> None:
        self._usage, self._periods, self._rows = dated
        self.by, self.only = by, only
        self.periods: list[str] = self._periods.astype(UNITS[by]).astype(str).tolist()
        self.network = Occurrences(Variable(by, self.periods), self._rows)

    @classmethod
    @traced
    def read(
        cls,
        *corpus: Source,
        by: Period = "year",
        date_field: str | None = None,
        date_in: Within | None = None,
        day_first: bool | None = None,
        date_format: str | None = None,
        totals: Location | None = None,
        only: Sequence[str] | None = None,
        **reading: str | None,
    ) -> "Trends":
        """From dated texts, with `encoding`, `field` and `format` as for `train`, or from counts.

        Google's counts go with a file of `totals`. If `only` some phrases will be asked for, the
        rest of them are not kept.
        """
        only = _phrases([only]) if only else None
        calendar = Calendar(by, day_first, date_format)
        how = ReadOptions.of(**reading)
        sources = listed(corpus)
        dating = Dating(sources, calendar, date_field, date_in)
        dated = read_dated(sources, how, dating, totals, only)
        return cls(dated, by, only if dated.rows.are_whole else None)

    @classmethod
    def open(
        cls, *corpus: Location, only: Sequence[str] | None = None, **settings: Any
    ) -> "Trends":
        """`load` for a file that was saved, and otherwise `read`."""
        if len(corpus) != 1 or not is_location(corpus[0]) or not _is_saved(corpus[0]):
            return cls.read(*corpus, only=only, **settings)
        trends = cls.load(corpus[0])
        if settings.pop("by", trends.by) != trends.by:
            raise LmkitError(
                f"{corpus[0]} is counted by {trends.by}; read its corpus again with --by"
            )
        if settings:
            log.warning("Not used, as %s is read already: %s.", corpus[0], ", ".join(settings))
        return trends

    @traced
    def frequencies(
        self,
        *phrases: str | Sequence[str],
        smoothing: int = 0,
        start: Any = None,
        end: Any = None,
        case_sensitive: bool = False,
        k: int = 10,
    ) -> Timeline:
        """Each phrase's share of the words of each period from `start` to `end`, both included.

        `smoothing` averages over that many periods on either side. A phrase with a `*` stands
        for the `k` commonest that fit it.
        """
        if not isinstance(smoothing, Integral) or smoothing < 0:
            raise LmkitError(f"the smoothing must be a whole number from 0 up, not {smoothing!r}")
        span, series = self._span(start, end), {}
        periods = self._periods[span]
        for phrase in _phrases(phrases):
            query = self.pose(phrase, start=start, end=end, case_sensitive=case_sensitive, k=k)
            for name, each in self._expanded(phrase, query, case_sensitive).items():
                counts, totals = each.run()
                shares = np.divide(counts, totals, where=totals > 0, out=np.zeros(len(counts)))
                series[name] = Series(counts, totals, smoothed(shares, periods, smoothing))
        return Timeline(self.by, periods.astype(UNITS[self.by]), series, int(smoothing))

    def pose(
        self,
        phrase: str,
        *,
        start: Any = None,
        end: Any = None,
        case_sensitive: bool = False,
        k: int = 10,
    ) -> Query[Window, Any]:
        """The engine query behind a phrase's frequencies, or behind the choice for a wildcard."""
        words = self._cut(phrase)
        if self.only and fold(_phrases([phrase])[0]) not in map(fold, self.only):
            raise LmkitError(f"{phrase!r} is not among the only phrases that were read; read again")
        allowed = [self._allowed(word, case_sensitive) for word in words]
        window = Window(allowed, self._span(start, end))
        k = require_positive("k", k)
        if WILDCARD not in phrase:
            return Query(self.network, window, Likelihoods())
        classes = None if case_sensitive else self._words[1]
        return Query(self.network, window._replace(classes=classes), Best(k))

    def info(self) -> dict[str, Any]:
        return {
            "model": KIND.name,
            "source": "counts" if self._rows.are_whole else "texts",
            "by": self.by,
            "periods": len(self.periods),
            "first": self.periods[0],
            "last": self.periods[-1],
            "words": sum(self._rows.totals[0].tolist()),
        }

    @traced
    def save(self, location: Location) -> None:
        tokens, offsets, weights, totals, are_whole = self._rows
        arrays = {
            "written": self._usage.written.data,
            "uses": self._usage.weights,
            "periods": self._periods,
            "tokens": tokens,
            "offsets": offsets,
            "starts": weights.indptr.astype(np.int64),
            "columns": weights.indices.astype(np.int32),
            "weights": weights.data,
            "totals": totals,
        }
        KIND.write(
            location, Contents({"by": self.by, "whole": are_whole, "only": self.only}, arrays)
        )

    @classmethod
    def load(cls, location: Location) -> "Trends":
        return KIND.read(location, cls.from_contents)

    @classmethod
    def from_contents(cls, contents: Contents) -> "Trends":
        facts = contents.facts
        return cls(_checked(contents), facts["by"], facts["only"] and list(map(str, facts["only"])))

    def __repr__(self) -> str:
        return f"<Trends by {self.by}, from {self.periods[0]} to {self.periods[-1]}>"

    def _cut(self, phrase: str) -> list[str]:
        """As the corpus was cut. Google's n-grams are matched as its files spell them."""
        if self._rows.are_whole:
            words = split_chunks(composed(require_text(phrase)))
        else:
            cut = TOKENIZER.cut(require_text(phrase).replace(WILDCARD, _STAND_IN))
            words = [word.replace(_STAND_IN, WILDCARD) for word in cut]
        words = [word for word in words if word != "\n"]
        if not 0 < len(words) <= LONGEST_PHRASE:
            raise LmkitError(f"a phrase has 1 to {LONGEST_PHRASE} words, unlike {phrase!r:.60}")
        return words

    def _allowed(self, word: str, case_sensitive: bool) -> np.ndarray:
        """Which of the corpus's spellings a word of a phrase stands for."""
        forms = self._cased if case_sensitive else self._folded
        pattern = word.replace("’", "'") if case_sensitive else fold(word)
        if WILDCARD not in word:
            return np.asarray(forms == pattern)
        fits = re.compile(fnmatch.translate("*".join(map(glob.escape, pattern.split("*"))))).match
        allowed = np.fromiter(map(bool, map(fits, forms)), bool)
        return (
            allowed if self._rows.are_whole and TAGGED.search(word) else allowed & self._are_words
        )

    def _expanded(
        self, phrase: str, query: Query[Window, Any], case_sensitive: bool
    ) -> dict[str, Query[Window, Any]]:
        """The query for each phrase that one stands for. A wildcard that nothing fits stays."""
        if not isinstance(query.wish, Best):
            return {phrase: query}
        window, found = query.evidence, {}
        forms = self._usage.written if case_sensitive else self._words[0]
        for best in query.run():
            words, allowed = self._cut(phrase), list(window.allowed)
            for place, value in enumerate(best.states.values()):
                if WILDCARD in words[place]:
                    words[place] = forms[value]
                    allowed[place] = allowed[place] & self._allowed(forms[value], case_sensitive)
            found[" ".join(words)] = window._replace(allowed=allowed)
        windows = found or {phrase: window}
        return {name: Query(self.network, each, Likelihoods()) for name, each in windows.items()}

    def _span(self, start: Any, end: Any) -> slice:
        calendar, periods = Calendar(self.by), self._periods
        first = periods[0] if start is None else calendar.bounds(start, "the start")[0]
        last = periods[-1] if end is None else calendar.bounds(end, "the end")[1]
        span = slice(np.searchsorted(periods, first), np.searchsorted(periods, last, "right"))
        if span.start >= span.stop:
            raise LmkitError(
                f"nothing lies between the start and the end; the corpus goes from "
                f"{self.periods[0]} to {self.periods[-1]}"
            )
        return span

    @cached_property
    def _cased(self) -> np.ndarray:
        return np.array(self._usage.written.text.replace("’", "'").split("\n")[:-1], object)

    @cached_property
    def _folded(self) -> np.ndarray:
        return np.array(fold(self._usage.written.text).split("\n")[:-1], object)

    @cached_property
    def _are_words(self) -> np.ndarray:
        return are_words(self._usage.written, has_tags=self._rows.are_whole)

    @cached_property
    def _words(self) -> tuple[Lines, np.ndarray]:
        """The usual form of each word, and which word each spelling is."""
        vocabulary = self._usage.vocabulary(TOKENIZER)
        return vocabulary.forms, self._usage.ids_in(vocabulary, TOKENIZER)


def smoothed(values: np.ndarray, periods: np.ndarray, reach: int) -> np.ndarray:
    """The mean of the values within `reach` of each period: fewer at the edges and beside gaps."""
    reach = min(reach, periods[-1] - periods[0])
    firsts = np.searchsorted(periods, periods - reach)
    stops = np.searchsorted(periods, periods + reach, "right")
    sums = np.add.reduceat(np.append(values, 0), np.column_stack([firsts, stops]).ravel())[::2]
    return sums / (stops - firsts)


def _is_saved(location: Location) -> bool:
    if not os.path.isfile(files.expand(location)):  # noqa: PTH113 (pathlib's raises for long names)
        return False
    with files.reading(location) as file:
        return file.read(len(MODEL_MAGIC)) == MODEL_MAGIC


def _phrases(given: Sequence[Any]) -> list[str]:
    """Lists are spread out, and white space is made plain."""
    phrases = [
        one for each in given for one in (each if isinstance(each, (list, tuple)) else [each])
    ]
    if not phrases:
        raise LmkitError("give a word or a phrase to follow")
    return [" ".join(require_text(phrase).split()) for phrase in phrases]


def _checked(contents: Contents) -> Dated:
    """Raises ValueError, KeyError or TypeError if the arrays do not make a dated corpus."""
    facts, arrays = contents
    written, by = Lines(arrays["written"]), facts["by"]
    names = "uses", "periods", "tokens", "offsets", "totals"
    uses, periods, tokens, offsets, totals = (arrays[name] for name in names)
    cells = arrays["weights"], arrays["columns"], arrays["starts"]
    weights = model_file.sparse_rows(cells, (len(offsets) - 1, len(periods)))
    is_sound = (
        all(each.dtype.kind == "i" for each in (uses, periods, tokens, offsets, totals, *cells))
        and _FORMS.fullmatch(written.text)
        and uses.shape == (len(written),)
        and periods.ndim == tokens.ndim == offsets.ndim == 1
        and 0 <= tokens.min(initial=0) <= tokens.max(initial=0) < len(written)
        and (offsets[0], offsets[-1]) == (0, len(tokens))
        and (offsets[1:] >= offsets[:-1]).all()
        and (periods[1:] > periods[:-1]).all()
        and Date(1, 1, 1).number(by) <= periods[0] <= periods[-1] <= Date(9999, 12, 31).number(by)
        and totals.shape[1:] == periods.shape
        and min(totals.min(), weights.data.min(initial=0)) >= 0
    )
    if not is_sound:
        raise ValueError
    rows = Rows(tokens, offsets, weights, totals, bool(facts["whole"]))
    return Dated(Usage(written, uses), periods, rows)
