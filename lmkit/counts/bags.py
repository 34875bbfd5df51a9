"""Documents as bags of the words that tell what they are about. Topics and concepts use them.

Punctuation, numbers, stop words and rare words are left out, and the rest are numbered from 0.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.formats.model_file import Contents
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError, require_positive
from lmkit.runtime.kernels import kernel
from lmkit.runtime.parallel.threads import batched
from lmkit.runtime.progress import progress
from lmkit.text.corpus import sources
from lmkit.text.corpus.documents import read_texts
from lmkit.text.corpus.reader import Source, listed
from lmkit.text.tokens import chunks
from lmkit.text.tokens import stop_words as stops
from lmkit.text.tokens.chunks import FIRST_WORD
from lmkit.text.tokens.encoding import Encoder
from lmkit.text.tokens.numbering import Numbering
from lmkit.text.tokens.stop_words import AUTOMATIC, StopWords
from lmkit.text.tokens.tokenizer import Tokenizer, fold
from lmkit.text.tokens.usage import Usage
from lmkit.text.tokens.vocabulary import Vocabulary

Text = str | Sequence[str]  # a document, or its tokens

BLOCK_SIZE = 1 << 20  # characters that are encoded at once
KEPT_SHARE = 0.8  # of the words, which leaving out rare ones must spare unless the user asks
LEAST_DOCUMENTS, LEAST_WORDS = 20, 2000  # from which their spread tells stop words from the rest
_HAS_LETTER = re.compile(r"[^\W\d_]").search
_HAS_LETTER_OR_DIGIT = re.compile(r"[^\W_]").search
# What an apostrophe ties to a word: America's, l'eau, dell'acqua.
_CLITIC = re.compile(r"(?im)^(?:[cdjlmnst]|qu|un|(?:d?a|de|ne|su)ll)['’](?=\w\w)|(?<=\w)['’]s$")


class Bags(NamedTuple):
    """Document i is words[offsets[i] : offsets[i + 1]], in the order of its text."""

    words: np.ndarray  # int32
    offsets: np.ndarray  # int64
    joined: np.ndarray  # whether a word comes right after the one before, with nothing left out

    @property
    def documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def document_frequencies(self, size: int) -> np.ndarray:
        """In how many documents each of `size` words occurs."""
        return _document_frequencies(self.words, self.offsets, size)

    def renumbered(self, numbers: np.ndarray) -> "Bags":
        """With numbers[w] for each word w, and without those whose number is negative."""
        return Bags(*_renumber(self, numbers.astype(np.int32)))


class Terms:
    """The words that were kept, in sorted order, and how to read any text as their numbers."""

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        self.vocabulary, self.tokenizer = vocabulary, tokenizer

    def __len__(self) -> int:
        return len(self.vocabulary) - FIRST_WORD

    @cached_property
    def words(self) -> list[str]:
        """By number, each as it is usually written."""
        return list(self.vocabulary.forms)[FIRST_WORD:]

    def read(self, texts: Iterable[Text]) -> Bags:
        """A bag for each text, which is empty if none of its words is known."""
        tokens, usage = _encode(texts, self.tokenizer)
        return tokens.renumbered(self.numbers(usage))

    def held_out(self, corpus: Iterable[Source], **reading: Any) -> Bags:
        """The documents of a corpus to measure a model on."""
        bags = self.read(read_texts(corpus, **reading))
        if not len(bags.words):
            place = place_of(corpus)
            raise LmkitError(f"the corpus is of no use: no word that the model knows is in {place}")
        return bags

    def numbers(self, usage: Usage) -> np.ndarray:
        """The number of each token as it was written; a negative one if it is not kept."""
        return usage.ids_in(self.vocabulary, self.tokenizer) - FIRST_WORD

    def to_contents(self) -> Contents:
        facts = {"split": self.tokenizer.split, "revision": self.tokenizer.revision}
        return Contents(facts, self.vocabulary.to_arrays(False))

    @classmethod
    def from_contents(cls, contents: Contents) -> "Terms":
        """Raises ValueError or KeyError if the contents are not sound."""
        facts, arrays = contents
        for name, array in arrays.items():
            if array.ndim != 1 or array.dtype != (np.int32 if name == "slots" else np.uint8):
                raise ValueError(name)
        vocabulary = Vocabulary.from_arrays(arrays)
        if facts["split"] not in ("unicode", "spaces") or not vocabulary.is_sound():
            raise ValueError
        terms = cls(vocabulary, Tokenizer(facts["split"], revision=facts.get("revision", 1)))
        if not terms.words:
            raise ValueError
        return terms


def collect(
    texts: Iterable[Text],
    *,
    stop_words: StopWords = AUTOMATIC,
    min_documents: int | None = None,
    pretokenized: bool = False,
    place: str = "it",
    encoding: str | None = None,
    max_share: float = 1.0,
) -> tuple[Terms, Bags]:
    """The words worth modelling, and a bag for each text, even one that is left empty.

    `stop_words` is `auto`, `none`, a language, a list or a file in `encoding`. A word must occur
    in `min_documents`: by default 5, or fewer if the corpus is small. `pretokenized` text is cut at
    white space only, and keeps its case and its numbers. `place` is from `place_of`, for messages.
    In a corpus of some size, `auto` also drops the words of more than `max_share` of the documents.
    """
    if min_documents is not None:
        require_positive("min_documents", min_documents)
    is_automatic = isinstance(stop_words, str) and stop_words.lower() == AUTOMATIC
    unwanted = set() if is_automatic else stops.named(stop_words, encoding)
    tokenizer = Tokenizer("spaces" if pretokenized else "unicode")
    tokens, usage = _encode(texts, tokenizer)
    is_word = _HAS_LETTER_OR_DIGIT if pretokenized else _HAS_LETTER
    every = Terms(usage.vocabulary(tokenizer, filter(is_word, usage.written)), tokenizer)
    bags = tokens.renumbered(every.numbers(usage))
    if not len(bags.words):
        raise LmkitError(f"the corpus is empty: there is not one word in {place}")

    if tokens.documents >= LEAST_DOCUMENTS and np.mean(bags.lengths <= 1) > 0.95:
        raise LmkitError(
            "each document is a single word; give whole texts, or a list of words for each"
        )

    spellings = list(map(fold, every.words))
    counts = np.bincount(bags.words, minlength=len(every))
    spread = bags.document_frequencies(len(every))
    if is_automatic:
        unwanted = stops.recognized(_totals(spellings, counts))
    kept = np.array([word not in unwanted for word in spellings])
    if is_automatic and bags.documents >= LEAST_DOCUMENTS and len(every) >= LEAST_WORDS:
        kept &= spread <= max_share * np.count_nonzero(bags.lengths)
        if not unwanted:
            kept[_evenly_spread(bags, counts, spread)] = False
    if not kept.any():
        raise LmkitError("the corpus has only stop words; keep them with --stop-words none")
    least = min_documents or _usual_minimum(counts[kept], spread[kept], bags.documents)
    kept &= spread >= least
    if not kept.any():
        raise LmkitError(f"no word occurs in {least:,} documents; lower --min-documents")

    ids = (np.flatnonzero(kept) + FIRST_WORD).tolist()
    words, forms = list(every.vocabulary.words), list(every.vocabulary.forms)
    vocabulary = Vocabulary.of([words[i] for i in ids], [forms[i] for i in ids])
    return Terms(vocabulary, tokenizer), bags.renumbered(np.where(kept, kept.cumsum() - 1, -1))


def place_of(corpus: Iterable[Source]) -> str:
    """The files of a corpus, to end a message with."""
    names = [files.describe(each) for each in listed(corpus) if sources.is_location(each)]
    return ", ".join(names[:3]) + " or the other files" * (len(names) > 3) or "it"


def _totals(spellings: list[str], counts: np.ndarray) -> dict[str, int]:
    totals = dict.fromkeys(spellings, 0)
    for word, count in zip(spellings, counts.tolist(), strict=True):
        totals[word] += count
    return totals


def _evenly_spread(bags: Bags, counts: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Guess the stop words of a language that has no list.

    They are frequent words whose document frequency is near that of a random scatter.
    """
    common = np.argsort(-counts, kind="stable")[:100]
    lengths, documents = np.unique(bags.lengths, return_counts=True)
    by_chance = (1 - (1 - counts[common, None] / counts.sum()) ** lengths) @ documents
    even = common[spread[common] >= np.maximum(0.9 * by_chance, 0.2 * bags.documents)]
    was_cleaned = counts[even].sum() < stops.LEAST_SHARE * counts.sum()
    return even[:0] if was_cleaned else even


