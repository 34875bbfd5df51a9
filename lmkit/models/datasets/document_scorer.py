"""The perplexity of whole documents, adjusted to tell prose from junk.

A token's surprisal is that of the word alone, less what its context tells of it: their pointwise
mutual information. Names, numbers and rare terms make the first part large in good prose, so it is
capped. The second is what prose has, and shuffled words, menus and logs lack.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import to_log10
from lmkit.engine.chain.network import ProductPlan
from lmkit.engine.query import Batch, Query
from lmkit.models.language_model import PROBABILITY, LanguageModel
from lmkit.models.ngram.letters import letter_model
from lmkit.runtime.kernels import kernel, signed
from lmkit.runtime.lowering import bit_length
from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.encoding import encode_documents, encode_forms
from lmkit.text.tokens.vocabulary import Lines

VERSION = 2  # of the measure
CEILING = 1e30  # finite, so that JSON and 32-bit floats can hold it
SCALE = 5  # makes up for the cap, so that figures are as large as plain perplexities of prose
# Surprisals are in log10.
MOST_SURPRISAL = 2.5  # of a word alone, known or not
NON_WORD_SURPRISAL = 3.0  # of a number or a stray letter
STRAY_LETTER = 2.5  # a letter that surprises less is a word, as `a` and `I` are
CAPITAL = 0.7  # most words of a menu have one, and few of a sentence
USUAL_LETTER = 1.5  # an unknown word pays for its letters' surprisal beyond this,
MOST_SPELLING = 1.5  # up to this in all
ANY_CHARACTER = math.log10(150_000)  # about as many as Unicode has
LEAST_LETTERS = 1 / 3  # of the characters of a document's tokens
MOST_REPEATED = 1 / 2  # of its tokens
REPEAT_LENGTHS = {"word": 3, "piece": 5, "letter": 16}  # tokens in a row that make a repeat
MOST_SPELLINGS = 80_000  # of the vocabulary, for the letter model to learn from
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Forms(NamedTuple):
    """What is known of each distinct token, as it is written."""

    word: np.ndarray
    alone: np.ndarray  # its surprisal without context
    cost: np.ndarray  # what it is charged in place of that
    is_word: np.ndarray  # whether its context may lower the charge
    letters: np.ndarray  # its bytes that belong to a word, beyond the least share


class DocumentScores(NamedTuple):
    """An entry for each text."""

    perplexity: np.ndarray
    log10: np.ndarray
    tokens: np.ndarray


class DocumentScorer:
    def __init__(self, models: Sequence[LanguageModel]) -> None:
        self.measures = list(map(_Measure, models))

    def __call__(self, texts: list[str]) -> list[DocumentScores]:
        return [DocumentScores(each(texts), *each.plain(texts)) for each in self.measures]


class _Measure:
    """Gives each text SCALE * 10 ** (its tokens' mean surprisal), and a blank one NaN.

    Repetition and runs of signs are easy to predict and yet no prose, so texts that consist mostly
    of those get the ceiling.
    """

    def __init__(self, model: LanguageModel) -> None:
        words = model.vocabulary.words
        sample = words.pick(np.arange(FIRST_WORD, len(words), len(words) // MOST_SPELLINGS + 1))
        self.model, self.letters = model, letter_model(sample)
        self.is_of_words = _word_sizes(words).sum() >= LEAST_LETTERS * _sizes(words).sum()

    def __call__(self, texts: list[str]) -> np.ndarray:
        if not texts:
            return np.empty(0)
        model = self.model
        numbers, offsets, written = encode_forms(texts, model.tokenizer)
        folded = Lines(chunks.as_array(model.tokenizer.fold(written.text)))
        ids, word_sizes = model.vocabulary.look_up(folded), _word_sizes(folded)

        alone = np.minimum(-to_log10(model.chain.table.unigrams[ids]), 99) * (ids != START)
        cost, is_word = self._costs(folded, ids, alone, word_sizes)
        cost += CAPITAL * _is_capitalized(written)
        # A known word is the same in any case; unknown ones must still differ from each other.
        words = np.where(ids == UNKNOWN, len(model.vocabulary) + np.arange(len(ids)), ids)
        forms = _Forms(words, alone, cost, is_word, word_sizes - LEAST_LETTERS * _sizes(folded))
        shares = ProductPlan(model.chain, ids.take(numbers)).shares()
        surprisal, tokens, echoes, letters = _totals(forms, numbers, shares, offsets)
        repeats = _repeats(words.take(numbers), offsets, REPEAT_LENGTHS[model.tokenizer.unit])
        is_junk = (repeats > MOST_REPEATED * tokens) | (echoes >= MOST_REPEATED * tokens)
        is_junk |= self.is_of_words & (letters <= 0)
        with np.errstate(over="ignore"):
            perplexities = np.minimum(SCALE * 10 ** (surprisal / tokens), CEILING)
        perplexities[is_junk] = CEILING
        perplexities[[not text or text.isspace() for text in texts]] = np.nan
        return perplexities

    def plain(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        model = self.model
        encoded = (model.encode(text) for text in texts)
        return model.score_lines(texts), np.array([np.sum(ids != START) for ids in encoded], int)

    def _costs(
        self, forms: Lines, ids: np.ndarray, alone: np.ndarray, word_sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each form costs without context, and whether its context may lower that."""
        is_word = ids != UNKNOWN
        cost = np.where(is_word, np.minimum(alone, MOST_SURPRISAL), MOST_SURPRISAL)
        if self.is_of_words and self.model.tokenizer.unit == "word":
            is_number = forms.data[forms.starts] - np.uint8(ord("0")) < 10
            is_stray = (word_sizes == 1) & ((alone > STRAY_LETTER) | ~is_word)
            cost[is_number | is_stray], is_word[is_number | is_stray] = NON_WORD_SURPRISAL, False
        unknown = np.flatnonzero((ids == UNKNOWN) & (word_sizes > 0))
        if len(unknown):
            cost[unknown] += self._spelling(list(forms.pick(unknown)))
        return cost, is_word

    def _spelling(self, words: list[str]) -> np.ndarray:
        """By how much each word's letters are more surprising than those of a name or a term."""
        letters = self.letters
        spelled, offsets = encode_documents(words, letters.tokenizer, letters.vocabulary)
        strange = np.add.reduceat(spelled == UNKNOWN, offsets[:-1], dtype=np.int64)
        log10 = Query(letters.network, Batch(spelled, offsets), PROBABILITY).run()
        excess = ANY_CHARACTER * strange - log10 - USUAL_LETTER * (np.diff(offsets) - 1)
        return np.clip(excess, 0, MOST_SPELLING)


@kernel
def _totals(
    forms: _Forms, numbers: np.ndarray, shares: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Of each document: surprisal, tokens, tokens that repeat the one before, and `letters`."""
    totals = np.zeros((4, len(offsets) - 1))
    for document in range(len(offsets) - 1):
        for place in range(offsets[document] + 1, offsets[document + 1]):
            form = numbers[place]
            gain = shares[place] + forms.alone[form]
            totals[0, document] += forms.cost[form] - (
                gain if forms.is_word[form] else min(gain, 0)
            )
            totals[1, document] += form != START
            totals[2, document] += forms.word[form] == forms.word[numbers[place - 1]]
            totals[3, document] += forms.letters[form]
    return totals


def _is_capitalized(forms: Lines) -> np.ndarray:
    """As `Home` is, unlike `I` and `NASA`."""
    first, second = forms.data[forms.starts], forms.data.take(forms.starts + 1, mode="clip")
    return (first - np.uint8(ord("A")) < 26) & (second - np.uint8(ord("a")) < 26)


def _sizes(forms: Lines) -> np.ndarray:
    """In bytes, and 0 for the marks."""
    return (forms.stops - forms.starts) * (np.arange(len(forms)) >= FIRST_WORD)


def _word_sizes(forms: Lines) -> np.ndarray:
    """The size of each form that holds a letter, and 0 for numbers, signs and the marks."""
    is_letter = (forms.data | 32) - np.uint8(ord("a")) < 26
    has_letter = np.logical_or.reduceat(is_letter, forms.starts)
    undecided = np.flatnonzero(np.logical_or.reduceat(forms.data > 127, forms.starts) & ~has_letter)
    has_letter[undecided] = [any(map(str.isalpha, form)) for form in forms.pick(undecided)]
    return _sizes(forms) * has_letter


@kernel
def _repeats(numbers: np.ndarray, offsets: np.ndarray, length: int) -> np.ndarray:
    """For each document, how many of its n-grams repeat an earlier one, judged by their hashes."""
    repeats = np.zeros(len(offsets) - 1, np.int64)
    for document in range(len(repeats)):
        bits = 1 + bit_length(offsets[document + 1] - offsets[document])
        seen = np.zeros(1 << bits, np.uint64)  # a hash table
        for start in range(offsets[document], offsets[document + 1] - length + 1):
            mixed = _MIXER
            for place in range(start, start + length):
                mixed = (mixed + np.uint64(numbers[place])) * _MIXER
            slot = signed(mixed >> np.uint64(64 - bits))
            while seen[slot] and seen[slot] != mixed:
                slot = (slot + 1) & ((1 << bits) - 1)
            repeats[document] += seen[slot] != 0
            seen[slot] = mixed
    return repeats
