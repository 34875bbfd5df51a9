"""A language whose words come from a frequency list, alone or in a mixed model.

Such a list folds case and `ß`, and counts misspellings as it counts words. So it only attests a
rare word, and the corrector weighs that against the commoner words that it may be a slip for.
"""

import unicodedata
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from lmkit.channel.lexicon.edit_model import EditModel
from lmkit.channel.lexicon.language import Attested, Language, word_tokens
from lmkit.channel.lexicon.morphology import Formation, Morphology
from lmkit.channel.lexicon.search import Beam
from lmkit.channel.lexicon.words import FAMILIAR, MAY_BE_NAME, OBSCURE, Lexicon
from lmkit.formats.cache import cached
from lmkit.formats.model_file import Contents
from lmkit.models.ngram.frequency_lists import CODES, ESZETT, FrequencyList
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.kernels import read_only
from lmkit.text.tokens.tokenizer import fold

COMMON, RARE, VERY_RARE = 4.0, 5.0, 6.0  # surprisals. A common word is right, whatever is near it
SUSPECT, MISSPELLED = -1.5, 0.0  # the suspicions above which a word is in doubt, and is not offered
ONE_EDIT = Beam(40, 6.0, 3.5)
SHORTEST_PART, COMPOUND = 4, 0.005  # a compound is as likely as a word with so usual a prefix


