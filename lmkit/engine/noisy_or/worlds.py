"""Enumeration, Gibbs sampling and hill climbing over the worlds of a layered noisy-OR network.

A link of strength p has the weight -ln(1 - p). A node's *activation* a is the weight of its leak
and of its links from true causes, so it is false with probability exp(-a). Over all the nodes,

    ln P(world) = the sum of ln(exp(a) - 1) over the true nodes - the sum of a over all nodes,

and the second sum is a constant plus a *cost* for each true cause: the weight of all its links.
So the items that are false need never be looked at. A cause whose children are all false items
is summed out, as 1 + (exp(a) - 1) * exp(-cost); the others are *free*.
"""

import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.query import Batch
from lmkit.runtime.kernels import kernel, leaf

FALSE, TRUE, SUMMED = 0, 1, 2
LARGEST_ODDS = 1e200
LEAST_GAIN = 1e-6  # keeps rounding from making a climb endless


class Adjacency(NamedTuple):
    """The links of node i are starts[i] : starts[i + 1]. Each has its other end, and p / (1 - p)."""

    starts: np.ndarray
    ends: np.ndarray
    odds: np.ndarray


class Parameters(NamedTuple):
    among: Adjacency  # from each cause to the causes that it switches on
    above: Adjacency  # from each item to its causes
    cause_leaks: np.ndarray  # as odds
    item_leaks: np.ndarray
    cause_costs: np.ndarray  # by cause: of its links to causes
    item_costs: np.ndarray  # and of its links to items


class GibbsState(NamedTuple):
    """A world, and what a flip updates. Its nodes are the causes, and then the true items."""

    among: Adjacency
    below: Adjacency  # from each cause to those items
    free: np.ndarray
    costs: np.ndarray
    discounts: np.ndarray  # exp(-cost)
    leaks: np.ndarray
    states: np.ndarray
    odds: np.ndarray  # that a node is true, given its parents: exp(activation) - 1
    reciprocals: np.ndarray  # 1 / P(true | parents) if it is true, 0 if false, or the mean of those


@kernel
def empty_world(
    tables: Parameters, items: np.ndarray, share: float, free: np.ndarray
) -> GibbsState:
    """With the `free` causes false. All weights that bear on items are multiplied by `share`."""
    causes, nodes = len(tables.cause_leaks), len(tables.cause_leaks) + len(items)
    costs, discounts, leaks = np.empty(causes), np.empty(causes), np.empty(nodes)
    states = np.empty(nodes, np.uint8)
    for cause in range(causes):
        costs[cause] = tables.cause_costs[cause] + share * tables.item_costs[cause]
        discounts[cause] = math.exp(-costs[cause])
        states[cause], leaks[cause] = SUMMED, tables.cause_leaks[cause]
    for cause in free:
        states[cause] = FALSE
    for node in range(causes, nodes):
        states[node], leaks[node] = TRUE, _thinned(tables.item_leaks[items[node - causes]], share)
    below = _below(tables.above, causes, items, share)
    odds = leaks.copy()
    reciprocals = leaks.copy()
    world = GibbsState(
        tables.among, below, free, costs, discounts, leaks, states, odds, reciprocals
    )
    for node in range(nodes):
        _set_odds(world, node, leaks[node])
    return world


