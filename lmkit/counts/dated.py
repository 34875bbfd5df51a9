"""Reads dated texts, or counts by year, as rows of tokens with a count for each period."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lmkit.engine.occurrences import Rows
from lmkit.formats.ngram.count_files import TAGGED
from lmkit.formats.ngram.yearly_counts import TOTALS_NAME, YearlyCounts, holds_counts
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.parallel.threads import batched, in_order
from lmkit.runtime.progress import log
from lmkit.text.corpus import sources
from lmkit.text.corpus.reader import PASSAGE_SIZE, Part, ReadOptions, Source, read_parts
from lmkit.text.corpus.sources import Member
from lmkit.text.dates.calendar import Date
from lmkit.text.dates.dating import Dating
from lmkit.text.tokens import chunks
from lmkit.text.tokens.encoding import Encoder
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.usage import Usage
from lmkit.text.tokens.vocabulary import Lines

TOKENIZER = Tokenizer(revision=1)  # stored trends do not say which they have
_WORD = re.compile(r"(?!_(?:START|END)_$)\w").match


class Dated(NamedTuple):
    usage: Usage
    periods: np.ndarray  # the numbers of those that have any words, ascending
    rows: Rows


def read_dated(
    corpus: list[Source],
    reading: ReadOptions,
    dating: Dating,
    totals: Location | None,
    only: Sequence[str] | None,
) -> Dated:
    counts = YearlyCounts(only, reading.encoding)
    calendar = dating.calendar

    def takes(member: Member) -> bool:
        if reading.format not in (None, "counts"):
            return False
        if TOTALS_NAME.search(member.name) or member.name == str(totals):
            if not totals:
                counts.read_totals(member)
        elif reading.format or holds_counts(member, reading.encoding):
            if calendar.by != "year":
                raise LmkitError(f"{member.name} counts by year, not by {calendar.by}; drop --by")
            counts.read(member)
        else:
            return False
        return True

    # The totals come first, as they spare most of the work on the counts.
    found = (
        each for source in corpus if sources.is_findable(source) for each in sources.find(source)
    )
    for location in [totals] if totals else filter(lambda f: TOTALS_NAME.search(str(f)), found):
        with sources.opened(location) as member:
            counts.read_totals(member)
    parts = read_parts(corpus, reading, dating.fields, takes)
    texts = _from_texts((part, dating(part)) for part in parts if part.text.strip())
    if texts and (counts.files or counts.published):
        raise LmkitError("the corpus has both texts and Google's counts; give one kind only")
    if counts.published and not counts.files:
        raise LmkitError("the corpus has Google's totals but no counts; add a file of n-grams")
    dated = _from_counts(counts) if counts.files else texts
    if not dated or not len(dated.periods):
        raise LmkitError("the corpus is empty: there is not one word in it")
    return dated


def are_words(forms: Iterable[str], has_tags: bool) -> np.ndarray:
    """Signs and marks are no words, nor is what Google has tagged with a part of speech."""
    verdicts = (bool(_WORD(form)) and not (has_tags and TAGGED.search(form)) for form in forms)
    return np.fromiter(verdicts, bool)


def _from_texts(parts: Iterator[tuple[Part, int]]) -> Dated | None:
    def intern(batch: list[tuple[Part, int]]) -> tuple[list[int], np.ndarray, chunks.Strings]:
        texts = [
            part.text if part.in_sentences else TOKENIZER.lines(part.text) for part, _ in batch
        ]
        return [period for _, period in batch], *chunks.intern(chunks.join_documents(texts))

    encoder, is_word = Encoder(TOKENIZER), np.empty(0, bool)
    blocks = []
    batches = batched(parts, lambda dated: len(dated[0].text), PASSAGE_SIZE)
    for periods, stream, distinct in in_order(intern, batches):
        tokens, offsets = encoder.encode(stream, distinct)
        new_forms = encoder.forms.lines(len(is_word)).split("\n")[:-1]
        is_word = np.append(is_word, are_words(new_forms, has_tags=False))
        words = np.add.reduceat(is_word[tokens], offsets[:-1], dtype=np.int64)
        blocks.append((tokens.copy(), np.diff(offsets), np.array(periods), words))
    if not blocks:
        return None
    tokens, lengths, dates, words = map(np.concatenate, zip(*blocks, strict=True))
    known = np.unique(dates[words > 0])
    weights = _weights(np.arange(len(dates) + 1), dates, np.ones_like(dates), known)
    offsets = np.append(0, np.cumsum(lengths))
    return Dated(
        encoder.usage(), known, Rows(tokens, offsets, weights, (words @ weights)[None], False)
    )


def _from_counts(counts: YearlyCounts) -> Dated:
    if not counts.published:
        log.warning(
            "With no totals, a frequency is a share of just these files' n-grams. "
            "Name Google's totalcounts file with --totals."
        )
    given = counts.published or counts.sums
    years = sorted({year for totals in given.values() for year in totals if totals[year]})
    usual = counts.published.get(1) or next(iter(counts.published.values()), {})
    lengths = range(1, max(given, default=0) + 2)
    by_length = [[given.get(length, usual).get(year, 0) for year in years] for length in lengths]
    tokens, offsets = np.asarray(counts.tokens), np.asarray(counts.offsets)
    listed = np.asarray(counts.years)
    if len(strays := np.setdiff1d(listed, years)) and counts.published:
        log.warning("Left out %s years that have no total, such as %s.", len(strays), strays[0])
    weights = _weights(
        np.asarray(counts.starts), listed, np.asarray(counts.counts), np.array(years)
    )
    uses = np.bincount(
        tokens, np.repeat(weights.sum(axis=1), np.diff(offsets)), len(counts.numbers)
    )
    return Dated(
        Usage(Lines.of(counts.numbers), uses.astype(np.int64)),
        np.array([Date(year).number("year") for year in years], np.int64),
        Rows(tokens, offsets, weights, np.array(by_length, np.int64), True),
    )


def _weights(
    starts: np.ndarray, dates: np.ndarray, counts: np.ndarray, known: np.ndarray
) -> csr_array:
    """Row i has the counts from starts[i] on. Those whose dates are not known weigh nothing."""
    is_known = np.isin(dates, known)
    columns = np.searchsorted(known, dates) * is_known
    return csr_array((counts * is_known, columns, starts), (len(starts) - 1, max(len(known), 1)))
