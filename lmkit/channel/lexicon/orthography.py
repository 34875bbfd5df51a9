"""What a Hunspell dictionary says of a language's words: which are right, and how each is written."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest

from lmkit.models.new_words import LetterModel
from lmkit.models.ngram.frequency_lists import unfolded
from lmkit.text.tokens.hunspell import Hunspell

MOST_TRIED = 20  # of a word's edits, as a look-up may take milliseconds


class Orthography:
    def __init__(self, dictionaries: list[Hunspell]) -> None:
        self.dictionaries = dictionaries
        self.written = lru_cache(1 << 16)(self._written)
        self.near = lru_cache(1 << 12)(self._near)

    def accepts(self, typed: str) -> bool:
        return any(typed in dictionary for dictionary in self.dictionaries)

    def _written(self, form: str) -> str | None:
        """With the `ß` and the capitals that it needs; None if it is no word in any case."""
        forms = dict.fromkeys([form, *unfolded(form)])
        capitals = (each[:1].upper() + each[1:] for each in forms)
        return next(filter(self.accepts, [*forms, *capitals]), None)

    def _near(self, word: str, letters: LetterModel, alphabet: str) -> list[str]:
        """Right words one edit away. They cannot be listed, so the most wordlike edits are tried."""
        tried = nlargest(MOST_TRIED, sorted(set(_edits(word, alphabet)) - {word}), letters.score)
        return [form for form in map(self.written, tried) if form]


def _edits(word: str, alphabet: str) -> Iterator[str]:
    for head, tail in ((word[:cut], word[cut:]) for cut in range(len(word) + 1)):
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        yield from (head + letter + end for letter in alphabet for end in (tail, tail[1:]))
