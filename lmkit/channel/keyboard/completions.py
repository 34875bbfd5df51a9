"""The keystrokes of a begun word as evidence: their likelihood under each token of a model."""

from collections.abc import Collection

import numpy as np

from lmkit.channel.lexicon.search import Beam, Keys, RuleTable, Spellings, search
from lmkit.channel.lexicon.words import Columns, Lexicon
from lmkit.engine.top_k import keep_best
from lmkit.runtime.kernels import kernel, signed
from lmkit.text.tokens.chunks import UNKNOWN

TYPING, TOUCHING = Beam(30, 4.5, 8.0), Beam(300, 5.0, 12.0)
MOST_UNMODELLED = 32  # of the words that the model takes for unknown, only the likeliest are kept
BEHIND = 4.0  # a prefix that costs this much more than the cheapest is dropped


class Completions:
    """Entries of later lexicons are numbered on from those of earlier ones."""

    def __init__(
        self,
        lexicons: list[Lexicon],
        rules: RuleTable,
        keys: Keys,
        beam: Beam,
        barred: int,
        tokens: int,
    ) -> None:
        self.lexicons = lexicons
        self.likelihood = np.zeros(tokens, np.float32)
        self.entry = np.empty(tokens, np.int32)  # the likeliest of each token that has a likelihood
        self.unmodelled: list[tuple[float, int]] = []
        first = 0
        for lexicon in lexicons:
            prefixes = search(lexicon.spellings, rules, keys, beam)
            arrays = lexicon.spellings, lexicon.columns, *prefixes, self.likelihood, self.entry
            self.unmodelled += _spread(*arrays, first, barred)
            first += len(lexicon.words)
        self.unmodelled.sort(key=lambda each: (-each[0], each[1]))
        self.likelihood[UNKNOWN] = sum(part for part, _ in self.unmodelled)
        self.likelihood.flags.writeable = False  # queries share it

    def without(self, words: Collection[str]) -> tuple[np.ndarray, list[tuple[float, int]]]:
        """The likelihood with some folded words ruled out, and the unknown word's entries left."""
        if not words:
            return self.likelihood, self.unmodelled
        likelihood, ruled_out, first = self.likelihood.copy(), set(), 0
        for lexicon in self.lexicons:
            for number in lexicon.numbers(" ".join(word for word in words if " " not in word)):
                token = lexicon.columns.token[number]
                ruled_out.add(first + number)
                if likelihood[token] and self.entry[token] == first + number:
                    likelihood[token] = 0
            first += len(lexicon.words)
        unmodelled = [each for each in self.unmodelled if each[1] not in ruled_out]
        likelihood[UNKNOWN] = sum(part for part, _ in unmodelled)
        return likelihood, unmodelled

    def locate(self, entry: int) -> tuple[Lexicon, int]:
        for lexicon in self.lexicons:
            if entry < len(lexicon.words):
                break
            entry -= len(lexicon.words)
        return lexicon, int(entry)


@kernel
def _spread(
    spellings: Spellings,
    columns: Columns,
    nodes: np.ndarray,
    costs: np.ndarray,
    likelihood: np.ndarray,
    entry: np.ndarray,
    first: int,
    barred: int,
) -> list[tuple[float, int]]:
    """Give each word the likelihood of its cheapest prefix. Returns the unmodelled ones' best."""
    unmodelled, floor = [(0.0, 0)][:0], 0.0
    prefixes = sorted([(costs[i], nodes[i]) for i in range(len(nodes))])
    done = np.zeros(len(columns.token), np.bool_)
    for cost, node in prefixes:
        if cost > prefixes[0][0] + BEHIND:
            break
        weight = 10**-cost
        for number in range(spellings.first[node], spellings.last[node]):
            if done[number] or columns.flags[number] & barred:
                continue
            done[number] = True
            token, part = columns.token[number], min(weight * columns.share[number], 1e20)
            if token != UNKNOWN:
                if part >= likelihood[token]:
                    likelihood[token], entry[token] = part, first + number
            elif part > floor:
                floor = keep_best(unmodelled, MOST_UNMODELLED + 1, (part, first + signed(number)))
    return unmodelled[1:] if len(unmodelled) > MOST_UNMODELLED else unmodelled
