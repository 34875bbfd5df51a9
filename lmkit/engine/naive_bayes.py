"""A naive Bayes network: one hidden cause, over a Boolean for each of many items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lmkit.display.drawing import Card, Drawing
from lmkit.display.tables import Described
from lmkit.engine.general.cards import with_bars
from lmkit.engine.query import Assignment, Best, Marginals, Probability, Wish
from lmkit.engine.table import as_weights
from lmkit.engine.variables import Variable, require_items
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_SHOWN, MOST_DRAWN = 12, 5


class LogOdds(NamedTuple):
    """In natural logs, by the state of the cause. Any finite numbers make a network."""

    empty: np.ndarray  # P(state, every item false), up to a constant factor
    usual: np.ndarray  # the odds that an item is true
    lift: "csr_array"  # what an item's odds have above the usual: a row for each item


class Present(NamedTuple):
    """Evidence: these items are true and all others false. The cause may have a likelihood."""

    items: Sequence[int]
    likelihood: np.ndarray | None = None


class NaiveBayes:
    def __init__(self, cause: Variable, names: Sequence[str], tables: LogOdds) -> None:
        self.cause, self.names, self.tables = cause, names, tables

    def plan(self, evidence: Present, wish: Wish[Any]) -> "NaiveBayesPlan":
        match wish:
            case Probability() | Best():
                pass
            case Marginals(names) if set(names) <= {self.cause.name}:
                pass
            case _:
                raise LmkitError(
                    f"only {self.cause.name!r} is hidden; ask for its Marginals, its Best states "
                    f"or the Probability, not {wish!r}"
                )
        items = np.unique(np.array(evidence.items, np.int64))
        likelihood = evidence.likelihood
        require_items(items, len(self.names))
        if likelihood is not None:
            likelihood = as_weights(likelihood, [self.cause], "the likelihood")
        return NaiveBayesPlan(self, items, likelihood, wish)

    def draw(self, evidence: Present, _names: tuple[str, ...] = ()) -> Drawing:
        """The cause, over the true items that tell most between its two likeliest states."""
        plan, name = self.plan(evidence, Marginals()), self.cause.name
        notes = ["with a likelihood"] * (evidence.likelihood is not None)
        cause = Card(name, [], "hidden", name, notes)
        cards = [with_bars(cause, self.cause.states, plan.run()[name])]
        first, second, items, ratios = plan.contrast()
        for item, ratio in zip(items[:MOST_DRAWN], ratios, strict=False):
            notes = [f"× {10 ** abs(ratio):.3g} for", first if ratio >= 0 else second]
            cards.append(Card(f"item {item}", [name], "observed", self.names[item], notes))
        others = [f"{len(items[MOST_DRAWN:]):,} true", f"{len(self.names) - len(items):,} false"]
        return Drawing([*cards, Card("other items", [name], "observed", "Others", others)])

    @cached_property
    def log_weights(self) -> np.ndarray:
        """The log prior, up to the constant of `empty`: that, without P(every item false)."""
        empty, usual, lift = self.tables
        plain = np.logaddexp(0, usual)
        lifted = np.logaddexp(0, usual[lift.indices] + lift.data) - plain[lift.indices]
        return empty + len(self.names) * plain + np.bincount(lift.indices, lifted, len(usual))


@dataclass(slots=True, repr=False)
class NaiveBayesPlan(Described):
    """Start from the product with all false, which is known, and swap in each true item."""

    network: NaiveBayes
    items: np.ndarray
    likelihood: np.ndarray | None
    wish: Wish[Any]

    def log_joint(self) -> np.ndarray:
        empty, usual, lift = self.network.tables
        rows = lift[self.items]
        joint = empty + len(self.items) * usual + np.bincount(rows.indices, rows.data, len(empty))
        with np.errstate(divide="ignore"):
            return joint if self.likelihood is None else joint + np.log(self.likelihood)

    def run(self) -> Any:
        joint, name = self.log_joint(), self.network.cause.name
        total = np.logaddexp.reduce(joint)
        if isinstance(self.wish, Probability):
            return float(total - np.logaddexp.reduce(self.network.log_weights)) / math.log(10)
        if total == -math.inf:
            raise ImpossibleEvidenceError(f"the likelihood rules out every state of {name!r}")
        posterior = np.exp(joint - total)
        if not isinstance(self.wish, Best):
            return {name: posterior}
        best = np.argsort(-joint, kind="stable")[: self.wish.k].tolist()
        return [Assignment({name: i}, float(posterior[i])) for i in best if joint[i] > -math.inf]

    def contrast(self) -> tuple[str, str, list[int], np.ndarray]:
        """The two likeliest states, and the true items by how much they tell between those.

        Each item has log10 of its odds under the first state over those under the second.
        """
        pair = np.resize(np.argsort(-self.log_joint(), kind="stable"), 2)
        _, usual, lift = self.network.tables
        odds = lift[self.items][:, pair].toarray() + usual[pair]
        ratios = (odds[:, 0] - odds[:, 1]) / math.log(10)
        strongest, states = np.argsort(-abs(ratios), kind="stable"), self.network.cause.states
        return states[pair[0]], states[pair[1]], self.items[strongest].tolist(), ratios[strongest]

    def __str__(self) -> str:
        cause, names = self.network.cause, self.network.names
        lines = [
            f"Network: {cause.name}, with {len(cause):,} states, over {len(names):,} Booleans.",
            f"Plan: start from the known product with all false, swap in the {len(self.items):,} "
            f"that are true, and normalize over {cause.name}.",
        ]
        if self.likelihood is not None:
            lines.append(f"Other evidence gives {cause.name} a likelihood.")
        if len(cause) > 1 and len(self.items):
            first, second, items, ratios = self.contrast()
            lines.append(f"  {'log10':>9}  for {first} over {second}")
            shown, rest = zip(items[:MOST_SHOWN], ratios, strict=False), ratios[MOST_SHOWN:]
            lines += [f"  {ratio:9.4f}  {names[item]}" for item, ratio in shown]
            if len(rest):
                lines.append(f"  {rest.sum():9.4f}  the other {len(rest):,} that are true")
        return "\n".join(lines)
