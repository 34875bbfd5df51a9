"""Counts the words of a project's texts, leaving out those that stand amid another language."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.usage import Usage
from lmkit.proofing.words.cutting import ACCENTED, IN_PROSE, JOINED, USE, Words
from lmkit.text.tokens import chunks
from lmkit.text.tokens.vocabulary import Lines

REACH = 5  # words on each side, which are a word's company
MOST_FOREIGN = 1  # that count for nothing, as one may be a name or a typo
TERM = 4  # packages; a word that so many use is right, unless it is a known misspelling
FOREIGN_LEAD = 1.5  # how far a foreign word's frequency abroad is above that in code

Use = tuple[str, int, int, int]  # a word, its start and end, and how it looks


class Tally:
    """`words` are the distinct rare ones. The other arrays have an entry for each of their `uses`."""

    def __init__(self, texts: Sequence[Words], usage: Usage) -> None:
        self.usage = usage
        common = np.concatenate([np.empty(0, np.int32), *(each.common for each in texts)])
        self.common = np.bincount(common, minlength=len(english_dictionary().words))
        uses = np.concatenate([np.empty(0, USE), *(each.rare for each in texts)])
        text = np.repeat(np.arange(len(texts)), [len(each.rare) for each in texts])
        sizes = np.array([len(each.common) + len(each.rare) for each in texts], np.int64)
        self.size = int(sizes.sum())

        letters = np.concatenate([np.empty(0, np.uint8), *(each.letters for each in texts)])
        stream = chunks.intern(letters)[0]
        word = stream[stream >= 0]
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(word), prepend=-1))
        self.words = Lines(letters).pick(firsts)

        is_code = uses["looks"] & (IN_PROSE | JOINED) != IN_PROSE
        self.outside_prose = self._picked(np.bincount(word[is_code]) > 0)

        self.entry = entry = usage.words.look_up(self.words)
        self.is_term = usage.spread[entry] >= TERM
        is_foreign = (usage.abroad[entry] > usage.in_code[entry] + FOREIGN_LEAD)[word]
        is_foreign |= uses["looks"] & ACCENTED > 0
        place = uses["place"] + (np.cumsum(sizes + REACH) - sizes)[text]
        low, high = np.searchsorted(place, place - REACH), np.searchsorted(place, place + REACH + 1)

        def around(is_counted: np.ndarray) -> np.ndarray:
            totals = np.append(0, np.cumsum(is_counted))
            return totals[high] - totals[low] - is_counted

        foreigners = around(is_foreign)
        kept = (foreigners <= MOST_FOREIGN) & (uses["looks"] & ACCENTED == 0)
        self.uses, self.word, self.text = uses[kept], word[kept], text[kept]
        self.foreigners = foreigners[kept]  # in its company
        self.strangers = around((usage.spread[entry] == 0)[word])[kept]  # that no package uses
        foreign = np.maximum(np.bincount(text, is_foreign, len(texts)) - MOST_FOREIGN, 0)
        self.foreign_share = (foreign / (sizes + 5))[self.text]  # of its text
        self.counts = np.bincount(self.word, minlength=len(self.words))  # of each of `words`

    def used(self, least: int) -> set[str]:
        return self._picked(self.counts >= least)

    def terms(self) -> set[str]:
        return self._picked(self.is_term)

    def _picked(self, is_picked: np.ndarray) -> set[str]:
        return set(self.words.pick(np.flatnonzero(is_picked)))

    def uses_of(self, words: Collection[str]) -> dict[int, list[Use]]:
        """By text."""
        distinct, found = list(self.words), defaultdict(list)
        chosen = np.array([word in words for word in distinct], bool)[self.word]
        for text, word, (start, end, _, looks) in zip(
            *(each[chosen].tolist() for each in (self.text, self.word, self.uses)), strict=True
        ):
            found[text].append((distinct[word], start, end, looks))
        return found

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each of `words`, over its uses."""
        return np.bincount(self.word, values, len(self.words)) / np.maximum(self.counts, 1)
