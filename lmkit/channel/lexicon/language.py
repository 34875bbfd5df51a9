"""What the corrector and the keyboard know about one language of a model."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from lmkit.channel.lexicon.edit_model import LONGEST_WORD, EditModel, english_edits
from lmkit.channel.lexicon.morphology import Formation, Morphology
from lmkit.channel.lexicon.orthography import Orthography
from lmkit.channel.lexicon.search import PLAIN_EDIT_COST, UNTAUGHT_EDIT_COST, Beam, RuleTable
from lmkit.channel.lexicon.words import (
    LISTED,
    NEAR,
    REGIONAL,
    WITHHELD,
    Columns,
    Lexicon,
    flags_of_form,
)
from lmkit.engine.chain.backoff import to_log10
from lmkit.models.new_words import LetterModel, log10_novelty
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import FIRST_WORD, UNKNOWN
from lmkit.text.tokens.hunspell import Hunspell
from lmkit.text.tokens.tokenizer import composed, fold
from lmkit.text.tokens.vocabulary import Lines
from lmkit.text.tokens.word_list import shipped_lines

COMMON_WORDS = "common-words.txt"
CAPITALIZED_NOUNS = {"de"}  # the languages that give every noun a capital
TESTED_WORDS, OWN_DICTIONARY = 100, 0.85  # a language's dictionary has this share of its commonest
FOREIGN_WORD = -2.8  # log10 of the probability of a common word, in a sentence of its language
PERSONAL_SURPRISAL = 5.0
LOAN_SHARE = 0.003  # of a word's probability, in the language of a mixed model that only borrows it
LEAST_TYPO_COST = 2.0  # with no word list; or else `konnte` would pass for a typo of `könnte`
REGULAR = 0.02  # the reliability from which an alternation makes a word a form of another

_IS_WORD = re.compile(rf"[^\W\d_][^\0-\x20]{{0,{LONGEST_WORD - 1}}}").fullmatch
_GREEK_STRESS = re.compile("(?<=[Α-Ω])(\u0308?)\u0301")


class Attested(NamedTuple):
    """What a dictionary says of a string that may or may not be a word."""

    surprisal: float
    suspicion: float  # the log10 odds that it is a typo
    is_listed: bool  # as a rare word or a name


class Language:
    """One of which all is learned from the model's own words. `English` adds a dictionary.

    In a mixed model, `native` tells the tokens of this language from those that it only borrows.
    """

    name = "other"  # in a query
    column = "other"  # of the corrector's weights
    far = Beam(24, 4.5, 8.0)  # of the search for what a non-word was meant as
    orthography: Orthography | None = None

    def __init__(
        self, model: NgramModel, edits: EditModel | None, native: np.ndarray | None = None
    ) -> None:
        self.model, self.edits, self.surprisal = model, edits, token_surprisals(model)
        self.native = np.ones(len(self.surprisal), bool) if native is None else native
        self.lexicon = self._lexicon()
        self.is_misspelling = lru_cache(1 << 16)(self._is_misspelling)

    @cached_property
    def letters(self) -> LetterModel:
        return LetterModel.learn(Lines.of(self._native_words))

    @cached_property
    def morphology(self) -> Morphology:
        return Morphology.learn(self._native_words)

    @cached_property
    def novelty(self) -> float:
        own = FIRST_WORD + np.flatnonzero(self.native[FIRST_WORD:])
        return log10_novelty(self.model.table.unigrams, own)

    @cached_property
    def code(self) -> str:
        """Which language this is, if its commonest words tell."""
        return next(iter(self._codes), "")

    @cached_property
    def brand_starts(self) -> tuple[str, ...]:
        """Of the model's words with an inner capital, up to that: `iP` for `iPhone`."""
        return ()

    @cached_property
    def foreign_words(self) -> set[str]:
        """The commonest words of the languages that the model does not have."""
        own = {self.code, *self._codes}
        return {word for code, words in common_words().items() if code not in own for word in words}

    @cached_property
    def _codes(self) -> list[str]:
        """The languages whose common words are common here, and not just quoted. Likeliest first."""
        surprisal, look_up = self.lexicon.columns.surprisal, self.lexicon.words.look_up
        usual = {
            code: sorted(surprisal[look_up(w[:100])])[69] for code, w in common_words().items()
        }
        most = min(5, 1 + min(usual.values()))
        return sorted((code for code in usual if usual[code] < most), key=usual.__getitem__)

    @property
    def capitals_mark_names(self) -> bool:
        return self.code not in CAPITALIZED_NOUNS

    def adopt(self, dictionaries: Sequence[Hunspell]) -> None:
        """If one has this language's commonest words, then together they say what is right."""
        columns = self.lexicon.columns
        commonest = np.argsort(columns.surprisal)[:TESTED_WORDS].tolist() if dictionaries else []
        words = [self.lexicon.words.forms[number] for number in commonest]
        shares = [np.mean([word.title() in each for word in words]) for each in dictionaries]
        if max(shares, default=0) >= OWN_DICTIONARY:
            # One that has only some of those words is another language's.
            own = [
                each for each, n in zip(dictionaries, shares, strict=True) if n >= OWN_DICTIONARY
            ]
            self.orthography = Orthography(own)

    def entry_of(self, word: str) -> str:
        """A folded word as the lexicon would have it."""
        return self.as_listed(word)

    def as_listed(self, word: str) -> str:
        """The same, letter by letter, and so for the start of a word too."""
        return word

    def near(self, typed: str) -> list[str]:
        """The dictionary's words one edit away."""
        assert self.orthography
        found = self.orthography.near(self.entry_of(fold(typed)), self.letters, self._usual_letters)
        return [self.in_case_of(typed, form) for form in found]

    def foreign_chance(self, word: str, number: int, as_spelled: float) -> float:
        """log10 of a word's probability in a sentence of a language that the model lacks."""
        return FOREIGN_WORD if word in self.foreign_words else as_spelled

    def is_offered(self, number: int) -> bool:
        if self.orthography:
            return bool(self.orthography.written(self.lexicon.words.forms[number]))
        return not self.is_misspelling(number)

    def formation(self, word: str) -> Formation:
        return self.morphology.formation(word, self.known)

    def known(self, words: list[str]) -> set[str]:
        numbered = zip(words, self.lexicon.numbers(" ".join(words)), strict=False)
        return {word for word, n in numbered if n and not self.lexicon.flags(n) & WITHHELD}

    def attested(self, word: str) -> Attested | None:
        return None

    def is_right(self, number: int, is_lower: bool) -> bool:
        """Whether an entry is beyond doubt as a word, typed with a capital or without."""
        flags = self.lexicon.flags(number)
        return not flags & WITHHELD and self.is_offered(number)

    def is_foreign(self, word: str) -> bool:
        """Whether a folded word is in letters that this language does not use."""
        return 2 * sum(letter in self.alphabet for letter in word) <= len(word)

    def is_variant(self, word: str) -> bool:
        """Whether it is another region's spelling of a word of the lexicon."""
        return False

    def is_obscene(self, word: str) -> bool:
        return False

    def stem_of(self, word: str) -> slice:
        """A folded word without a clitic, as in `qu'elle`, that the lexicon lacks in its company."""
        head, apostrophe, _ = word.partition("'")
        return slice(len(head) + 1 if apostrophe and head in self._elided else 0, None)

    def in_case_of(self, typed: str, form: str) -> str:
        """A word's usual form, with the capitals that were typed."""
        if self.orthography:
            form = " ".join(self.orthography.written(word) or word for word in form.split(" "))
        if typed.isupper() and typed[1:].isupper():
            return composed(
                _GREEK_STRESS.sub(r"\1", unicodedata.normalize("NFD", self._upper(form)))
            )
        if typed[:1].isupper() and form[1:2] == form[1:2].lower():
            return self._upper(form[:1]) + form[1:]
        return form

    def _upper(self, text: str) -> str:
        return (text.replace("i", "İ") if self._has_dotless_i else text).upper()

    def personal(self, words: list[str]) -> Lexicon | None:
        """A lexicon of a user's own words, as they write them. Each word of a phrase counts."""
        written = filter(_IS_WORD, " ".join(words).split())
        forms = dict(sorted((fold(form), form) for form in written))
        if not forms:
            return None
        known = Columns(*(each[self.lexicon.words.look_up(forms)] for each in self.lexicon.columns))
        surprisal = np.minimum(known.surprisal, np.full(len(forms), PERSONAL_SURPRISAL))
        columns = known._replace(
            share=10 ** (self.surprisal[known.token] - surprisal),
            surprisal=surprisal,
            flags=known.flags & REGIONAL
            | LISTED
            | [flags_of_form(*each) for each in forms.items()],
        )
        return Lexicon.of(list(forms), list(forms.values()), columns, self.lexicon.rules)

    def _lexicon(self) -> Lexicon:
        tokens = {self._unelided(word): token for word, token in self._tokens.items()}
        tokens |= self._tokens
        words = sorted(tokens)
        token = np.array([tokens[word] for word in words])
        forms = [
            form[-len(word) :] if word not in self._tokens else form
            for word, form in zip(words, self._forms(token), strict=True)
        ]
        flags = np.array(list(map(flags_of_form, words, forms))) | WITHHELD * ~self.native[token]
        share = np.where(self.native[token], 1, LOAN_SHARE)
        columns = Columns(token, share, self.surprisal[token] - np.log10(share), flags, 0 * token)
        plain_cost = PLAIN_EDIT_COST if self.edits else UNTAUGHT_EDIT_COST
        rules = (self.edits or self._usual_edits()).for_alphabet(self.alphabet)
        return Lexicon.of(words, forms, columns, RuleTable.of(rules, plain_cost))

    def _usual_edits(self) -> EditModel:
        return english_edits()

    def _unelided(self, word: str) -> str:
        """`homme` is a word even if the text has only `l'homme`."""
        return word[self.stem_of(word)] or word if "'" in word else word

    def _forms(self, tokens: np.ndarray) -> list[str]:
        return list(self.model.vocabulary.forms.pick(tokens))

    @cached_property
    def _tokens(self) -> dict[str, int]:
        return word_tokens(self.model)

    @cached_property
    def _native_words(self) -> list[str]:
        return sorted(word for word, token in self._tokens.items() if self.native[token])

    @cached_property
    def alphabet(self) -> dict[str, int]:
        """How often the words have each letter."""
        return Counter("".join(self._native_words))

    @cached_property
    def _usual_letters(self) -> str:
        total = sum(self.alphabet.values())
        return "".join(letter for letter, count in self.alphabet.items() if count > total / 5000)

    @cached_property
    def _has_dotless_i(self) -> bool:
        """As Turkish has, where the capital of `i` is `İ`. A name or two in a text is no sign."""
        return self.alphabet.get("ı", 0) > 0.05 * self.alphabet.get("i", 0)

    @cached_property
    def _elided(self) -> set[str]:
        """What stands before an apostrophe in many words, or is short enough to be a particle."""
        heads = Counter(word.partition("'")[0] for word in self._native_words if "'" in word)
        return {head for head, count in heads.items() if count > 1 or len(head) <= 2}

    def _is_misspelling(self, number: int) -> bool:
        """Whether typos of a commoner word would account for an entry's count in the training text."""
        word, surprisal = self.lexicon.words[number], self._counted_surprisal(number)
        bases = self.morphology.bases(word)
        return any(
            surprisal - self._counted_surprisal(other) > max(cost, LEAST_TYPO_COST)
            for _, other, cost in self.lexicon.similar(word, NEAR, 4)
            # Short words have many right neighbours, so there only accents count.
            if (len(word) > 4 or cost < 1) and bases.get(self.lexicon.words[other], 0) < REGULAR
        )

    def _counted_surprisal(self, number: int) -> float:
        """By counts if there are any: a smoothed unigram tells in how many contexts a word occurs."""
        token, share, surprisal, _ = self.lexicon.fields(number)
        if self._counts is None or token == UNKNOWN or not self._counts[token]:
            return surprisal
        return self._log_total - math.log10(self._counts[token]) - share

    @cached_property
    def _counts(self) -> np.ndarray | None:
        return self.model.counts.level(1) if self.model.counts else None

    @cached_property
    def _log_total(self) -> float:
        return 0.0 if self._counts is None else math.log10(self._counts.sum())


