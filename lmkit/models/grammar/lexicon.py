"""The lexicon: the probability of a word, and of its capitals, given a tag in a state."""

import bisect
import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lmkit.engine.pcfg.network import Leaves
from lmkit.models.grammar.letters import LetterModel
from lmkit.models.grammar.rules import smoothed, summed
from lmkit.runtime.memory import require_memory
from lmkit.text.treebank.words import SHAPES, folded, shape

WORD_PRIOR = 2.0  # cases that a word's states borrow from those of its tag's rare words
SHAPE_PRIOR = 15.0
NEW_WORDS = 0.1  # that even a tag without rare words expects

Dictionary = Mapping[str, Mapping[str, float]]  # by word and tag


class Entries(NamedTuple):
    """Pairs of a folded word and a tag, sorted."""

    spellings: list[str]
    words: np.ndarray  # numbers of spellings
    tags: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, counts: Mapping[tuple[str, int], float]) -> "Entries":
        pairs = sorted(counts)
        spellings, words = np.unique(
            np.array([word for word, _ in pairs], object), return_inverse=True
        )
        tags = np.array([tag for _, tag in pairs], np.int64)
        return cls(
            spellings.tolist(), words, tags, np.array([counts[pair] for pair in pairs], np.float32)
        )

    def find(self, word: str) -> np.ndarray:
        """The numbers of a word's entries."""
        numbers = (
            bisect.bisect_left(self.spellings, word),
            bisect.bisect_right(self.spellings, word),
        )
        return np.arange(*self.words.searchsorted(numbers))

    def is_sound(self, tags: int) -> bool:
        return bool(
            self.words.shape == self.tags.shape == self.counts.shape == (self.counts.size,)
            and np.array_equal(np.unique(self.words), np.arange(len(self.spellings)))
            and ((self.tags > 0) & (self.tags < tags)).all()
            and (np.diff(self.words * tags + self.tags) > 0).all()
            and ((self.counts > 0) & (self.counts < 2**32)).all()
        )


class Emissions(NamedTuple):
    """One grammar's figures, with the states on the last axis."""

    seen: np.ndarray  # by entry: P(word | tag, state)
    unseen: np.ndarray  # by tag: that probability for each case that is expected but was not seen
    shapes: np.ndarray  # by whether the word is first, shape and tag: P(shape | first, tag, state)


class EmissionModel:
    """P(word | tag, state), with mass kept for new words and for known words under new tags.

    That mass is estimated from the entries seen once, as in Good-Turing smoothing. A dictionary
    adds pseudocounts.
    """

    def __init__(self, entries: Entries, dictionary: Entries, tags: int) -> None:
        self.entries, self.dictionary, self.tags = entries, dictionary, tags
        require_memory(40 * len(entries.spellings) * tags, "train on a treebank with fewer tags")
        table = np.zeros((len(entries.spellings), tags))
        table[entries.words, entries.tags] = entries.counts
        has_tag, totals = table > 0, table.sum(axis=1, keepdims=True)
        self._new = table[totals[:, 0] == 1].sum(axis=0) + NEW_WORDS
        self._shares = table / totals
        once = (table == 1) & (totals > 1)
        some, words = once.any(axis=1), self._shares.sum(axis=0)
        crossings = (table[some] / (totals[some] - 1)).T @ once[some] * (1 - np.eye(tags))
        self._crossing = crossings / (words[:, None] + 1)
        self._expected = self._new + words @ self._crossing
        self._expected += np.bincount(dictionary.tags, dictionary.counts, tags)
        self._has_tag = has_tag
        self._look_up = functools.lru_cache(1 << 14)(self._uncached)

    @functools.cached_property
    def letters(self) -> LetterModel:
        return LetterModel(self.entries.spellings, self._has_tag)

    def emissions(self, counts: np.ndarray, shapes: np.ndarray) -> Emissions:
        """From expected counts, by entry and state, and by first, shape, tag and state."""
        tags, states, seen = self.entries.tags, counts.shape[1], self.entries.counts[:, None]
        of_rare_words = summed(tags, counts / seen**2, self.tags)
        rare = smoothed(of_rare_words, smoothed(summed(tags, counts, self.tags), 1 / states, 1), 1)
        kept = seen * smoothed(counts, rare[tags], WORD_PRIOR)
        totals = summed(tags, kept, self.tags) + self._expected[:, None] * rare

        by_state = np.moveaxis(shapes, 1, -1)
        by_tag = by_state.sum(axis=2, keepdims=True)
        overall = smoothed(by_tag.sum(axis=1, keepdims=True), 1 / SHAPES, 1)
        capitals = smoothed(by_state, smoothed(by_tag, overall, SHAPE_PRIOR), SHAPE_PRIOR)
        return Emissions(kept / totals[tags], rare / totals, np.moveaxis(capitals, -1, 1))

    def leaves(self, words: Sequence[str], coarse: Emissions, members: Emissions) -> Leaves:
        """The evidence of a sentence. The members' arrays are stacked."""
        found = [self._look_up(folded(word)) for word in words]
        expected = np.array([cases for _, cases, _ in found])[:, :, None]
        entries = np.concatenate([numbers for numbers, _, _ in found])
        places = np.repeat(np.arange(len(words)), [len(numbers) for numbers, _, _ in found])
        are_first, shapes = first_marks(words), list(map(shape, words))

        def likelihoods(emissions: Emissions) -> np.ndarray:
            rows = expected * emissions.unseen[..., None, :, :]
            rows[..., places, self.entries.tags[entries], :] += emissions.seen[..., entries, :]
            return rows * emissions.shapes[..., are_first, shapes, :, :]

        rough = likelihoods(coarse)[:, :, 0]
        scales = (rough @ self._frequencies)[:, None]
        log10 = float(np.log10(scales).sum()) + sum(shared for _, _, shared in found)
        return Leaves(rough / scales, likelihoods(members) / scales[:, :, None], 0.0, log10)

    @functools.cached_property
    def _frequencies(self) -> np.ndarray:
        return (
            np.bincount(self.entries.tags, self.entries.counts, self.tags)
            / self.entries.counts.sum()
        )

    def _uncached(self, word: str) -> tuple[np.ndarray, np.ndarray, float]:
        """Its entries, the cases that each tag expects, and the log10 of a factor left out of those."""
        by_tag, log10 = self.letters.spell(word)
        seen, listed = self.entries.find(word), self.dictionary.find(word)
        if not len(seen) and not len(listed):
            return seen, self._new * by_tag, log10
        expected = self._new * by_tag * 10**log10
        expected[self.dictionary.tags[listed]] += self.dictionary.counts[listed]
        if len(seen):
            expected += self._shares[self.entries.words[seen[0]]] @ self._crossing
        return seen, expected, 0.0


def first_marks(words: Sequence[str]) -> list[int]:
    """1 for a word that may have a capital just because it opens the sentence or a quotation."""
    marks, is_first = [], True
    for word in words:
        marks.append(int(is_first))
        is_first = folded(word) in ('"', ":") or (is_first and not any(map(str.isalpha, word)))
    return marks
