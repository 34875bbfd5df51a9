"""The models of English context that ship. `scripts/context` builds their files."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.channel.context.network import ContextNetwork
from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.text.tokens.vocabulary import Vocabulary

NETWORK, SLIPS = "english-context.gz", "english-slips.xz"


class Rivals(NamedTuple):
    """For each word, those that it is written for: its other forms, and `have` for `of`."""

    words: Vocabulary  # with their rivals, between spaces, as their forms
    first: np.ndarray  # of each word's costs
    costs: np.ndarray  # -log10 of how often that happens, against the usual for a rival

    def of(self, word: str) -> tuple[str, np.ndarray]:
        number = self.words.encode(word)[1]
        costs = self.costs[self.first[number] : self.first[number + 1]]
        return self.words.forms[number] if number else "", costs


class EnglishContext(NamedTuple):
    network: ContextNetwork
    articles: np.ndarray  # the weights of `odds_of_an`
    rivals: Rivals
    small_words: list[str]  # which writers drop
    capitals: list[str]  # words that always have one, and that writers forget it in


@cache
def english_context() -> EnglishContext:
    def unpacked() -> Contents:
        return Contents(*(a | b for a, b in zip(shipped(NETWORK), shipped(SLIPS), strict=True)))

    return cached("context", "the English context", unpacked, _from_contents)


def _from_contents(contents: Contents) -> EnglishContext:
    rivals = contents.part("rivals").arrays
    return EnglishContext(
        ContextNetwork.from_contents(contents),
        contents.part("articles").arrays["weights"],
        Rivals(Vocabulary.from_arrays(rivals), rivals["first"], rivals["costs"]),
        **contents.facts["words"],
    )
