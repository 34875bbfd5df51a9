"""The order of elimination, by the min-fill heuristic. It decides how large the factors grow.

Variables that share a factor are neighbours. Eliminating one joins all its neighbours, and its
*fill* is the weight of the edges that this would add. The greedy rule takes the least fill first.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from lmkit.engine.general.graph import FlatNetwork, Graph
from lmkit.engine.general.pruning import CHECKED
from lmkit.engine.general.simplicial import simplicial_variables
from lmkit.runtime.kernels import kernel, leaf
from lmkit.runtime.memory import ALWAYS_FITS, require_memory

NOBODY = -1
MANY_VARIABLES = 4096  # from which the simplicial ones are kept out of the adjacency matrix
MOST_ATTEMPTS = 64
ATTEMPT_COST = 8_000  # multiplications per variable that a further attempt must stand to save
HOPELESS_COST = 1e18  # no luckier order will bring this within reach


class Order(NamedTuple):
    variables: np.ndarray
    cost: float  # the multiplications that depend on the order, roughly
    width: int  # the most variables in any product


class _Neighbours(NamedTuple):
    """An undirected graph that keeps each node's fill up to date as edges come and go."""

    bits: np.ndarray  # the adjacency matrix, 64 nodes to a word
    weights: np.ndarray  # an edge weighs the product of its ends' weights
    around: np.ndarray  # the total weight of each node's neighbours
    fills: np.ndarray


def choose_order(
    network: FlatNetwork, states: np.ndarray, roles: np.ndarray, first: np.ndarray, last: np.ndarray
) -> Order:
    """The cheapest of several greedy orders: the costlier the query, the more are tried.

    Of the variables that take part, `first` open it as they are listed, and `last` end it.
    """
    if len(states) < MANY_VARIABLES or len(first):
        return _least_fill(network, states, roles, first, last)
    remains, upward = (roles >= CHECKED) & (states < 0), network.properties.upward
    free = upward[~np.isin(upward, last)]
    early, width = simplicial_variables(network.graph, roles, np.append(free, free[::-1]), remains)
    # For the rest they are as good as observed, as they leave no edge behind.
    rest = _least_fill(network, np.where(remains, states, 0), roles, first, last)
    return Order(np.append(early, rest.variables), rest.cost, max(width, rest.width))


def _least_fill(
    network: FlatNetwork, states: np.ndarray, roles: np.ndarray, first: np.ndarray, last: np.ndarray
) -> Order:
    if len(states) ** 2 / 8 > ALWAYS_FITS:  # the adjacency matrix has a bit for each pair
        count = np.count_nonzero((roles >= CHECKED) & (states < 0))
        require_memory(int(count) ** 2 / 8, f"{count:,} unobserved variables are too many to order")
    graph = network.graph
    best = Order(*_greedy_order(graph, states, roles, first, last, 0))
    if len(network.sweep) and best.cost > ATTEMPT_COST:  # least fill loses its way among chains
        swept = np.concatenate([first, network.sweep[~np.isin(network.sweep, last)]])
        other = Order(*_greedy_order(graph, states, roles, swept, last, 0))
        best = min(best, other, key=lambda order: order.cost)
    for attempt in range(1, MOST_ATTEMPTS):
        if not attempt * ATTEMPT_COST * len(best.variables) < best.cost < HOPELESS_COST:
            break
        other = Order(*_greedy_order(graph, states, roles, first, last, attempt))
        if other.cost < best.cost:
            best = other
    return best


