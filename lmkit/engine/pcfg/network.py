"""A factor over spans: the hidden variables are the labelled brackets of a tree over a sequence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Described
from lmkit.engine.pcfg.chart import Rules, likely_forest
from lmkit.engine.pcfg.forest import NOTHING, Forest, best_nodes, propagate
from lmkit.engine.query import Assignment, Best, Marginals, Probability, Wish
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError
from lmkit.runtime.memory import require_memory

ROOT = 1  # the node
BYTES_PER_CELL = 20
FLOOR = 1e-30  # stands for a posterior that was too small to compute


class Bracket(NamedTuple):
    """A Boolean variable: whether this symbol covers the places start..stop-1."""

    symbol: str
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.symbol}[{self.start}:{self.stop}]"


@dataclass(frozen=True)
class Consensus(Wish[list[Bracket]]):
    """The tree whose rules have the greatest product of posteriors, over all the members.

    Its brackets come in reading order. More of them are right than of the likeliest tree's.
    """


class Leaves(NamedTuple):
    """Evidence: likelihoods of the leaf symbols, which come first, at each place.

    A rule over a span is left out if its coarse posterior is not above `threshold`; 0 is exact.
    """

    coarse: np.ndarray  # by place and symbol
    refined: np.ndarray  # by member, place, symbol and state
    threshold: float = 0.0
    log10_scale: float = 0.0  # of what the likelihoods were divided by, to keep them near 1


class SpanFactor:
    """An even mixture of grammars, its members, that have the same rules and their own states.

    Symbol 0 stands for no child, and the last is the root. `weights` has a table for each member
    and rule, as in `propagate`. The weights of `rules` itself, without states, only prune.
    """

    def __init__(self, symbols: Sequence[str], rules: Rules, weights: np.ndarray) -> None:
        self.symbols, self.rules, self.weights = symbols, rules, weights

    def plan(self, evidence: Leaves, wish: Wish[Any]) -> "SpanPlan":
        if not isinstance(wish, (Probability, Marginals, Consensus)) and wish != Best(1):
            raise LmkitError(
                f"ask a factor over spans for Probability, Marginals, Best(1) or Consensus, "
                f"not {wish!r}"
            )
        members, _, states, _ = self.weights.shape
        length = len(evidence.coarse)
        leaves = int(np.searchsorted(self.rules.firsts, 1)) - 1
        shapes = (length, leaves), (members, length, leaves, states)
        if not length or (evidence.coarse.shape, evidence.refined.shape) != shapes:
            raise LmkitError(f"the likelihoods need one place or more, and the shapes {shapes}")
        if not isinstance(evidence.threshold, Real) or not 0 <= evidence.threshold <= 1:
            raise LmkitError(f"the threshold must lie from 0 to 1, unlike {evidence.threshold!r}")
        require_memory(BYTES_PER_CELL * length**2 * len(self.symbols), "give a shorter sequence")
        return SpanPlan(self, evidence, wish)


class Refined(NamedTuple):
    """The results of the fine pass, for each member of the mixture."""

    logs: np.ndarray  # of the probability of the evidence
    posteriors: np.ndarray  # of each edge


@dataclass(repr=False)
class SpanPlan(Described):
    """Sum over all trees without states, prune, and sum over the trees left with states."""

    factor: SpanFactor
    evidence: Leaves
    wish: Wish[Any]

    def run(self) -> Any:
        if isinstance(self.wish, Probability):
            return self.log10()
        if self.log10() == -math.inf:
            raise ImpossibleEvidenceError("no tree of these rules covers the sequence")
        if isinstance(self.wish, Marginals):
            return self._marginals(self.wish.names)
        return [self._best()] if isinstance(self.wish, Best) else self._consensus()

    def log10(self) -> float:
        """log10 P(evidence). After any other wish, this costs nothing more."""
        if self._forest is None:
            return -math.inf
        logs = self._refined.logs
        mean = float(np.logaddexp.reduce(logs)) - math.log(len(logs))
        return mean / math.log(10) + self.evidence.log10_scale

    def __str__(self) -> str:
        members, rules, states, _ = self.factor.weights.shape
        length, threshold = len(self.evidence.coarse), self.evidence.threshold
        kept = f"with a posterior above {threshold:g}" if threshold else "that are possible"
        return (
            f"Network: {rules:,} rules of {len(self.factor.symbols) - 1:,} symbols, over the "
            f"{length * (length + 1) // 2:,} spans of {length:,} places.\n"
            f"Plan: sum over all trees without states, and keep the uses of rules {kept}.\n"
            f"Then sum over the trees that are left with {states} states to a symbol, in each of "
            f"{members} grammars, for {self.wish!r}."
        )

    @cached_property
    def _forest(self) -> Forest | None:
        coarse = self.evidence.coarse
        likelihoods = np.zeros((len(coarse), len(self.factor.symbols)))
        likelihoods[:, NOTHING + 1 : coarse.shape[1]] = coarse[:, NOTHING + 1 :]
        return likely_forest(self.factor.rules, likelihoods, float(self.evidence.threshold))

    @property
    def forest(self) -> Forest:
        assert self._forest is not None
        return self._forest

    @cached_property
    def _refined(self) -> Refined:
        forest, logs, posteriors = self.forest, [], []
        leaves = forest.leaves
        likelihoods = self.evidence.refined[:, forest.starts[leaves], forest.symbols[leaves]]
        for weights, rows in zip(self.factor.weights, likelihoods, strict=True):
            messages = propagate(forest, weights, rows, ROOT)
            with np.errstate(divide="ignore"):
                logs.append(messages.scales[ROOT] + np.log(messages.inside[ROOT, 0]))
            posteriors.append(messages.posteriors)
        return Refined(np.array(logs), np.array(posteriors, np.float64))

    def _mixed(self) -> tuple[np.ndarray, np.ndarray]:
        """The posterior of each edge and of each node, with the member summed out."""
        forest, (logs, posteriors) = self.forest, self._refined
        edges = np.exp(logs - np.logaddexp.reduce(logs)) @ posteriors
        size = len(forest.symbols)
        nodes = np.bincount(forest.lefts, edges, size) + np.bincount(forest.rights, edges, size)
        nodes[ROOT] = 1
        return edges, nodes.clip(0, 1)

    def _marginals(self, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        """With no names, of every bracket that was not pruned."""
        _, nodes = self._mixed()
        brackets = self._brackets(range(ROOT, len(nodes)))
        found = dict(zip(map(str, brackets), nodes[ROOT:].tolist(), strict=True))
        for name in set(names) - found.keys():
            if not self._is_bracket(name):
                raise LmkitError(f"there is no variable {name!r}; they are like {brackets[0]}")
        chances = {name: found.get(name, 0.0) for name in names or found}
        return {name: np.array([1 - chance, chance]) for name, chance in chances.items()}

    def _is_bracket(self, name: str) -> bool:
        parts = re.fullmatch(r"(.+)\[(0|[1-9][0-9]*):([1-9][0-9]*)\]", name)
        return bool(
            parts
            and parts[1] in self.factor.symbols
            and int(parts[2]) < int(parts[3]) <= len(self.evidence.coarse)
        )

    def _best(self) -> Assignment:
        """The true brackets. A tree's posterior is the product of each edge's, given its parent.

        That is exact for one grammar without states. With states the likeliest tree is NP-hard to
        find, and this is that of the nearest distribution of such a form (Matsuzaki et al., 2005).
        """
        edges, nodes = self._mixed()
        scores = np.log(edges + FLOOR) - np.log(nodes[self.forest.parents] + FLOOR)
        tree, chosen = best_nodes(self.forest, scores, ROOT)
        states = dict.fromkeys(map(str, self._brackets(tree)), 1)
        return Assignment(states, math.exp(scores[chosen].sum()))

    def _consensus(self) -> list[Bracket]:
        scores = np.log(self._refined.posteriors + FLOOR).sum(axis=0)
        return self._brackets(best_nodes(self.forest, scores, ROOT)[0])

    def _brackets(self, nodes: Sequence[int]) -> list[Bracket]:
        rows = zip(*(column[nodes].tolist() for column in self.forest[:3]), strict=True)
        return [Bracket(self.factor.symbols[symbol], start, stop) for symbol, start, stop in rows]
