"""Phrases: pairs of words that, where both occur, mostly stand side by side."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lmkit.counts.bags import Bags

FEWEST_DOCUMENTS = 5
LEAST_SHARE = 0.1  # of the rarer word's documents
LEAST_ADJACENT = 0.6  # of the documents with both words; shuffled words stay below a half


def word_sets(bags: Bags, size: int) -> sparse.csr_array:
    """A row for each document, which says of each of `size` words whether it occurs."""
    return _sets(_owners(bags), bags.words, (bags.documents, size))


def phrase_sets(bags: Bags, size: int, phrases: np.ndarray) -> sparse.csr_array:
    """The same for `phrases`, which are in order. Each is its first word * size + its second."""
    documents, pairs = _pairs(bags, size)
    places = np.searchsorted(phrases, pairs)
    known = np.append(phrases, -1)[places] == pairs
    return _sets(documents[known], places[known], (bags.documents, len(phrases)))


def find_phrases(bags: Bags, size: int) -> np.ndarray:
    # With counts `np.unique` sorts, which is quicker than its hashing.
    pairs, _ = np.unique(_pairs(bags, size)[1], return_counts=True)
    follows = _sets(*np.divmod(pairs, size), (size, size))
    if connected_components(follows, connection="strong")[0] == size:
        return pairs[:0]  # the documents are lists in one fixed order, such as sorted tags
    adjacent = phrase_sets(bags, size, pairs).sum(axis=0)
    words = word_sets(bags, size).tocsc()
    first, second = np.divmod(pairs, size)
    spread = np.diff(words.indptr)
    least = np.maximum(FEWEST_DOCUMENTS, LEAST_SHARE * np.minimum(spread[first], spread[second]))
    common = np.flatnonzero((adjacent >= least) & (first != second))
    together = words[:, first[common]].multiply(words[:, second[common]]).sum(axis=0)
    return pairs[common[adjacent[common] >= LEAST_ADJACENT * together]]


def _pairs(bags: Bags, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word that comes right after another: its document, and the two as one number."""
    seconds = np.flatnonzero(bags.joined)
    pairs = bags.words[seconds - 1].astype(np.int64) * size + bags.words[seconds]
    return _owners(bags)[seconds], pairs


def _owners(bags: Bags) -> np.ndarray:
    return np.repeat(np.arange(bags.documents), bags.lengths)


def _sets(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
