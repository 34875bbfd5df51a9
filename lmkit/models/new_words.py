"""The model of new words: P(word | context) = P(its token | context) P(word | token).

Two kinds of token stand for a class of words. `<unk>` is every word that the vocabulary lacks, and
a letter model gives each its share. A shape such as `0000` is every number written so, and a table
of digits gives each its share. Any other token is its word, whose share is 1.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable, log_probabilities, to_log10
from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.runtime.kernels import bound, kernel, leaf, read_only, signed
from lmkit.text.tokens.block import Block
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN, Strings, find, is_gap
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import Lines, Vocabulary

ENGLISH_LETTERS, ENGLISH_DIGITS = "english-letters.xz", "english-digits.gz"
ORDER = 5  # letters
MOST_WORDS = 100_000  # to learn from; a larger vocabulary is sampled
LONGEST_RUN = 4  # of digits in the table. Longer runs are all equally likely

_NO_WORDS, _NO_DIGITS = Lines.of([]).strings, read_only(np.empty(0, np.float32))
_ZERO = ord("0")


class _Classes(NamedTuple):
    words: Strings  # that need no spelling
    letters: BackoffTable
    digits: np.ndarray  # log10 P(a run | its length), at the number that is 1 and then the run


class LetterModel:
    """P(spelling | the word is new), by an n-gram model of the bytes of UTF-8.

    Any string of any script has a probability. What the model would give to the words that it was
    learned from goes to the others, which `log10_gain` says.
    """

    def __init__(self, table: BackoffTable, log10_gain: float) -> None:
        self.table, self.log10_gain = table, log10_gain

    @classmethod
    def learn(cls, words: Lines) -> "LetterModel":
        """Each word counts once, as a new word is more like the rare ones than the common."""
        from lmkit.counts.counting import count_ngrams
        from lmkit.counts.smoothers import KNESER_NEY, smoother
        from lmkit.counts.smoothing import smooth

        words = words.pick(np.arange(0, len(words), len(words) // MOST_WORDS + 1))
        ids, offsets = _spellings(_NO_WORDS, words.data)
        ids = np.append(ids, [START, END]).astype(np.int32)  # an empty word, in case of no other
        offsets = np.append(offsets, len(ids))
        bytes_per_letter = (len(words.data) + 1) / (len(words.text) + 1)
        order = math.ceil(ORDER * round(bytes_per_letter, 2))
        table, _ = smooth(count_ngrams(Block(ids), FIRST_WORD + 256, order), smoother(KNESER_NEY))
        taken = np.sum(10 ** log_probabilities(table, ids, offsets, START))
        return cls(table, -math.log10(1 - taken))

    @classmethod
    def from_contents(cls, contents: Contents) -> "LetterModel":
        return cls(BackoffTable.from_arrays(contents.arrays), contents.facts["log10_gain"])

    def to_contents(self) -> Contents:
        return Contents({"log10_gain": self.log10_gain}, self.table.to_arrays())

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_contents, (self.to_contents(),)

    def score(self, word: str) -> float:
        """log10 of the probability of a folded word's letters."""
        return float(self._shares(_bytes(word), b"", self.log10_gain).sum())

    @cached_property
    def _shares(self) -> Callable[[bytes, bytes, float], np.ndarray]:
        return bound(_shares, _Classes(_NO_WORDS, self.table, _NO_DIGITS), b"", b"", 0.0)


class NewWords:
    """The share that each word has of its token's probability.

    A model that keeps every word of its text gives `<unk>` only as much as one more word would get.
    `log10_lift` raises that to the rate at which new words come.
    """

    def __init__(
        self, vocabulary: Vocabulary, tokenizer: Tokenizer, letters: LetterModel, log10_lift: float
    ) -> None:
        self.letters, self._fold = letters, tokenizer.fold
        self.log10_gain = letters.log10_gain + log10_lift
        digits = english_digits() if tokenizer.has_shapes else _NO_DIGITS
        classes = _Classes(vocabulary.strings, letters.table, digits)
        self._shares = bound(_shares, classes, b"", b"", 0.0)

    def shares(self, written: str, folded: str | None = None) -> np.ndarray:
        """log10 of the share of each token, given as it was written and between white space."""
        folded = self._fold(written) if folded is None else folded
        return self._shares(_bytes(folded), _bytes(written), self.log10_gain)


@cache
def english_letters() -> LetterModel:
    """What `LetterModel.learn` makes of the English model's words, without the wait."""
    make = lambda: shipped(ENGLISH_LETTERS)  # noqa: E731
    return cached("letters", "the English letter model", make, LetterModel.from_contents)


@cache
def english_digits() -> np.ndarray:
    return read_only(shipped(ENGLISH_DIGITS).arrays["log10"])


def log10_novelty(unigrams: np.ndarray, among: Any = slice(FIRST_WORD, None)) -> float:
    """log10 P(a word is new): that of `<unk>` and, after Good and Turing, of the words seen once."""
    logs, counts = np.unique(to_log10(unigrams[among]).round(2), return_counts=True)
    # More words are seen once than any other number of times.
    once = counts.max() * 10 ** logs[counts.argmax()] if len(logs) else 0
    return math.log10(once + 10 ** to_log10(unigrams[UNKNOWN]) or 1)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@kernel
def _shares(handle: Any, folded: bytes, written: bytes, log10_gain: float) -> np.ndarray:
    words, letters, digits = handle.value
    ids, offsets = _spellings(words, np.frombuffer(folded, np.uint8))
    logs = log_probabilities(letters, ids, offsets, signed(START))
    for token in range(len(logs)):
        logs[token] += log10_gain * (offsets[token] < offsets[token + 1])
    if len(digits):
        _add_digits(digits, np.frombuffer(written, np.uint8), logs)
    return logs


@kernel
def _spellings(words: Strings, text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each token of a text, its bytes as a sentence; or nothing, if it is one of the words."""
    ids, offsets = np.empty(2 * len(text) + 2, np.int32), np.zeros(len(text) // 2 + 2, np.int64)
    size = tokens = start = 0
    while start < len(text):
        number, stop = find(words, text, start)
        if stop > start:
            if number < 0:
                ids[size] = START
                for i in range(start, stop):
                    ids[size + 1 + i - start] = FIRST_WORD + signed(text[i])
                size += stop - start + 2
                ids[size - 1] = END
            tokens += 1
            offsets[tokens] = size
        start = stop + 1
    return ids[:size], offsets[: tokens + 1]


@leaf
def _add_digits(digits: np.ndarray, text: np.ndarray, logs: np.ndarray) -> None:
    """Add to each token's log10 that of every run of digits in it."""
    token, length, run, is_open = 0, 0, 1, False
    for i in range(len(text) + 1):
        byte = signed(text[i]) if i < len(text) else signed(32)
        if 0 <= byte - _ZERO < 10:
            length += 1
            run = 10 * run + byte - _ZERO if length <= LONGEST_RUN else run
        elif length:
            logs[token] += np.float64(digits[run]) if length <= LONGEST_RUN else np.float64(-length)
            length, run = 0, 1
        token += is_open and is_gap(byte)
        is_open = not is_gap(byte)
