"""Predictive typing: the posterior of a word, given the words before it and its letters so far."""

import copy
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import regex

from lmkit.channel import words_in
from lmkit.channel.keyboard.caret import Caret, Offer, begun_word, gap_after
from lmkit.channel.keyboard.completions import TOUCHING, TYPING, Completions
from lmkit.channel.keyboard.keys import Key, as_evidence
from lmkit.channel.keyboard.memory import Memory
from lmkit.channel.keyboard.recency import (
    MOST_TEXTS,
    Learned,
    NextWord,
    Transcript,
    Transcripts,
    lexicon_of,
)
from lmkit.channel.keyboard.repertoire import Repertoire
from lmkit.channel.keyboard.search_box import SearchBox
from lmkit.channel.lexicon.edit_model import LONGEST_WORD
from lmkit.channel.lexicon.language import as_words, words_and_dictionaries
from lmkit.channel.lexicon.search import Beam
from lmkit.channel.lexicon.words import Lexicon
from lmkit.display.tables import Results
from lmkit.engine.chain.cache import CachedStep, surest
from lmkit.engine.query import Best, Query
from lmkit.models.language_model import Guess
from lmkit.models.neural import Neural, open_neural
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import ImpossibleEvidenceError, LmkitError, require_positive, require_text
from lmkit.runtime.files import Location
from lmkit.text.prose.mask import BREAK
from lmkit.text.prose.plain import plain_prose
from lmkit.text.tokens.chunks import FIRST_WORD, UNKNOWN
from lmkit.text.tokens.hunspell import Hunspell
from lmkit.text.tokens.sentences import mark_sentences
from lmkit.text.tokens.tokenizer import composed, fold

SURE = 0.25  # the least probability of the words that are offered along with a first one
LONGEST_PHRASE = 4
LONGEST_CONTEXT = 2000  # characters, in which the sentence is sought
_HAS_LETTER = regex.compile(r"\w").search
_OUTER_SIGNS = regex.compile(r"^[^\w\ufffc]+|[^\w\ufffc]+$")
_NO_DASHES = dict.fromkeys(map(ord, "-–—"))


class _Word(NamedTuple):
    form: str
    state: int
    probability: float


