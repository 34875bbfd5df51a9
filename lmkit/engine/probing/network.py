"""A chain over hash tables. It has the plans that only look n-grams up."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from lmkit.engine.chain.network import Chain, Slice
from lmkit.engine.probing import table as probing
from lmkit.engine.probing.table import unlistable
from lmkit.engine.query import Batch, Best, Marginals, Plan, Probability, Samples, Wish
from lmkit.runtime.kernels import specialized


class ProbingChain(Chain):
    """At most one variable may be hidden: eliminating more goes through the stored contexts."""

    table: Any  # a ProbingTable

    def __init__(self, table: probing.ProbingTable, states: Any, start: int) -> None:
        self.table, self.states, self.start = table, states, start
        self.order, self.word_count = table.order, len(table.numbers)

    def plan(self, evidence: Any, wish: Wish[Any]) -> Plan[Any]:
        if not isinstance(evidence, (np.ndarray, Batch, Slice)):
            if type(evidence) not in (list, tuple):
                raise unlistable("search a lattice, as correcting does")
            hidden = sum(isinstance(step, (range, np.ndarray)) for step in evidence)
            if hidden > 1:
                raise unlistable("sum over several blanks")
            if not isinstance(wish, (Best, Marginals, Samples) if hidden else Probability):
                raise unlistable(f"answer {type(wish).__name__} for this evidence")
        return super().plan(evidence, wish)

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
        before, after = history[1 - self.order :], following[: self.order - 1]
        words = np.concatenate([before, after[:1], after])
        return probing.likelihoods(self.table, words, len(before), self.start)
