"""Reads a user's transitions and emissions: nested mappings, or dense or sparse matrices."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from lmkit.engine.markov.factor import Transitions
from lmkit.engine.table import as_weights
from lmkit.engine.variables import Variable
from lmkit.models.markov.states import States
from lmkit.runtime.errors import LmkitError

ROW_SLACK = 1e-3 + 1e-12  # so that three times 0.333 passes
_NO_TRANSITIONS = (
    "transitions must be a matrix of numbers or {state: {next state: probability}}; "
    "for a matrix per step, use MarkovChain.changing"
)


def distinct(names: Iterable[Any], kind: str) -> States:
    states = States(names if isinstance(names, range) else list(names), kind)
    if len(states.numbers) < len(states.names):
        raise LmkitError(f"two {kind}s have the same name; give each its own")
    return states


def states_of(steps: list[Any], names: Iterable[Any] | None) -> States:
    if names is not None:
        return distinct(names, "state")
    if isinstance(steps[0], Mapping):
        return States(list(dict.fromkeys(name for step in steps for name in step)))
    return States(range(_matrix(steps[0]).shape[0]))


def checked(matrix: Any) -> Any:
    """SciPy trusts a sparse matrix's indices, and crashes on one that is out of range."""
    try:
        if matrix.format in ("lil", "dok", "dia"):
            matrix = matrix.tocsr()
        if matrix.format == "coo":  # whose constructor checks
            return sparse.coo_array((matrix.data, matrix.coords), matrix.shape)
        matrix = copy.copy(matrix)  # the check may replace its arrays
        matrix.check_format()
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # which SciPy checks only in part
            raise ValueError("indptr must not decrease")
    except ValueError as error:
        raise LmkitError(f"the sparse matrix is malformed: {error}") from None
    return matrix


def _matrix(values: Any, complaint: str = _NO_TRANSITIONS) -> sparse.csr_array:
    try:
        matrix = sparse.csr_array(
            checked(values) if sparse.issparse(values) else np.asarray(values, float)
        )
    except (TypeError, ValueError):
        matrix = None
    if matrix is None or matrix.ndim != 2:
        raise LmkitError(complaint)
    return matrix


def _from_rows(rows: Mapping[Any, Any], states: States) -> sparse.coo_array:
    if not all(isinstance(row, Mapping) for row in rows.values()):
        raise LmkitError("each state's transitions must be a mapping {next state: probability}")
    sources = [states.number(name) for name, row in rows.items() for _ in row]
    targets = [states.number(name) for row in rows.values() for name in row]
    weights = _matrix([[weight for row in rows.values() for weight in row.values()]]).toarray()[0]
    return sparse.coo_array((weights, (sources, targets)), shape=(len(states.names),) * 2)


def transitions_of(given: Any, states: States) -> Transitions:
    matrix = _from_rows(given, states) if isinstance(given, Mapping) else _matrix(given)
    transitions = Transitions(matrix)
    if transitions.size != len(states.names):
        raise LmkitError(
            f"there are {len(states.names):,} states but a matrix has {transitions.size:,} rows; "
            "give one row for each state"
        )
    hint = ", and an absorbing state leads to itself"
    _require_rows(transitions.totals, states, "the transitions from {!r}", hint)
    return transitions


def emissions_of(
    given: Any, states: States, names: Iterable[Any] | None
) -> tuple[States, np.ndarray]:
    """The symbols, and a row of their probabilities for each state."""
    if hasattr(given, "to_dict") and set(getattr(given, "index", ())) == states.numbers.keys():
        given = given.to_dict("index")  # a data frame of pandas, with a row named for each state
    if isinstance(given, Mapping):
        if not all(isinstance(row, Mapping) for row in given.values()):
            raise LmkitError("each state's emissions must be a mapping {symbol: probability}")
        emitted = dict.fromkeys(name for row in given.values() for name in row)
        symbols = distinct(emitted if names is None else names, "symbol")
        rows, given = given, np.zeros((len(states.names), len(symbols.names)))
        for name, row in rows.items():
            given[states.number(name)] = symbols.weights(row, f"the emissions of {name!r}")
    else:
        given = _matrix(given, "emissions must be a matrix or {state: {symbol: probability}}")
        given = given.toarray()
        symbols = distinct(range(given.shape[1]) if names is None else names, "symbol")
    axes = Variable("state", states.names), Variable("symbol", symbols.names)
    table = as_weights(given, axes, "the table of emissions")
    _require_rows(table.sum(axis=1), states, "the emissions of {!r}")
    return symbols, table / table.sum(axis=1, keepdims=True)


def _require_rows(totals: np.ndarray, states: States, subject: str, hint: str = "") -> None:
    worst = int(abs(totals - 1).argmax())
    if abs(totals[worst] - 1) > ROW_SLACK:
        raise LmkitError(
            f"{subject.format(states.names[worst])} sum to {totals[worst]:g}; "
            f"each row must sum to 1{hint}"
        )
