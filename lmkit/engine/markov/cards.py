"""What a drawing shows of a query on a Markov chain: some of its steps, in a row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lmkit.display.drawing import Card
from lmkit.engine.general.cards import with_bars

MOST_STEPS = 24


def step_cards(
    states: Sequence[Any],
    times: Sequence[int],
    seen: Mapping[int, np.ndarray | str],
    posteriors: Mapping[int, np.ndarray],
) -> Iterator[Card]:
    """A step has a likelihood, or the name of what it emitted. Steps left out share one card."""
    parents: list[str] = []
    before, shown = -1, [*times[: MOST_STEPS - 1], *times[MOST_STEPS - 1 :][-1:]]
    for time in shown:
        if time > before + 1:
            title = f"S{before + 1}" if time == before + 2 else f"{time - before - 1:,} steps"
            yield Card(f"before S{time}", parents, "hidden", title)
            parents = [f"before S{time}"]
        card, finding = Card(f"S{time}", parents, "hidden", f"S{time}"), seen.get(time)
        if isinstance(finding, str):
            card = card._replace(notes=[f"emits {finding}"])
        elif finding is not None and np.count_nonzero(finding) == 1:
            card = card._replace(role="observed", notes=[f"= {states[int(finding.argmax())]}"])
        elif finding is not None:
            card = card._replace(notes=["with a likelihood"])
        is_asked = time in posteriors and card.role == "hidden"
        yield with_bars(card, states, posteriors[time]) if is_asked else card
        before, parents = time, [card.name]


def long_run_cards(states: Sequence[Any], shares: np.ndarray) -> list[Card]:
    earlier = Card("earlier", [], "hidden", "S0, S1, ...")
    return [earlier, with_bars(Card("S", ["earlier"], "hidden", "In the long run"), states, shares)]
