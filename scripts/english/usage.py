"""Counts how packages and other languages use each word, for `lmkit.channel.lexicon.usage`."""

import math
from collections import Counter
from collections.abc import Collection
from functools import cache

import numpy as np
import wordfreq

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.usage import Usage
from lmkit.proofing.words.cutting import ACCENTED, LONGEST, SHORTEST, Words
from lmkit.text.tokens.vocabulary import Lines, Vocabulary

LANGUAGES = "ca cs da de es fi fr hu id it lt lv nb nl pl pt ro sh sk sl sv tr".split()
LEAST_ABROAD = 3.6  # on the Zipf scale
LEAD_ABROAD = 0.7  # over English, since every language's list has some English in it
FUNCTION_WORD = 5.5
MOST_FOREIGN = 0.03  # of a text's words, for it to count as English


@cache
def abroad() -> dict[str, float]:
    english, found = wordfreq.get_frequency_dict("en"), dict[str, float]()
    for language in LANGUAGES:
        for word, frequency in wordfreq.get_frequency_dict(language).items():
            zipf = math.log10(frequency) + 9
            is_cut = word.isascii() and word.isalpha() and SHORTEST <= len(word) <= LONGEST
            is_own = frequency > 10**LEAD_ABROAD * english.get(word, 0)
            if is_cut and is_own and zipf >= max(LEAST_ABROAD, found.get(word, 0)):
                found[word] = zipf
    return found


def counts_of(texts: list[Words]) -> Counter[str]:
    """Of the words of a package's English texts."""
    counts, words = Counter[str](), english_dictionary().words.words
    function_words = {word for word, zipf in abroad().items() if zipf >= FUNCTION_WORD}
    common = [np.empty(0, np.int32)]
    for text in texts:
        rare = Counter(Lines(text.letters))
        foreign = sum(rare[word] for word in rare.keys() & function_words)
        foreign += np.count_nonzero(text.rare["looks"] & ACCENTED)
        if foreign < MOST_FOREIGN * (len(text.common) + len(text.rare)):
            counts.update(rare)
            common.append(text.common)
    numbers, uses = np.unique(np.concatenate(common), return_counts=True)
    counts.update(dict(zip(words.pick(numbers), uses.tolist(), strict=True)))
    del counts["."]  # which stands for the accented words
    return counts


class Counted:
    """The words of all packages, from which any one package can be left out."""

    def __init__(self, packages: dict[str, Counter[str]], misspellings: Collection[str]) -> None:
        spread = Counter(word for each in packages.values() for word in each)
        shared = {word for word, count in spread.items() if count > 1 and word not in misspellings}
        self.words = Vocabulary.of(sorted(shared | abroad().keys()))
        self.abroad = np.array([abroad().get(word, 0) for word in self.words])
        self.shares = {}
        for name, counts in packages.items():
            used, total = [word for word in counts if word in shared], counts.total() + 100_000
            self.shares[name] = (
                self.words.look_up(used),
                np.array([counts[w] for w in used]) / total,
            )

    def usage(self, without: str = "") -> Usage:
        spread, total = np.zeros((2, len(self.words)))
        for name, (entries, shares) in self.shares.items():
            if name != without:
                spread[entries] += 1
                total[entries] += shares
        is_shared = spread > 1
        in_code = np.log10(1 + 1e9 * total / len(self.shares))
        return Usage(self.words, spread * is_shared, in_code * is_shared, self.abroad)
