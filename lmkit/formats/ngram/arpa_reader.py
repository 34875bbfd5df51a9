"""Reads ARPA files in the dialects of KenLM, SRILM, IRSTLM and the CMU toolkit."""

import itertools
import math
import mmap
import re

import numpy as np

from lmkit.engine.chain.backoff import SMALLEST_LOG, BackoffTable, from_log10
from lmkit.formats.ngram import stray_bytes
from lmkit.formats.ngram.arpa_words import find_word, padded
from lmkit.formats.ngram.ngram_lists import LARGEST_LOG_PROBABILITY, NgramList, build_table
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import HEAD, Location
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.parallel.threads import in_order, in_parallel, pieces
from lmkit.runtime.progress import log, progress
from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN, Strings
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

LOG_UNLISTED = -100.0  # what KenLM gives the unknown word if a file has none
_PIECE = 1 << 20
_POWERS = 10.0 ** np.arange(-99, 100)
_HEADER = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*\\data\\\s*\n((?:\s*ngram\s+\d+\s*=\s*\d+)+)(?=\s*\n\s*\\1-grams:)",
    re.MULTILINE,
)
_REFUSED = {
    b"iARPA": "IRSTLM's intermediate iARPA format; convert it with `compile-lm --text=yes`",
    b"qARPA": "IRSTLM's quantized qARPA format; use the ARPA file that it was made from",
}
_NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _G, _COLON = b"\n+-.0eig:"


def parse_arpa(data: mmap.mmap | bytes, location: Location) -> tuple[Vocabulary, BackoffTable]:
    file = _ArpaFile(data, location)
    sections = file.sections()
    vocabulary, spellings = file.vocabulary(*sections[0][1:])
    with progress("Reading", len(data), "B") as advance:
        lists = []
        for length, (count, start, stop) in enumerate(sections, 1):
            lists.append(file.ngrams(spellings, length, count, start, stop))
            advance(stop - start)
    lists[0] = file.with_marks(lists[0])
    table, repeated = build_table(lists)
    if repeated:
        ngram = " ".join(vocabulary[word] for word in repeated[0])
        others = f", and {len(repeated) - 1:,} more" * (len(repeated) > 1)
        log.warning("%s repeats %r%s; as in KenLM, the first entry holds.", location, ngram, others)
    return vocabulary, table


def extent(head: bytes) -> int:
    """How much of a file that begins so is worth reading: far more than its header promises."""
    header = _HEADER.search(head)
    return (
        32 * HEAD + 4096 * sum(n * count for n, count in _counts(header).items()) if header else 0
    )


def _counts(header: re.Match[bytes]) -> dict[int, int]:
    return {int(n): int(count) for n, count in re.findall(rb"(\d+)\s*=\s*(\d+)", header[1])}


