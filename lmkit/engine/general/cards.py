"""What a drawing shows of each node of a general network."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lmkit.display.drawing import MOST_BARS, Card, Role
from lmkit.engine.general.decisions import Decision, Utility
from lmkit.engine.general.graph import UNKNOWN
from lmkit.engine.general.pruning import BARREN, NEEDED
from lmkit.engine.top_k import largest
from lmkit.engine.variables import Factor


def cards(
    factors: Sequence[Factor],
    utilities: Sequence[Utility],
    states: np.ndarray,
    roles: np.ndarray,
    posteriors: Mapping[str, np.ndarray],
) -> Iterator[Card]:
    """`states` is the evidence on each variable, and `roles` what pruning made of its factor.

    An observation counts as pruned only if no factor that is needed holds it.
    """
    needed = [factor for factor, role in zip(factors, roles, strict=False) if role == NEEDED]
    held = {each.name for factor in needed for each in (factor.child, *factor.parents)}
    for factor, state, fate in zip(factors, states.tolist(), roles.tolist(), strict=False):
        name, notes = factor.child.name, ["decision"] * isinstance(factor, Decision)
        role: Role = "hidden" if state < 0 else "observed"
        if state != UNKNOWN:
            notes.append(f"= {factor.child.states[state]}" if state >= 0 else "with a likelihood")
        if name not in held:
            role = "pruned"
            notes.append("barren" if fate == BARREN else "d-separated")
        card = Card(name, [parent.name for parent in factor.parents], role, name, notes)
        is_asked = state < 0 and name in posteriors
        yield with_bars(card, factor.child.states, posteriors[name]) if is_asked else card
    for utility in utilities:
        parents = [parent.name for parent in utility.parents]
        yield Card(utility.name, parents, "hidden", utility.name, ["utility"])


def with_bars(card: Card, states: Sequence[Any], posterior: np.ndarray) -> Card:
    """A bar for each state, or for the likeliest few and for all the others together."""
    if len(states) <= MOST_BARS:
        return card._replace(bars=list(zip(map(str, states), posterior.tolist(), strict=True)))
    best = list(largest(posterior, MOST_BARS - 1))
    bars = [(str(states[state]), float(posterior[state])) for state in best]
    return card._replace(bars=[*bars, ("(others)", float(np.delete(posterior, best).sum()))])
