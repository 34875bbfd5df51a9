"""The words that a keyboard may offer, and what it makes of any other word that a text has."""

import math
import re
from functools import cached_property

import numpy as np

from lmkit.channel.keyboard.recency import DOUBTED, NEW
from lmkit.channel.lexicon.english import languages_of
from lmkit.channel.lexicon.words import LISTED, NEAR, OFFENSIVE, WITHHELD, Columns, Lexicon
from lmkit.models.new_words import log10_novelty
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.kernels import read_only
from lmkit.text.tokens.chunks import UNKNOWN
from lmkit.text.tokens.tokenizer import composed, fold

# Added to the cost of every slip: the rules were learned from typos alone, but most words have none.
SLIP_COST = 1.5
_NUMBERED = re.compile(r"^(?=.*\d)[^\W_]+(?:[.-][^\W_]+)*$", re.MULTILINE)


class Repertoire:
    """Its lexicons are of the model's languages, of the model's numbers, and of the user's words."""

    def __init__(self, model: NgramModel, words: list[str], allow_offensive: bool) -> None:
        self.model, self.languages = model, languages_of(model)
        self.barred = WITHHELD | (0 if allow_offensive else OFFENSIVE)
        # Of a mixed model's two languages, the last has the letters and capitals of both.
        self.widest = self.languages[-1]
        rules = self.widest.lexicon.rules
        self.rules = rules._replace(cost=read_only(rules.cost + SLIP_COST * (rules.cost > 0.5)))
        own = self._numbers(), self.widest.personal(words)
        self.lexicons = [each.lexicon for each in self.languages] + list(filter(None, own))

    def _numbers(self) -> Lexicon | None:
        """With names such as `1000xm5`. A shape is no number that anyone wrote."""
        vocabulary = self.model.vocabulary
        if self.model.tokenizer.has_shapes:
            return None
        found = _NUMBERED.findall(vocabulary.words.text)
        return self.lexicon_of(vocabulary.look_up(found)) if found else None

    def lexicon_of(self, tokens: np.ndarray) -> Lexicon:
        """Of some of the model's tokens. If it keeps case, the commonest spelling stands for all."""
        vocabulary, surprisal = self.model.vocabulary, self.widest.surprisal
        rising = tokens[np.argsort(-surprisal[tokens], kind="stable")]
        by_word = dict(zip(map(fold, vocabulary.words.pick(rising)), rising.tolist(), strict=True))
        words = sorted(by_word)
        token, ones = np.array([by_word[word] for word in words], np.int64), np.ones(len(words))
        columns = Columns(token, ones, surprisal[token], LISTED * ones, 0 * ones)
        return Lexicon.of(words, list(vocabulary.forms.pick(token)), columns, self.rules)

    def is_right(self, lexicon: Lexicon, number: int) -> bool:
        """Whether an entry may be offered: it is neither barred nor a typo in the training text."""
        flags = lexicon.flags(number)
        if flags & (self.barred | LISTED):
            return not flags & self.barred
        return all(it.is_offered(number) for it in self.languages if it.lexicon is lexicon)

    def entry(self, word: str) -> tuple[Lexicon, int] | None:
        """Where a word is listed, if it may be offered."""
        folded = fold(composed(word))
        entries = ((lexicon, lexicon.number(folded)) for lexicon in self.lexicons)
        return next((entry for entry in entries if self.is_right(*entry)), None)

    def form(self, token: int) -> str:
        """Empty if it may not be offered."""
        entry = self.entry(self.model.vocabulary[token])
        return entry[0].words.forms[entry[1]] if entry else ""

    def may_be_mistyped(self, typed: str) -> bool:
        """A digit is meant, as are a letter that the languages lack and a closing quotation mark."""
        if typed.endswith(("'", "’")):
            return False
        return not any(
            sign.isdigit() or all(each.is_foreign(sign) for each in self.languages)
            for sign in fold(typed).replace("'", "")
        )

    def token_of(self, form: str, opens: bool) -> int:
        """As `recency.TokenOf` says. A known word in other capitals is new: `Rust`, `gRPC`."""
        word, is_name = fold(form), not (opens or form.islower())
        if self.barred & OFFENSIVE and any(each.is_obscene(word) for each in self.languages):
            return UNKNOWN
        if entry := self.entry(word):
            lexicon, number = entry
            token, log_share, _, _ = lexicon.fields(number)
            listed = lexicon.words.forms[number]
            is_name &= listed.islower() and not word[0].isdigit()
            is_own = is_name or (form.islower() and listed[1:] != listed[1:].lower())
            return NEW if token == UNKNOWN or abs(log_share) > 1e-3 or is_own else token
        is_secret = any(map(str.isdigit, word))  # as a password or a card's number may be
        return DOUBTED if is_secret or (not is_name and self._is_likelier_a_slip(word)) else NEW

    def _is_likelier_a_slip(self, word: str) -> bool:
        """Whether P(a known word) P(these letters | it) exceeds P(a new word) P(its letters)."""
        as_slip = sum(
            10 ** -(lexicon.fields(number)[2] + cost + SLIP_COST)
            for lexicon in (each.lexicon for each in self.languages)
            for _, number, cost in lexicon.similar(word, NEAR, 4)
            if self.is_right(lexicon, number)
        )
        spelled = (each.letters.score(word) for each in self.languages)
        return as_slip > 0 and math.log10(as_slip) > self._log10_novelty + max(spelled)

    @cached_property
    def _log10_novelty(self) -> float:
        return log10_novelty(self.model.table.unigrams)
