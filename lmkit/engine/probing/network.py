"""A chain over hash tables, which can be looked up but not listed."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from lmkit.engine.chain.network import Chain
from lmkit.engine.probing import table as probing
from lmkit.engine.probing.automaton import ProbingAutomaton
from lmkit.engine.probing.table import NO_WORD, unlistable
from lmkit.engine.query import Batch, Wish
from lmkit.engine.sequences.lattice import Lattice
from lmkit.engine.sequences.machine import likelihoods
from lmkit.engine.sequences.network import Transducer
from lmkit.engine.sequences.passes import TrellisPasses
from lmkit.engine.sequences.unfolding import NO_BEAM, Beam
from lmkit.runtime.errors import QueryTooLargeError
from lmkit.runtime.kernels import specialized


class _HashedTransducer(Transducer):
    def summed(self, lattice: Lattice, wish: Wish[Any]) -> TrellisPasses:
        try:
            return super().summed(lattice, wish)
        except QueryTooLargeError:
            if self.beam != NO_BEAM:
                raise
            raise QueryTooLargeError(str(unlistable("sum over blanks so close"))) from None


class ProbingChain(Chain):
    """Several hidden words are tried one by one in each state, as no row can be listed."""

    table: Any  # a ProbingTable
    _eliminates = False

    def __init__(
        self, table: probing.ProbingTable, states: Any, start: int, beam: Beam = NO_BEAM
    ) -> None:
        self.table, self.states, self.start, self.beam = table, states, start, beam
        self.order, self.word_count = table.order, len(table.numbers)

    @cached_property
    def transducer(self) -> Transducer:
        start = [int(self.table.numbers[self.start])] + [NO_WORD] * (self.order - 2)
        return _HashedTransducer.of(ProbingAutomaton(self.table, self.start), start, self.beam)

    def _endings(self, _evidence: Any, _wish: Wish[Any]) -> NoReturn:
        raise unlistable("complete whole entries")

    def unroll(self, length: int) -> NoReturn:
        raise unlistable("make a general network of them")

    @cached_property
    def log_probability(self) -> Any:
        return specialized(probing.log_probability, self.table, np.empty(0, np.int32), self.start)

    def log_probabilities(self, batch: Batch) -> np.ndarray:
        logs, _ = probing.log_factors(self.table, batch.values, self.start)
        return np.add.reduceat(logs, batch.offsets[:-1])  # no sequence is empty

    def values(self, words: np.ndarray) -> np.ndarray:
        return self.factors(words)[0]

    def factors(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, lengths = probing.log_factors(self.table, words, self.start)
        return 10**logs, lengths

    def next_row(self, history: np.ndarray) -> np.ndarray:
        return probing.next_row(self.table, history[1 - self.order :], self.start)

    def best_next(self, _history: np.ndarray, _k: int) -> list[tuple[int, float]]:
        return []

    def likelihoods(
        self, history: np.ndarray, following: np.ndarray, baseline: np.ndarray
    ) -> np.ndarray:
        state, reach = self.transducer.start.copy(), self.order - 1
        words = history[1:][-reach:].astype(np.int64), following[:reach].astype(np.int64)
        return likelihoods(self.transducer.machine, state, *words, self.word_count)
