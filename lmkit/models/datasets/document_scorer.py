"""A document's perplexity, which tells the model's kind of prose from other languages and junk.

A plain perplexity cannot, as one name or address outweighs a sentence. So two questions are asked
apart, and the document gets the worse answer:

- Are its words those of the language? That is their surprisal out of context, a letter at a time.
- Are they in the order of prose? That is their surprisal in context, with rare words as one class.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import to_log10
from lmkit.engine.query import Batch, Query
from lmkit.engine.table import log_product
from lmkit.models.datasets.repetition import is_repetitive
from lmkit.models.language_model import LanguageModel
from lmkit.models.scorer import PROBABILITY
from lmkit.runtime.kernels import kernel
from lmkit.text.tokens.chunks import FIRST_WORD, START
from lmkit.text.tokens.encoding import Forms, encode_forms
from lmkit.text.tokens.vocabulary import Lines

VERSION = 2  # of the measure
CEILING = 1e30  # finite, so that JSON and 32-bit floats can hold it
# Surprisals are in log10. These were fitted together, so that 1500 parts prose from the rest.
RARE = 2.0  # the surprisal of a word's class, if the word is at least as rare as that
CAPITAL = 1.0  # most words of a menu have one, and few of a sentence
FREE_TOKENS = 2.5  # join each document, as a few words say little about their order
ORDER_SCALE = 20
USUAL_WORDS = 90  # the perplexity of words that surprise as much as the model's own do


class DocumentScores(NamedTuple):
    """An entry for each text."""

    perplexity: np.ndarray  # NaN for a blank one
    log10: np.ndarray  # as `score` gives it
    tokens: np.ndarray
    spelled: np.ndarray  # log10 with every new word's letters, by which models can be compared
    has_classes: bool = False  # whether `log10` is that too


class DocumentScorer:
    """Texts are cut into tokens once for all the models that cut them alike."""

    def __init__(self, models: Sequence[LanguageModel]) -> None:
        self.measures = list(map(_Measure, models))

    def __call__(self, texts: list[str]) -> list[DocumentScores]:
        if not texts:
            return [DocumentScores(*np.empty((4, 0)))] * len(self.measures)
        read: dict[Any, _Documents] = {}
        for each in self.measures:
            if each.cutting not in read:
                read[each.cutting] = _Documents.of(texts, each.model)
        return [each(read[each.cutting]) for each in self.measures]


class _Documents(NamedTuple):
    """What can be said of some texts, and of their distinct tokens, without a model's counts."""

    forms: Forms
    per_letter: np.ndarray
    is_capitalized: np.ndarray
    is_repetitive: np.ndarray
    is_blank: np.ndarray

    @classmethod
    def of(cls, texts: list[str], model: LanguageModel) -> "_Documents":
        forms = encode_forms(texts, model.tokenizer)
        return cls(
            forms,
            _per_letter(forms.folded),
            _is_capitalized(forms.written),
            is_repetitive(forms, model.tokenizer),
            np.array([not text or text.isspace() for text in texts]),
        )


class _Measure:
    def __init__(self, model: LanguageModel) -> None:
        self.model, tokenizer = model, model.tokenizer
        self.cutting = tokenizer, tokenizer.revision, getattr(tokenizer, "function", None)
        self.surprisal = np.minimum(-to_log10(model.chain.table.unigrams), 200)
        self.surprisal[START] = 0
        per_letter = _per_letter(model.vocabulary.words)
        chances = 10**-self.surprisal * (per_letter > 0)
        with np.errstate(invalid="ignore"):  # a model may have no words, but only signs
            self.usual_letter = np.sum(chances * self.surprisal * per_letter) / chances.sum()

    def __call__(self, documents: _Documents) -> DocumentScores:
        model, (numbers, offsets, written, folded) = self.model, documents.forms
        ids = model.vocabulary.look_up(folded)
        share = model.new_words.shares(written.text, folded.text)
        alone = self.surprisal[ids] - share
        # What context tells of a class says nothing of the member, so only whole words gain by it.
        is_whole = share == 0
        cost = np.minimum(alone, RARE) + CAPITAL * documents.is_capitalized - alone * is_whole
        columns = cost, alone * documents.per_letter, documents.per_letter > 0, ids != START, share
        evidence = Batch(ids.take(numbers), offsets)
        factors = model.chain.values(evidence.values)
        cost, letters, words, tokens, shares, log10, log10_classes = _totals(
            np.stack(columns, axis=1), numbers, factors, offsets
        )
        with np.errstate(all="ignore"):
            of_words = USUAL_WORDS ** (letters / words / self.usual_letter)
            of_order = ORDER_SCALE * 10 ** ((cost - log10 + log10_classes) / (tokens + FREE_TOKENS))
        has_words = bool(self.usual_letter > 0)
        asked = [of_words] * (has_words and model.tokenizer.unit != "letter")
        asked += [of_order] * (model.chain.order > 1 or not asked)
        perplexity = np.fmin(np.max(asked, axis=0), CEILING)  # NaN if the text is impossible
        perplexity[documents.is_repetitive | (has_words & (words == 0))] = CEILING
        perplexity[documents.is_blank] = np.nan
        spelled = log10 + shares
        if model.network is not model.chain:
            log10 = Query(model.network, evidence, PROBABILITY).run()
        plain = spelled if model.has_classes else log10
        return DocumentScores(
            perplexity, plain, tokens.astype(np.int64), spelled, model.has_classes
        )


@kernel
def _totals(
    by_form: np.ndarray, numbers: np.ndarray, factors: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """For each document: the sum of each column, whose last is the share; and then log10 of the
    product of all its factors, and of those of classes."""
    totals = np.zeros((len(offsets) - 1, 7))
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        total = totals[document]
        for place in range(start, stop):
            for column in range(5):
                total[column] += by_form[numbers[place], column]
            if by_form[numbers[place], 4]:
                total[6] += np.log10(factors[place])
        total[5] = log_product(factors[start:stop])
    return totals.T


def _is_capitalized(forms: Lines) -> np.ndarray:
    """As `Home` is, unlike `I` and `NASA`."""
    first, second = forms.data[forms.starts], forms.data.take(forms.starts + 1, mode="clip")
    return (first - np.uint8(ord("A")) < 26) & (second - np.uint8(ord("a")) < 26)


def _per_letter(forms: Lines) -> np.ndarray:
    """1 / the bytes of each word or number with its space, and 0 for signs and the marks."""
    data = forms.data
    is_plain = ((data | 32) - np.uint8(ord("a")) < 26) | (data - np.uint8(ord("0")) < 10)
    is_word = np.logical_or.reduceat(is_plain, forms.starts)
    undecided = np.flatnonzero(np.logical_or.reduceat(data > 127, forms.starts) & ~is_word)
    is_word[undecided] = [any(map(str.isalnum, form)) for form in forms.pick(undecided)]
    is_word[:FIRST_WORD] = False
    return is_word / (forms.stops + 1 - forms.starts)