@kernel
def _greedy_order(
    graph: Graph,
    states: np.ndarray,
    roles: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    attempt: int,
) -> tuple[np.ndarray, float, int]:
    """Even attempts weigh edges by their numbers of states; odd ones count them."""
    nodes = np.empty(len(states), np.int64)
    variables = np.empty(len(states), np.int64)
    count = 0
    for variable in range(len(states)):
        nodes[variable] = NOBODY
        if roles[variable] >= CHECKED and states[variable] < 0:
            nodes[variable], variables[count] = count, variable
            count += 1

    bits = np.zeros((count, (count + 63) // 64), np.int64)
    neighbours = _Neighbours(bits, np.empty(count), np.empty(count), np.empty(count))
    handicaps = np.empty(count)
    for node in range(count):
        neighbours.weights[node] = 1 if attempt % 2 else graph.sizes[variables[node]]
        neighbours.around[node] = neighbours.fills[node] = 0
        handicaps[node] = 1 if attempt < 2 else 1 + _scatter(node, attempt)
    clique = np.empty(count, np.int64)
    _join_families(neighbours, graph, roles, nodes, clique)

    order = np.empty(count, np.int64)
    waiting, fixed, free = _line_up(nodes, count, first, last)
    cost, width = 0.0, 0
    for turn in range(count):
        stop = free if fixed <= turn < free else turn + 1
        node = _take_least_fill(neighbours, handicaps, waiting[turn:stop])
        degree = _eliminate(neighbours, node, clique)
        order[turn] = variables[node]
        entries = 1.0 * graph.sizes[variables[node]]
        for other in clique[:degree]:
            entries *= graph.sizes[variables[other]]
        cost += entries
        width = max(width, degree + 1)
    return order[:count], cost, width


@kernel
def _line_up(
    nodes: np.ndarray, count: int, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, int, int]:
    """Each node once, and the bounds of the stretch between those of `first` and of `last`."""
    waiting, placed = np.empty(count, np.int64), np.zeros(count, np.bool_)
    fixed, free = 0, count
    for variable in first:
        if nodes[variable] != NOBODY and not placed[nodes[variable]]:
            waiting[fixed], placed[nodes[variable]] = nodes[variable], True
            fixed += 1
    for variable in last:
        if nodes[variable] != NOBODY and not placed[nodes[variable]]:
            free -= 1
            waiting[free], placed[nodes[variable]] = nodes[variable], True
    place = fixed
    for node in range(count):
        if not placed[node]:
            waiting[place] = node
            place += 1
    return waiting, fixed, free


@leaf
def _scatter(node: int, attempt: int) -> float:
    """A number in [0, 1) that looks random and is the same on every run."""
    mixed = (node * 7919 + attempt * 104_729 + 1) % 1_000_003
    return (mixed * mixed * mixed % 1_000_003) / 1_000_003


@leaf
def _join_families(
    neighbours: _Neighbours, graph: Graph, roles: np.ndarray, nodes: np.ndarray, clique: np.ndarray
) -> None:
    for child in range(len(roles)):
        if roles[child] >= CHECKED:
            size = 0
            for place in range(graph.family_starts[child], graph.family_starts[child + 1]):
                if nodes[graph.families[place]] != NOBODY:
                    clique[size] = nodes[graph.families[place]]
                    size += 1
            _join(neighbours, clique[:size])


@leaf
def _take_least_fill(neighbours: _Neighbours, handicaps: np.ndarray, waiting: np.ndarray) -> int:
    """Move the next node to eliminate to the front of `waiting`, and return it."""
    choice, least, least_around = 0, np.inf, np.inf
    for place in range(len(waiting)):
        node = waiting[place]
        fill = neighbours.fills[node] * handicaps[node]
        if (fill, neighbours.around[node]) < (least, least_around):
            choice, least, least_around = place, fill, neighbours.around[node]
            if fill == 0:  # every order has to build a product over this node's neighbours
                break
    waiting[0], waiting[choice] = waiting[choice], waiting[0]
    return waiting[0]


@leaf
def _eliminate(neighbours: _Neighbours, node: int, clique: np.ndarray) -> int:
    """Join the node's neighbours and remove it. Lists them in `clique`; returns their number."""
    bits, weights, around, fills = neighbours
    degree = 0
    for column in range(bits.shape[1]):
        word = bits[node, column]
        while word:
            clique[degree] = 64 * column + trailing_zeros(word)
            degree += 1
            word &= word - 1
    _join(neighbours, clique[:degree])
    for other in clique[:degree]:
        bits[other, node >> 6] ^= 1 << (node & 63)
        around[other] -= weights[node]
        unshared = around[other] - (around[node] - weights[other])
        fills[other] -= weights[node] * unshared
    return degree


@leaf
def _join(neighbours: _Neighbours, clique: np.ndarray) -> None:
    """Add every edge that is missing among the nodes."""
    bits, weights, around, fills = neighbours
    for place in range(len(clique)):
        one = clique[place]
        for other in clique[:place]:
            if bits[one, other >> 6] >> (other & 63) & 1:
                continue
            shared = 0.0
            for column in range(bits.shape[1]):
                word = bits[one, column] & bits[other, column]
                while word:
                    common = 64 * column + trailing_zeros(word)
                    fills[common] -= weights[one] * weights[other]
                    shared += weights[common]
                    word &= word - 1
            for end, newcomer in ((one, other), (other, one)):
                fills[end] += weights[newcomer] * (around[end] - shared)
                around[end] += weights[newcomer]
                bits[end, newcomer >> 6] |= 1 << (newcomer & 63)
