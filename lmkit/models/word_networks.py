"""One sentence under the set, bag, bigram and trigram networks that a single model holds.

A lower order is the model with its context cut short: what it backs off to. In the set, a word is
present as often as the bag draws it before the sentence's end.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmkit.display.drawing import Card, Drawing
from lmkit.display.layout import Layout
from lmkit.engine.chain.cards import observed_cards
from lmkit.engine.chain.classes import Members, as_member, with_members
from lmkit.engine.plate import Plate
from lmkit.engine.query import Probability, Query
from lmkit.engine.table import log10
from lmkit.models.language_model import Guess, LanguageModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import END, START, UNKNOWN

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
        cards = every[drawn.start - 1 : drawn.stop - 1]
        names = {card.name for card in cards}
        cards = [c._replace(parents=[p for p in c.parents if p in names]) for c in cards]
        return WordNetwork(
            NAMES.get(order, f"{order}-gram"),
            order < self.chain.order or self.model.network is not self.chain,
            float(log10(factors).sum() + members.log10.sum()),
            *_in_a_row(cards),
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


def _in_a_row(cards: list[Card]) -> tuple[dict[str, Card], Layout]:
    drawing = Drawing(cards, in_a_row=True)
    return drawing.cards, drawing.layout
