"""Finds variables that can be eliminated first at no cost, without an adjacency matrix.

A variable is *simplicial* if its neighbours are all joined already, so that eliminating it adds no
edge. That is so if one factor holds them all. Chains and trees consist of nothing else.
"""

import numpy as np

from lmkit.engine.general.graph import Graph
from lmkit.engine.general.pruning import CHECKED
from lmkit.runtime.kernels import kernel, leaf


@kernel
def simplicial_variables(
    graph: Graph, roles: np.ndarray, candidates: np.ndarray, remains: np.ndarray
) -> tuple[np.ndarray, int]:
    """Those candidates that are simplicial in their turn, and the most variables in any product.

    `remains` marks the variables that are yet to be eliminated, and is kept up to date.
    """
    starts, factors = _factors_by_variable(graph, roles)
    order, marks = np.empty(len(roles), np.int64), np.zeros(len(roles), np.int64)
    count = width = 0
    for turn, variable in enumerate(candidates):
        if remains[variable]:
            own = factors[starts[variable] : starts[variable + 1]]
            joined, widest = _count_members(graph, own, remains, marks, turn + 1)
            if joined == widest:
                order[count], remains[variable] = variable, False
                count += 1
                width = max(width, joined)
    return order[:count], width


@kernel
def _factors_by_variable(graph: Graph, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the factors that take part, those that hold variable v are at starts[v] : starts[v + 1]."""
    starts, factors = np.zeros(len(roles) + 2, np.int64), np.empty(len(graph.families), np.int64)
    for child in range(len(roles)):
        for member in graph.families[graph.family_starts[child] : graph.family_starts[child + 1]]:
            starts[member + 2] += roles[child] >= CHECKED
    for variable in range(len(roles)):
        starts[variable + 2] += starts[variable + 1]
    for child in range(len(roles)):
        for member in graph.families[graph.family_starts[child] : graph.family_starts[child + 1]]:
            if roles[child] >= CHECKED:
                factors[starts[member + 1]] = child
                starts[member + 1] += 1
    return starts, factors


@leaf
def _count_members(
    graph: Graph, factors: np.ndarray, remains: np.ndarray, marks: np.ndarray, mark: int
) -> tuple[int, int]:
    """How many remaining variables some factors hold together, and the most that one of them does."""
    joined = widest = 0
    for child in factors:
        size = 0
        for member in graph.families[graph.family_starts[child] : graph.family_starts[child + 1]]:
            if remains[member]:
                size += 1
                joined += marks[member] != mark
                marks[member] = mark
        widest = max(widest, size)
    return joined, widest