def _usual_minimum(counts: np.ndarray, spread: np.ndarray, documents: int) -> int:
    for least, needed in (5, 1000), (2, 20):
        if documents >= needed and counts[spread >= least].sum() >= KEPT_SHARE * counts.sum():
            return least
    return 1


def _encode(texts: Iterable[Text], tokenizer: Tokenizer) -> tuple[Bags, Usage]:
    """Bags of every token, numbered as it is written, and the words that those stand for."""
    encoder = Encoder(tokenizer)
    numbers, lengths = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    with progress("Finding words", None, " documents") as advance:
        for block in batched(_strings(texts), lambda text: len(text) + 1, BLOCK_SIZE):
            joined = chunks.join_documents(list(map(tokenizer.lines, block)))
            some, offsets = encoder.encode(*chunks.intern(joined))
            numbers.append(some)
            lengths.append(np.diff(offsets))
            advance(len(block))
    tokens, usage = np.concatenate(numbers), encoder.usage()
    if not tokenizer.is_verbatim and (bare := _CLITIC.subn("", usage.written.text))[1]:
        forms = Numbering()
        merged = forms.add_text(bare[0].replace("\n", " "))
        weights = np.bincount(merged, usage.weights).astype(np.int64)
        tokens, usage = merged[tokens], Usage(forms.all(), weights)
    return Bags(tokens, np.concatenate(lengths).cumsum(), np.ones(len(tokens), bool)), usage


def _strings(texts: Iterable[Text]) -> Iterator[str]:
    for number, text in enumerate(texts, 1):
        try:
            yield text if isinstance(text, str) else " ".join(text)
        except TypeError:
            raise LmkitError(
                f"document {number} is {text!r:.60}; give strings or lists of strings"
            ) from None


@kernel
def _renumber(bags: Bags, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    words, joined = np.empty_like(bags.words), np.empty_like(bags.joined)
    offsets = np.zeros_like(bags.offsets)
    size = 0
    for document in range(len(offsets) - 1):
        follows_kept = False
        for place in range(bags.offsets[document], bags.offsets[document + 1]):
            words[size] = numbers[bags.words[place]]
            joined[size] = follows_kept & bags.joined[place]
            follows_kept = words[size] >= 0
            size += follows_kept
        offsets[document + 1] = size
    return words[:size], offsets, joined[:size]


@kernel
def _document_frequencies(words: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    frequencies, last_seen = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for document in range(1, len(offsets)):
        for word in words[offsets[document - 1] : offsets[document]]:
            frequencies[word] += last_seen[word] != document
            last_seen[word] = document
    return frequencies