class Listed(Language):
    far = Beam(100, 6.0, 7.0)  # wide, as all slips cost much the same

    def __init__(
        self, model: NgramModel, edits: EditModel | None, native: np.ndarray | None = None
    ) -> None:
        self._suspicion = lru_cache(1 << 16)(self._suspicion_of)
        super().__init__(model, edits, native)

    @property
    def column(self) -> str:  # type: ignore[override]
        return "listed with a dictionary" if self.orthography else "listed"

    def attested(self, word: str) -> Attested | None:
        if not (number := self.lexicon.number(word)):
            return None
        return Attested(self.lexicon.fields(number)[2], self._suspicion(number), False)

    def is_right(self, number: int, is_lower: bool) -> bool:
        is_doubted = not self.orthography and self._suspicion(number) > SUSPECT
        return not is_doubted and super().is_right(number, is_lower)

    def is_offered(self, number: int) -> bool:
        return (
            super().is_offered(number) if self.orthography else self._suspicion(number) < MISSPELLED
        )

    def near(self, typed: str) -> list[str]:
        """The list's come first. The dictionary is slow to search, so that is for unlisted words."""
        word = self.entry_of(fold(typed))
        numbers = (number for _, number, _ in self.lexicon.similar(word, ONE_EDIT, 5))
        found = [
            self.in_case_of(typed, self.lexicon.words[n]) for n in numbers if self.is_offered(n)
        ]
        return found if found or self.lexicon.number(word) else super().near(typed)

    def _is_misspelling(self, number: int) -> bool:
        return False

    def _suspicion_of(self, number: int) -> float:
        """log10 of how many slips for one other word to expect, for each use of this one."""
        if (surprisal := self.lexicon.fields(number)[2]) < COMMON:
            return -3.0
        words = self.lexicon.words
        odds = [
            surprisal - self.lexicon.fields(other)[2] - cost
            for _, other, cost in self.lexicon.similar(words[number], ONE_EDIT, 4)
            # Writers drop accents, but seldom add them: `dé` is no slip for `de`.
            if other != number and _accents(words[other]) >= _accents(words[number])
        ]
        return max([-3.0, *odds])

    def formation(self, word: str) -> Formation:
        """A compound is two words that are not very rare, perhaps with a letter between them."""
        cuts = range(SHORTEST_PART, len(word) - SHORTEST_PART + 1)
        pairs = [(head, word[cut:]) for cut in cuts for head in (word[:cut], word[: cut - 1])]
        numbers = self.lexicon.numbers(" ".join(chain(*pairs)))
        parts = self.lexicon.columns.surprisal[numbers].reshape(-1, 2)
        inflected, prefixed = super().formation(word)
        return Formation(inflected, max(prefixed, COMPOUND * (parts < VERY_RARE).all(1).any()))

    def foreign_chance(self, word: str, number: int, as_spelled: float) -> float:
        """Most of the words that a list has from other languages are among its rare ones."""
        chance = super().foreign_chance(word, number, as_spelled)
        surprisal = self.lexicon.fields(number)[2]
        return max(chance, 1 - surprisal) if surprisal > RARE else chance

    def entry_of(self, word: str) -> str:
        """A `ß` that is itself the slip, as in `parlaßment`, is one letter and not two."""
        entry = self.as_listed(word)
        if "ß" not in word or self.lexicon.number(entry):
            return entry
        return max(entry, word, key=lambda each: self.lexicon.similar(each, ONE_EDIT, 1))

    def as_listed(self, word: str) -> str:
        """Lists also leave out the marks that are optional, such as the vowels of Arabic."""
        if word.isascii() or self.lexicon.number(word):
            return word
        kept = (each for each in word if each in self.alphabet or not unicodedata.combining(each))
        return "".join(kept).replace("ß", "ss")

    def in_case_of(self, typed: str, form: str) -> str:
        """With no dictionary, only what was typed tells where `ß` belongs."""
        if not self.orthography and "ß" in typed and "ß" not in form:
            place = max(typed.index("ß") - 1, 0)
            form = form[:place] + form[place:].replace("ss", "ß", 1)
        return super().in_case_of(typed, form)

    @cached_property
    def _tokens(self) -> dict[str, int]:
        """A list only guesses where `ß` belongs. Such a word counts if a mixed-in text has it too."""
        tokens = word_tokens(self.model)

        def is_guessed(word: str) -> bool:
            plain = tokens.get(word.replace("ß", "ss")) if "ß" in word else None
            odds = plain and 10 ** (self.surprisal[plain] - self.surprisal[tokens[word]])
            return bool(odds and odds < 1.1 * ESZETT)

        return {word: token for word, token in tokens.items() if not is_guessed(word)}

    def _usual_edits(self) -> EditModel:
        """Only the slips of any alphabet. By English habits, many right words look misspelled."""
        return EditModel({})

    def _lexicon(self) -> Lexicon:
        """A user's own words are private, so a mixed model's are not cached."""
        if not (isinstance(self.model, FrequencyList) and (name := self.model.name)):
            return self._use(self._learn())
        self.name, self.code, self.letters = name, CODES[name], self.model.letters
        if self.edits:
            return self._use(self._learn())
        return cached(f"{name}-lexicon", f"the lexicon of {name}", self._learn, self._use)

    def _learn(self) -> Contents:
        self.lexicon = lexicon = super()._lexicon()
        surprisal, flags = lexicon.columns.surprisal, lexicon.columns.flags
        # With no capitals to go by, a common word may have one: as in a title, or as any noun does.
        may_be_name = surprisal < (COMMON if self.capitals_mark_names else VERY_RARE)
        added = FAMILIAR * (surprisal < RARE) | OBSCURE * (surprisal > VERY_RARE)
        flags = read_only(flags | (added | MAY_BE_NAME * may_be_name).astype(flags.dtype))
        lexicon = replace(lexicon, columns=lexicon.columns._replace(flags=flags))
        facts = {"alphabet": self.alphabet, "elided": sorted(self._elided)}
        learned = Contents(facts | {"morphology": self.morphology._asdict()}, {})
        return Contents.join(lexicon=lexicon.to_contents(), learned=learned)

    def _use(self, contents: Contents) -> Lexicon:
        facts = contents.facts["learned"]
        self.morphology = Morphology(**facts["morphology"])
        self.alphabet, self._elided = facts["alphabet"], set(facts["elided"])
        return Lexicon.from_contents(contents.part("lexicon"))


def _accents(word: str) -> int:
    return len(unicodedata.normalize("NFD", word)) - len(word)
