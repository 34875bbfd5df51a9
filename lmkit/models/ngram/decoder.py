"""Scores a word at a time, for decoders that extend many hypotheses."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from lmkit.engine.chain.automaton import Automaton
from lmkit.engine.chain.trie import ROOT
from lmkit.engine.table import log10
from lmkit.models.language_model import LanguageModel
from lmkit.runtime.errors import LmkitError, require_positive
from lmkit.runtime.memory import require_memory
from lmkit.text.tokens.chunks import END, START, UNKNOWN
from lmkit.text.tokens.numbered import IdTokenizer


class Decoder:
    """A state is a plain number that holds only as much of the past as the model can use.

    Hypotheses in equal states have the same future, and so can be merged. `start` is the state
    after the sentence mark, and `empty` that of knowing nothing about what came before.
    With a model of ids or subwords, an id is the token's own number.
    """

    empty: Any = ROOT

    def __init__(self, model: LanguageModel) -> None:
        if model.network is not model.chain:
            raise LmkitError("a set of words has no next word; train an n-gram model")
        self._model, self.automaton = model, self._automaton_of(model.chain.table)
        # `lmkit.kenlm` calls `step` itself, with a token's place in the vocabulary.
        self.step = self.automaton.stepper()
        self.places: dict[Any, int] = model.places
        self._fold, self._numbered = model.vocabulary.fold, {}
        if isinstance(model.tokenizer, IdTokenizer):
            tokens = model.tokenizer.numbered(model.vocabulary).items()
            self._numbered = {number: self.places.get(token, UNKNOWN) for number, token in tokens}
            self.places = self.places | self._numbered
        self.start = self.step(self.empty, START)[1]
        self._whole: dict[Any, int] = self.places  # the tokens that stand for one word each
        if model.has_classes and model.tokenizer.has_shapes:
            self._whole = {word: place for word, place in self.places.items() if "0" not in word}

    def _automaton_of(self, table: Any) -> Any:
        return Automaton.of(table)

    def advance(self, state: int, token: str | int) -> tuple[float, int]:
        """log10 of the probability of one token in a state, and the state after it."""
        try:
            if place := self._whole.get(token):
                return self.step(state, place)
            place, share = self._unlisted(token)
            log10, state = self.step(state, place)
            return log10 + share, state
        except (TypeError, ValueError, IndexError, OverflowError, SystemError):  # from unboxing
            raise _misused(state, token) from None

    def finish(self, state: int) -> float:
        """log10 of the probability that the sentence ends in a state."""
        return self.advance(state, self._model.vocabulary[END])[0]

    def advance_many(self, states: Any, ids: Any) -> tuple[np.ndarray, np.ndarray]:
        """`advance` for arrays, which are broadcast. Tokens are ids from `vocabulary.ids`.

        An id has no letters, so that of a class gets the whole class's probability.
        """
        states = np.asarray(states)
        ids = self._words(np.asarray(ids))
        own = np.shape(self.empty)
        try:
            shape = np.broadcast_shapes(states.shape[: states.ndim - len(own)], ids.shape)
            states = np.broadcast_to(self._checked(states), shape + own).astype(np.int64)
        except ValueError:
            raise LmkitError("give as many states as ids, or one of either") from None
        ids = np.broadcast_to(ids, shape).ravel()
        chances, after = self.automaton.advance(states.reshape(-1, *own), ids)
        return log10(chances).reshape(shape), after.reshape(shape + own)

    def row(self, state: int, size: int | None = None) -> np.ndarray:
        """log10 of the probability of every next token, by id, in single precision.

        A model of ids knows only the largest that it has seen; `size` gives the row another length.
        """
        self.finish(state)  # which checks it
        with np.errstate(divide="ignore"):
            row = np.log10(self._model.chain.next_row(self._history(state)))
        if size is None:
            return row.take(self._by_number[:-1]) if self._numbered else row
        require_memory(16 * require_positive("size", size), "ask for a shorter row")
        return row.take(self._words(np.arange(size)))

    def words(self, state: int) -> tuple[str, ...]:
        """The tokens that a state remembers."""
        self.finish(state)  # which checks it
        return tuple(self._model.vocabulary[i] for i in self._history(state))

    @cached_property
    def stored_length(self) -> Callable[[Any, int], int]:
        """Of the n-gram behind a `step`, whose arguments it does not check again."""
        return self.automaton.measurer()

    def _history(self, state: Any) -> np.ndarray:
        trie, nodes = self._model.chain.table.trie, np.array([state])
        [length] = trie.lengths(nodes).tolist()
        return trie.ngrams(length, nodes)[0].astype(np.int32)

    def _checked(self, states: np.ndarray) -> np.ndarray:
        return require_within(states, 0, self._model.chain.table.trie.context_count)

    def _words(self, ids: np.ndarray) -> np.ndarray:
        """Places in the vocabulary, for the caller's ids."""
        if not self._numbered:
            return require_within(ids, 0, len(self._model.vocabulary))
        return self._by_number.take(require_within(ids, 0, 2**63).astype(np.int64), mode="clip")

    @cached_property
    def _by_number(self) -> np.ndarray:
        """The last entry stands for all larger numbers."""
        size = max(self._numbered) + 2
        require_memory(8 * size, "give the tokens smaller ids")
        places = np.full(size, UNKNOWN, np.intp)
        places[list(self._numbered)] = list(self._numbered.values())
        return places

    def _unlisted(self, token: Any) -> tuple[int, float]:
        """The place of a token that is not listed as it is written, and log10 of its share."""
        if self._numbered and isinstance(token, Integral) and int(token) >= 0:
            return UNKNOWN, 0.0
        if not isinstance(token, str):
            raise TypeError
        folded = self._fold(token) if self._fold else token
        if (place := self._whole.get(folded)) or not self._model.has_classes:
            return place or UNKNOWN, 0.0
        shares = self._model.new_words.shares(token, folded).tolist()
        return self.places.get(folded, UNKNOWN), sum(shares)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._model, "decoder")


def require_within(numbers: np.ndarray, least: int, limit: int) -> np.ndarray:
    if numbers.size and not (
        numbers.dtype.kind in "iu" and least <= int(numbers.min()) <= int(numbers.max()) < limit
    ):
        raise LmkitError("expected states from this decoder, and ids from its vocabulary")
    return numbers


def _misused(state: Any, token: Any) -> LmkitError:
    return LmkitError(
        f"expected a state from this decoder and a token, not {state!r:.40} and {token!r:.40}"
    )
