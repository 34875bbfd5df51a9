"""A model's words as a trie of bytes, beside its model of new words for all other strings.

A *place* is a node of the trie or, once a string has left that, -1 less a state of the letter model.
"""

import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.automaton import Automaton, next_state
from lmkit.engine.chain.backoff import BackoffTable, to_log10
from lmkit.engine.chain.ngram_counts import ROOT
from lmkit.engine.chain.trie import ROOT as NO_CONTEXT
from lmkit.engine.chain.trie import Trie
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import count_ones
from lmkit.runtime.memory import require_memory
from lmkit.text.tokens.chunks import FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.vocabulary import Lines

LEAST_LOG = -460.0  # in place of log 0, so that some path is always left
HOPE = 0.8  # the power of a word's probability out of context that is looked ahead to
NOWHERE = 0
PLACE = np.dtype(
    [
        ("following", np.int64),  # a bit for each byte that may come next, modulo 64
        ("first_child", np.int32),  # children are consecutive, in the order of those bits
        ("children", np.int16),
        ("byte", np.int16),
        ("ahead", np.float32),  # the log probability of the likeliest word that begins so
        ("as_new", np.float32),  # that of a new word that begins so
        ("token", np.int32),
        ("letters", np.int32),  # the letter model's state
    ]
)


class Lexicon(NamedTuple):
    places: np.ndarray
    letters: Automaton
    log_unknown: np.ndarray  # its one number is that of `<unk>` out of context

    @classmethod
    def of(cls, model: NgramModel, words: Lines) -> "Lexicon":
        """`words` spells the vocabulary. Of tokens that are spelled alike, the likeliest stands."""
        logs = np.maximum(math.log(10) * to_log10(model.table.unigrams), LEAST_LOG)
        require_memory(60 * len(words.data), "use a model with a smaller vocabulary")
        new_words, places = model.new_words, np.zeros(len(words.data) + ROOT + 1, PLACE)
        lexicon = cls(places, Automaton.of(new_words.letters.table), logs[:1].copy())
        log_new = logs[UNKNOWN] + math.log(10) * new_words.log10_gain
        return lexicon._replace(places=_places(lexicon, words.data, words.stops, logs, log_new))

    @classmethod
    def empty(cls) -> "Lexicon":
        """For a model whose tokens are not spelled."""
        return cls(np.zeros(ROOT + 1, PLACE), Automaton.of(no_model()), np.zeros(1))


def no_model() -> BackoffTable:
    """Every mark is certain, and there are no words."""
    trie = Trie.of([FIRST_WORD], [np.array([0, *range(FIRST_WORD)])], [np.array([FIRST_WORD])])
    return BackoffTable.of(trie, np.ones(FIRST_WORD + 1), np.ones(1))


@kernel
def _places(
    lexicon: Lexicon, data: np.ndarray, stops: np.ndarray, logs: np.ndarray, log_new: float
) -> np.ndarray:
    """Drafts them in the lexicon's own, with the children of each in a list, the newest first.

    That is where the next of some sorted words looks.
    """
    places, size = lexicon.places, signed(ROOT + 1)
    siblings = np.zeros(len(places), np.int32)
    places[ROOT].as_new = log_new
    places[ROOT].letters = next_letter(lexicon, signed(NO_CONTEXT), signed(START))[1]
    for token in range(FIRST_WORD, len(stops)):
        node = signed(ROOT)
        for byte in data[stops[token - 1] + 1 : stops[token]]:
            before, bit = places[node], 1 << (signed(byte) & 63)
            node = signed(before.first_child if before.following & bit else NOWHERE)
            while node != NOWHERE and places[node].byte != byte:
                node = signed(siblings[node])
            if node == NOWHERE:
                node, size, new = size, size + 1, places[size]
                log, new.letters = next_letter(lexicon, signed(before.letters), FIRST_WORD + byte)
                new.ahead = new.as_new = before.as_new + log
                new.byte, siblings[node], before.first_child = byte, before.first_child, node
                before.following |= bit
            places[node].ahead = max(np.float64(places[node].ahead), HOPE * logs[token])
        if places[node].token == UNKNOWN or logs[places[node].token] < logs[token]:
            places[node].token = token
    return _by_parents(places[:size], siblings)


@kernel
def _by_parents(drafts: np.ndarray, siblings: np.ndarray) -> np.ndarray:
    """Breadth first, in an order in which a child is found by counting bits."""
    places, size = drafts.copy(), signed(ROOT + 1)
    for parent in range(ROOT, len(places)):
        node, first = signed(places[parent].first_child), size
        while node != NOWHERE:
            at = size
            while at > first and places[at - 1].byte & 63 > drafts[node].byte & 63:
                places[at], at = places[at - 1], at - 1
            places[at], node, size = drafts[node], signed(siblings[node]), size + 1
        places[parent].first_child, places[parent].children = first, size - first
    return places


@leaf
def next_place(
    lexicon: Lexicon, place: int, spelling: np.ndarray, least: float
) -> tuple[float, int]:
    """By how much a character's bytes change the look-ahead, and the place after them.

    The letter model gives them at least `least`.
    """
    ahead = spelled = 0.0
    for byte in spelling:
        log, node = look_ahead(lexicon, place, byte)
        if node == NOWHERE:
            gain, letters = next_letter(lexicon, leaving(lexicon, place)[1], FIRST_WORD + byte)
            spelled, node = spelled + gain, -1 - letters
        ahead, place = ahead + log, node
    return ahead + max(spelled, least), place


@leaf
def look_ahead(lexicon: Lexicon, place: int, byte: int) -> tuple[float, int]:
    """A byte's step within the trie. Outside it: a bound that spares the letter model, and NOWHERE."""
    if place > 0 and lexicon.places[place].following >> (byte & 63) & 1:
        own = lexicon.places[place]
        earlier = count_ones(own.following & ~(-1 << (byte & 63)))
        for node in range(own.first_child + earlier, own.first_child + own.children):
            if lexicon.places[node].byte == byte:
                return np.float64(lexicon.places[node].ahead - own.ahead), node
    return leaving(lexicon, place)[0], NOWHERE


@leaf
def leaving(lexicon: Lexicon, place: int) -> tuple[float, int]:
    """What it costs to take the string so far for a new word's, and the letter model's state."""
    if place < 0:
        return 0.0, -1 - place
    own = lexicon.places[place]
    return np.float64(own.as_new - own.ahead), signed(own.letters)


@leaf
def next_letter(lexicon: Lexicon, state: int, letter: int) -> tuple[float, int]:
    probability, state = next_state(lexicon.letters, state, letter)
    return math.log(probability), state
