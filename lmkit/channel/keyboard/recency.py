"""The words of the text so far, and those learned, as the counts of a cache model."""

import re
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lmkit.channel import words_in
from lmkit.channel.keyboard.memory import Memory
from lmkit.channel.lexicon.search import RuleTable
from lmkit.channel.lexicon.words import LISTED, WITHHELD, Columns, Lexicon
from lmkit.engine.chain.cache import Cache, CachedStep, Level, Smoothing
from lmkit.models.language_model import Guess
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.tokenizer import composed, fold

# One for each length of context. These and RECENT maximize the likelihood of 24 documents of
# `files.train`, and of 1,000 sentences of `web` and `jfleg`.
SMOOTHINGS = [
    Smoothing(0.08, 0.0, 90.0),
    Smoothing(1.0, 5.6, 5.6),
    Smoothing(1.0, 8.0, 0.0),
    Smoothing(1.0, 2.4, 0.0),
]
RECENT, RECENT_WORDS = Smoothing(0.32, 3.0, 200.0), 100
# Not fitted. It is weak because what followed one full stop says little about the next.
AFTER_MARK = Smoothing(1.0, 5.6, 60.0)
LONGEST_TEXT = 200_000  # characters; past it the start jumps by half, so that rereading is rare
MOST_TEXTS = 8  # whose counts are kept between calls
NEW = -1  # in place of a token: the word needs a state of its own
DOUBTED = -2  # as NEW, but offered only from its second use, since it may be a slip or a secret

_CHUNKS = re.compile(r"\S+|\n[ \t\r]*\n")
_ENDS_SENTENCE = re.compile(r"[.!?…][\"'”’»)\]*]{0,8}\Z|\n")
_AS_PROSE = str.maketrans("`/", "*-")  # so that `upsert` in backticks and read/write have words
_SAYS = re.compile(r"[\w\ufffc]").search

# From a word as written, and whether it opens a sentence. UNKNOWN is for one never to be offered.
TokenOf = Callable[[str, bool], int]


class Learned:
    """A memory's counts by state. New words' states come after the model's `size`."""

    def __init__(self, memory: Memory | None, token_of: TokenOf, size: int) -> None:
        self.cache, self.size = Cache(SMOOTHINGS[:2]), size
        self.new: list[str] = []
        self.states: dict[str, int] = {}
        for word, form in memory.forms.items() if memory else ():
            if (state := token_of(form, True)) in (NEW, DOUBTED):
                state = size + len(self.new)
                self.new.append(form)
            self.states[word] = state
        pairs, times = list[int](), list[int]()
        for before, following in memory.after.items() if memory else ():
            for word, count in following.items():
                if self.states[word] != UNKNOWN:
                    pairs += self.states.get(before, START), self.states[word]
                    times += 0, count
        self.cache.add(pairs, times)


class NextWord(NamedTuple):
    """What does not depend on its letters."""

    step: CachedStep
    new: Lexicon | None  # of the new words, whose tokens count from FIRST_WORD
    sequels: dict[int, Guess]  # by its state, as they are asked for
    neural: np.ndarray | None  # one more likelihood, by state


