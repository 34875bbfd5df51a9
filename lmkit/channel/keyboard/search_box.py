"""Whole entries for a search box: the likeliest sentences that a typed text may be the start of.

The finished words are a lattice, and the begun word is a likelihood over the tokens. The lattice's
best readings are the `Openings` of a query for their best endings.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from lmkit.channel.keyboard.completions import TYPING, Completions
from lmkit.channel.keyboard.keys import as_evidence
from lmkit.channel.keyboard.repertoire import Repertoire
from lmkit.channel.lexicon.edit_model import LONGEST_WORD
from lmkit.channel.lexicon.search import Beam
from lmkit.engine.chain.endings import Openings
from lmkit.engine.query import Best, Query
from lmkit.engine.sequences.lattice import Lattice
from lmkit.models.language_model import Guess
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.tokenizer import composed, fold, split_chunks

LONGEST_TEXT = 1000  # characters
# The likelihood of letters that fit a token as typed. It is 1 for the keyboard, but a log's counts
# are so uneven that `cat` would then be read as a slip for the `car` of a popular entry.
AS_TYPED = 30.0
FEWEST_MISTYPED = 3  # letters of a begun word; fewer are a slip away from too many others
SHORT = 4  # a word of up to so many letters may have only one slip
ONE_SLIP = TYPING._replace(cost=5.0)
OPTIONS = 5  # corrections that are tried for each finished word
READINGS = 3  # of all the finished words together; only these are completed
RESPACINGS = 8  # the most ways to add or drop a space that are tried
UNLIKELY = 0.02  # of the best entry's probability. Below it, a guess is worse than an empty row


class _Typed(NamedTuple):
    text: str
    finished: tuple[str, ...]  # its tokens, as they are written
    begun: str


class _Entry(NamedTuple):
    tokens: list[int]  # with the end
    probability: float
    is_seen: bool  # it begins as was typed, and the model has each of its n-grams


class SearchBox:
    """It offers any token of the model, numbers and signs too, but no barred obscenity."""

    def __init__(self, repertoire: Repertoire, allow_offensive: bool) -> None:
        self.repertoire, self.model = repertoire, repertoire.model
        permitted = self.model.any_from(END, allow_offensive)
        self.allowed = np.zeros(len(self.model.vocabulary), bool)
        self.allowed[permitted if isinstance(permitted, range) else permitted > 0] = True
        if self.model.tokenizer.has_shapes:  # `0000` is no number that anyone wrote
            self.allowed &= np.array(["0" not in word for word in self.model.vocabulary])
        # A model of single words knows nothing of what goes together, so it adds none.
        self.later = self.allowed if self.model.order > 1 else np.arange(len(self.allowed)) == END
        tokens = np.flatnonzero(self.allowed)
        self.lexicon = repertoire.lexicon_of(tokens[tokens >= FIRST_WORD])
        self._options = lru_cache(1 << 12)(self._options_of)
        self._readings = lru_cache(1 << 8)(self._readings_of)

    def complete(self, text: str, k: int) -> list[Guess]:
        if len(text) > LONGEST_TEXT:
            raise LmkitError(f"an entry may have {LONGEST_TEXT:,} characters; for more, `suggest`")
        typed = self._cut((" ".join(composed(text).split()) + " " * text[-1:].isspace()).lstrip())
        entries = self._entries(typed, k)
        if not any(entry.is_seen for entry in entries):
            for other in map(self._cut, islice(self._respaced(typed.text), RESPACINGS)):
                if seen := [entry for entry in self._entries(other, k) if entry.is_seen]:
                    typed, entries = other, seen
                    break
        return [Guess(self._written(typed, each.tokens), each.probability) for each in entries[:k]]

    def _cut(self, text: str) -> _Typed:
        """The begun token may be two as yet, as `3.` of `3.5` is."""
        tokens = split_chunks(self.model.tokenizer.spaced(text).replace("\n", " "))
        pair = "".join(tokens[-2:])
        if len(tokens) > 1 and text.endswith(pair) and self._starting(fold(pair)).size:
            return _Typed(text, tuple(tokens[:-2]), pair)
        begun = tokens.pop() if tokens and text.endswith(tokens[-1]) else ""
        return _Typed(text, tuple(tokens), begun)

    def _entries(self, typed: _Typed, k: int) -> list[_Entry]:
        """Those that are seen, however rare, and guesses that are nearly as likely as the best."""
        chain, place = self.model.chain, len(typed.finished)
        try:
            readings, weights = self._readings(typed.finished)
            likelihood = self._likelihood(fold(typed.begun))
            evidence = Openings(readings, weights, likelihood, self.later, END)
            best = Query(chain, evidence, Best(2 * k)).run()
        except ImpossibleEvidenceError:
            return []
        # One call for all the entries, as calling a kernel costs more than scoring one.
        sentences = [[START, *states.values()] for states, _ in best]
        lengths = chain.factors(np.array([t for each in sentences for t in each], np.int32))[1]
        stored, literal = iter(lengths.tolist()), list(map(self._token, typed.finished))
        entries = []
        for (_, *tokens), (_, probability) in zip(sentences, best, strict=True):
            _, *sizes = (next(stored) for _ in range(len(tokens) + 1))
            word = tokens[place]
            is_typed = tokens[:place] == literal and word != END and likelihood[word] >= 1
            is_seen = is_typed and all(s == min(n, chain.order) for n, s in enumerate(sizes, 2))
            # With no letter to go by, a word that never came after the last one is noise.
            has_grounds = typed.begun or sizes[place] >= min(chain.order, 2)
            is_likely = has_grounds and probability >= UNLIKELY * best[0].probability
            if (is_seen or is_likely) and word != UNKNOWN and tokens != [END]:
                entries.append(_Entry(tokens, probability, is_seen))
        return entries

    def _readings_of(self, finished: tuple[str, ...]) -> tuple[list[list[int]], list[float]]:
        """The likeliest tokens that some typed ones were meant for, with their posteriors."""
        if not finished:
            return [[]], [1.0]
        options = list(map(self._options, finished))
        lattice = Lattice(
            np.arange(len(options)),
            np.arange(len(options)) + 1,
            np.array([0, *accumulate(map(len, options))]),
            np.array([token for each in options for token in each]),
            np.array([chance for each in options for chance in each.values()]),
        )
        best = Query(self.model.chain.transducer, lattice, Best(READINGS)).run()
        return [list(states.values()) for states, _ in best], [chance for _, chance in best]

    def _options_of(self, word: str) -> dict[int, float]:
        """P(a finished word's letters | token), for the tokens that it may be."""
        options = {}
        if len(word) > 1 and self._may_be_mistyped(word):
            similar = self.lexicon.similar(fold(word), _beam(word), OPTIONS)
            options = {self.lexicon.fields(number)[0]: 10**-cost for _, number, cost in similar}
        if (token := self._token(word)) == UNKNOWN:
            return options | {UNKNOWN: self._as_new(word)}
        is_slip = word.isalpha() and not self.repertoire.entry(word)  # a typo in the log
        return options | {token: 1.0 if is_slip else AS_TYPED}

    def _likelihood(self, begun: str) -> np.ndarray:
        """P(the begun word's letters | token). With none, the last space may be the slip."""
        size, lexicon = len(self.allowed), self.lexicon
        if not begun:
            likelihood = self.allowed * np.float32(AS_TYPED)
            likelihood[END] = 1
            return likelihood
        if len(begun) >= FEWEST_MISTYPED and self._may_be_mistyped(begun):
            found = Completions(
                [lexicon], lexicon.rules, as_evidence(begun, ()), _beam(begun), 0, size
            )
            likelihood = found.likelihood.copy()
        else:
            likelihood = np.zeros(size, np.float32)
        likelihood[fitting := self._starting(begun)] = AS_TYPED
        if (token := self._token(begun)) != UNKNOWN or not fitting.size:
            likelihood[token] = self._options(begun)[token] * (not token or self.allowed[token])
        return likelihood

    def _respaced(self, text: str) -> Iterator[str]:
        """With a space added, dropped or made a hyphen: for `iphone15`, `air pods` or `t shirt`."""
        *words, begun = fold(text).split(" ")

        def fits(word: str, is_last: bool) -> bool:
            return bool(self._starting(word).size if is_last else self.lexicon.number(word))

        for place, word in enumerate(every := [*words, begun]):
            before, after = every[:place], every[place + 1 :]
            for gap in ("", "-") if after and after[0] else ():
                joined = word + gap + after[0]
                if fits(joined, len(after) == 1) or (gap and self._has_pair(word, gap)):
                    yield " ".join([*before, joined, *after[1:]])
            for at in range(1, 0 if fits(word, not after) else min(len(word), LONGEST_WORD)):
                if fits(word[:at], False) and fits(word[at:], not after):
                    yield " ".join([*before, word[:at], word[at:], *after])

    def _has_pair(self, first: str, second: str) -> bool:
        tokens = np.array([START, self._token(first), self._token(second)], np.int32)
        return bool(UNKNOWN not in tokens and self.model.chain.factors(tokens)[1][-1] > 1)

    def _starting(self, letters: str) -> np.ndarray:
        entries = self.lexicon.words.starting_with(letters)
        return self.lexicon.columns.token[entries.start : entries.stop]

    def _token(self, word: str) -> int:
        """As it is written or, in a model that keeps case, as it mostly is."""
        token = int(self.model.vocabulary.encode(self.model.tokenizer.fold(word))[1])
        if token < FIRST_WORD:
            return self.lexicon.fields(self.lexicon.number(fold(word)))[0]
        return token

    def _may_be_mistyped(self, word: str) -> bool:
        return len(word) <= LONGEST_WORD and self.repertoire.may_be_mistyped(word)

    def _as_new(self, word: str) -> float:
        return 10 ** max(float(self.model.new_words.shares(word).sum()), -20)  # within a float32

    def _written(self, typed: _Typed, tokens: list[int]) -> str:
        """With the spaces that were typed, and the letters where the model has none to offer."""
        forms = [
            self.model.spell(token) if self.allowed[token] else typed.finished[place]
            for place, token in enumerate(tokens[:-1])
        ]
        gaps = _gaps(typed.text, [*typed.finished, typed.begun])
        gaps += _gaps(self.model.tokenizer.join(forms), forms)[len(gaps) :]
        return "".join(gap + form for gap, form in zip(gaps, forms, strict=False))


def _beam(word: str) -> Beam:
    """With two slips, a short word could be any other."""
    return ONE_SLIP if len(word) <= SHORT else TYPING


def _gaps(text: str, tokens: list[str]) -> list[str]:
    """What stands before each of a text's tokens. An empty last one stands for the next."""
    gaps: list[str] = []
    place = 0
    for token in tokens:
        start = text.find(token, place) if token else len(text)
        if start < 0:  # a tokenizer of the user's own may change the letters
            gaps.append(" " * bool(gaps))
        else:
            gaps.append(text[place:start])
            place = start + len(token)
    return gaps
