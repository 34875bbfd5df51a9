"""From labels to words, as a machine for the engine: CTC's rule, then a lexicon, then the model.

A token's probability is known only once it ends. Until then a path has paid for the likeliest word
that begins so (language-model look-ahead), so that paths inside and between words can be compared.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.ctc.characters import (
    CAPITAL,
    CAPITALS,
    ENDS_TOKEN,
    ENDS_WORD,
    IN_WORD,
    LOWER,
    NO_BYTE,
    NO_TOKEN,
    OPENS_TOKEN,
    OPENS_WORD,
    SPACE,
    Characters,
)
from lmkit.channel.ctc.lexicon import (
    LEAST_LOG,
    Lexicon,
    leaving,
    look_ahead,
    next_letter,
    next_place,
)
from lmkit.channel.ctc.phrases import Phrases, is_empty, next_phrase
from lmkit.engine.chain.ngram_counts import ROOT
from lmkit.engine.sequences.machine import SILENT, mixed, step
from lmkit.runtime.kernels import leaf, signed
from lmkit.runtime.overriding import overrides
from lmkit.text.tokens.chunks import END, UNKNOWN

# The parts of a state: the last label, a hash of the word so far, the places in the lexicon and among
# the user's phrases, and from there on the model's own state.
LAST, WORD, PLACE, PHRASE, MODEL = range(5)
NO_WORD, AFTER_SPACE = 0, 1  # in place of that hash
WEIGHT, BONUS = range(2)
MIXED_CASE = math.log(0.02)  # the share of a change of case such as in `tHe` or `THe`
_SYMBOLS = 2**31 - 1


class CtcMachine(NamedTuple):
    """It reads a label for each frame, and writes a symbol for each word."""

    characters: Characters
    lexicon: Lexicon
    phrases: Phrases
    model: Any  # a machine that reads tokens
    settings: np.ndarray  # at WEIGHT and BONUS


@overrides(step, CtcMachine)
@leaf
def _step(
    machine: CtcMachine, before: np.ndarray, label: int, after: np.ndarray, least: float
) -> tuple[float, int]:
    characters, is_new = machine.characters, label != before[LAST]
    if is_new and characters.opening[label] != NO_BYTE and is_empty(machine.phrases):
        # Most letters lead to no likely word, and are turned down here.
        bound, _ = look_ahead(machine.lexicon, before[PLACE], characters.opening[label])
        if machine.settings[WEIGHT] * bound <= least:
            return -math.inf, SILENT
    for i in range(len(before)):
        after[i] = before[i]
    log, symbol = 0.0, SILENT
    if is_new:
        after[LAST] = characters.remembered[label]
        for at in range(characters.first[label], characters.first[label + 1]):
            weight, written = _write(machine, characters.all[at], after)
            log, symbol = log + weight, _joined(symbol, written)
    return log, symbol


@leaf
def _write(machine: CtcMachine, character: Any, state: np.ndarray) -> tuple[float, int]:
    """The weight of one character, and the symbol of any word that it ends."""
    characters, weight, flags = machine.characters, machine.settings[WEIGHT], character.flags
    model, favour, symbol = float(np.float64(character.log_share)), 0.0, SILENT
    if flags & OPENS_TOKEN:
        model += _end_token(machine, state)
    if flags & OPENS_WORD:
        favour, symbol = _end_word(machine, state)
    if flags & IN_WORD:
        if state[WORD] == AFTER_SPACE:
            model += _read(machine, state, characters.gap)
        model += _add_to_word(state, character)
        gain, state[PHRASE] = next_phrase(machine.phrases, state[PHRASE], character.folded)
        favour += gain
    spelling, least = characters.bytes[character.first_byte : character.stop_byte], character.least
    log, state[PLACE] = next_place(machine.lexicon, state[PLACE], spelling, np.float64(least))
    model += log
    if flags & ENDS_TOKEN:
        model += _end_token(machine, state)
    if flags & ENDS_WORD:
        gain, ended = _end_word(machine, state)
        favour, symbol = favour + gain, _joined(symbol, ended)
        if ended and not flags & IN_WORD and characters.gap != NO_TOKEN:
            state[WORD] = AFTER_SPACE
    if character.token != NO_TOKEN:
        model += _read(machine, state, signed(character.token))
    if character.token == END:
        favour -= machine.phrases.held[state[PHRASE]]
    return weight * model + favour, symbol


@leaf
def _add_to_word(state: np.ndarray, character: Any) -> float:
    """Returns the share of the letter's case. The hash's third and fourth bits keep that."""
    before, case = state[WORD] >> 2 & 3, signed(character.case)
    is_odd = (before == LOWER and case == CAPITAL) or (before == CAPITALS and case == LOWER)
    if case == CAPITAL and before >= CAPITAL:
        case = CAPITALS
    word = mixed(state[WORD] * (state[WORD] != AFTER_SPACE), character.written)
    state[WORD] = word & ~15 | case << 2 | 2
    return MIXED_CASE * is_odd


@leaf
def _joined(symbol: int, later: int) -> int:
    """One label may end several words, and a step writes only one symbol."""
    return (mixed(symbol, later) | 1) & _SYMBOLS if symbol and later else symbol | later


@leaf
def _read(machine: CtcMachine, state: np.ndarray, token: int) -> float:
    log, _ = step(machine.model, state[MODEL:], token, state[MODEL:], -math.inf)
    return max(log, LEAST_LOG)


@leaf
def _end_token(machine: CtcMachine, state: np.ndarray) -> float:
    """The token's own probability, in place of what was paid ahead."""
    lexicon, place = machine.lexicon, state[PLACE]
    if place == ROOT:
        return 0.0
    state[PLACE], token, log = ROOT, UNKNOWN, 0.0
    if place > 0 and lexicon.places[place].token != UNKNOWN:
        token, log = signed(lexicon.places[place].token), -np.float64(lexicon.places[place].ahead)
    else:
        log, letters = leaving(lexicon, place)
        log += next_letter(lexicon, letters, END)[0] - lexicon.log_unknown[0]
    return log + _read(machine, state, token)


@leaf
def _end_word(machine: CtcMachine, state: np.ndarray) -> tuple[float, int]:
    word = state[WORD]
    if NO_WORD <= word <= AFTER_SPACE:
        return 0.0, SILENT
    gain, state[PHRASE] = next_phrase(machine.phrases, state[PHRASE], SPACE)
    state[WORD] = NO_WORD
    return gain + machine.settings[BONUS], word & _SYMBOLS
