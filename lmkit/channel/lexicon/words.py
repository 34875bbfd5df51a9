"""The words that can be meant, what is known of each, and the search among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.lexicon import search
from lmkit.channel.lexicon.edit_model import CLOSE, OPEN
from lmkit.channel.lexicon.search import Beam, RuleTable, Spellings
from lmkit.engine.chain.trie import Trie
from lmkit.formats.model_file import Contents
from lmkit.runtime.kernels import read_only
from lmkit.text.tokens.chunks import FIRST_WORD, UNKNOWN, Strings
from lmkit.text.tokens.vocabulary import Vocabulary

# What is known of an entry.
LISTED = 1  # a word list vouches for it
OFFENSIVE = 2
REGIONAL = 4  # one side of the Atlantic spells it otherwise
PROPER = 8  # it is usually written with a capital
MAY_BE_NAME = 16
WITHHELD = 32  # never offered
FAMILIAR = 64  # in the word list's ten thousand commonest
OBSCURE = 128

NEAR, NEAR_WORDS = Beam(10, 4.5, 4.0), 8  # for a right word, seldom a far miss of another
UNSOUGHT = 10  # added to the surprisal of a withheld word, so that it draws no search
PIECE_COST = 2.0  # added to each word's surprisal in choosing where spaces may be missing


class Columns(NamedTuple):
    """The fields of every entry, by its number."""

    token: np.ndarray  # what the model takes it for, which may be the unknown word
    share: np.ndarray  # P(entry | token)
    surprisal: np.ndarray  # -log10 P(entry), without a context
    flags: np.ndarray
    sound: np.ndarray  # the same for words that are pronounced alike; 0 if it is not known


class Nearby(NamedTuple):
    """What a NEAR search finds for each right word of the model, if that was worked out ahead."""

    first: np.ndarray  # of each entry's finds, and one more
    number: np.ndarray
    cost: np.ndarray


_NONE_NEARBY = Nearby(np.zeros(1, np.int32), np.zeros(0, np.int32), np.zeros(0))


class LexiconArrays(NamedTuple):
    """A lexicon, for kernels."""

    strings: Strings
    columns: Columns
    spellings: Spellings
    rules: RuleTable
    nearby: Nearby
    piece_prices: np.ndarray  # of each entry, as one of several words that were run together


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: Vocabulary
    columns: Columns
    spellings: Spellings
    rules: RuleTable
    nearby: Nearby

    @classmethod
    def of(
        cls,
        words: list[str],
        forms: Sequence[str],
        columns: Columns,
        rules: RuleTable,
        ahead: Contents | None = None,
    ) -> "Lexicon":
        """From distinct, sorted words. The first numbers go to the marks, which are never offered.

        `ahead` has their hash table and `Nearby`, if those were worked out before.
        """
        marks: tuple[np.generic, ...] = (
            np.int32(UNKNOWN),
            np.float64(1),
            np.float32(np.inf),
            np.uint8(WITHHELD),
            np.int32(0),
        )
        padded = (
            read_only(np.append(np.full(FIRST_WORD, mark), column.astype(mark.dtype)))
            for mark, column in zip(marks, columns, strict=True)
        )
        columns = Columns(*padded)
        sought = columns.surprisal + UNSOUGHT * (columns.flags & WITHHELD > 0)
        spellings = Spellings.of(words, sought, FIRST_WORD)
        known = ahead.arrays if ahead else _NONE_NEARBY._asdict()
        vocabulary = Vocabulary.of(words, forms, slots=known.get("slots"))
        nearby = Nearby(*(read_only(known[name]) for name in Nearby._fields))
        return cls(vocabulary, columns, spellings, rules, nearby)

    def only_modelled(self) -> "Lexicon":
        """The same words, of which only the model's own are sought and offered."""
        columns = Columns(*(column[FIRST_WORD:] for column in self.columns))
        columns = columns._replace(flags=columns.flags | WITHHELD * (columns.token == UNKNOWN))
        words, forms = (list(each)[FIRST_WORD:] for each in (self.words, self.words.forms))
        return Lexicon.of(words, forms, columns, self.rules)

    def numbers(self, words: str) -> list[int]:
        """The number of each of some folded words between spaces; 0 for one that is not here."""
        return self.words.encode(words).tolist()[1:-1]

    def number(self, word: str) -> int:
        return int(self.words.encode(word)[1]) if word else 0

    def flags(self, number: int) -> int:
        return self.fields(number)[-1]

    def fields(self, number: int) -> tuple[int, float, float, int]:
        """An entry's token, the log10 of its share, its surprisal and its flags."""
        token, share, surprisal, flags, _ = self._views
        return token[number], math.log10(share[number]), surprisal[number], flags[number]

    def similar(self, word: str, beam: Beam, k: int) -> list[tuple[float, int, float]]:
        """The likeliest entries for a typed word, itself included: scores, numbers, edit costs."""
        return search.similar(self.spellings, self.rules, marked(word), beam, k)

    def pieces(self, word: str) -> list[int]:
        """The entries that a word is likeliest to be run together from, if any."""
        return search.pieces(self.spellings, self.arrays.piece_prices, marked(word), math.inf)

    @cached_property
    def arrays(self) -> LexiconArrays:
        parts = self.columns, self.spellings, self.rules, self.nearby, self._piece_prices()
        return LexiconArrays(self.words.strings, *parts)

    @cached_property
    def _views(self) -> list[Any]:
        return [column.data for column in self.columns]  # quicker to index than arrays

    def _piece_prices(self) -> np.ndarray:
        token, _, surprisal, flags, _ = self.columns
        lengths = self.words.words.stops - self.words.words.starts
        barred = (token == UNKNOWN) | (flags & (OFFENSIVE | WITHHELD) > 0)
        is_abbreviation = (lengths <= 2) & (surprisal > 1.5 + lengths)  # as most short entries are
        barred |= is_abbreviation
        return np.where(barred, np.inf, surprisal + PIECE_COST).astype(np.float32)

    def to_contents(self) -> Contents:
        trie, *others = self.spellings
        parts = {
            "words": self.words.to_arrays(),
            "columns": self.columns._asdict(),
            "trie": trie._asdict(),
            "spellings": dict(zip(Spellings._fields[1:], others, strict=True)),
            "rules": self.rules._asdict(),
            "nearby": self.nearby._asdict(),
        }
        return Contents.join(**{name: Contents({}, arrays) for name, arrays in parts.items()})

    @classmethod
    def from_contents(cls, contents: Contents) -> "Lexicon":
        parts = {name: contents.part(name).arrays for name in contents.facts}
        return cls(
            Vocabulary.from_arrays(parts["words"]),
            Columns(**parts["columns"]),
            Spellings(Trie(**parts["trie"]), **parts["spellings"]),
            RuleTable(**parts["rules"]),
            Nearby(**parts["nearby"]),
        )


def marked(word: str) -> np.ndarray:
    return search.code_points(OPEN + word + CLOSE)


def flags_of_form(word: str, form: str) -> int:
    return 0 if form == word or form.replace("’", "'") == word else PROPER | MAY_BE_NAME
