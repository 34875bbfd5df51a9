"""A backoff table as an automaton: eliminating observed words leaves only a state.

A state is the node of the longest stored suffix of the words so far that bears on what follows.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import (
    BackoffTable,
    backoff_of,
    backoff_or_one,
    factor_values,
    prefetch_backoff,
    prefetch_probability,
    probability_of,
)
from lmkit.engine.chain.trie import (
    MISSING,
    ROOT,
    child,
    count_contexts,
    has_ranks,
    prefetch_key,
    prefetch_row,
    row,
    suffix_of,
)
from lmkit.engine.sequences import machine
from lmkit.engine.table import log_product
from lmkit.runtime.kernels import bound, brief, kernel, leaf, read_only, signed
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.overriding import overrides
from lmkit.runtime.parallel.threads import in_parallel, pieces

PASSED_OVER = -1  # in a sequence, a word that leaves the state as it is


class Automaton(NamedTuple):
    table: BackoffTable
    suffix: np.ndarray  # of each node; empty for a compact trie, which finds them as it goes

    @classmethod
    def of(cls, table: BackoffTable) -> "Automaton":
        suffix = np.empty(0, np.uint32) if table.is_compact else table.trie.suffixes()
        return cls(table, read_only(suffix))

    def advance(self, states: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each word in the matching state, and the state after it."""
        probabilities, after, words = np.empty(len(words)), states.copy(), words.astype(np.int32)
        in_parallel(
            lambda some: _advance_each(self, after[some], words[some], probabilities[some]),
            pieces(0, len(words), 1 << 17),
        )
        return probabilities, after

    def states_before(self, words: np.ndarray, start: int) -> np.ndarray:
        """The state before each word of some sequences, which open with the mark `start`."""
        return _states_before(self, words.astype(np.int32), start)

    def stepper(self) -> Callable[[int, int], tuple[float, int]]:
        """From a state and a word to log10 of its probability and the next state.

        The word must be in the vocabulary. A number that is no state raises IndexError.
        """
        return bound(_log_step, self, 0, 0)

    def measurer(self) -> Callable[[int, int], int]:
        """From a state and a word that `stepper` takes to the length of the n-gram that it uses."""
        return bound(_stored_length, self, 0, 0)


@leaf
def _matters(table: BackoffTable, node: int) -> bool:
    """Whether some word is more or less likely after an n-gram than after its suffix."""
    low, high = row(table.trie, node)
    return low < high or backoff_or_one(table, node) != 1


@leaf
def next_state(automaton: Automaton, state: int, word: int) -> tuple[float, int]:
    table, suffix = automaton
    fallback, node = 1.0, signed(word) + 1
    while state != ROOT:
        prefetch_backoff(table, state)  # in case the search fails
        shorter = suffix_of(table.trie, suffix, state)
        prefetch_row(table.trie, shorter)
        found = child(table.trie, state, word)
        if found != MISSING:
            node = found
            break
        fallback *= backoff_of(table, state)
        state = shorter
    prefetch(suffix, node)
    prefetch_row(table.trie, node)
    probability = fallback * probability_of(table, node)
    while node != ROOT and not _matters(table, node):
        node = suffix_of(table.trie, suffix, node)
    return probability, node


class Contexts(NamedTuple):
    """The table as a machine that is ready at once, as it needs no links to suffixes.

    Its state has a node for the last word, for the last two, and so on; or MISSING where that
    n-gram has no bearing.
    """

    table: BackoffTable

    def after(self, word: int) -> list[int]:
        return [word + 1, *[MISSING] * self.table.trie.order][: self.table.trie.order - 1]


@overrides(machine.step, Contexts)
@leaf
def _step_contexts(
    contexts: Contexts, before: np.ndarray, word: int, after: np.ndarray, _least: float
) -> tuple[float, int]:
    """The two states may be one array."""
    table, fallback = contexts.table, 1.0
    node = longest = signed(word) + 1
    for i in range(len(before)):
        context = before[i]
        after[i] = node if node != MISSING and _matters(table, node) else MISSING
        node = MISSING if node == MISSING else signed(child(table.trie, context, word))
        if node != MISSING:
            longest = node
        elif context != MISSING:
            fallback *= backoff_of(table, context)
    return math.log(fallback * probability_of(table, longest)), word + 1


@overrides(machine.walk, Contexts)
@kernel
def _walk_contexts(contexts: Contexts, state: np.ndarray, words: np.ndarray) -> float:
    """Words are looked up several times faster together. Only those at the ends need a state."""
    memory = len(state)
    if len(words) <= 2 * memory:
        return machine.step_through(contexts, state, words)
    narrow = np.empty(len(words), np.int32)
    for i, word in enumerate(words):  # `astype` is slow to compile
        narrow[i] = word
    values, _ = factor_values(contexts.table, narrow, signed(MISSING))
    log = machine.step_through(contexts, state, words[:memory])
    machine.step_through(contexts, state, words[len(words) - memory :])
    return log + math.log(10) * log_product(values[memory:])


@leaf
def _prefetch_step(automaton: Automaton, state: int) -> None:
    """Start the loads of the step after this one, which can go on while the caller runs."""
    table, suffix = automaton
    first = row(table.trie, state)[0]
    prefetch_key(table.trie, first)
    prefetch_probability(table, first)
    prefetch_row(table.trie, first)
    prefetch(suffix, first)
    prefetch_backoff(table, state)
    if not has_ranks(table.trie):
        shorter = suffix_of(table.trie, suffix, state)
        prefetch_row(table.trie, shorter)
        prefetch_backoff(table, shorter)
        prefetch(suffix, shorter)


@brief
def _log_step(handle: Any, state: int, word: int) -> tuple[float, int]:
    automaton = handle.value
    if not 0 <= state < count_contexts(automaton.table.trie):
        raise IndexError
    probability, state = next_state(automaton, state, word)
    _prefetch_step(automaton, state)
    return math.log10(probability), state


@brief
def _stored_length(handle: Any, state: int, word: int) -> int:
    (table, suffix), length = handle.value, 1
    while state != ROOT:
        length += length > 1 or child(table.trie, state, word) != MISSING
        state = suffix_of(table.trie, suffix, state)
    return length


@kernel
def _advance_each(
    automaton: Automaton, states: np.ndarray, words: np.ndarray, probabilities: np.ndarray
) -> None:
    for i in range(len(words)):
        probabilities[i], states[i] = next_state(automaton, states[i], words[i])


@kernel
def _states_before(automaton: Automaton, words: np.ndarray, start: int) -> np.ndarray:
    states, state = np.empty(len(words), np.int64), ROOT
    for i, word in enumerate(words):
        states[i] = state = ROOT if word == start else state
        if word != PASSED_OVER:
            state = next_state(automaton, state, word)[1]
    return states
