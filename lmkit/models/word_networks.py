"""One sentence under the set, bag, bigram and trigram networks that a single model holds.

A lower order is the model with its context cut short: what it backs off to. In the set, a word is
present as often as the bag draws it before the sentence's end.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmkit.display.drawing import Card, Drawing
from lmkit.display.layout import Layout
from lmkit.engine.chain.cards import observed_cards
from lmkit.engine.chain.classes import Members, as_member, power_of_ten, with_members
from lmkit.engine.plate import Plate
from lmkit.engine.query import Probability, Query
from lmkit.engine.table import log10
from lmkit.models.language_model import Guess, LanguageModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import END, START, UNKNOWN
from lmkit.text.tokens.vocabulary import MARKS

AROUND = 12  # the words that are drawn on either side of the chosen one
NAMES = {1: "bag", 2: "bigram", 3: "trigram"}


class WordNetwork(NamedTuple):
    name: str
    is_derived: bool  # it is not the one that the model scores with
    log10: float  # of the whole sentence
    cards: dict[str, Card]
    layout: Layout
    chosen: str | None  # the chosen token's card. A set has none for the sentence's end


class WordNetworks:
    """A token is named by its sentence and its place there, as in `score_tokens`."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.chain = model, model.chain

    def around(self, text: str, sentence: int, place: int) -> list[WordNetwork]:
        """The set, and then each order up to three that the model has, and its own."""
        members, order = self._sentence(text, sentence, place), self.chain.order
        drawn = range(max(place + 1 - AROUND, 1), place + 2 + AROUND)
        orders = sorted({min(each, order) for each in NAMES} | {order})
        chains = [self._chain(members, each, drawn, place + 1) for each in orders]
        return [self._set(members, drawn, place + 1), *chains]

    def expected(self, text: str, sentence: int, place: int, allow_offensive: bool) -> list[Guess]:
        """The likeliest tokens in that place, each with the factor that it would have had."""
        context = self._sentence(text, sentence, place).values[: place + 1].tolist()
        allowed = self.model.any_from(UNKNOWN, allow_offensive)
        row = self.chain.next_row(np.array(context, np.int32))
        total = float(row @ allowed if isinstance(allowed, np.ndarray) else row.sum())
        guesses = self.model.predict_after(context, 5, allow_offensive)
        return [Guess(word, total * posterior) for word, posterior in guesses]

    def _sentence(self, text: str, sentence: int, place: int) -> Members:
        members = self.model.members(text)
        bounds = [*np.flatnonzero(members.values == START).tolist(), len(members.values)]
        if sentence + 1 >= len(bounds) or bounds[sentence] + place + 1 >= bounds[sentence + 1]:
            raise LmkitError(f"the text has no token {place} in a sentence {sentence}")
        own = slice(bounds[sentence], bounds[sentence + 1])
        return Members(members.values[own], members.log10[own], members.names[own])

    def _chain(self, members: Members, order: int, drawn: range, chosen: int) -> WordNetwork:
        ids = members.values
        ngrams = (ids[max(stop - order, 0) : stop] for stop in range(1, len(ids) + 1))
        factors = np.array([self.chain.values(ngram)[-1] for ngram in ngrams])
        every = with_members(observed_cards(self.chain.states, order, START, ids, factors), members)
        logs = log10(factors) + members.log10
        return WordNetwork(
            NAMES.get(order, f"{order}-gram"),
            order < self.chain.order or self.model.network is not self.chain,
            float(logs.sum()),
            *_in_a_row(_window(every, logs, order, drawn)),
            every[chosen - 1].name,
        )

    def _set(self, members: Members, drawn: range, chosen: int) -> WordNetwork:
        plate, states, ids = self._plate, self.chain.states, members.values
        near = {states[word] for word in ids[drawn.start : drawn.stop].tolist()}
        *present, absent = plate.draw(ids).cards.values()
        cards: dict[str, Card] = {card.title: card for card in present if card.title in near}
        shares = defaultdict[str, dict[str, float]](dict)  # by class, and then by member
        for place in np.flatnonzero(members.log10).tolist():
            shares[states[ids[place]]][members.names[place]] = members.log10[place]
        cards |= {name: as_member(cards[name], shares[name]) for name in near & shares.keys()}
        own = cards.get(states[ids[chosen]])
        far = [
            log + sum(shares[name].values())
            for name, state, log in plate.factors(ids)
            if state == "true" and name not in near
        ]
        if far:
            cards[""] = _cut("far", [], f"{len(far):,} more", far)
        return WordNetwork(
            "set",
            plate is not self.model.network,
            Query(plate, ids, Probability()).run() + sum(sum(c.values()) for c in shares.values()),
            *_in_a_row([*cards.values(), absent]),
            own.name if own else None,
        )

    @cached_property
    def _plate(self) -> Plate:
        if isinstance(self.model.network, Plate):
            return self.model.network
        bag = np.maximum(self.chain.next_row(np.empty(0, np.int32)), 1e-15, dtype=np.float64)
        presence = bag / (bag + bag[END])
        presence[[START, END]] = 1
        return Plate(presence, self.chain.states, START)


def _window(cards: list[Card], logs: np.ndarray, order: int, drawn: range) -> list[Card]:
    """A chain's drawn cards after the start, with one for all that are cut on either side."""
    first, stop = drawn.start, min(drawn.stop, len(logs))

    def parents(place: int) -> list[str]:
        reach = range(max(place - order + 1, 0), place)
        return list(dict.fromkeys(f"W{i}" if i >= first or not i else "earlier" for i in reach))

    window = [Card("W0", [], "observed", MARKS[START], ["1"])]
    if first > 1:
        window.append(_cut("earlier", parents(1), f"{first - 1:,} earlier", logs[1:first]))
    window += [cards[i - 1]._replace(parents=parents(i)) for i in range(first, stop)]
    if stop < len(logs):
        window.append(_cut("later", parents(stop), f"{len(logs) - stop:,} later", logs[stop:]))
    return window


def _cut(name: str, parents: list[str], title: str, logs: Iterable[float]) -> Card:
    """For tokens that are not drawn: the product of their factors."""
    return Card(name, parents, "pruned", f"… {title} …", ["together", power_of_ten(sum(logs))])


def _in_a_row(cards: list[Card]) -> tuple[dict[str, Card], Layout]:
    drawing = Drawing(cards, in_a_row=True)
    return drawing.cards, drawing.layout
