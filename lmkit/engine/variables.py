"""Variables, and the conditional distributions that relate them."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lmkit.runtime.errors import LmkitError

BOOLEAN = ("false", "true")
# Names of a true state, each with that of its false one.
OPPOSITES = {
    "true": "false",
    "t": "f",
    "yes": "no",
    "y": "n",
    "on": "off",
    "present": "absent",
    "1": "0",
}
MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Variable:
    """A name that takes one of finitely many states."""

    name: str
    states: Sequence[str]

    def __len__(self) -> int:
        return len(self.states)

    def number(self, state: object) -> int:
        """A state's place, from that or from its name. Case matters only if it tells two apart."""
        if isinstance(state, str):
            if state in self.states:
                return self.states.index(state)
            alike = [i for i, each in enumerate(self.states) if each.casefold() == state.casefold()]
            if len(alike) == 1:
                return alike[0]
        # By name, since True is the number 1, which may well be the state "false".
        elif isinstance(state, bool | np.bool_):
            names = [each.lower() for each in self.states] if len(self) == 2 else []
            for true, false in OPPOSITES.items():
                if {true, false} == set(names):
                    return names.index(true if state else false)
        elif isinstance(state, int | np.integer) and 0 <= state < len(self):
            return int(state)
        raise LmkitError(
            f"{self.name!r} has no state {state!r}; give one of {listing(self.states)}"
        )


class Factor(Protocol):
    """P(child | parents), in whatever form keeps it small."""

    @property
    def child(self) -> Variable: ...

    @property
    def parents(self) -> tuple[Variable, ...]: ...

    def dense(self) -> np.ndarray:
        """The whole table: an axis for each parent, then one for the child."""


def require_items(items: np.ndarray, count: int) -> None:
    """Evidence that lists items by number must name only those that there are."""
    if len(items) and not 0 <= items.min() <= items.max() < count:
        raise LmkitError(f"the items are numbered from 0 to {count - 1}")


def listing(names: Collection[str]) -> str:
    listed = ", ".join(map(repr, itertools.islice(names, MOST_LISTED))) or "nothing"
    more = len(names) - MOST_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def setting(variables: Sequence[Variable], place: int) -> str:
    """The combination of states at a place in a table over the variables: `flu=true, age=old`."""
    states = np.unravel_index(place, [len(variable) for variable in variables]) if variables else ()
    return ", ".join(f"{v.name}={v.states[int(i)]}" for v, i in zip(variables, states, strict=True))