@kernel
def _below(above: Adjacency, causes: int, items: np.ndarray, share: float) -> Adjacency:
    """The links to some items, turned round by a counting sort."""
    starts = np.zeros(causes + 2, np.int64)
    for item in items:
        for link in range(above.starts[item], above.starts[item + 1]):
            starts[above.ends[link] + 2] += 1
    for cause in range(causes):
        starts[cause + 2] += starts[cause + 1]
    below = Adjacency(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
    for number, item in enumerate(items):
        for link in range(above.starts[item], above.starts[item + 1]):
            place = starts[above.ends[link] + 1]
            starts[above.ends[link] + 1] += 1
            below.ends[place] = causes + number
            below.odds[place] = _thinned(above.odds[link], share)
    return below


@leaf
def _thinned(odds: float, share: float) -> float:
    return odds if share == 1 else math.expm1(share * math.log1p(odds))


@leaf
def _set_odds(world: GibbsState, node: int, odds: float) -> None:
    world.odds[node] = odds = min(max(odds, world.leaks[node]), LARGEST_ODDS)
    if world.states[node] == SUMMED:
        world.reciprocals[node] = (1 + odds) / (1 / world.discounts[node] + odds)
    else:
        world.reciprocals[node] = 1 + 1 / odds if world.states[node] == TRUE else 0.0


@leaf
def _flip(world: GibbsState, cause: int) -> None:
    """Make a false cause true, or a true one false."""
    world.states[cause] = TRUE - world.states[cause]
    _set_odds(world, cause, world.odds[cause])
    for links in world.among, world.below:
        for link in range(links.starts[cause], links.starts[cause + 1]):
            child, added = links.ends[link], links.odds[link]
            if world.states[cause] == TRUE:
                _set_odds(world, child, world.odds[child] * (1 + added) + added)
            else:
                _set_odds(world, child, (world.odds[child] - added) / (1 + added))


@leaf
def _lift(world: GibbsState, cause: int) -> float:
    """The odds that a false cause is true given all else, but for its cost. They may be infinite.

    A true child that is likely already adds little: it has been explained away.
    """
    lift, among, below = world.odds[cause], world.among, world.below
    for link in range(among.starts[cause], among.starts[cause + 1]):
        lift *= 1 + among.odds[link] * world.reciprocals[among.ends[link]]
    for link in range(below.starts[cause], below.starts[cause + 1]):
        lift *= 1 + below.odds[link] * world.reciprocals[below.ends[link]]
    return lift


@leaf
def _gain(world: GibbsState, cause: int) -> float:
    """What ln P(world) would gain if a false cause were true."""
    gained = math.log(_lift(world, cause))
    if gained == math.inf:
        gained = math.log(world.odds[cause])
        for links in world.among, world.below:
            for link in range(links.starts[cause], links.starts[cause + 1]):
                gained += math.log1p(links.odds[link] * world.reciprocals[links.ends[link]])
    return gained - world.costs[cause]


@leaf
def _log_joint(world: GibbsState) -> float:
    """ln P(world), but for the leaks of all nodes, which are the same in every world."""
    total = 0.0
    for node in range(len(world.states)):
        if world.states[node] == SUMMED:
            total += math.log1p(world.odds[node] * world.discounts[node])
        elif world.states[node] == TRUE:
            total += math.log(world.odds[node])
            total -= world.costs[node] if node < len(world.costs) else 0.0
    return total


@leaf
def _probability_true(world: GibbsState, cause: int) -> float:
    """The probability that a cause is true in this world."""
    if world.states[cause] == SUMMED:
        return 1 - 1 / (1 + world.odds[cause] * world.discounts[cause])
    return float(world.states[cause])


@kernel
def enumerate_worlds(world: GibbsState) -> tuple[float, np.ndarray]:
    """The log of the sum of all worlds, and each cause's share. They come in Gray code order."""
    peak, total, shares = -math.inf, 0.0, np.zeros(len(world.costs))
    for step in range(1 << len(world.free)):
        for bit, cause in enumerate(world.free):
            if step >> bit & 1:
                _flip(world, cause)
                break
        joint = _log_joint(world)
        if joint > peak:
            fading, peak = math.exp(peak - joint), joint
            total *= fading
            shares *= fading
        weight = math.exp(joint - peak)
        total += weight
        for cause in range(len(shares)):
            shares[cause] += weight * _probability_true(world, cause)
    shares *= 1 / total
    return peak + math.log(total), shares


@kernel
def _sweep(world: GibbsState, chances: np.ndarray) -> None:
    """Draw each free cause anew given all else, and add the chance that it had to `chances`.

    Most stay false, so one random number serves for a run of them: the run ends where the
    probability of its going so far falls below that number.
    """
    unbroken, threshold = 1.0, np.random.random()
    for cause in world.free[::-1]:
        if world.states[cause] == TRUE:
            _flip(world, cause)
        odds = _lift(world, cause) * world.discounts[cause]
        if not odds < math.inf:
            odds = math.exp(_gain(world, cause))
        chances[cause] += 1 - 1 / (1 + odds)
        unbroken *= 1 / (1 + odds)
        if unbroken <= threshold:
            _flip(world, cause)
            unbroken, threshold = 1.0, np.random.random()


@kernel
def _swap(world: GibbsState) -> None:
    """Let any false cause take the place of a true one, in proportion to the world it makes.

    Without this move, competing causes could swap only through a world with both or neither.
    """
    true, leaving = 0, 0
    for cause in world.free:
        if world.states[cause] == TRUE:
            true += 1
            leaving = cause if np.random.random() * true < 1 else leaving
    if not true:
        return
    _flip(world, leaving)
    coming, peak, total = leaving, -math.inf, 0.0
    for cause in world.free:
        if world.states[cause] == FALSE:
            gained = _gain(world, cause)
            if gained > peak:
                peak, total = gained, total * math.exp(peak - gained)
            weight = math.exp(gained - peak)
            total += weight
            coming = cause if np.random.random() * total < weight else coming
    _flip(world, coming)


@kernel
def _hill_climb(world: GibbsState) -> float:
    """Make the best flip until none helps.

    Returns the log of the total probability of the last world and of all that are one flip from it.
    """
    while True:
        best, most, neighbours = -1, LEAST_GAIN, 0.0
        for cause in world.free:
            if world.states[cause] == TRUE:
                _flip(world, cause)
                gained = -_gain(world, cause)
                _flip(world, cause)
            else:
                gained = _gain(world, cause)
            neighbours += math.exp(gained)
            if gained > most:
                best, most = cause, gained
        if best < 0:
            return _log_joint(world) + math.log1p(neighbours)
        _flip(world, best)


@kernel
def sample_marginals(world: GibbsState, sweeps: int) -> np.ndarray:
    """The sum of each cause's chances over the sweeps of a Gibbs sampler that starts at a peak."""
    np.random.seed(0)
    chances = np.zeros(len(world.costs))
    _hill_climb(world)
    for _ in range(sweeps):
        _swap(world)
        _sweep(world, chances)
        for cause in range(len(chances)):
            if world.states[cause] == SUMMED:
                chances[cause] += _probability_true(world, cause)
    return chances


@kernel
def lower_bound(world: GibbsState, climbs: int) -> float:
    """A lower bound on the log of the sum of all worlds: hill climbing with sampled restarts."""
    np.random.seed(0)
    best, chances = _hill_climb(world), np.zeros(len(world.costs))
    for _ in range(climbs - 1):
        _swap(world)
        _sweep(world, chances)
        _sweep(world, chances)
        best = max(best, _hill_climb(world))
    return best


@kernel
def resample(tables: Parameters, cases: Batch, states: np.ndarray, sweeps: int, seed: int) -> None:
    """Some sweeps for each case, from and to its row of `states`."""
    np.random.seed(seed)
    free, chances = np.arange(states.shape[1]), np.zeros(states.shape[1])
    for case in range(len(states)):
        items = cases.values[cases.offsets[case] : cases.offsets[case + 1]]
        world = empty_world(tables, items, 1.0, free)
        for cause in range(len(free)):
            if states[case, cause]:
                _flip(world, cause)
        for _ in range(sweeps):
            _sweep(world, chances)
        for cause in range(len(free)):
            states[case, cause] = world.states[cause] == TRUE
