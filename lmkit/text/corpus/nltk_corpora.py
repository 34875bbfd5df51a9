"""`nltk:NAME` and `nltk:NAME/PART`: NLTK's corpora, without their tags, traces and markup."""

import html
import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeGuard

from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.sentences import mark_sentences

PREFIX = "nltk:"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_BRACKETS |= {"-Fpa-": "(", "-Fpt-": ")", "*0*": ""}  # of CESS, and its empty subject
_JOINER = re.compile(r"_(?<=[^\W_]_)(?=[^\W_])")  # as in Banco_Central
_UNREADABLE = "oana-bg.xml", "oana-mk.xml"  # of multext_east, which lists them but passes over them
_WIRE_CODE = re.compile(r"</?ANNOTATION>|&[A-Z]{2};")
_MISSING = re.compile(r"nltk\.download\('([\w.-]+)'")


class Text(NamedTuple):
    text: str
    place: str
    in_sentences: bool  # whether each line is one


def is_named(source: Any) -> TypeGuard[str]:
    return isinstance(source, str) and source.startswith(PREFIX)


def read_texts(source: str) -> Iterator[Text]:
    """A text for each file. Raw prose stays raw, as NLTK needs a further download to split it."""
    with _opened(source) as (name, reader, files):
        kinds = [kind.__name__.removesuffix("CorpusReader") for kind in type(reader).__mro__]
        # Only a plain XML reader has plays.
        kinds[1:] = [kind for kind in kinds[1:] if kind != "XML"]
        kind = next((kind for kind in kinds if kind in _PROSE or kind in _SENTENCES), None)
        if kind is None and not hasattr(reader, "sents"):
            raise LmkitError(f"{source} is a lexicon or an index, not text; try nltk:brown")
        for file in files:
            place = f"{PREFIX}{name}/{file}"
            if kind in _PROSE:
                yield Text("\n\n".join(_PROSE[kind](reader, file)), place, False)
            else:
                sentences = _SENTENCES.get(kind or "", _sentences)(reader, file)
                yield Text("\n".join(map(_line, sentences)), place, True)


def read_sentences(source: str) -> Iterator[list[str]]:
    """The sentences of each file."""
    for text, _, in_sentences in read_texts(source):
        lines = (text if in_sentences else mark_sentences(text)).split("\n")
        yield list(filter(None, map(str.strip, lines)))


def read_trees(source: str) -> Iterator[Any]:
    with _opened(source) as (_, reader, files):
        if not hasattr(reader, "parsed_sents"):
            raise LmkitError(f"{source} is no treebank; try nltk:treebank")
        yield from reader.parsed_sents(files)


@contextmanager
def _opened(source: str) -> Iterator[tuple[str, Any, list[str]]]:
    """The corpus's name and reader, and the files that are asked for."""
    corpora = importlib.import_module("nltk.corpus")
    name, _, part = source.removeprefix(PREFIX).partition("/")
    try:
        if name == "europarl_raw":  # a module, with a corpus for each language
            language, _, part = (part or "english").partition("/")
            name = f"{name}/{language}"
            reader = getattr(importlib.import_module("nltk.corpus.europarl_raw"), language, None)
        else:
            reader = getattr(corpora, name, None)
        if not isinstance(reader, (corpora.LazyCorpusLoader, corpora.CorpusReader)):
            raise LmkitError(f"NLTK has no corpus {name!r}; try nltk:brown or nltk:gutenberg")
        yield name, reader, _files(reader, name, part)
    except LookupError as error:
        missing = _MISSING.search(str(error))
        raise LmkitError(
            f"NLTK cannot find the data of {source}, or refuses to read it; to install it, run: "
            f"python -m nltk.downloader {missing[1] if missing else name}"
        ) from error
    except (OSError, ValueError) as error:
        raise LmkitError(f"NLTK cannot read {source}: {' '.join(str(error).split())}") from error


def _files(reader: Any, name: str, part: str) -> list[str]:
    """The files of a category or of a folder, or one file."""
    files = reader.fileids()  # which loads the reader
    if hasattr(reader, "utteranceids"):
        files = reader.utteranceids()
    elif hasattr(reader, "ft_sents"):
        files = [document.filename for document in reader.docs_metadata()]
    files = [file for file in files if file not in _UNREADABLE]
    if not part:
        return files
    categories = reader.categories() if hasattr(reader, "categories") else []
    if part in categories:
        return reader.fileids(categories=part)
    if found := [file for file in files if f"{file}/".startswith(part.rstrip("/") + "/")]:
        return found
    raise LmkitError(
        f"{PREFIX}{name} has no category or file {part!r}; "
        f"it has {', '.join(categories or files):.300}"
    )


def _line(tokens: Iterable[str]) -> str:
    return _JOINER.sub(" ", " ".join(" ".join(map(_unescaped, tokens)).split()))


def _unescaped(token: str) -> str:
    return _BRACKETS.get(token, token)


def _sentences(reader: Any, file: str) -> Iterable[Iterable[str]]:
    return reader.sents([file])


def _untagged(tagged: Iterable[Any]) -> list[str]:
    return [each[0] for each in tagged if isinstance(each, tuple) and each[1] != "-NONE-"]


def _raw(reader: Any, file: str) -> list[str]:
    """Reuters escapes its angle brackets, and the Penn Treebank marks where a text starts."""
    return [reader.raw(file).removeprefix(".START").replace("&lt;", "<").replace("\r\n", "\n")]


def _play(reader: Any, file: str) -> Iterator[str]:
    """The lines of a speech run on."""
    for speech in reader.xml(file).iter("SPEECH"):
        yield " ".join("".join(line.itertext()) for line in speech.iter("LINE"))


def _news(reader: Any, file: str) -> Iterator[str]:
    for story in reader.parsed_docs(file):
        for part in filter(None, [story.headline, story.text]):
            yield _WIRE_CODE.sub("", html.unescape(" ".join(part.leaves())))


def _annotated(reader: Any, file: str) -> Iterator[str]:
    return (sentence.text for sentence in reader.ft_sents(re.escape(file)))


# By the reader's class, or a class that it extends. The others give their `sents`.
_PROSE: dict[str, Callable[[Any, str], Iterable[str]]] = {
    "Plaintext": _raw,
    "XML": _play,
    "IEER": _news,
    "Framenet": _annotated,
    "NPSChat": lambda reader, file: (
        " ".join(token.get("word") for token in post.iter("t"))
        for post in reader.xml_posts(file)
        if post.get("class") != "System"
    ),
    "RTE": lambda reader, file: (
        text for pair in reader.pairs(file) for text in (pair.text, pair.hyp)
    ),
    "Twitter": lambda reader, file: map(html.unescape, reader.strings(file)),
    "StringCategory": lambda reader, file: (text for _, text in reader.tuples(file)),
    "Switchboard": lambda reader, _: map(" ".join, reader.turns()),
}
_SENTENCES: dict[str, Callable[[Any, str], Iterable[Iterable[str]]]] = {
    "BracketParse": lambda reader, file: map(_untagged, reader.tagged_sents(file)),
    "Senseval": lambda reader, file: (_untagged(use.context) for use in reader.instances(file)),
    "WordList": lambda reader, file: ([word] for word in reader.words(file)),
    "CMUDict": lambda reader, _: ([word] for word in reader.words()),
}
