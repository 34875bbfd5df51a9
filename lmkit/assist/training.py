"""The finder's tables, counted or fitted. The page variable's last state is that no page fits."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lmkit.assist import features
from lmkit.assist.pages import Page, short_name
from lmkit.engine.naive_bayes import LogOdds
from lmkit.runtime.kernels import kernel
from lmkit.runtime.memory import require_memory
from lmkit.text.tokens import stop_words
from lmkit.text.tokens.sentences import mark_sentences

# The first Booleans: a query has at least 1, 2, ... content words that no page or example has.
OOV_FEATURES = [f"(unknown word {n})" for n in range(1, 9)]
ONLY_OOV = "(only unknown words)"  # and it has no other content word

PSEUDOCOUNT = 0.03  # for counted tables

EPOCHS, LEAST_STEPS = 16, 20_000
RATE = 4.0
MARGIN = 8.0  # by which the right page is to lead
DROPOUT = 0.45  # the share of an example's features that a step hides, so that none is relied on
NEGLIGIBLE = 0.01  # a page that is less wrong than this stays as it is, which keeps tables sparse
TEMPERATURE = 0.06  # turns fitted scores into log odds
USUAL_LOG_ODDS = -12.0  # the same for every page, so it has no effect on the posterior

LEADING_SENTENCES = 8  # of a page, which stand in for queries
TITLE_COPIES = 4
BM25_K1, BM25_B = 3.0, 0.6
PROSE_WEIGHT = 1.5

# The log odds that no page fits. Fitted on every other query of helps of 12 to 262 pages.
NO_PAGE_LOG_ODDS = -0.7
CHANCE_LIFT = 0.024  # times a feature's idf and log(pages): what some page gains by chance
WORD_LIFT, RARE_WORD_LIFT = -4.65, 0.615  # of a content word; the second is times its idf
OOV_LIFT = 1.05  # times an unknown word's surprisal
# These are times the share of the pages that have no examples, to show how users ask for them.
PROSE_LOG_ODDS, ONLY_OOV_LIFT = 2.65, 10.0
MOST_FITTED_PAGES, MOST_FITTED_IDF = 262, 10.6  # these weights are not extrapolated


class Trained(NamedTuple):
    names: list[str]  # of the Booleans
    tables: LogOdds
    idf: np.ndarray  # inverse document frequency, times the weight of the feature's kind


def sentences(text: str) -> list[str]:
    title, _, body = text.partition("\n")
    return list(filter(str.strip, [title, *mark_sentences(body).split("\n")]))


def counted(pages: list[Page]) -> Trained:
    """P(word | page) is the share of the page's sentences and queries that hold the word.

    With no page, a word is as likely as it is in all of them together.
    """
    numbers = _numbering()
    owners, texts = _examples(pages, None)
    present = _counts(texts, features.stems, numbers).sign()
    owned = sparse.csr_array(
        (np.ones(len(owners)), (np.arange(len(owners)), owners)), (len(owners), len(pages))
    )
    totals = owned.sum(axis=0)
    anywhere = present.sum(axis=0)[:, None] * totals.mean() / totals.sum()
    counts = sparse.hstack([present.T @ owned, sparse.csr_array(anywhere)], format="csr")
    totals = np.append(totals, totals.mean())

    states, lift = counts.indices, counts.copy()
    usual = np.log(PSEUDOCOUNT / (totals + PSEUDOCOUNT))
    odds = (counts.data + PSEUDOCOUNT) / (totals[states] - counts.data + PSEUDOCOUNT)
    lift.data = np.log(odds) - usual[states]
    plain = np.logaddexp(0, usual)
    all_false = len(numbers) * plain + np.bincount(states, np.log1p(odds) - plain[states])
    tables = LogOdds(np.log(totals) - all_false, usual, lift.astype(np.float32))
    return Trained(list(numbers), tables, _idf(present))


def fitted(pages: list[Page]) -> Trained:
    """Weights from multinomial logistic regression on the examples, plus BM25's for the prose.

    Counted tables assume independent features, which a word and its letter n-grams are not.
    """
    numbers = _numbering()
    owners, texts = _examples(pages, LEADING_SENTENCES)
    present = _counts(texts, features.extract, numbers)
    seen = len(numbers)
    require_memory(4 * seen * len(pages), "use counted tables, or fewer pages")
    prose = _counts(map(_with_boosted_title, pages), features.extract, numbers)
    present.resize(len(owners), len(numbers))
    shares = np.array(list(map(features.weight, numbers)))
    idf = shares * _idf(present)

    lift = TEMPERATURE * _fit(present, owners, idf[:seen])
    lift.resize(len(numbers), len(pages))
    lift += PROSE_WEIGHT * _bm25(prose, shares).T

    no_page_odds, no_page = _no_page(list(numbers), _document_frequencies(present), idf, pages)
    lift = sparse.hstack([lift, sparse.csr_array(no_page[:, None])], "csr", np.float32)
    empty = np.append(np.zeros(len(pages)), no_page_odds)
    return Trained(list(numbers), LogOdds(empty, np.full(len(empty), USUAL_LOG_ODDS), lift), idf)


def function_words(names: list[str], idf: np.ndarray) -> set[str]:
    """The stems of those of the help's languages, whether it uses them or not."""
    words = (row for row in zip(names, np.exp(-idf), strict=True) if features.is_word(row[0]))
    return set(map(features.stem, stop_words.recognized(dict(words))))


