"""A sparse network of noisy-ORs: hidden causes switch on later causes, and any of many items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lmkit.display.tables import Described
from lmkit.engine.noisy_or import worlds
from lmkit.engine.noisy_or.factor import NoisyOr
from lmkit.engine.noisy_or.worlds import Adjacency, GibbsState, Parameters
from lmkit.engine.query import Batch, Marginals, Plan, Probability, Wish
from lmkit.engine.variables import BOOLEAN, Variable, listing, require_items
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import in_order
from lmkit.runtime.progress import progress

LEAST_CHANCE = 1e-9  # how near a leak may come to 0, and a leak or a strength to 1
LEAST_SHARE = 1e-3
# The causes and links that are left, times the worlds or the sweeps that a query goes through.
EXACT_WORK, SAMPLING_WORK = 2_000_000, 6_000_000
FEWEST_SWEEPS, MOST_SWEEPS = 200, 30_000
CLIMBS = 4
BOUND = "a lower bound, from the likeliest setting found and those one switch from it"


class Excerpt(NamedTuple):
    """Evidence: these items are true and all others false.

    If only a `share` of the whole was seen, each link to an item and each item's leak has had
    only that share of its tries: a strength p counts as 1 - (1 - p) ** share.
    """

    items: Sequence[int] | np.ndarray
    share: float = 1.0


class LayeredNoisyOr:
    """The nodes are the causes and then the items, and `leaks` has the leak of each.

    `strengths` is a sparse matrix with a row for each cause and a column for each node. A cause
    may switch on only later nodes, so there can be any number of layers.
    """

    def __init__(
        self, causes: Sequence[str], items: Sequence[str], leaks: np.ndarray, strengths: Any
    ) -> None:
        self.causes, self.items, self.leaks = causes, items, np.asarray(leaks, np.float64)
        self.strengths = sparse.csr_array(strengths, dtype=np.float64, copy=True)
        self.strengths.sum_duplicates()
        self._check()
        count = len(causes)
        weights = self.strengths.copy()
        leaked = -np.log1p(-self.leaks)
        weights.data = -np.log1p(-weights.data)
        among, self._item_weights = weights[:, :count], weights[:, count:]
        self.tables = Parameters(
            _links(among),
            _links(self._item_weights.T.tocsr()),
            np.expm1(leaked[:count]),
            np.expm1(leaked[count:]),
            among.sum(axis=1),
            self._item_weights.sum(axis=1),
        )
        self.all_leaks = float(leaked[:count].sum()), float(leaked[count:].sum())

    def plan(self, evidence: Excerpt | Batch, wish: Wish[Any]) -> Plan[Any]:
        match evidence, wish:
            case Batch(values, offsets), Probability():
                lists = (Excerpt(values[start:stop]) for start, stop in pairwise(offsets))
                return BatchPlan(self, [LayeredPlan(self, self._checked(e), wish) for e in lists])
            case Excerpt(), Marginals(names) if unknown := set(names).difference(self.causes):
                raise LmkitError(f"{min(unknown)!r} is not hidden; ask for {listing(self.causes)}")
            case Excerpt() as excerpt, Probability() | Marginals():
                return LayeredPlan(self, self._checked(excerpt), wish)
        raise LmkitError(
            "ask for the Marginals or the Probability of an Excerpt, or the Probability of a "
            f"Batch, not {wish!r} of a {type(evidence).__name__}"
        )

    def effects(self, causes: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The items that some causes link to, and the probability that they switch each on, if
        they are true independently with these chances."""
        rows = self._item_weights[causes]
        fired = np.repeat(chances, np.diff(rows.indptr)) * -np.expm1(-rows.data)
        items, places = np.unique(rows.indices, return_inverse=True)
        return items, -np.expm1(np.bincount(places, np.log1p(-fired), len(items)))

    def unroll(self, share: float = 1.0) -> list[NoisyOr]:
        """The factor of every node, to build a general network from."""
        variables = [Variable(name, BOOLEAN) for name in (*self.causes, *self.items)]
        columns, factors = self.strengths.tocsc(), []
        for node, (start, stop) in enumerate(pairwise(columns.indptr)):
            chances = np.append(columns.data[start:stop], self.leaks[node])
            if node >= len(self.causes):
                chances = 1 - (1 - chances) ** share
            parents = [variables[cause] for cause in columns.indices[start:stop]]
            factors.append(NoisyOr(variables[node], parents, chances[:-1], chances[-1]))
        return factors

    def _check(self) -> None:
        causes, nodes = len(self.causes), len(self.causes) + len(self.items)
        if self.leaks.shape != (nodes,) or self.strengths.shape != (causes, nodes):
            raise LmkitError(f"expected {nodes:,} leaks and {causes:,} by {nodes:,} strengths")
        links = self.strengths.tocoo()
        for name, chances, least in ("leak", self.leaks, LEAST_CHANCE), ("strength", links.data, 0):
            if not np.all((least <= chances) & (chances <= 1 - LEAST_CHANCE)):
                raise LmkitError(f"each {name} must lie between {least} and 1 - {LEAST_CHANCE}")
        if np.any(links.col <= links.row):
            raise LmkitError("a cause may switch on only later nodes; put parents first")

    def _checked(self, evidence: Excerpt) -> Excerpt:
        items = np.unique(np.asarray(evidence.items, np.int64))
        require_items(items, len(self.items))
        if not LEAST_SHARE <= evidence.share <= 1:
            raise LmkitError(f"the share must lie between {LEAST_SHARE} and 1")
        return Excerpt(items.astype(np.int32), float(evidence.share))


