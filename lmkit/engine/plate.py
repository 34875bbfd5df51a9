"""A network of one repeated slice and no edges: a Boolean for each item, true if it is present."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmkit.display.drawing import Card, Drawing
from lmkit.display.tables import Described
from lmkit.engine.query import Batch, Plan, Probability, Wish
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import BOOLEAN, Variable
from lmkit.runtime.errors import LmkitError


class Plate:
    """Evidence lists the items that are true, and so observes all of the others as false.

    It has the form that a `Chain` takes: an array of lists, each opened by the mark `start`, or a
    `Batch` of those. An item whose `presence` is 1 is certain, and adds nothing.
    """

    def __init__(self, presence: np.ndarray, names: Sequence[str], start: int) -> None:
        self.presence, self.names, self.start = presence, names, start
        uncertain = presence < 1
        self.log_present = np.log10(presence)
        self.log_absent = np.log10(1 - presence, where=uncertain, out=np.zeros(len(presence)))
        self.log_empty = float(self.log_absent.sum())

    def plan(self, evidence: np.ndarray | Batch, wish: Wish[Any]) -> Plan[Any]:
        if not isinstance(wish, Probability):
            raise LmkitError("every variable is observed, so only Probability can be asked")
        return PlatePlan(self, evidence)

    def factors(self, items: np.ndarray) -> Iterator[tuple[str, str, float]]:
        """For each list: each true item and then all the others, with a state and a log10."""
        variables = int(np.count_nonzero(self.presence < 1))
        for listed in np.split(items, np.flatnonzero(items == self.start))[1:]:
            true = [item for item in dict.fromkeys(listed.tolist()) if self.presence[item] < 1]
            yield from ((self.names[item], "true", self.log_present[item]) for item in true)
            rest = self.log_empty - self.log_absent[true].sum()
            yield f"all of the other {variables - len(true):,}", "false", rest

    def describe(self, evidence: np.ndarray | Batch) -> str:
        return "Batch" if isinstance(evidence, Batch) else " ".join(self.names[i] for i in evidence)

    def draw(self, evidence: np.ndarray | Batch, _names: tuple[str, ...] = ()) -> Drawing:
        if isinstance(evidence, Batch):
            raise LmkitError("a batch cannot be drawn; pose one text")
        cards = (
            Card(str(place), (), "observed", name, [f"= {state}", f"{10**log10:.3g}"])
            for place, (name, state, log10) in enumerate(self.factors(evidence))
        )
        return Drawing(cards, in_a_row=True)

    def unroll(self) -> list[TableFactor]:
        """The factor of every Boolean, to build a general network from."""
        return [
            TableFactor(Variable(name, BOOLEAN), (), np.array([1 - present, present]))
            for name, present in zip(self.names, self.presence, strict=True)
        ]


@dataclass(slots=True, repr=False)
class PlatePlan(Described):
    """Start from the product with all false, which is known, and swap in each true item."""

    plate: Plate
    evidence: np.ndarray | Batch

    @property
    def items(self) -> np.ndarray:
        return self.evidence.values if isinstance(self.evidence, Batch) else self.evidence

    def shares(self) -> np.ndarray:
        """What each listed item adds to the log10: nothing, if it was listed before."""
        plate, items = self.plate, self.items
        opens = items == plate.start
        _, firsts = np.unique(np.cumsum(opens) * len(plate.presence) + items, return_index=True)
        shares = np.zeros(len(items))
        shares[firsts] = plate.log_present[items[firsts]] - plate.log_absent[items[firsts]]
        shares[opens] = plate.log_empty
        return shares

    def run(self) -> Any:
        if not isinstance(self.evidence, Batch):
            return float(self.shares().sum())
        lengths = np.diff(self.evidence.offsets)
        return np.bincount(np.repeat(np.arange(len(lengths)), lengths), self.shares(), len(lengths))

    def __str__(self) -> str:
        plate = self.plate
        variables = int(np.count_nonzero(plate.presence < 1))
        lines = [
            f"Network: {variables:,} independent Booleans, each true if its word is present.",
            "Plan: every variable is observed, so multiply the factors.",
            f"  {'log10':>9}  factor",
        ]
        for name, state, log10 in plate.factors(self.items):
            lines.append(f"  {log10:9.4f}  P({name} = {state})")
        return "\n".join(lines)
