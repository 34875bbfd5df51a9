"""Estimates a network's tables from cases, by expectation maximization where values are missing.

Complete families are counted once. The missing values of a case fall into groups that share no
family, and each group depends only on its Markov blanket, so cases that agree there share a query.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lmkit.engine.general.network import Network
from lmkit.engine.query import Joint
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable
from lmkit.runtime.memory import require_memory
from lmkit.runtime.progress import log, progress

MISSING = -1
SETTLED = 1e-6  # the most that any probability changed in the last round
MOST_ROUNDS = 1000
LARGEST_JOINT = 1024  # entries, up to which one query serves all the families of a group

Families = Mapping[str, Sequence[Variable]]  # each variable's parents, and then itself
Counts = dict[str, np.ndarray]


class Group(NamedTuple):
    """Missing values that depend on each other, with the families that hold them."""

    hidden: tuple[str, ...]
    families: tuple[str, ...]
    blanket: tuple[tuple[str, int], ...]


def estimate(
    families: Families, states: Mapping[str, np.ndarray], weights: np.ndarray, prior: float
) -> list[TableFactor]:
    """The tables of greatest likelihood, where every count starts from `prior`."""
    seen = {name: _count(family, states, weights) for name, family in families.items()}
    groups = defaultdict[Group, float](float)
    cases = np.column_stack(list(states.values()))
    incomplete = (cases == MISSING).any(axis=1) & (weights > 0)
    children = _children(families)
    for case, weight in zip(cases[incomplete].tolist(), weights[incomplete].tolist(), strict=True):
        for group in _groups(dict(zip(states, case, strict=True)), families, children):
            groups[group] += weight
    if not groups:
        return _tables(families, seen, prior)
    log.info("Cases with missing values: %d. Their counts are estimated.", incomplete.sum())
    tables = _tables(families, seen, max(prior, weights[weights > 0].min()))  # no zero could grow
    with progress("Estimating", None, " rounds") as advance:
        for _ in range(MOST_ROUNDS):
            network = Network(tables)
            counts = {name: each.copy() for name, each in seen.items()}
            for group, weight in groups.items():
                for name, place, posterior in _expected(network, families, group):
                    counts[name][place] += weight * posterior
            before, tables = tables, _tables(families, counts, prior)
            advance(1)
            changes = (abs(a.values - b.values).max() for a, b in zip(before, tables, strict=True))
            if max(changes) < SETTLED:
                return tables
    log.warning("The tables had not settled after %d rounds: too much is missing.", MOST_ROUNDS)
    return tables


def _count(
    family: Sequence[Variable], states: Mapping[str, np.ndarray], weights: np.ndarray
) -> np.ndarray:
    shape, child = list(map(len, family)), family[-1].name
    require_memory(56 * math.prod(shape, start=1.0), f"give {child!r} fewer parents or states")
    cases = np.array([states[member.name] for member in family])
    counts = np.zeros(shape)
    complete = (cases != MISSING).all(axis=0)
    np.add.at(counts, tuple(cases[:, complete]), weights[complete])
    return counts


def _tables(families: Families, counts: Counts, prior: float) -> list[TableFactor]:
    """A row without a single count is uniform."""
    tables = []
    for name, (*parents, child) in families.items():
        total = counts[name] + prior
        total[total.sum(axis=-1) == 0] = 1
        tables.append(TableFactor(child, parents, total / total.sum(axis=-1, keepdims=True)))
    return tables


def _children(families: Families) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {name: [] for name in families}
    for name, family in families.items():
        for parent in family[:-1]:
            children[parent.name].append(name)
    return children


def _groups(
    case: dict[str, int], families: Families, children: dict[str, list[str]]
) -> Iterator[Group]:
    """A missing value with nothing known below it is barren: it says nothing about any table."""
    missing = {name for name, state in case.items() if state == MISSING}
    barren: set[str] = set()
    while more := {name for name in missing - barren if barren.issuperset(children[name])}:
        barren |= more
    left = missing - barren
    while left:
        hidden, touched, blanket = [min(left)], set[str](), {}
        left.remove(hidden[0])
        for name in hidden:  # which grows
            touched |= (new := {name, *children[name]} - barren - touched)
            for member in (each.name for child in new for each in families[child]):
                if member in left:
                    left.remove(member)
                    hidden.append(member)
                elif member not in missing:
                    blanket[member] = case[member]
        yield Group((*sorted(hidden),), (*sorted(touched),), (*sorted(blanket.items()),))


def _expected(
    network: Network, families: Families, group: Group
) -> Iterator[tuple[str, tuple[int | slice, ...], np.ndarray]]:
    """The E step: for each family, the cells of its table that fit, and their posterior."""
    given = dict(group.blanket)
    is_small = math.prod(len(network.variables[name]) for name in group.hidden) <= LARGEST_JOINT
    joints: dict[tuple[str, ...], np.ndarray] = {}
    for name in group.families:
        members = [each.name for each in families[name]]
        hidden = [member for member in members if member not in given]
        asked = group.hidden if is_small else tuple(hidden)
        if asked not in joints:
            joints[asked] = network.plan(given, Joint(asked)).run()
        posterior = np.einsum(joints[asked], range(len(asked)), [*map(asked.index, hidden)])
        yield name, tuple(given.get(member, slice(None)) for member in members), posterior
