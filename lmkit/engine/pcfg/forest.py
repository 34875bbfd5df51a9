"""A packed parse forest, and the inside-outside algorithm on it.

Every node has a hidden state. Going up gives its inside: the likelihood, by state, of all that
lies below it. Going down gives its outside, scaled so that inside times outside is a posterior.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lmkit.runtime.kernels import leaf, reordered

NOTHING = 0  # the node, and the symbol, that is the right child of a rule with one child
NEGLIGIBLE = 1e-20  # a posterior; far smaller ones would be denormal, and slow


class Forest(NamedTuple):
    """Parents come before their children. A node without edges is a leaf."""

    symbols: np.ndarray  # of each node
    starts: np.ndarray  # of each node's span
    stops: np.ndarray
    firsts: np.ndarray  # node i is made by one of the edges firsts[i] : firsts[i + 1]
    rules: np.ndarray  # of each edge
    lefts: np.ndarray  # nodes
    rights: np.ndarray

    @classmethod
    def of(cls, *columns: ArrayLike) -> "Forest":
        return cls(*(np.ascontiguousarray(column, np.int32) for column in columns))

    @property
    def parents(self) -> np.ndarray:
        """The node that each edge makes."""
        return np.repeat(np.arange(len(self.symbols)), np.diff(self.firsts))

    @property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.firsts) == 0)[1:]


class Messages(NamedTuple):
    inside: np.ndarray  # by node and state; a row sums to 1
    scales: np.ndarray  # the log of what each row was divided by
    outside: np.ndarray  # by node and state
    shares: np.ndarray  # by edge: its children's scales over its parent's
    posteriors: np.ndarray  # by edge


def propagate(
    forest: Forest, weights: np.ndarray, likelihoods: np.ndarray, roots: np.ndarray | int
) -> Messages:
    """Both passes, given a row for each leaf. Roots are in state 0.

    `weights[rule, a, c * states + b]` is the weight of a parent in state a making a left child
    in state b and a right child in state c.
    """
    nodes, edges, states = len(forest.symbols), len(forest.rules), weights.shape[1]
    inside, outside = np.zeros((2, nodes, states), np.float32)
    messages = Messages(inside, np.zeros(nodes), outside, *np.zeros((2, edges), np.float32))
    leaves, totals = forest.leaves, likelihoods.sum(axis=1, keepdims=True)
    inside[NOTHING, 0] = 1
    pairs = np.empty(states * states, np.float32)
    with np.errstate(divide="ignore"):
        inside[leaves] = likelihoods / np.where(totals, totals, 1)
        messages.scales[leaves] = np.log(totals[:, 0])
    _inside(forest, weights, messages, pairs)
    outside[roots, 0] = 1 / np.where(inside[roots, 0], inside[roots, 0], np.inf)
    _outside(forest, weights, messages, pairs)
    return messages


@reordered
def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    """The dot product over the first one's length. Terms are added in any order, eight at a time."""
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@leaf
def add_scaled(target: np.ndarray, factor: np.float32, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@leaf
def pair_up(inside: np.ndarray, left: int, right: int, pairs: np.ndarray) -> int:
    """Fill in the product for each pair of the children's states, and say how many there are."""
    states = inside.shape[1]
    right_states = 1 if right == NOTHING else states
    for c in range(right_states):
        factor, row, source = inside[right, c], pairs[c * states :], inside[left]
        for b in range(states):
            row[b] = factor * source[b]
    return right_states * states


@leaf
def _inside(forest: Forest, weights: np.ndarray, messages: Messages, pairs: np.ndarray) -> None:
    inside, scales, _, shares, _ = messages
    for node in range(len(forest.symbols) - 1, NOTHING, -1):
        first, last = forest.firsts[node], forest.firsts[node + 1]
        if first == last:
            continue
        scale = -np.inf
        for edge in range(first, last):
            scale = max(scale, scales[forest.lefts[edge]] + scales[forest.rights[edge]])
        scales[node] = scale
        if scale == -np.inf:
            continue
        for edge in range(first, last):
            left = forest.lefts[edge]
            right = forest.rights[edge]
            table = weights[forest.rules[edge]]
            shares[edge] = np.exp(scales[left] + scales[right] - scale)
            size = pair_up(inside, left, right, pairs)
            for state in range(len(table)):
                inside[node, state] += shares[edge] * dot(pairs[:size], table[state])
        total = np.float32(0)
        for state in range(inside.shape[1]):
            total += inside[node, state]
        scales[node] += np.log(np.float64(total))
        if total > 0:
            for state in range(inside.shape[1]):
                inside[node, state] /= total
            for edge in range(first, last):
                shares[edge] /= total


@leaf
def _outside(forest: Forest, weights: np.ndarray, messages: Messages, pairs: np.ndarray) -> None:
    inside, _, outside, shares, posteriors = messages
    states = inside.shape[1]
    for node in range(NOTHING + 1, len(forest.symbols)):
        for edge in range(forest.firsts[node], forest.firsts[node + 1]):
            left = forest.lefts[edge]
            right = forest.rights[edge]
            table = weights[forest.rules[edge]]
            right_states = 1 if right == NOTHING else states
            above = pairs[: right_states * states]  # the outside of each pair of states
            for pair in range(len(above)):
                above[pair] = 0
            for state in range(states):
                if outside[node, state] * inside[node, state] > NEGLIGIBLE:
                    add_scaled(above, shares[edge] * outside[node, state], table[state])
            for c in range(right_states):
                row = above[c * states :]
                add_scaled(outside[left], inside[right, c], row)
                message = dot(inside[left], row)
                outside[right, c] += message
                posteriors[edge] += message * inside[right, c]


def best_nodes(forest: Forest, scores: np.ndarray, root: int) -> tuple[list[int], list[int]]:
    """The nodes, in reading order, and the edges of the tree whose edges' scores have the top sum."""
    choices = np.full(len(forest.symbols), -1)
    _choose(forest, scores, np.zeros(len(choices)), choices)
    nodes, edges, waiting = [], [], [root]
    while waiting:
        if (node := waiting.pop()) != NOTHING:
            nodes.append(node)
            if (edge := int(choices[node])) >= 0:
                edges.append(edge)
                waiting += int(forest.rights[edge]), int(forest.lefts[edge])
    return nodes, edges


@leaf
def _choose(forest: Forest, scores: np.ndarray, totals: np.ndarray, choices: np.ndarray) -> None:
    for node in range(len(forest.symbols) - 1, NOTHING, -1):
        for edge in range(forest.firsts[node], forest.firsts[node + 1]):
            total = scores[edge] + totals[forest.lefts[edge]] + totals[forest.rights[edge]]
            if choices[node] < 0 or total > totals[node]:
                totals[node], choices[node] = total, edge
