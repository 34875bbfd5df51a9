"""What a rare word may have been meant as: a near word of English or of the project, or two words."""

from typing import NamedTuple

import numpy as np

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.edit_model import CLOSE, OPEN
from lmkit.channel.lexicon.language import Language
from lmkit.channel.lexicon.search import (
    Beam,
    RuleTable,
    Spellings,
    code_points,
    similar,
)
from lmkit.channel.lexicon.words import OFFENSIVE, WITHHELD
from lmkit.proofing.words.tally import Tally
from lmkit.runtime.kernels import kernel
from lmkit.runtime.parallel.threads import in_parallel, pieces
from lmkit.text.tokens.vocabulary import Lines

BEAM, FOUND = Beam(32, 5.0, 6.5), 4
LEAST_USES = 5  # of a word of the project, for others to be slips for it
COMMONER = 3  # and how many times as often it is used, if the dictionary does not vouch for it
SMALL_PROJECT = 2000  # words, at which its own counts weigh as much as all else that is known
NO_RIVAL = 20.0  # in place of a cost
_CLOSE = ord(CLOSE)


class Frequencies:
    """Of any words: in English, in code, in the project, and by all three."""

    def __init__(self, tally: Tally) -> None:
        self.tally, self.counts = tally, dict(zip(tally.words, tally.counts.tolist(), strict=True))

    def of(self, words: list[str]) -> np.ndarray:
        """Rows of the frequency in English and in code, the uses here, and the mixed surprisal."""
        dictionary, tally, lines = english_dictionary(), self.tally, Lines.of(words)
        number = dictionary.words.look_up(lines)
        english = np.where(number > 0, 9 - dictionary.surprisal[number], 0)
        in_code = tally.usage.in_code[tally.usage.words.look_up(lines)]
        uses = tally.common[number] + np.array([self.counts.get(word, 0) for word in words])
        prior = (10**english + 10**in_code) / 2e9
        chance = (prior + (uses + SMALL_PROJECT * prior) / (tally.size + SMALL_PROJECT)) / 2
        return np.array([english, in_code, uses, -np.log10(chance)])


class Rivals(NamedTuple):
    """A row for each typed word, with the likeliest first."""

    words: np.ndarray
    cost: np.ndarray  # of the edits
    score: np.ndarray  # the cost, and the word's surprisal

    @classmethod
    def of(cls, typed: list[str], english: Language, frequencies: Frequencies) -> "Rivals":
        lexicon, own = english.lexicon, _own_words(frequencies.tally)
        spellings = Spellings.of(own, frequencies.of(own)[-1], 0)
        numbers, costs = _search(lexicon.spellings, lexicon.rules, typed)
        costs[lexicon.columns.flags[numbers] & (WITHHELD | OFFENSIVE) > 0] = NO_RIVAL
        words = np.array(list(lexicon.words.words.pick(numbers.ravel())), object).reshape(-1, FOUND)
        if own:
            numbers, own_costs = _search(spellings, lexicon.rules, typed)
            own_words = np.array(own, object)[numbers]
            uses = frequencies.of(own)[2][numbers] / frequencies.of(typed)[2][:, None]
            own_costs[uses < COMMONER] = NO_RIVAL
            words, costs = np.hstack([words, own_words]), np.hstack([costs, own_costs])
        scores, is_found = np.full(costs.shape, 2 * NO_RIVAL), costs < NO_RIVAL
        scores[is_found] = costs[is_found] + frequencies.of(words[is_found].tolist())[-1]
        order = np.argsort(scores, kind="stable")
        return cls(*(np.take_along_axis(each, order, 1) for each in (words, costs, scores)))


def _own_words(tally: Tally) -> list[str]:
    dictionary = english_dictionary()
    common = np.flatnonzero((tally.common >= LEAST_USES) & (dictionary.flags & OFFENSIVE == 0))
    rare = np.flatnonzero(tally.counts >= LEAST_USES)
    return sorted([*dictionary.words.words.pick(common), *tally.words.pick(rare)])


def _search(words: Spellings, rules: RuleTable, typed: list[str]) -> tuple[np.ndarray, np.ndarray]:
    def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
        marked = code_points("".join(OPEN + word + CLOSE for word in typed[part]))
        return _nearest(words, rules, marked, len(typed[part]), BEAM)

    numbers, costs = zip(*in_parallel(search, pieces(0, len(typed), 2000)), strict=True)
    return np.concatenate(numbers), np.concatenate(costs)


@kernel
def _nearest(
    words: Spellings, rules: RuleTable, marked: np.ndarray, count: int, beam: Beam
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and costs of the other words near each of some that stand between their marks."""
    numbers, costs = np.zeros((count, FOUND), np.int64), np.full((count, FOUND), NO_RIVAL)
    start = row = 0
    for end in range(len(marked)):
        if marked[end] == _CLOSE:
            found = similar(words, rules, marked[start : end + 1], beam, FOUND)
            for i, (_, number, cost) in enumerate(found):
                numbers[row, i], costs[row, i] = number, cost if cost else NO_RIVAL
            start, row = end + 1, row + 1
    return numbers, costs
