"""Reads a corpus, wherever it is, as passages of up to about a megabyte."""

import io
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location, NotTextError
from lmkit.runtime.progress import progress
from lmkit.text.corpus import markup, nltk_corpora, records, sniffing, sources
from lmkit.text.corpus.sources import Member
from lmkit.text.tables import frames
from lmkit.text.tables.repeats import Repeats, Weights, headings
from lmkit.text.tokens.encoding import Passage
from lmkit.text.tokens.tokenizer import token_list

Source = Location | Iterable[Any]

PASSAGE_SIZE = 1 << 19
_USED_UP = "the corpus is empty: is it a generator or file that was already used up?"
_ARPA = re.compile(r"^\\data\\\s*\nngram\s+1\s*=", re.MULTILINE)
_FILE_NAME = re.compile(
    r"(?i)(?!https?:)\S*\.(?:txt|text|md|gz|bz2|xz|zst|zip|tar|tgz|jsonl|csv|tsv|parquet|counts)"
)
_SUFFIXES = {
    "jsonl": ".jsonl .ndjson .json",
    "csv": ".csv",
    "tsv": ".tsv",
    "parquet": ".parquet .pq",
    "html": ".html .htm .xhtml",
    "markdown": ".md .markdown",
    "counts": ".counts .count .ngrams",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_PROSE = {"html": markup.html_text, "markdown": markup.markdown_text}
_RECORDS = {
    "jsonl": records.json_records,
    "csv": records.table_records,
    "tsv": records.table_records,
    "parquet": records.parquet_records,
}


class ReadOptions(NamedTuple):
    """The files' `encoding`, the `field` of a record's text, and a `format` that overrides names."""

    encoding: str | None = None
    field: str | None = None
    format: str | None = None

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        for name in given.keys() - set(cls._fields):
            raise LmkitError(f"there is no setting {name!r}; see help() for those there are")
        reading = cls(**given)
        if reading.format not in (None, "text", *_SUFFIXES):
            raise LmkitError(f"unknown format {reading.format!r}; use text, {', '.join(_SUFFIXES)}")
        return reading

    def format_of(self, suffix: str) -> str:
        """A file with no suffix, such as standard input, has a field only if it is JSON Lines."""
        return self.format or _FORMATS.get(suffix, "jsonl" if self.field and not suffix else "text")

    def finds_counts(self, corpus: Iterable[Source]) -> bool:
        suffixes = (
            files.format_suffix(each) if sources.is_location(each) else "" for each in corpus
        )
        return {self.format_of(suffix) for suffix in suffixes} == {"counts"}


class Part(NamedTuple):
    """A record, a text or a page; or some of the lines of a plain file."""

    text: str
    place: str  # for messages
    name: str = ""  # of its file
    extra: Mapping[str, Any] = {}
    line: int = 0  # where it begins, if it is of a plain file
    in_sentences: bool = False
    weight: int = 1  # how often it counts


def listed(corpus: Iterable[Source]) -> list[Source]:
    """The sources, with each list of file names replaced by those names."""
    return [each for source in corpus for each in _listed_paths(source) or [source]]


def holds_ids(corpus: list[Source]) -> bool:
    """Whether its first source begins with a list of integers. What is read of it is put back."""
    source: Any = corpus[0] if corpus else ()
    is_text = isinstance(source, (str, io.IOBase)) or frames.is_frame(source)
    if is_text or not isinstance(source, Iterable):
        return False
    items, seen, first = iter(frames.items(source)), [], None
    for item in items:
        seen.append(item)
        if not (isinstance(item, (list, tuple, range)) or getattr(item, "ndim", 0) == 1):
            break
        if len(item):
            first = token_list(item[:1])[0]
            break
    if seen and not isinstance(source, Sequence):  # a length does not show that it can be reread
        corpus[0] = itertools.chain(seen, items)
    return isinstance(first, Integral)


def read_corpus(
    corpus: Iterable[Source],
    encoding: str | None = None,
    field: str | None = None,
    format: str | None = None,
    sentence: Callable[[Any], str] | None = None,
    weights: Weights = False,
) -> Iterator[Passage]:
    """Paths, patterns, URLs, `-`, `nltk:NAME`, and iterables of texts, token lists or paths.

    `weights` is the field that says how often a record counts; with None, one such as `count`.
    """
    reading, extra = ReadOptions(encoding, field, format), headings(weights, [field or ""])
    parts = read_parts(corpus, reading, extra, sentence=sentence, weights=weights)
    return _gathered(_having(weights, parts) if weights else parts)


def _having(field: str, parts: Iterator[Part]) -> Iterator[Part]:
    is_found = False
    for part in parts:
        is_found |= field in part.extra
        yield part
    if not is_found:
        raise LmkitError(
            f"the corpus has no table with a column {field!r}; leave out --weights, or say with "
            "--format that it is csv, tsv or jsonl"
        )


def read_parts(
    corpus: Iterable[Source],
    reading: ReadOptions,
    extra: Sequence[str] = (),
    takes: Callable[[Member], bool] = lambda _: False,
    sentence: Callable[[Any], str] | None = None,
    weights: Weights = False,
) -> Iterator[Part]:
    """Records come with any `extra` fields. A file that the caller `takes` is not read here.

    `sentence` writes a token list as a line, where tokens are other than words.
    """

    def read_file(named: str, member: Member) -> Iterator[Part]:
        return iter(()) if takes(member) else _read_file(member, reading, extra, weights, named)

    def read(source: Source) -> Iterator[Part]:
        if nltk_corpora.is_named(source):
            texts = nltk_corpora.read_texts(source)
            return (
                Part(text, at, at, line=1, in_sentences=is_cut and not sentence)
                for text, at, is_cut in texts
            )
        if isinstance(source, io.TextIOBase):  # its lines may be wrapped, so they are not texts
            return _read_open_file(source)
        if sources.is_location(source):
            return sources.read_each(source, partial(read_file, files.format_suffix(source)))
        if frames.is_frame(source):
            rows = records.frame_records(source, reading.field, extra)
            repeats = Repeats(frames.NAME, weights)
            return (
                Part(row.text, row.place, extra=row.extra, weight=repeats(*row)) for row in rows
            )
        return _read_iterable(
            frames.items(source), reading.field, extra, weights, read, sentence or _sentence
        )

    corpus = listed(corpus)
    for source in corpus:  # so that a mistyped name is reported before the work, not after
        if sources.is_findable(source):
            sources.find(source)
    with progress("Reading", None, " characters") as advance:
        for source in corpus:
            for part in read(source):
                advance(len(part.text))
                yield part


def _exists(location: Location) -> bool:
    return os.path.exists(files.expand(location))  # noqa: PTH110 (pathlib's raises for long names)


def names_file(item: Any) -> bool:
    """Whether it is a string, and plainly the name of a file."""
    if not isinstance(item, str) or len(item) > 1024 or not item.isprintable():
        return False
    if nltk_corpora.is_named(item) or _FILE_NAME.fullmatch(item):
        return True
    shaped = files.has_separator(item) or Path(item).suffix
    return bool(shaped) and _exists(item)


def _listed_paths(source: Source) -> list[Source]:
    """A list of strings is text, unless every one of them names a file."""
    return (
        list(source) if isinstance(source, (list, tuple)) and all(map(names_file, source)) else []
    )


def _read_iterable(
    items: Iterable[Any],
    field: str | None,
    extra: Sequence[str],
    weights: Weights,
    read: Callable[[Location], Iterator[Part]],
    sentence: Callable[[Any], str],
) -> Iterator[Part]:
    if not isinstance(items, Iterable):
        raise LmkitError(f"a corpus is a path, or texts or token lists, not {type(items).__name__}")
    number, repeats = 0, Repeats("the corpus", weights)
    for number, item in enumerate(items, 1):
        place = f"item {number} of the corpus"
        if isinstance(item, str):
            yield Part(item, place)
        elif isinstance(item, Mapping):
            record = records.mapped(item, field, place, extra)
            yield Part(record.text, place, extra=record.extra, weight=repeats(*record))
        elif isinstance(item, os.PathLike) or frames.is_frame(item):
            yield from read(item)
        else:
            try:
                yield Part(sentence(item), place, in_sentences=True)
            except TypeError:
                raise LmkitError(
                    f"{place} is {item!r:.60}; give strings or lists of strings"
                ) from None
    if not number and iter(items) is items:
        raise LmkitError(_USED_UP)


def _sentence(tokens: Iterable[str]) -> str:
    return " ".join(tokens).replace("\n", " ")


def _read_file(
    member: Member, reading: ReadOptions, extra: Sequence[str], weights: Weights, named: str
) -> Iterator[Part]:
    """`named` is the suffix of what the user wrote, which may be a folder that holds this file."""
    kind, name = reading.format_of(member.suffix), member.name
    if kind in _RECORDS:
        repeats = Repeats(name, weights)
        for text, place, cells in _RECORDS[kind](member, reading.field, reading.encoding, extra):
            yield Part(text, place, name, cells, 0, False, repeats(text, place, cells))
        return
    texts = decoding.decoded(member.file, name, reading.encoding)
    first = next(texts, "")
    texts = itertools.chain([first], texts)
    if kind == "text" and not reading.format:
        kind = sniffing.format_of(first, member, is_named=member.suffix == named)
    if kind == "counts":
        raise NotTextError(
            f"{name} looks like n-gram counts; read it with --format counts, apart from any "
            "text, or else with --format text"
        )
    if kind in _PROSE:
        yield Part(_PROSE[kind](records.whole(texts, name)), name, name)
    else:
        yield from _cut(texts, name)


def _read_open_file(file: io.TextIOBase) -> Iterator[Part]:
    if not (first := file.read(PASSAGE_SIZE)):
        raise LmkitError(_USED_UP)
    rest = iter(partial(file.read, PASSAGE_SIZE), "")
    yield from _cut(itertools.chain([first.removeprefix("\ufeff")], rest), "the open file")


def _cut(texts: Iterator[str], name: str) -> Iterator[Part]:
    """The consecutive parts of one document, cut anew between lines."""
    held: list[str] = []
    size, line = 0, 1
    for number, text in enumerate(texts):
        if not number and _ARPA.search(text[:4096]):
            raise NotTextError(f"{name} is an ARPA model, not text; a model goes after -m")
        size += len(text)
        if size >= PASSAGE_SIZE and (cut := _last_break(text)):
            lines = "".join([*held, text[:cut]])
            yield Part(lines, name, name, line=line)
            line += lines.count("\n")
            held, text = [], text[cut:]
            size = len(text)
        held.append(text)
    yield Part("".join(held), name, name, line=line)


def _last_break(text: str) -> int:
    """A place near the end where cutting is least likely to part a sentence, or 0."""
    tail = max(len(text) - (1 << 16), 0)
    for ending in "\n\n", ".\n":
        if (place := text.rfind(ending, tail)) >= 0:
            return place + 2
    return text.rfind("\n") + 1


def _gathered(parts: Iterator[Part]) -> Iterator[Passage]:
    """Join small parts that count alike, with a blank line between them to keep them apart."""
    texts: list[str] = []
    size, in_sentences, weight = 0, False, 1
    for part in parts:
        if size >= PASSAGE_SIZE or part.weight != weight or part.in_sentences != in_sentences:
            if texts and weight:
                yield Passage("\n\n".join(texts), in_sentences, weight)
            texts, size, in_sentences, weight = [], 0, part.in_sentences, part.weight
        texts.append(part.text)
        size += len(part.text)
    if texts and weight:
        yield Passage("\n\n".join(texts), in_sentences, weight)
