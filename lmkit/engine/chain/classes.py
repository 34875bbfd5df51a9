"""A class-based chain: a value may be a class, with a child that is the member which was seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.drawing import Card, Drawing
from lmkit.display.tables import Described
from lmkit.engine.chain.network import Chain, ProductPlan
from lmkit.engine.query import Batch, Probability, Wish
from lmkit.runtime.errors import LmkitError


class Members(NamedTuple):
    """Observed sequences of classes, and the member at each place."""

    classes: np.ndarray | Batch
    log10: np.ndarray  # P(member | class), which is certain where a class has one member
    names: Sequence[str] = ()  # a batch needs none

    @property
    def values(self) -> np.ndarray:
        return self.classes.values if isinstance(self.classes, Batch) else self.classes


@dataclass(frozen=True)
class ClassChain:
    chain: Chain
    child: str  # what a plan calls the members' factors

    def plan(self, evidence: Members, wish: Wish[Any]) -> "MembersPlan":
        if not isinstance(wish, Probability):
            raise LmkitError("every variable is observed, so only Probability can be asked")
        return MembersPlan(ProductPlan(self.chain, evidence.classes), evidence, self.child)

    def describe(self, evidence: Members) -> str:
        return " ".join(evidence.names) or "Batch"

    def draw(self, evidence: Members, names: tuple[str, ...] = ()) -> Drawing:
        cards = self.chain.draw(evidence.classes, names).cards.values()
        return Drawing(with_members(cards, evidence), in_a_row=True)


@dataclass(slots=True, repr=False)
class MembersPlan(Described):
    """A member's parent is observed too, so its factor is one more number in the product."""

    classes: ProductPlan
    evidence: Members
    child: str

    def run(self) -> Any:
        classes, log10, _ = self.evidence
        if isinstance(classes, Batch):  # no sequence is empty
            return self.classes.run() + np.add.reduceat(log10, classes.offsets[:-1])
        return self.classes.run() + float(log10.sum())

    def __str__(self) -> str:
        _, log10, names = self.evidence
        states, classes = self.classes.chain.states, self.evidence.values
        rows = (
            f"  {log10[place]:9.4f}  {self.child:<8} P({names[place]} | {states[classes[place]]})"
            for place in (np.flatnonzero(log10).tolist() if names else ())
        )
        return "\n".join([str(self.classes), *rows])


def with_members(cards: Iterable[Card], members: Members) -> list[Card]:
    """A chain's cards, where that of a class shows its member and both factors."""
    named = {card.name: card for card in cards}
    for place in np.flatnonzero(members.log10).tolist():
        card = named[f"W{place}"]
        named[card.name] = as_member(card, {members.names[place]: members.log10[place]})
    return list(named.values())


def as_member(card: Card, log10_by_name: dict[str, float]) -> Card:
    *notes, factor = card.notes
    shares = (f"× {power_of_ten(log10)}" for log10 in log10_by_name.values())
    notes = [*notes, f"{factor} as {card.title}", *shares]
    return card._replace(title=", ".join(log10_by_name), notes=notes)


def power_of_ten(log10: float) -> str:
    """A long member's, or a long product, is too small for a float."""
    if -np.inf < log10 <= -300:
        return f"{10 ** (log10 % 1):.3g}e{log10 // 1:.0f}"
    return f"{10**log10:.3g}"