class Keyboard:
    """Learning is off unless `learn` is True (for this object's life) or the path of a file.

    `neural` adds a pretrained model: True, a name on the Hugging Face hub, or a folder.
    """

    def __init__(
        self,
        model: NgramModel,
        *,
        words: Iterable[str | Hunspell] = (),
        learn: bool | Location = False,
        allow_offensive: bool = False,
        neural: Neural = False,
    ) -> None:
        words, dictionaries = words_and_dictionaries(words)
        self.model, self.repertoire = model, Repertoire(model, words, allow_offensive)
        for language in self.repertoire.languages:
            language.adopt(dictionaries)
        self._in_case_of = self.repertoire.widest.in_case_of
        self.predictor = None
        if opened := open_neural(neural):
            from lmkit.models.neural.next_word import Predictor

            self.predictor = Predictor(opened, model.vocabulary)
        self.memory = Memory(None if learn is True else learn) if learn else None
        learn = (self.memory.path or True) if self.memory else False
        self._settings: dict[str, Any] = {
            "words": [*words, *dictionaries],
            "learn": learn,
            "allow_offensive": allow_offensive,
            "neural": opened,
        }
        self._turn = threading.Lock()  # to change the memory
        self._short = lru_cache(32)(self._evidence)
        self._context = lru_cache(2 * MOST_TEXTS)(model.context)
        self._usual_sequel = lru_cache(1 << 12)(partial(self._phrase, likeliest=self._likeliest))
        self._recall()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._turn:
            memory = copy.deepcopy(self.memory)
        return partial(Keyboard, self.model, **self._settings), (), {"memory": memory}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A memory with a file has just been read from it."""
        if self.memory and not self.memory.path:
            self.memory = state["memory"]
            self._recall()

    def suggest(
        self, text: str, k: int = 3, exclude: Iterable[str] = (), keys: Sequence[Key] = ()
    ) -> list[Guess]:
        """The k likeliest words for the one begun at the end of the text, or else for the next.

        `keys` are uncertain keystrokes after the text. A guess may run to several words.
        """
        begun = begun_word(require_text(text))
        k, excluded = require_positive("k", k), {fold(word) for word in as_words(exclude)}
        if not isinstance(keys, Sequence):
            raise LmkitError(f"expected a list of keystrokes, not {keys!r:.60}")
        typed, history = composed(begun), self._history(text, begun)
        if len(typed) + len(keys) > LONGEST_WORD:
            return []
        if self.model.is_built_in and history and not typed and not keys:
            excluded.add(self.model.vocabulary[history[-1]])  # a word seldom comes twice in a row
        with self._transcripts.of(text.removesuffix(begun)) as transcript:
            letters = self.repertoire.widest.as_listed(fold(typed))
            found = self._words(transcript, history, letters, keys, k, excluded)
            if not self.repertoire.may_be_mistyped(typed):
                found = [each for each in found if fold(each.form).startswith(letters)]
            guesses = [Guess(form, probability) for form, _, probability in found]
            if found and k > 1:
                form, state, probability = found[0]
                sequel = self._sequel(transcript, history, state)
                if sequel.text and fold(form + sequel.text) not in excluded:
                    guesses.append(Guess(form + sequel.text, probability * sequel.probability))
        if not typed and self._opens_sentence(text):
            typed = "X"
        guesses.sort(key=lambda guess: -guess.probability)
        return Results(
            Guess(words_in.with_apostrophes_of(typed, self._in_case_of(typed, form)), chance)
            for form, chance in guesses[:k]
        )

    def offer(
        self, before: str, after: str = "", k: int = 3, *, began: str | None = None
    ) -> list[Offer]:
        """Suggestions for a caret between two texts, each with the edit that takes it.

        `began` is what `before` was when the typing at this place began. Only if that was inside
        the begun word may the word's letters after the caret be replaced.
        """
        before, after, k = require_text(before), require_text(after), require_positive("k", k)
        caret = Caret(before, after, "" if began is None else require_text(began))
        if not caret.is_in_prose:
            return []
        guesses = self.suggest(before + caret.tail, k + bool(after))
        # If the letters after the caret are a word by themselves, a guess must contain them.
        if caret.tail and self.repertoire.entry(caret.tail):
            guesses = [guess for guess in guesses if fold(caret.tail) in fold(guess.text)]
        if self._opens_sentence(before):
            guesses = [Guess(self._in_case_of("X", text), p) for text, p in guesses]
        return list(filter(None, map(caret.offer, guesses)))[:k]

    def complete(self, text: str, k: int = 5) -> list[Guess]:
        """The k likeliest whole entries that begin as a search box's text does, typos allowed for."""
        return Results(self._search_box.complete(require_text(text), require_positive("k", k)))

    @cached_property
    def _search_box(self) -> SearchBox:
        return SearchBox(self.repertoire, self._settings["allow_offensive"])

    def _history(self, text: str, typed: str) -> list[int]:
        """The sentence before the begun word. A stand-in for that shows if `etc.` has ended one."""
        before = text[-LONGEST_CONTEXT - len(typed) :].removesuffix(typed)
        before += "" if typed else gap_after(before)
        goes_on = typed[:1].islower() and not before[-2:-1].isalpha()
        return self._context(before.rpartition("\n\n")[2] + ("x" if goes_on else "X"))[1:-1]

    def _opens_sentence(self, text: str) -> bool:
        """Only signs, such as a quotation mark, may come before its first word."""
        tokens = (self.model.vocabulary[each] for each in self._history(text, begun_word(text)))
        return not self.model.tokenizer.keeps_case and not any(map(_HAS_LETTER, tokens))

    def _words(
        self,
        transcript: Transcript,
        history: list[int],
        letters: str,
        keys: Sequence[Key],
        k: int,
        excluded: set[str],
    ) -> list[_Word]:
        """The likeliest words, by P(word | the text so far) P(keystrokes | word)."""
        step, new, _, neural = self._next_word(transcript, history)
        # A prefix of up to one letter is slow to search and often recurs, so it is cached.
        is_short = len(letters) <= 1 and not keys
        evidence = self._short(letters) if is_short else self._evidence(letters, keys)
        likelihood, unmodelled = evidence.without(excluded)
        unknown, size = float(likelihood[UNKNOWN]), len(likelihood)
        if new:
            own, _ = self._evidence(letters, keys, new).without(excluded)
            likelihood = np.concatenate([likelihood, own[FIRST_WORD:]])
        if neural is not None:
            likelihood = likelihood * neural
        try:
            best = Query(step, likelihood, Best((2 if new else 1) * k + 2)).run()
        except ImpossibleEvidenceError:
            return []
        found: list[_Word] = []
        for states, probability in best:
            [state] = states.values()
            if state >= size:
                found.append(_Word(transcript.form(state), state, probability))
                continue
            for part, entry in unmodelled[:k] if state == UNKNOWN else [(1, evidence.entry[state])]:
                lexicon, number = evidence.locate(entry)
                if self.repertoire.is_right(lexicon, number):
                    share = min(part / unknown, 1) if state == UNKNOWN else 1
                    found.append(_Word(lexicon.words.forms[number], state, probability * share))
        return _merged(found)

    def _next_word(self, transcript: Transcript, history: list[int]) -> NextWord:
        if not transcript.next_word or transcript.next_word.step.history != history:
            size = len(self.model.vocabulary) + len(transcript.new)
            step = CachedStep(self.model.chain, history, transcript.levels(), size)
            new = neural = None
            if transcript.new:
                new = self._new_lexicon(tuple(transcript.new), transcript.withheld())
            if self.predictor:
                forms = [each[-1] for each in transcript.forms]
                neural = self.predictor.likelihood(transcript.text, step.factor, forms)
            transcript.next_word = NextWord(step, new, {}, neural)
        return transcript.next_word

    def _evidence(
        self, letters: str, keys: Sequence[Key] = (), new: Lexicon | None = None
    ) -> Completions:
        """Over the model's tokens, or over some new words."""
        beam = TOUCHING if keys else TYPING if letters else Beam(1, 1.0, 0.0)
        known = self.repertoire
        lexicons = [new] if new else known.lexicons
        size = len(new.words if new else self.model.vocabulary)
        strokes = as_evidence(letters, keys)
        return Completions(lexicons, known.rules, strokes, beam, known.barred, size)

    def _sequel(self, transcript: Transcript, history: list[int], state: int) -> Guess:
        """The words that are all but sure to follow: as the text has them, or else the model."""
        sequels = self._next_word(transcript, history).sequels
        if state not in sequels:
            sequel = self._phrase([state], lambda s: surest(transcript.phrases(s)), transcript)
            if not sequel.text and state < len(self.model.vocabulary):
                sequel = self._usual_sequel((*history, state)[-self.model.order :])
            sequels[state] = sequel
        return sequels[state]

    def _phrase(
        self,
        start: Sequence[int],
        likeliest: Callable[[list[int]], tuple[int, float]],
        transcript: Transcript | None = None,
    ) -> Guess:
        """The likeliest words after some states while they are sure, each after a space."""
        states, text, probability = list(start), "", 1.0
        for _ in range(LONGEST_PHRASE - 1):
            state, chance = likeliest(states)
            if probability * chance < SURE or state in states[len(start) - 1 :]:
                break  # a phrase that comes round again is a loop in the model
            is_known = state < len(self.model.vocabulary)
            form_of = self.repertoire.form if is_known or not transcript else transcript.form
            if not (form := form_of(state)):
                break
            states.append(state)
            text += " " + form
            probability *= chance
        return Guess(text, probability)

    def _likeliest(self, tokens: list[int]) -> tuple[int, float]:
        everything = range(len(self.model.vocabulary))
        try:
            [(states, chance)] = Query(self.model.chain, [*tokens, everything], Best(1)).run()
        except ImpossibleEvidenceError:  # an unsmoothed model has nothing after unseen words
            return UNKNOWN, 0.0
        [token] = states.values()
        return token, chance

    def learn(self, text: str) -> None:
        """Count a finished text's words. Nothing with a digit or a sign, as in a password, is kept."""
        if not self.memory:
            raise LmkitError("this keyboard does not learn; make it with learn=True or learn=PATH")
        prose = plain_prose(require_text(text)).text.replace(BREAK, "\n")
        sentences = [line.split() for line in mark_sentences(prose).splitlines()]
        with self._turn:
            self.memory.learn(
                [word for chunk in chunks for word in _learnable(chunk)] for chunks in sentences
            )
            self._recall()

    def forget(self, *words: str) -> None:
        """Forget all that was learned of some words or, with none named, everything."""
        if self.memory:
            with self._turn:
                self.memory.forget(as_words(words) or None)
                self._recall()

    def _recall(self) -> None:
        """Start afresh from what has been learned. A suggestion under way keeps the old counts."""
        token_of, rules = self.repertoire.token_of, self.repertoire.rules
        learned = Learned(self.memory, token_of, len(self.model.vocabulary))
        self._transcripts = Transcripts(learned, token_of)
        self._new_lexicon = lru_cache(MOST_TEXTS)(partial(lexicon_of, rules=rules))


def _merged(words: list[_Word]) -> list[_Word]:
    """Likeliest first. Several states of one word add up, in the form of the likeliest."""
    merged: dict[str, _Word] = {}
    for word in sorted(words, key=lambda word: -word.probability):
        if other := merged.get(key := fold(word.form)):
            word = other._replace(probability=other.probability + word.probability)
        merged[key] = word
    return sorted(merged.values(), key=lambda word: -word.probability)


def _learnable(chunk: str) -> list[str]:
    """Its words, or one empty string if it may be a secret: only dashes may stand between words."""
    words = [chunk[start:stop] for start, stop in words_in.spans(chunk)]
    if _OUTER_SIGNS.sub("", chunk).translate(_NO_DASHES) == "".join(words):
        return list(map(composed, words))
    return [""]