class Transcript:
    """One text's states and their counts. It follows a change by undoing what came after it."""

    def __init__(self, learned: Learned, token_of: TokenOf) -> None:
        self.learned, self.token_of = learned, token_of
        self.text, self.cache = "", Cache(SMOOTHINGS)
        self.next_word: NextWord | None = None  # kept while that word is typed
        self.states = [START]
        self.ends = [0]  # for each state, the length of the text that was read to find it
        # Of each new word, by its state: how it was to be written after each of its uses.
        self.forms = [[form] for form in learned.new]
        self.new = {fold(form): learned.size + i for i, form in enumerate(learned.new)}
        self.doubted: set[int] = set()  # the states of those whose first use was DOUBTED

    def is_near(self, text: str) -> bool:
        """Whether another text keeps half of this one, and so is likely an edit of it."""
        return text.startswith(self.text[: len(self.text) // 2])

    def shared(self, text: str) -> int:
        """How many of the states hold for another text too."""
        known = bisect_left(self.ends, len(self.text) + 1)
        if text.startswith(self.text):
            return known
        differs = lambda end: not text.startswith(self.text[:end])  # noqa: E731
        return bisect_left(self.ends, True, hi=known, key=differs)

    def follow(self, text: str) -> None:
        if text == self.text:
            return
        self.next_word = None
        shared = self.shared(text)
        self._count(shared, -1)
        for _ in range(len(self.states) - shared):
            self._pop()
        self.text = text
        for chunk in _CHUNKS.finditer(text, max(self.ends[-1] - 1, 0)):
            for form in _words(chunk[0]):
                self._push(self._state(form) if form else UNKNOWN, chunk.end() + 1)
            if _ENDS_SENTENCE.search(chunk[0][-10:]) and self.states[-1] != START:
                self._push(START, chunk.end() + 1)
            elif chunk[0][-1] in ",;:":
                self._push(END, chunk.end() + 1)  # a context, so that no phrase runs over it
        self._count(shared, 1)

    def levels(self) -> list[Level]:
        """For the next word: the counts of single words, then of ever longer phrases."""
        recent, states = Cache([RECENT]), np.array(self.states[-RECENT_WORDS:])
        recent.add(states, states >= FIRST_WORD)
        caches = self.learned.cache, self.cache, recent
        return [level for cache in caches for level in cache.levels([])] + self.phrases([])

    def phrases(self, following: Sequence[int]) -> list[Level]:
        """The levels with a context, once the text has gone on with some states."""
        history = [*self.states[-len(SMOOTHINGS) :], *following]
        levels = self.learned.cache.levels(history, 1) + self.cache.levels(history, 1)
        if history[-1] < FIRST_WORD:
            return [level._replace(smoothing=AFTER_MARK) for level in levels]
        return levels

    def form(self, state: int) -> str:
        """Of a new word. Empty if it is not to be offered yet."""
        forms = self.forms[state - self.learned.size]
        return "" if len(forms) == 1 and state in self.doubted else forms[-1]

    def withheld(self) -> frozenset[int]:
        """The places among the new words of those that are not to be offered yet."""
        return frozenset(each - self.learned.size for each in self.doubted if not self.form(each))

    def _state(self, form: str) -> int:
        opens, word = self.states[-1] == START, fold(form)
        token = self.token_of(form, opens)
        if token not in (NEW, DOUBTED):
            return token
        if word not in self.new:
            self.new[word] = self.learned.size + len(self.forms)
            self.forms.append([])
            if token == DOUBTED:
                self.doubted.add(self.new[word])
        forms = self.forms[self.new[word] - self.learned.size]
        forms.append(forms[-1] if opens and forms else form)  # an opening capital says nothing
        return self.new[word]

    def _count(self, first: int, times: int) -> None:
        """The words among the states from `first` on. Marks are only context."""
        if first < len(self.states):
            start = max(first - len(SMOOTHINGS), 0)
            states = np.array(self.states[start:])
            is_counted = (states >= FIRST_WORD) & (np.arange(start, len(self.states)) >= first)
            self.cache.add(states, times * is_counted)

    def _push(self, state: int, end: int) -> None:
        self.states.append(state)
        self.ends.append(end)

    def _pop(self) -> None:
        state, _ = self.states.pop(), self.ends.pop()
        if state >= self.learned.size:
            self.forms[state - self.learned.size].pop()
            if not self.forms[-1]:
                self.forms.pop()
                self.new.popitem()
                self.doubted.discard(state)


class Transcripts:
    """Those of the last few texts. A thread has one to itself while it uses it."""

    def __init__(self, learned: Learned, token_of: TokenOf) -> None:
        self.learned, self.token_of = learned, lru_cache(1 << 14)(token_of)
        self._idle: list[Transcript] = []
        self._lock = threading.Lock()

    @contextmanager
    def of(self, text: str) -> Iterator[Transcript]:
        half = LONGEST_TEXT // 2
        text = text[max(len(text) // half - 1, 0) * half :]
        with self._lock:
            near = (each for each in self._idle[::-1] if each.is_near(text))
            if transcript := next(near, None):
                self._idle.remove(transcript)
        transcript = transcript or Transcript(self.learned, self.token_of)
        transcript.follow(text)
        yield transcript
        with self._lock:
            self._idle = [*self._idle[1 - MOST_TEXTS :], transcript]


def lexicon_of(new: Sequence[str], withheld: frozenset[int], rules: RuleTable) -> Lexicon:
    """Of some folded words, to be searched for the keystrokes. Each is its own token."""
    order, ones = sorted(range(len(new)), key=new.__getitem__), np.ones(len(new))
    words = [new[i] for i in order]
    flags = np.array([WITHHELD if i in withheld else LISTED for i in order])
    columns = Columns(FIRST_WORD + np.array(order), ones, ones, flags, 0 * ones)
    return Lexicon.of(words, words, columns, rules)


def _words(chunk: str) -> list[str]:
    """An empty string stands for what is no word. Capitals inside one, as in `GitHub`, are kept."""
    spans = words_in.spans(words_in.digits_as_letters(fold(chunk)).translate(_AS_PROSE))
    return [composed(chunk[start:stop]) for start, stop in spans] or [""] * bool(_SAYS(chunk))
