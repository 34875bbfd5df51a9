"""A query on a chain or a plate, as one on a general network that other tools could read."""

from typing import Any

import numpy as np

from lmkit.engine.chain.network import Chain
from lmkit.engine.general.graph import ROW_TOLERANCE
from lmkit.engine.general.network import Network
from lmkit.engine.plate import Plate
from lmkit.engine.query import Query
from lmkit.engine.table import TableFactor, as_weights, entries
from lmkit.engine.variables import BOOLEAN, Factor, Variable
from lmkit.runtime.errors import LmkitError, QueryTooLargeError


def unroll(query: Query[Any, Any], most_entries: int) -> tuple[Network, dict[str, str]]:
    """A network whose rows sum to 1, and plain observations on it, with the same posteriors.

    Whatever else weighs on the answer becomes a Boolean child that is observed to be true.
    """
    factors, evidence = _factors_and_evidence(query)
    size = sum(map(entries, factors))
    if size > most_entries:
        raise QueryTooLargeError(
            f"the query's tables would hold {size:.3g} numbers, and {most_entries:,} is the limit; "
            "use a model with a smaller vocabulary or a lower order"
        )
    tables: list[TableFactor] = []
    given: dict[str, str] = {}

    def weigh(name: str, parents: tuple[Variable, ...], weights: np.ndarray) -> None:
        true = weights / max(weights.max(), 1)
        tables.append(TableFactor(Variable(name, BOOLEAN), parents, np.stack([1 - true, true], -1)))
        given[name] = "true"

    for factor in factors:
        child, values = factor.child, factor.dense()
        sums = values.sum(axis=-1, keepdims=True)
        rows = np.divide(values, sums, out=np.full(values.shape, 1 / len(child)), where=sums > 0)
        tables.append(TableFactor(child, factor.parents, rows))
        if np.abs(sums - 1).max() > ROW_TOLERANCE:  # as an ARPA file's may
            weigh(f"{child.name}_mass", factor.parents, sums[..., 0])
        finding = evidence.get(child.name)
        if isinstance(finding, range):
            finding = np.isin(np.arange(len(child)), finding)
        if isinstance(finding, np.ndarray | list):
            weigh(f"{child.name}_fits", (child,), as_weights(finding, [child], "a likelihood"))
        elif finding is not None:
            given[child.name] = child.states[child.number(finding)]
    return Network(tables), given


def _factors_and_evidence(query: Query[Any, Any]) -> tuple[list[Factor], dict[str, Any]]:
    network, evidence = query.network, query.evidence
    if isinstance(network, Network):
        return list(network.factors), {network.variable(n).name: e for n, e in evidence.items()}
    if not isinstance(network, Chain | Plate) or not isinstance(evidence, np.ndarray | list):
        raise LmkitError("only a query on one sentence, or on a general network, can be written")
    if isinstance(evidence, np.ndarray):
        if np.count_nonzero(evidence == network.start) != 1:
            raise LmkitError("each sentence is a network of its own; pose exactly one")
        evidence = evidence[1:].tolist()
    if isinstance(network, Chain):
        return list(network.unroll(len(evidence))), {f"W{i}": e for i, e in enumerate(evidence, 1)}
    uncertain = [(i, f) for i, f in enumerate(network.unroll()) if network.presence[i] < 1]
    present = set(evidence)
    return [f for _, f in uncertain], {f.child.name: int(i in present) for i, f in uncertain}