class _ArpaFile:
    def __init__(self, data: mmap.mmap | bytes, location: Location) -> None:
        self.data, self.location = data, location
        self.bytes = np.frombuffer(data, np.uint8)
        self.has_stray_bytes = False

    def error(self, place: int, problem: str) -> LmkitError:
        line = 1 + np.count_nonzero(self.bytes[:place] == _NEWLINE)
        return LmkitError(f"{self.location}, line {line}: {problem}")

    def sections(self) -> list[tuple[int, int, int]]:
        """For each order: how many n-grams the header promises, and where they start and stop."""
        head = self.data[:HEAD]
        for opening, name in _REFUSED.items():
            if head.lstrip().startswith(opening):
                raise LmkitError(f"{self.location} is in {name}")
        header = _HEADER.search(head)
        if not header and b"\\data\\\r" in head and b"\n" not in head:
            raise LmkitError(f"{self.location} ends its lines with CR alone; save it with LF")
        if not header:
            raise LmkitError(
                f"{self.location} is neither an lmkit model nor an ARPA file, or its start is "
                "damaged; to make a model from text, use `lmkit train`"
            )
        counts = _counts(header)
        if sorted(counts) != list(range(1, len(counts) + 1)):
            raise self.error(header.start(1), "the header skips an order")
        end = self.data.rfind(b"\\end\\", max(len(self.data) - (1 << 20), header.end()))
        if end < 0 or not self._is_whole_line(end, end + 5):
            raise LmkitError(f"{self.location} is cut off: it does not finish with \\end\\")
        parts = pieces(header.end(), end, _PIECE)
        hints = in_parallel(
            lambda part: _may_hold_title(self.bytes[part.start : part.stop + 6]), parts
        )
        likely = list(itertools.compress(parts, hints))
        titles = [(header.end(), header.end())]
        for length in sorted(counts):
            titles.append(self._title(length, titles[-1][1], end, likely))
        bounds = itertools.pairwise([*titles[1:], (end, end)])
        return [(counts[n], title[1], after[0]) for n, (title, after) in enumerate(bounds, 1)]

    def _title(self, length: int, start: int, end: int, likely: list[slice]) -> tuple[int, int]:
        title = b"\\%d-grams:" % length
        for part in likely:
            at, stop = max(start, part.start - len(title)), min(end, part.stop + len(title))
            while (at := self.data.find(title, at, stop)) >= 0:
                if self._is_whole_line(at, at + len(title)):
                    return at, at + len(title)
                at += 1
        return end, end

    def _is_whole_line(self, start: int, stop: int) -> bool:
        return not self.data[self.data.rfind(b"\n", 0, start) + 1 : start].strip() and not (
            self.data[stop : stop + 1].strip()
        )

    def vocabulary(self, start: int, stop: int) -> tuple[Vocabulary, Strings]:
        """The vocabulary, and the same with its unknown word spelled as the file spells it."""
        listed = set(re.findall(rb"(?m)^[ \t]*\S+[ \t]+(\S+)", self.data[start:stop]))
        unknown = "<UNK>" if b"<UNK>" in listed and b"<unk>" not in listed else "<unk>"
        words = sorted(set(map(stray_bytes.decoded, listed)) - {*MARKS, unknown})
        self.has_stray_bytes = stray_bytes.notice(words, self.location)
        vocabulary = Vocabulary.of(words)
        spelled = vocabulary if unknown == MARKS[0] else Vocabulary.of(words, unknown=unknown)
        return vocabulary, padded(spelled.strings)

    def ngrams(self, words: Strings, length: int, count: int, start: int, stop: int) -> NgramList:
        def parse(ends: tuple[int, int]) -> NgramList:
            text = self.bytes[ends[0] : ends[1]]
            if self.has_stray_bytes:
                text = np.frombuffer(stray_bytes.escaped(text.tobytes()), np.uint8)
            ids, logs, failed = _parse(words, text, length)
            if failed >= 0:
                place = ends[0] + len(stray_bytes.unescaped(text[:failed].tobytes()))
                line = self.data[place : place + 200].split(b"\n")[0].decode(errors="replace")
                raise self.error(
                    place,
                    f"expected a log probability up to 0, {length} of the words in \\1-grams: and "
                    f"perhaps a backoff, but found {line.strip()!r}",
                )
            if logs.max(initial=0) > -SMALLEST_LOG:
                raise self.error(start, f"{logs.max():g} in this section is no log10 of a weight")
            return NgramList(ids, from_log10(logs[:, 0]), from_log10(logs[:, 1]))

        room = min(count, (stop - start) // (2 * length + 2) + 1)  # whatever the header claims
        listed = NgramList(np.empty((room, length), np.uint32), *np.empty((2, room), np.float32))
        cuts = (self.data.find(b"\n", at, stop) for at in range(start + _PIECE, stop, _PIECE))
        found = 0
        for part in in_order(
            parse, itertools.pairwise([start, *(c for c in cuts if c >= 0), stop])
        ):
            first, found = found, found + len(part.words)
            if found <= room:
                for column, values in zip(listed, part, strict=True):
                    column[first:found] = values
        if found != count:
            raise self.error(start, f"the header has {count} {length}-grams, but the body {found}")
        return listed

    def with_marks(self, unigrams: NgramList) -> NgramList:
        if END not in unigrams.words:
            raise LmkitError(f"{self.location} has no </s>, so it can end no sentence")
        if START not in unigrams.words:
            log.warning("%s has no <s>, so a sentence's first word gets no context.", self.location)
        # Of this word alone, KenLM keeps the last entry.
        unigrams = unigrams.without(np.flatnonzero(unigrams.words == UNKNOWN)[:-1])
        absent = np.setdiff1d(np.arange(FIRST_WORD, dtype=np.uint32), unigrams.words)
        unigrams = unigrams.with_gaps(absent[:, None])
        unigrams.probability[np.isnan(unigrams.probability)] = LOG_UNLISTED
        return unigrams


@kernel
def _may_hold_title(data: np.ndarray) -> bool:
    """Whether some bytes have what starts and ends as `-grams:` does."""
    found = False
    for i in range(len(data) - 6):
        found |= (data[i] == _MINUS) & (data[i + 6] == _COLON) & (data[i + 1] == _G)
    return found


@leaf
def _skip_blanks(data: np.ndarray, at: int) -> int:
    while at < len(data) and data[at] != _NEWLINE and (data[at] == 32 or 9 <= data[at] <= 13):
        at += 1
    return at


@leaf
def _digits(data: np.ndarray, at: int, value: float) -> tuple[float, int]:
    while at < len(data) and np.uint8(data[at] - _ZERO) <= 9:
        value, at = value * 10 + (data[at] - _ZERO), at + 1
    return value, at


@leaf
def _sign(data: np.ndarray, at: int) -> tuple[float, int]:
    signed = at < len(data) and data[at] in (_MINUS, _PLUS)
    return -1.0 if signed and data[at] == _MINUS else 1.0, at + signed


@leaf
def _number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The log10 at a place, or NaN if it is none, and the place of the next field."""
    sign, start = _sign(data, at)
    value, at = _digits(data, start, 0.0)
    exponent, digits = 0.0, at - start
    if at < len(data) and data[at] == _POINT:
        value, stop = _digits(data, at + 1, value)
        exponent, digits, at = at + 1.0 - stop, digits + stop - at - 1, stop
    if digits and at < len(data) and data[at] | 32 == _E:
        direction, at = _sign(data, at + 1)
        power, at = _digits(data, at, 0.0)
        exponent += direction * power
    if not digits and sign < 0 and at + 3 <= len(data) and data[at] | 32 == _I:  # -inf
        value, digits, at = math.inf, 1, at + 3
    value = sign * value * _POWERS[int(max(min(exponent, 99), -99)) + 99]
    whole = digits and value < 30 and (at == len(data) or chunks.is_gap(data[at]))
    return value if whole else math.nan, _skip_blanks(data, at)


@leaf
def _parse_line(
    words: Strings, data: np.ndarray, at: int, above: np.ndarray, ids: np.ndarray, logs: np.ndarray
) -> int:
    """Where a line ends, or -1 if it is bad. In a sorted file, words often repeat those `above`."""
    logs[0], at = _number(data, at)
    for column in range(len(ids)):
        word, stop = find_word(words, data, at, signed(above[column]))
        if word < 0:
            return -1
        ids[column], at = word, _skip_blanks(data, stop)
    if at < len(data) and data[at] != _NEWLINE:
        logs[1], at = _number(data, at)
    ended = at == len(data) or data[at] == _NEWLINE
    return at if ended and logs[0] <= LARGEST_LOG_PROBABILITY and not math.isnan(logs[1]) else -1


@kernel
def _parse(words: Strings, data: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The words and the two logs of each line, and the place of the first bad line, or -1."""
    lines = 1
    for i in range(len(data)):
        lines += data[i] == _NEWLINE
    ids, logs = np.empty((lines, length), np.uint32), np.zeros((lines, 2))
    ids[0] = UNKNOWN
    count, at = 0, _skip_blanks(data, 0)
    while at < len(data):
        if data[at] != _NEWLINE:
            after = _parse_line(words, data, at, ids[max(count - 1, 0)], ids[count], logs[count])
            if after < 0:
                return ids, logs, at
            count, at = count + 1, after
        at = _skip_blanks(data, at + 1)
    return ids[:count], logs[:count], -1
