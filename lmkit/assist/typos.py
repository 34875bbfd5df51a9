"""Reads a query through the corrector: the likeliest words of the help, given what was typed.

The corrector's own weights leave a doubtful word alone. Here a word that no page has is of no use
as it stands, and no one sees the result, so these are bolder and offer only the help's words.
"""

from collections.abc import Iterable
from itertools import permutations
from string import ascii_lowercase

import numpy as np

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.evidence.features import NAMES, Weights
from lmkit.channel.lexicon.edit_model import EditModel, english_edits
from lmkit.channel.lexicon.language import Language, token_surprisals
from lmkit.channel.lexicon.search import Beam
from lmkit.models.ngram.model import NgramModel
from lmkit.text.tokens.chunks import UNKNOWN

# -log10 of the probability of one particular slip, in a word that has one.
DROP_OR_SWAP_COST, ADD_OR_REPLACE_COST = 1.3, 2.5
NEVER = -30.0
SEARCH = Beam(100, 5.0, 5.0)  # wide, as any slip is cheap and many starts of words are level


class TypoReader(Corrector):
    def __init__(self, model: NgramModel, learned: Iterable[str]) -> None:
        """`learned` are words that can be meant although the model lacks them."""
        new = -1 - float(token_surprisals(model)[UNKNOWN])
        weights = Weights(np.zeros(len(NAMES), np.float32), 1.0).but(
            non_word=-1, real_word=-1, cost=-1, new=new, attested=new, length=-0.8,
            split=NEVER, merge=NEVER,
        )  # fmt: skip
        uses = dict.fromkeys(("english", "other", "alone"), weights)
        super().__init__(
            model, words=learned, edits=_hasty_edits(), allow_offensive=True, weights=uses
        )
        for source in self.sources:
            source.far = SEARCH

    def _languages(self, edits: EditModel | None) -> list[Language]:
        languages = super()._languages(edits)
        for language in languages:
            language.lexicon = language.lexicon.only_modelled()
        return languages

    def _context(self, language: Language) -> None:
        """A query is no sentence."""

    def read(self, words: list[str]) -> list[str]:
        text = " ".join(words)
        for start, end, _, doubt, guesses, *_ in reversed(self.findings(text, text)):
            if guesses and guesses[0].probability > 1 - doubt:
                text = text[:start] + guesses[0].text + text[end:]
        return self.model.tokenizer.fold(text).split()


def _hasty_edits() -> EditModel:
    """The misspellings of English, and any one slip of a finger."""
    slips = {}
    for first, second in permutations(ascii_lowercase, 2):
        slips[first, ""] = slips[first + second, second + first] = DROP_OR_SWAP_COST
        slips["", first] = slips[first, second] = ADD_OR_REPLACE_COST
    rules = english_edits().rules
    return EditModel(
        rules | {rule: min(cost, rules.get(rule, cost)) for rule, cost in slips.items()}
    )
