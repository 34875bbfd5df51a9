"""What a typed word may have been meant as, and how hard to search for that.

A word's confusion set is an array of OPTION, whose first row keeps the word as it was typed.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from lmkit.channel.context.english import EnglishContext
from lmkit.channel.corrector.evidence.bridges import empty_bridges
from lmkit.channel.corrector.evidence.confusion import NO_FORMS, Request, confusion_set
from lmkit.channel.corrector.evidence.features import AS_NEW, KEPT, NO_ENTRY, OPTION
from lmkit.channel.corrector.evidence.proposals import Knowledge
from lmkit.channel.corrector.evidence.scanner import REMEMBERED, Piece, folded
from lmkit.channel.lexicon.language import REGULAR, Attested, Language
from lmkit.channel.lexicon.search import Beam
from lmkit.channel.lexicon.usage import spread_of
from lmkit.channel.lexicon.words import (
    LISTED,
    NEAR,
    NEAR_WORDS,
    OFFENSIVE,
    PROPER,
    REGIONAL,
    WITHHELD,
    Lexicon,
    marked,
)
from lmkit.engine.sequences.lattice import EMPTY
from lmkit.runtime.handles import held
from lmkit.runtime.kernels import bound, read_only
from lmkit.text.tokens.chunks import UNKNOWN
from lmkit.text.tokens.hunspell import Hunspell

NOWHERE = Beam(0, 0.0, 0.0)
FAR_WORDS = 12
FARTHER = Beam(64, 6.0, 12.0)  # if the language's `far` finds nothing convincing
THOROUGH = Beam(300, 7.0, 16.0)
CONVINCING = 3.0  # the cost of the best word's edits
UNSUSPECTED = -1.5  # the log10 odds of a typo, below which an attested word needs no far search
VERY_REGULAR = 0.2  # the reliability of an alternation, such as the plural
TYPO_IN_TRAINING = -3.5  # log10 of the chance that such a word of the model's is meant all the same


class Candidates:
    """The confusion sets of one language. `personal` holds the user's own words."""

    def __init__(
        self,
        language: Language,
        personal: Lexicon | None,
        allow_offensive: bool,
        dictionaries: Sequence[Hunspell] = (),
        context: EnglishContext | None = None,
    ) -> None:
        self.dictionaries = dictionaries
        language.adopt(dictionaries)
        self.language, self.lexicon, self.personal = language, language.lexicon, personal
        self.far = language.far
        self.barred = WITHHELD | (0 if allow_offensive else OFFENSIVE)
        self.of = lru_cache(REMEMBERED)(self._of_piece)
        self._of_word = lru_cache(REMEMBERED)(self._confusion_set)
        example = Request(marked(""), 0, True, NOWHERE, 0, 0, 0)
        self._rows = bound(confusion_set, self.lexicon.arrays, example)
        if personal:
            self._own_rows = bound(confusion_set, personal.arrays, example)
        self.context = context
        self.slips = self._slips(context.small_words) if context else b""
        known, articles = read_only(np.zeros(0, np.int64)), read_only(np.zeros(0, np.float32))
        if context:
            known, articles = context.network.embeddings.known, context.articles
        chain, lexicon = language.model.chain, self.lexicon.arrays
        small_words = max(len(self.slips) // OPTION.itemsize - 1, 0)
        bridges = empty_bridges(len(language.surprisal), small_words)
        self.knowledge = held(
            Knowledge(chain.table, chain.order - 1, lexicon, self.barred, known, articles, bridges)
        )

    def of_all(self, pieces: list[Piece]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each and then the `slips`, and where each of those starts."""
        sets = list(map(self.of, pieces))
        starts = np.fromiter(accumulate(map(len, sets), initial=0), np.int64) // OPTION.itemsize
        return np.frombuffer(b"".join([*sets, self.slips]), OPTION), starts

    def alone(self, typed: str, k: int) -> np.ndarray:
        """The edits of a word that is known to be wrong, from a thorough search."""
        rows = self._search(self.language.entry_of(folded(typed)), 0, False, THOROUGH, k)[1:]
        rows["shorn"] = 0
        rows["lower_for_name"] = typed.islower() & (rows["flags"] & PROPER != 0)
        return rows

    def is_offered(self, entry: int, flags: int) -> bool:
        """Whether an option is an edit, and not to a typo that the training text holds."""
        return entry != KEPT and bool(flags & LISTED or self.language.is_offered(entry))

    def is_rejected(self, piece: Piece) -> bool:
        """Whether the language has a dictionary, and a word is neither in that nor the user's own."""
        if not self.language.orthography or isinstance(piece, int) or self._is_in_dictionary(piece):
            return False
        word = folded(piece)
        is_own = self.personal and (
            self.personal.number(word) or self._is_formed_from_personal(word)
        )
        return len(word) > 1 and not is_own and not self.language.is_foreign(word)

    def _is_in_dictionary(self, typed: str) -> bool:
        return any(typed in dictionary for dictionary in self.dictionaries)

    def text(self, rows: np.ndarray, first: int, typed: str) -> str:
        """That of an edit, with the capitals that were typed."""
        entries = rows["entry"][first : first + rows["words"][first]].tolist()
        if entries[-1] in (KEPT, NO_ENTRY):  # a word is put before the typed one, or that goes
            return f"{self._form(entries[0])} {typed}" if entries[1:] else ""
        return self.language.in_case_of(typed, " ".join(map(self._form, entries)))

    def _form(self, entry: int) -> str:
        if self.personal and entry >= len(self.lexicon.words):
            return self.personal.words.forms[entry - len(self.lexicon.words)]
        return self.lexicon.words.forms[entry]

    def _slips(self, small_words: list[str]) -> bytes:
        """The options that any word may have: none in place of a repeat, or another before it."""
        rows = np.zeros(1, OPTION)
        rows["doubled"], rows["token"], rows["words"], rows["flags"] = 1, EMPTY, 1, LISTED
        for word, number in zip(
            small_words, self.lexicon.numbers(" ".join(small_words)), strict=True
        ):
            row = self._search(word, number, True, NOWHERE, 0)
            row["dropped"], row["entry"], row["words"] = 1, number, 2
            rows = np.concatenate([rows, row[row["token"] != UNKNOWN]], dtype=OPTION)
        rows["is_real"] = rows["grammar_rate"] = 1
        return rows.tobytes()

    def _of_piece(self, piece: Piece) -> bytes:
        if isinstance(piece, int):
            return self._of_token(piece)
        word = folded(piece)
        is_lower = piece == word
        if not (self.personal and self.personal.number(word)):
            word = self.language.entry_of(word)
        found = self._of_word(word, is_lower)
        is_doubted = self.dictionaries and not np.frombuffer(found, OPTION)[0]["is_real"]
        if is_doubted and self._is_in_dictionary(piece):
            number = self.lexicon.number(word)
            return self._of_non_word(word, number, is_lower, is_exempt=True).tobytes()
        return found if is_lower or self.language.code == "en" else self._in_capitals(piece, found)

    def _of_token(self, token: int) -> bytes:
        """One that is only context."""
        kept, surprisal = np.zeros(1, OPTION)[0], self.language.surprisal[token]
        kept["token"], kept["key"], kept["entry"], kept["words"] = token, token, KEPT, 1
        kept["is_real"] = 1
        kept["surprisal_of_token"] = surprisal
        kept["foreign"] = -min(surprisal, 4)
        return kept.tobytes()

    def _in_capitals(self, typed: str, found: bytes) -> bytes:
        """Capitals hide differences: `ΔΡΟΜΟΣ` is `δρόμος`, and `STRASSE` is `Straße`."""
        rows = np.frombuffer(found, OPTION)
        for entry in () if rows[0]["is_real"] else rows["entry"][rows["words"] == 1][1:].tolist():
            if self.language.in_case_of(typed, form := self._form(entry)) == typed:
                return self._of_word(folded(form), False)
        return found

    def _confusion_set(self, word: str, is_lower: bool) -> bytes:
        language = self.language
        if self.personal and (number := self.personal.number(word)):
            rows = self._own_rows(Request(marked(word), number, True, NOWHERE, 0, 0, 0))
            rows[0]["is_personal"] = True
        elif (number := self.lexicon.number(word)) and language.is_right(number, is_lower):
            token, _, _, flags = self.lexicon.fields(number)
            # The model cannot speak for a word that it lacks.
            stands = token == UNKNOWN or flags & (OFFENSIVE | REGIONAL) or language.is_foreign(word)
            stands = stands or (len(word) == 1 and word != "a")
            rows = self._search(word, number, True, NOWHERE if stands else NEAR, NEAR_WORDS)
            if is_lower and self.context and word in self.context.capitals:
                rows = rows[[0, 0, *range(1, len(rows))]]
                rows[1]["entry"], rows[1]["capital"], rows[1]["grammar_rate"] = number, 1, 1
        else:
            rows = self._of_non_word(word, number, is_lower)
        rows[0]["foreign"] = language.foreign_chance(word, number, rows[0]["foreign"])
        return rows.tobytes()

    def _of_non_word(
        self, word: str, number: int, is_lower: bool, is_exempt: bool = False
    ) -> np.ndarray:
        language, attested = self.language, self.language.attested(word)
        is_exempt |= len(word) == 1 or language.is_foreign(word) or language.is_obscene(word)
        if is_exempt or language.is_variant(word) or self._is_formed_from_personal(word):
            rows = self._search(word, number, True, NOWHERE, 0)
        elif attested and attested.suspicion < UNSUSPECTED and not is_lower:  # a known name
            rows = self._search(word, number, False, NEAR, NEAR_WORDS)
        else:
            rows = self._search(word, number, False, self.far, FAR_WORDS)
            is_explained = len(rows) > 1 and (
                0 < rows[1]["cost"] < CONVINCING or rows[1]["one_edit"]
            )
            if not is_explained and len(word) > 4 and (is_lower or not attested):
                rows = self._search(word, number, False, FARTHER, FAR_WORDS)
        if number and language.is_misspelling(number):
            rows[0]["share"] += TYPO_IN_TRAINING
        elif attested or not number:  # any other is a loan, which the model's share speaks for
            self._describe_new(rows[0], word, attested)
        rows["shorn"] *= rows[0]["regular"]
        return rows

    def _describe_new(self, kept: np.void, word: str, attested: Attested | None) -> None:
        """The features of keeping a word give its whole probability out of context."""
        language = self.language
        kept["share"], kept["foreign"] = kept["surprisal_of_token"] + language.novelty, AS_NEW
        kept["length"], kept["letters"] = len(word), language.letters.score(word)
        inflected, prefixed = language.formation(word)
        kept["inflected"] = math.log10(1 + 100 * inflected)
        kept["regular"] = inflected > VERY_REGULAR
        kept["prefixed"] = math.log10(1 + 1000 * prefixed)
        kept["attested" if attested else "new"] = 1
        if attested:
            kept["attested_surprisal"], kept["attested_suspicion"], kept["listed"] = attested
        elif language.code == "en":
            kept["spread"] = math.log2(max(spread_of(word), 1))

    def _is_formed_from_personal(self, word: str) -> bool:
        if not (personal := self.personal):
            return False
        inflected, prefixed = self.language.morphology.formation(
            word, lambda words: set(filter(personal.number, words))
        )
        return inflected > REGULAR or prefixed > REGULAR / 10

    def _forms(self, word: str) -> tuple[np.ndarray, np.ndarray]:
        rivals, costs = self.context.rivals.of(word) if self.context else ("", NO_FORMS[1])
        return (self.lexicon.words.encode(rivals)[1:-1], costs) if rivals else NO_FORMS

    def _search(self, word: str, number: int, is_real: bool, beam: Beam, k: int) -> np.ndarray:
        if beam.cost > 3 + len(word):  # past that, anything would explain anything
            beam = Beam(beam.states, beam.width, 3.0 + len(word))
        barred = self.barred | REGIONAL * is_real  # either side's spelling is right
        forms = self._forms(word) if is_real and beam.states else NO_FORMS
        request = Request(marked(word), number, is_real, beam, k, barred, 0, forms)
        rows = self._rows(request)
        if not number:
            rows[0]["surprisal_of_token"] = self.language.surprisal[UNKNOWN]
        if self.personal and beam.states:
            request = request._replace(
                number=0, first_entry=len(self.lexicon.words), forms=NO_FORMS
            )
            own = self._own_rows(request)[1:]
            rows = np.concatenate([rows, own])
        return rows
