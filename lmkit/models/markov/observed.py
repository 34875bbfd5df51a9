"""Reads a user's sequences: of states, of symbols or of likelihoods."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lmkit.models.markov.states import States
from lmkit.models.markov.tables import distinct
from lmkit.runtime.errors import LmkitError


def sequence_of(given: Any) -> Any:
    """A list or an array. A single column of integers, as hmmlearn takes, is one of symbols."""
    if isinstance(given, Mapping | set) or not isinstance(given, Iterable):
        raise LmkitError(f"expected a sequence with an item for each step, not {given!r:.60}")
    steps = np.asarray(given) if hasattr(given, "__array__") else list(given)
    if not len(steps):
        raise LmkitError("a sequence is empty; give one step or more")
    if isinstance(steps[0], list | np.ndarray) and len(steps[0]) == 1:
        is_array = isinstance(steps, np.ndarray)
        if not isinstance(steps[0][0], float | np.floating):
            return np.ravel(steps) if is_array else list(itertools.chain.from_iterable(steps))
    return steps


def sequences_of(given: Iterable[Any]) -> list[Any]:
    """A string in a list is a sequence of letters. A lone one is more likely a mistake."""
    many = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if not many:
        raise LmkitError("expected a list of sequences; put a single one in a list")
    return list(map(sequence_of, many))


def met_in(sequences: list[Any], kind: str) -> States:
    plain = (each.tolist() if isinstance(each, np.ndarray) else each for each in sequences)
    try:
        met = dict.fromkeys(itertools.chain.from_iterable(plain))
    except TypeError:
        raise LmkitError(f"a {kind} must be hashable, as a string or a number is") from None
    return names_of([name for name in met if name is not None], kind)


def names_of(given: int | Iterable[Any], kind: str) -> States:
    names = distinct(given if isinstance(given, Iterable) else range(given), kind)
    if not names.names:
        raise LmkitError(f"there are no {kind}s; give one or more")
    return names


def log_likelihoods_of(rows: Any, size: int, is_log: bool) -> np.ndarray:
    try:
        table = np.array(rows, np.float64, order="C")
    except (TypeError, ValueError):
        table = np.empty(0)
    if table.shape[1:] != (size,):
        raise LmkitError(f"give each step a likelihood for each of the {size:,} states")
    with np.errstate(divide="ignore", invalid="ignore"):
        table = table if is_log else np.log(table)
    if not table.max() < math.inf:
        raise LmkitError(
            "a likelihood must be finite, and not negative; for logarithms give log=True"
        )
    return table
