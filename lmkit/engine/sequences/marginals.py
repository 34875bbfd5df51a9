"""The backward pass: the posterior of each node, option and symbol of a trellis."""

import math

import numpy as np

from lmkit.engine.sequences.trellis import Trellis, arcs_into
from lmkit.runtime.kernels import kernel, leaf


@kernel
def ending(trellis: Trellis) -> tuple[np.ndarray, float]:
    """A posterior for each node, as yet only for the last position's; and log P(evidence)."""
    first, stop = trellis.first_node[-2], trellis.first_node[-1]
    posteriors, peak, total = np.zeros(stop), -math.inf, 0.0
    for node in range(first, stop):
        peak = max(peak, trellis.log_mass[node])
    if peak == -math.inf:
        return posteriors, peak
    for node in range(first, stop):
        posteriors[node] = math.exp(trellis.log_mass[node] - peak)
        total += posteriors[node]
    for node in range(first, stop):
        posteriors[node] /= total
    return posteriors, peak + math.log(total)


@leaf
def pass_back(trellis: Trellis, nodes: np.ndarray, options: np.ndarray) -> None:
    """From the posteriors of the last position's nodes, add up those of all the others.

    And those of the options, unless that array is empty.
    """
    for position in range(len(trellis.first_node) - 2, 0, -1):
        for arc in arcs_into(trellis, position, nodes):
            flow = arc.share * nodes[arc.target]
            nodes[arc.source] += flow
            if len(options):
                options[arc.option] += flow


@kernel
def symbol_posteriors(
    trellis: Trellis, nodes: np.ndarray, symbols: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """For each symbol of a path, the chance that it is written between its neighbours' positions."""
    posteriors = np.zeros(len(symbols))
    for i, symbol in enumerate(symbols):
        first = positions[i - 1] + 1 if i else 1
        stop = positions[i + 1] if i + 1 < len(symbols) else len(trellis.first_node) - 1
        if i and symbols[i - 1] == symbol:
            first = (first + positions[i]) // 2
        if i + 1 < len(symbols) and symbols[i + 1] == symbol:
            stop = (positions[i] + 1 + stop) // 2
        for position in range(first, stop):
            for arc in arcs_into(trellis, position, nodes):
                if arc.symbol == symbol:
                    posteriors[i] += arc.share * nodes[arc.target]
        posteriors[i] = min(posteriors[i], 1.0)
    return posteriors


@kernel
def surest_node(trellis: Trellis, nodes: np.ndarray, first: int, stop: int) -> tuple[int, int]:
    """The position, and the node with the highest posterior, among some positions."""
    found = first, trellis.first_node[first]
    for position in range(first, stop):
        for node in range(trellis.first_node[position], trellis.first_node[position + 1]):
            if nodes[node] >= nodes[found[1]]:
                found = position, node
    return found
