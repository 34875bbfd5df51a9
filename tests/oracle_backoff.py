"""Backoff models as plain dictionaries, and random ones with every awkward feature."""

import itertools
import math

import numpy as np

from lmkit.engine.chain.network import Chain
from lmkit.formats.ngram.ngram_lists import NgramList, build_table

START, END = 1, 2


class PlainBackoff:
    def __init__(self, order, size, entries):
        """`entries` maps a tuple of words to its probability and backoff."""
        self.order, self.size, self.entries = order, size, entries

    def probability(self, history, word):
        history = tuple(history)[max(len(history) - self.order + 1, 0) :]
        if word == START:
            return 0.0
        if (*history, word) in self.entries:
            return self.entries[*history, word][0]
        return self.entries.get(history, (0, 1))[1] * self.probability(history[1:], word)

    def joint(self, words):
        return math.prod(self.probability((START, *words[:i]), w) for i, w in enumerate(words))

    def chain(self):
        lists = []
        for length in range(1, self.order + 1):
            grams = [gram for gram in self.entries if len(gram) == length]
            weights = np.array([self.entries[gram] for gram in grams], np.float32).reshape(-1, 2)
            lists.append(NgramList(np.array(grams, np.uint32).reshape(-1, length), *weights.T))
        return Chain(build_table(lists)[0], [f"w{i}" for i in range(self.size)], START)


def random_backoff(random, order, size):
    """Entries may be zero or lie below their fallback, weights exceed 1, and prefixes be missing."""
    density, entries = random.choice([0.15, 0.5, 0.9]), {}
    for length in range(1, order + 1):
        for gram in itertools.product(range(size), repeat=length):
            if length == 1 or (random.random() < density and START not in gram[1:]):
                probability = random.random() ** 4 * (random.random() > 0.05)
                entries[gram] = (
                    float(np.float32(probability)),
                    float(np.float32(3 * random.random())),
                )
    return PlainBackoff(order, size, entries)
