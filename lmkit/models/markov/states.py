"""Names of states, and distributions over them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lmkit.engine.table import as_weights
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import LmkitError
from lmkit.text.tables import frames


class States:
    """Names in order, and the vectors that users mean by them."""

    def __init__(self, names: Sequence[Any], kind: str = "state") -> None:
        self.names, self.kind = names, kind

    @cached_property
    def numbers(self) -> dict[Any, int]:
        return {name: number for number, name in enumerate(self.names)}

    def number(self, name: Any) -> int:
        if not isinstance(name, Hashable) or name not in self.numbers:
            some = ", ".join(map(repr, self.names[:5])) + ", ..." * (len(self.names) > 5)
            raise LmkitError(f"there is no {self.kind} {name!r:.80}; the {self.kind}s are {some}")
        return self.numbers[name]

    def numbered(self, names: Sequence[Any]) -> np.ndarray:
        """The number of each. None, for a step at which nothing was seen, gets one past the last."""
        if isinstance(names, np.ndarray):
            is_plain = names.dtype.kind in "iu" and self.names == range(len(self.names))
            if is_plain and 0 <= names.min() <= names.max() < len(self.names):
                return names.astype(np.int64)
            names = names.tolist()
        try:
            return np.fromiter(map(self._numbers_or_none.__getitem__, names), np.int64)
        except (KeyError, TypeError):
            return np.array([self.number(name) for name in names if name is not None])  # it raises

    @cached_property
    def _numbers_or_none(self) -> dict[Any, int]:
        return {None: len(self.names)} | self.numbers

    def named(self, numbers: np.ndarray) -> list[Any]:
        if self.names == range(len(self.names)):
            return numbers.tolist()
        return np.fromiter(self.names, object)[numbers].tolist()

    def weights(self, given: Any, subject: str) -> np.ndarray:
        """From one name, a set of names, a mapping of names to weights, or a weight for each."""
        given = frames.labelled(given)
        if isinstance(given, set | frozenset):
            given = dict.fromkeys(given, 1)
        elif not isinstance(given, Mapping | list | np.ndarray):
            given = {given: 1}
        if isinstance(given, Mapping):
            named, given = given, [0] * len(self.names)
            for name, weight in named.items():
                given[self.number(name)] = weight
        return as_weights(given, [Variable(self.kind, self.names)], subject)

    def distribution(self, given: Any, subject: str) -> np.ndarray:
        weights = self.weights(given, subject)
        if not weights.any():
            raise LmkitError(f"{subject} is all zero; give some {self.kind} a positive weight")
        weights = weights / weights.max()
        return weights / weights.sum()


class Distribution(Mapping[Any, float]):
    """The probability of each state: by name, or all at once as the array `probabilities`."""

    def __init__(
        self, states: States, probabilities: np.ndarray, error: float | None = None
    ) -> None:
        """`error` bounds a stationary distribution's distance in L1 from the true one."""
        self._states, self.probabilities, self.error = states, probabilities, error

    def top(self, k: int = 10) -> list[tuple[Any, float]]:
        """The k likeliest states, likeliest first; ties keep the states' order."""
        if k < 0:
            raise LmkitError(f"cannot list the top {k}; ask for 0 or more")
        best = np.argsort(-self.probabilities, kind="stable")[:k].tolist()
        return [(self._states.names[i], float(self.probabilities[i])) for i in best]

    def __getitem__(self, name: Any) -> float:
        return float(self.probabilities[self._states.numbers[name]])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._states.names)

    def __len__(self) -> int:
        return len(self.probabilities)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name!r}: {probability:.4g}" for name, probability in self.top(10))
        return f"{{{shown}{', ...' * (len(self) > 10)}}}"