def _no_page(
    names: list[str], frequencies: np.ndarray, idf: np.ndarray, pages: list[Page]
) -> tuple[float, np.ndarray]:
    """The log odds that no page fits, and what each feature adds to them.

    A content word that the help uses often says that some page fits, even if not which. A word
    that the help lacks says that none does, the more so the fewer new words are to be expected.
    """
    is_word = np.array(list(map(features.is_word, names)))
    common = function_words(names, idf)
    is_content = is_word & np.array([name not in common for name in names])
    prose = sum(not page.queries for page in pages) / len(pages)
    lift = CHANCE_LIFT * np.log(min(len(pages), MOST_FITTED_PAGES)) * idf
    lift += is_content * (WORD_LIFT + RARE_WORD_LIFT * np.minimum(idf, MOST_FITTED_IDF))
    lift[: len(OOV_FEATURES)] = OOV_LIFT * _oov_surprisal(frequencies[is_word])
    lift[names.index(ONLY_OOV)] = ONLY_OOV_LIFT * prose
    return NO_PAGE_LOG_ODDS + PROSE_LOG_ODDS * prose, lift


def _numbering() -> dict[str, int]:
    """Gives a feature the next number when it is first looked up."""
    first = [*OOV_FEATURES, ONLY_OOV]
    return defaultdict(count(len(first)).__next__, zip(first, count()))


def _name_as_text(page: Page) -> str:
    return short_name(page.name).replace("/", " ")


def _examples(pages: list[Page], leading: int | None) -> tuple[np.ndarray, list[str]]:
    """The texts that should find a page, and the number of the page for each."""
    texts = [
        [_name_as_text(page), *sentences(page.text)[:leading], *page.queries] for page in pages
    ]
    owners = np.repeat(np.arange(len(pages)), list(map(len, texts)))
    return owners, [text for each in texts for text in each]


def _with_boosted_title(page: Page) -> str:
    title = page.text.partition("\n")[0]
    return (
        "\n".join([_name_as_text(page), *[title] * (TITLE_COPIES - 1), page.text])
        if page.text
        else ""
    )


def _counts(
    texts: Iterable[str], cut: Callable[[list[str]], list[str]], numbers: dict[str, int]
) -> sparse.csr_array:
    """How often each text, a row, holds each feature."""
    rows = [
        np.array([numbers[c] for c in cut(features.words_of(text))], np.int32) for text in texts
    ]
    items, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_array((np.ones(len(items)), items, starts), (len(rows), len(numbers)))
    counts.sum_duplicates()
    return counts


def _document_frequencies(counts: sparse.csr_array) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _idf(counts: sparse.csr_array) -> np.ndarray:
    return 1 + np.log(counts.shape[0] / np.maximum(_document_frequencies(counts), 1))


def _oov_surprisal(counts: np.ndarray) -> float:
    """-log P(a word is new), which after Good and Turing is the share of words seen just once."""
    return np.log((counts.sum() + 1) / (np.count_nonzero(counts == 1) + 1))


def _bm25(counts: sparse.csr_array, shares: np.ndarray) -> sparse.coo_array:
    frequencies = _document_frequencies(counts)
    lengths = counts.sum(axis=1)
    weights = counts.tocoo()
    idf = shares * np.log1p((len(lengths) - frequencies + 0.5) / (frequencies + 0.5))
    half_way = BM25_K1 * (1 - BM25_B + BM25_B * lengths / max(lengths.mean(), 1))
    weights.data = idf[weights.col] * weights.data / (weights.data + half_way[weights.row])
    return weights


def _fit(present: sparse.csr_array, owners: np.ndarray, idf: np.ndarray) -> sparse.csr_array:
    """A score for each feature and page."""
    random = np.random.default_rng(0)
    epochs = max(EPOCHS, LEAST_STEPS // len(owners))
    order = np.concatenate([random.permutation(len(owners)) for _ in range(epochs)])
    scores = np.zeros((len(idf), owners[-1] + 1), np.float32)
    starts, items = present.indptr.astype(np.int64), present.indices.astype(np.int64)
    _descend(scores, starts, items, owners, idf, order, random)
    return sparse.csr_array(scores)


@kernel
def _descend(
    scores: np.ndarray,
    starts: np.ndarray,
    items: np.ndarray,
    owners: np.ndarray,
    idf: np.ndarray,
    order: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Stochastic gradient descent on -log P(page | features), with a margin for the right page.

    An example's scores are divided by its size, so that long and short ones teach alike.
    """
    for step, example in enumerate(order):
        own = items[starts[example] : starts[example + 1]]
        kept = own[random.random(len(own)) > DROPOUT]
        if not len(kept):
            continue
        size = np.sqrt(idf[kept].sum())
        total = np.zeros(scores.shape[1], np.float32)
        for item in kept:
            for page in range(len(total)):
                total[page] += scores[item, page]
        total[owners[example]] -= MARGIN * size
        errors = np.exp((total - total.max()) / size)
        errors /= errors.sum()
        errors[owners[example]] -= 1
        rate = RATE * (1 - step / len(order)) / size
        for wrong in np.flatnonzero(np.abs(errors) > NEGLIGIBLE):
            for item in kept:
                scores[item, wrong] -= rate * errors[wrong] * idf[item]