def _links(weights: Any) -> Adjacency:
    starts, ends = weights.indptr.astype(np.int64), weights.indices.astype(np.int32)
    return Adjacency(starts, ends, np.expm1(weights.data))


class LayeredPlan(Described):
    """Fold the false items into a cost for each cause, and sum out the causes of those alone.

    Then sum over the settings of the `free` causes that are left, or else sample them.
    """

    def __init__(self, network: LayeredNoisyOr, evidence: Excerpt, wish: Wish[Any]) -> None:
        self.network, self.evidence, self.wish = network, evidence, wish
        among, above = network.tables.among, network.tables.above
        parents = [above.ends[above.starts[i] : above.starts[i + 1]] for i in evidence.items]
        is_free = np.diff(among.starts) > 0
        is_free[np.concatenate([among.ends[:0], *parents])] = True
        self.free = np.flatnonzero(is_free)
        self.links = len(among.ends) + sum(map(len, parents))
        work = len(network.causes) + self.links + 1
        self.is_exact = work << len(self.free) <= EXACT_WORK
        self.sweeps = min(max(SAMPLING_WORK // work, FEWEST_SWEEPS), MOST_SWEEPS)
        require_memory(12.0 * self.links + 48.0 * (len(is_free) + len(parents)), "give fewer items")

    def run(self) -> Any:
        network, (items, share) = self.network, self.evidence
        world = worlds.empty_world(network.tables, np.asarray(items), share, self.free)
        if not isinstance(self.wish, Marginals):
            of_causes, of_items = network.all_leaks
            return (self._log_sum(world) - of_causes - share * of_items) / math.log(10)
        chances = self._chances(world)
        posteriors = dict(zip(network.causes, np.stack([1 - chances, chances], 1), strict=True))
        return {name: posteriors[name] for name in self.wish.names or posteriors}

    def _log_sum(self, world: GibbsState) -> float:
        if self.is_exact:
            return worlds.enumerate_worlds(world)[0]
        return worlds.lower_bound(world, CLIMBS)

    def _chances(self, world: GibbsState) -> np.ndarray:
        if self.is_exact:
            return np.minimum(worlds.enumerate_worlds(world)[1], 1)
        return worlds.sample_marginals(world, self.sweeps) / self.sweeps

    def __str__(self) -> str:
        network, (items, share), free = self.network, self.evidence, len(self.free)
        if self.is_exact:
            method = f"Exact: sum over every setting of the other causes ({free:,})."
        elif isinstance(self.wish, Marginals):
            method = (
                f"Approximate: sample the other causes ({free:,}) in {self.sweeps:,} Gibbs sweeps."
            )
        else:
            method = f"Approximate: search the other causes ({free:,}) for {BOUND}."
        true = listing([network.items[item] for item in items])
        return "\n".join(
            [
                _summary(network),
                f"True: {true}" + (f", in {share:.1%} of a whole." if share < 1 else "."),
                f"Plan: fold the false Booleans ({len(network.items) - len(items):,}) into their "
                f"causes, and sum out the causes of those alone ({len(network.causes) - free:,}).",
                method,
            ]
        )


@dataclass(slots=True, repr=False)
class BatchPlan(Described):
    network: LayeredNoisyOr
    plans: list[LayeredPlan]

    def run(self) -> np.ndarray:
        scores = []
        with progress("Scoring", len(self.plans), " cases") as advance:
            for score in in_order(LayeredPlan.run, self.plans):
                scores.append(score)
                advance(1)
        return np.array(scores)

    def __str__(self) -> str:
        exact = sum(plan.is_exact for plan in self.plans)
        return (
            f"{_summary(self.network)}\n"
            f"Plan: in each of {len(self.plans):,} cases, fold the false Booleans into their causes.\n"
            f"Exact for {exact:,}, and for {len(self.plans) - exact:,} {BOUND}."
        )


def _summary(network: LayeredNoisyOr) -> str:
    return (
        f"Network: {len(network.causes):,} hidden causes over {len(network.items):,} Booleans, "
        f"with {network.strengths.nnz:,} noisy-OR links."
    )