@cache
def common_words() -> dict[str, list[str]]:
    """By the code of their language, commonest first."""
    return {code[:-1]: words for code, *words in map(str.split, shipped_lines(COMMON_WORDS))}


def token_surprisals(model: NgramModel) -> np.ndarray:
    return np.minimum(-to_log10(model.table.unigrams), 100)


def word_tokens(model: NgramModel) -> dict[str, int]:
    """By folded word, rarest first. Where a model keeps case, the commonest spelling stands for all."""
    words = list(model.vocabulary)
    rising = np.argsort(-token_surprisals(model)[FIRST_WORD:], kind="stable") + FIRST_WORD
    tokens = {fold(words[token]): token for token in rising.tolist() if _IS_WORD(words[token])}
    if model.tokenizer.has_shapes:
        tokens = {word: token for word, token in tokens.items() if "0" not in word}
    if not tokens:
        raise LmkitError("the model knows no words to offer")
    return tokens


def as_words(words: Iterable[str]) -> list[str]:
    """A caller's list of words or phrases, checked and with its accents composed."""
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else None
    if listed is None or not all(isinstance(word, str) for word in listed):
        raise LmkitError(f"expected a list of words, not {words!r:.60}")
    return [composed(word) for word in listed]


def words_and_dictionaries(own: Iterable[str | Hunspell]) -> tuple[list[str], list[Hunspell]]:
    """What a caller gave as `words`. A dictionary says what is right, and offers nothing."""
    if isinstance(own, str) or not isinstance(own, Iterable):
        return as_words(own), []
    own = list(own)
    words = as_words([each for each in own if not isinstance(each, Hunspell)])
    return words, [each for each in own if isinstance(each, Hunspell)]
