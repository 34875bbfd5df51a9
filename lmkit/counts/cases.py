"""Learns a network's tables from cases: a row for each case, a column for each variable."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lmkit.counts.expectation import MISSING, estimate
from lmkit.engine.general.decisions import Decision
from lmkit.engine.general.graph import parents_first
from lmkit.engine.general.network import Network
from lmkit.engine.variables import Variable
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.provenance import traced
from lmkit.text.tables.reader import Table, read_table
from lmkit.text.tables.repeats import COUNTS, Weights, announce, headings
from lmkit.text.tables.rows import as_weights
from lmkit.text.tables.schema import Schema, plain
from lmkit.text.tokens.tokenizer import composed

BLANKS = frozenset({"", "?", "na", "n/a", "nan", "null"})
DOUBTFUL_COUNTS = "weight weights n cases total".split()  # a patient has a weight too
_COUNT = "count of the row"  # a name that no variable is likely to have


@traced
def learn_network(
    structure: Network | Mapping[str, Sequence[str]],
    cases: Any,
    *,
    prior: float = 1.0,
    weights: Weights = None,
    encoding: str | None = None,
) -> Network:
    """A network with the arrows of `structure`, and tables from a CSV file or data frame of cases.

    `structure` is a network, or the names of each variable's parents, in which case the states
    are those that occur. Every count starts from `prior`. `weights` is the column that says how
    often each row counts, by default one named `count`; with False, each counts once.
    """
    if not isinstance(structure, Network | Mapping):
        raise LmkitError(
            "the structure is a network from lmkit.read_network, or a mapping from each variable "
            f"to its parents, not {structure!r:.60}"
        )
    if not 0 <= prior < math.inf:
        raise LmkitError(f"the prior count is {prior}; give a number from 0 up")
    known = structure if isinstance(structure, Network) else None
    parents = structure.parents if isinstance(structure, Network) else _with_roots(structure)
    parents_first(parents)  # which refuses a cycle
    table = read_table(cases, _schema(list(parents), weights, needs_header=not known), encoding)
    if not table.lines:
        raise LmkitError(f"{table.name} holds no cases; give it a row for each")
    variables = known.variables if known else {name: _as_seen(name, table) for name in parents}
    families = {name: [variables[each] for each in (*parents[name], name)] for name in parents}
    states = {name: _numbered(variables[name], table) for name in parents}
    tables = estimate(families, states, _weights(table, weights), prior)
    if not known:
        return Network(tables)
    pairs = zip(known.factors, tables, strict=True)
    return Network([*(a if isinstance(a, Decision) else b for a, b in pairs), *known.utilities])


def _with_roots(structure: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """A variable that is named only as a parent has none of its own."""
    parents = {n: [each] if isinstance(each, str) else list(each) for n, each in structure.items()}
    return {name: [] for names in parents.values() for name in names} | parents


def _schema(names: list[str], weights: Weights, needs_header: bool) -> Schema:
    if not names:
        raise LmkitError("the structure has no variables; name each with its parents")
    required: dict[str, Sequence[str]] = {name: [name] for name in names}
    counts = {_COUNT: headings(weights, names, [*COUNTS, *DOUBTFUL_COUNTS])}
    return Schema(
        required | counts if weights else required,
        counts if weights is None else {},
        header="required" if needs_header or weights else "named",
        option="",
    )


def _weights(table: Table, chosen: Weights) -> np.ndarray:
    if _COUNT not in table.columns:
        return np.ones(len(table.lines))
    heading = table.layout.header[table.layout.places[_COUNT]]
    if not chosen and plain(heading) in DOUBTFUL_COUNTS:
        raise LmkitError(
            f"{table.name}: the column {heading!r} may say how often each row counts; "
            f"give --weights {heading} if it does, or else --unweighted"
        )
    announce(table.name, heading)
    weights = np.array(as_weights(table.columns[_COUNT], table.layout.delimiter, table.place))
    if not weights.any():
        raise LmkitError(f"{table.name}: every {heading!r} is 0; give some case a weight")
    return weights


def _as_seen(name: str, table: Table) -> Variable:
    """A variable with the states that occur, in alphabetical order, as each is first spelled."""
    cells = map(composed, dict.fromkeys(table.columns[name]))
    spellings = {cell.casefold(): cell for cell in reversed([*cells])}
    return Variable(name, tuple(spellings[state] for state in sorted(spellings.keys() - BLANKS)))


def _numbered(variable: Variable, table: Table) -> np.ndarray:
    numbers = {state: number for number, state in enumerate(variable.states)}
    column = table.columns[variable.name]
    for cell in dict.fromkeys(column):
        try:
            if cell not in numbers:
                numbers[cell] = variable.number(composed(cell))
        except LmkitError as error:
            if cell.casefold() not in BLANKS:
                raise LmkitError(f"{table.place(column.index(cell))}: {error}") from None
            numbers[cell] = MISSING
    states = np.array([numbers[cell] for cell in column])
    if (states == MISSING).all():
        raise LmkitError(
            f"{table.name} has no value for {variable.name!r}; fill its column or leave it out"
        )
    return states
