"""Builds the trigram: Sphinx's, interpolated with one of the texts, over the dictionary's words."""

from collections import Counter

import numpy as np

import lmkit
from english.dictionary import Entry
from english.sphinx import Sphinx
from english.texts import Corpus
from lmkit.counts.normalizing import normalized, with_new_backoffs
from lmkit.engine.chain.backoff import BackoffTable, to_log10
from lmkit.formats.ngram.ngram_lists import NgramList, build_table
from lmkit.formats.ngram.packed import PROBABILITY_STEP
from lmkit.models.ngram.english import TOKENIZER
from lmkit.models.ngram.model import NgramModel
from lmkit.text.tokens.chunks import FIRST_WORD, UNKNOWN
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

SPHINX_WEIGHT = 0.65
SPHINX_UNKNOWN = 0.1  # among its unigrams, for the words and numbers that it lacks
FREQUENCY_WEIGHT = 0.35  # of the dictionary's frequencies, among the unigrams
LEAST_SHAPE = 5  # occurrences of a token with digits
NGRAMS = 7_000_000


def build(entries: dict[str, Entry], corpus: Corpus, sphinx: Sphinx) -> NgramModel:
    forms = {word: entry.form for word, entry in entries.items() if entry.is_modelled}
    text = TOKENIZER.spaced("\n\n".join([*corpus.everyday, *corpus.documents]))
    numbers = Counter(token for token in text.split() if any(map(str.isdigit, token)))
    for form, count in reversed(numbers.most_common()):
        forms |= {TOKENIZER.fold(form): form} if count >= LEAST_SHAPE and form.isascii() else {}
    words = sorted(forms)
    vocabulary = Vocabulary.of(words, [forms[word] for word in words])
    counted = lmkit.train([TOKENIZER.fold(text)], pretokenized=True, vocabulary=words)
    parts = _of_sphinx(sphinx, forms), NgramModel(vocabulary, TOKENIZER, counted.table)
    mixed = lmkit.mix(*parts, weights=[SPHINX_WEIGHT, 1 - SPHINX_WEIGHT])
    frequencies = [10 ** -entries[word].surprisal if word in entries else 0 for word in words]
    mixed.table = _with_frequencies(mixed.table, np.array(frequencies))
    return NgramModel(vocabulary, TOKENIZER, _rounded(lmkit.prune(mixed, NGRAMS).table))


def _of_sphinx(sphinx: Sphinx, forms: dict[str, str]) -> NgramModel:
    """Without its typos. It has no unknown word, and its contexts sum to between 0.65 and 1.09."""
    vocabulary = Vocabulary.of(sorted(forms.keys() & sphinx.vocabulary - set(MARKS)))
    ids, lists = vocabulary.look_up(sphinx.words).astype(np.uint32), []
    for words, probability, backoff in sphinx.lists:
        kept = (ids[words] != UNKNOWN).all(axis=1)
        lists.append(NgramList(ids[words][kept], probability[kept], backoff[kept]))
    lists[0] = lists[0].with_gaps(np.array([[UNKNOWN]], np.uint32))
    lists[0].probability[-1] = SPHINX_UNKNOWN
    return NgramModel(vocabulary, TOKENIZER, normalized(build_table(lists)[0]))


def _with_frequencies(table: BackoffTable, frequencies: np.ndarray) -> BackoffTable:
    """Words that the texts lack, being newer than they are, get their rates from the dictionary."""
    probability = table.probability.copy()
    unigrams = probability[table.trie.level(1)][FIRST_WORD:]
    counted = frequencies > 0
    frequencies = frequencies * unigrams[counted].sum() / frequencies.sum()
    unigrams[counted] += FREQUENCY_WEIGHT * (frequencies - unigrams)[counted]
    return with_new_backoffs(BackoffTable.of(table.trie, probability, table.backoff))


def _rounded(table: BackoffTable) -> BackoffTable:
    """As packing will. A row that would leave too little for backing off is rounded down."""
    trie, probability = table.trie, table.probability.copy()
    for length in range(2, trie.order + 1):
        level, widths = trie.level(length), trie.row_widths(trie.level(length - 1))
        rows = np.repeat(np.arange(len(widths)), widths)
        steps = to_log10(probability[level]) / PROBABILITY_STEP
        nearest, lower = (10 ** (PROBABILITY_STEP * each(steps)) for each in (np.rint, np.floor))
        before, after = (1 - np.bincount(rows, each) for each in (probability[level], nearest))
        probability[level] = np.where((after < 0.8 * before)[rows], lower, nearest)
    return with_new_backoffs(BackoffTable.of(trie, probability, table.backoff))
