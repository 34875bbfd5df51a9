"""A model's words as a trie of bytes, beside its model of new words for all other strings.

A *place* is a node of the trie or, once a string has left that, -1 less a state of the letter model.
"""

import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.automaton import Automaton, next_state
from lmkit.engine.chain.backoff import BackoffTable, to_log10
from lmkit.engine.chain.ngram_counts import ROOT, NgramCounts, made_child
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
        new_words, capacity = model.new_words, 1 << (len(words.data) + 2).bit_length()
        require_memory(60 * len(words.data), "use a model with a smaller vocabulary")
        trie, places = NgramCounts.empty(capacity), np.zeros(capacity, PLACE)
        lexicon = cls(places, Automaton.of(new_words.letters.table), logs[:1].copy())
        log_new = logs[UNKNOWN] + math.log(10) * new_words.log10_gain
        _fill(lexicon, trie, words.data, words.stops, logs, log_new)
        size = trie.size[0]
        return lexicon._replace(places=_by_parents(places[:size], trie.nodes["parent"][:size]))

    @classmethod
    def empty(cls) -> "Lexicon":
        """For a model whose tokens are not spelled."""
        return cls(np.zeros(ROOT + 1, PLACE), no_model(), np.zeros(1))


def _by_parents(places: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """In an order in which a child is found by counting bits."""
    order = np.argsort(64 * parents.astype(np.int64) + places["byte"] % 64, kind="stable")
    places["children"] = children = np.bincount(parents, minlength=len(places))
    places["first_child"] = np.cumsum(children) - children
    return places[order]


def no_model() -> Automaton:
    """Every mark is certain, and there are no words."""
    trie = Trie.of([FIRST_WORD], [np.array([0, *range(FIRST_WORD)])], [np.array([FIRST_WORD])])
    return Automaton.of(BackoffTable.of(trie, np.ones(FIRST_WORD + 1), np.ones(1)))


@kernel
def _fill(
    lexicon: Lexicon,
    trie: NgramCounts,
    data: np.ndarray,
    stops: np.ndarray,
    logs: np.ndarray,
    log_new: float,
) -> None:
    places = lexicon.places
    places[ROOT].as_new = log_new
    places[ROOT].letters = next_letter(lexicon, signed(NO_CONTEXT), signed(START))[1]
    for token in range(FIRST_WORD, len(stops)):
        node = signed(ROOT)
        for byte in data[stops[token - 1] + 1 : stops[token]]:
            before, size = places[node], trie.size[0]
            node = made_child(trie, node, signed(byte))
            place = places[node]
            if node == size:
                log, place.letters = next_letter(lexicon, signed(before.letters), FIRST_WORD + byte)
                place.ahead = place.as_new = before.as_new + log
                place.byte = byte
                before.following |= 1 << (signed(byte) & 63)
            place.ahead = max(np.float64(place.ahead), HOPE * logs[token])
        if places[node].token == UNKNOWN or logs[places[node].token] < logs[token]:
            places[node].token = token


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
