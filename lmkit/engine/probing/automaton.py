"""Hash tables as an automaton, with the interface of `chain.automaton`.

A state is order - 1 numbers: the context that bears on what follows, padded with NO_WORD.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from lmkit.engine.probing.table import NO_WORD, ProbingTable, look_up
from lmkit.engine.sequences import machine
from lmkit.runtime.kernels import bound, brief, kernel, leaf, signed
from lmkit.runtime.overriding import overrides
from lmkit.runtime.parallel.threads import in_parallel, pieces

_LN_10 = math.log(10)


class ProbingAutomaton(NamedTuple):
    table: ProbingTable
    start: int  # the mark that is never predicted

    def advance(self, states: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, after, words = np.empty(len(words)), states.copy(), words.astype(np.int32)
        in_parallel(
            lambda some: _advance_each(self, after[some], words[some], logs[some]),
            pieces(0, len(words), 1 << 17),
        )
        return np.exp(logs), after

    def stepper(self) -> Callable[[tuple[int, ...], int], tuple[float, tuple[int, ...]]]:
        return bound(_log_step, self, (NO_WORD,) * (self.table.order - 1), 0)

    def measurer(self) -> Callable[[tuple[int, ...], int], int]:
        return bound(_stored_length, self, (NO_WORD,) * (self.table.order - 1), 0)


@leaf
def _step(automaton: ProbingAutomaton, state: Any, word: int) -> tuple[float, int, int]:
    """log10 of a word's probability, its n-gram's length, and how many words the next state has."""
    table, known = automaton.table, 0
    while known < len(state) and state[known] != NO_WORD:
        if not 0 <= state[known] < table.layout[0, 1]:
            raise IndexError
        known += 1
    log10, stored, kept = look_up(table, state, known, signed(table.numbers[word]))
    return -np.inf if word == automaton.start else log10, stored, kept


@leaf
def _next_entry(automaton: ProbingAutomaton, state: Any, word: int, kept: int, place: int) -> int:
    if place >= kept:
        return NO_WORD
    return state[place - 1] if place else signed(automaton.table.numbers[word])


@overrides(machine.step, ProbingAutomaton)
@leaf
def _as_machine(
    automaton: ProbingAutomaton, before: np.ndarray, word: int, after: np.ndarray, _least: float
) -> tuple[float, int]:
    """The two states may be one array."""
    log10, _, kept = _step(automaton, before, word)
    for place in range(len(before) - 1, -1, -1):
        after[place] = _next_entry(automaton, before, word, kept, place)
    return _LN_10 * log10, word + 1


@brief
def _log_step(handle: Any, state: Any, word: int) -> tuple[float, Any]:
    automaton, after = handle.value, state
    log10, _, kept = _step(automaton, state, word)
    for place in range(len(state)):
        after = tuple_setitem(after, place, _next_entry(automaton, state, word, kept, place))
    return log10, after


@brief
def _stored_length(handle: Any, state: Any, word: int) -> int:
    return _step(handle.value, state, word)[1]


@kernel
def _advance_each(
    automaton: ProbingAutomaton, states: np.ndarray, words: np.ndarray, logs: np.ndarray
) -> None:
    for i, state in enumerate(states):
        logs[i] = _as_machine(automaton, state, signed(words[i]), state, 0.0)[0]
