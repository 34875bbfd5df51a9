"""Reads a corpus as separate documents, for the models that care where one ends."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lmkit.text.corpus import records, sources
from lmkit.text.corpus.reader import Part, ReadOptions, Source, read_parts
from lmkit.text.tables import frames


class Document(NamedTuple):
    text: str
    place: str  # for messages: the file and, unless the document is all of it, the line


def read_documents(
    corpus: Iterable[Source] | Source,
    *,
    encoding: str | None = None,
    field: str | None = None,
    format: str | None = None,
    lines: bool | None = None,
) -> Iterator[Document]:
    """The documents of one location, or of several sources as `read_corpus` takes them.

    A record, a page or an item of an iterable is a document. So is a plain file, unless it is all
    there is: then each of its lines is one, if not blank. `lines` decides that for all plain files.
    """
    reading = ReadOptions.of(encoding=encoding, field=field, format=format)
    given: Any = [corpus] if sources.is_location(corpus) or frames.is_frame(corpus) else corpus
    parts = read_parts(given, reading)
    if lines is None:
        lines, parts = _is_lone_file(parts)
    for group in _grouped(parts):
        first = next(group)
        if not first.line:
            yield Document(first.text, first.place)
        elif lines:
            yield from _lines(itertools.chain([first], group))
        else:
            texts = (part.text for part in itertools.chain([first], group))
            yield Document(records.whole(texts, first.name), first.place)


def _is_lone_file(parts: Iterator[Part]) -> tuple[bool, Iterator[Part]]:
    """Whether the parts are all of one file, and the parts again.

    An archive shows that only as it is read. A file too long to be one document counts as alone.
    """
    ahead: list[Part] = []
    size = 0
    for part in parts:
        ahead.append(part)
        size += len(part.text)
        if len(ahead) > 1 and part.line <= 1:
            return False, itertools.chain(ahead, parts)
        if size > records.LARGEST_RECORD:
            break
    return True, itertools.chain(ahead, parts)


def _grouped(parts: Iterator[Part]) -> Iterator[Iterator[Part]]:
    """The parts of each plain file together, and each record or page by itself."""
    begun = 0

    def number(part: Part) -> int:
        nonlocal begun
        begun += part.line <= 1
        return begun

    return (run for _, run in itertools.groupby(parts, number))


def _lines(parts: Iterable[Part]) -> Iterator[Document]:
    for part in parts:
        for number, line in enumerate(part.text.split("\n"), part.line):
            if line and not line.isspace():
                yield Document(line, f"{part.place}, line {number}")


def read_texts(corpus: Iterable[Source], lines: bool | None = None, **given: Any) -> Iterator[str]:
    """Only each document's text, with settings as a user gave them."""
    reading = ReadOptions.of(**given)._asdict()
    return (document.text for document in read_documents(corpus, lines=lines, **reading))
