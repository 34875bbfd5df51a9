"""The likelihood of each next word, in one forward step a word.

A word's probability is that of its first piece, which the words that begin with that piece share as
the n-gram model shares it. The keys and values of the text so far are kept between steps.
"""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
from transformers import DynamicCache

from lmkit.models.neural.model import NeuralModel, shared_length
from lmkit.text.tokens.chunks import FIRST_WORD

STRIDE = 800  # characters; the context is one to two of these, and is read anew once in each
WEIGHT = 0.9  # the most that the neural side has, in a geometric mean with the n-gram's
_AT_ONCE = 4096  # words to encode


class Predictor:
    """`words` are those of the n-gram model, its marks first. Threads take turns."""

    def __init__(self, model: NeuralModel, words: Sequence[str]) -> None:
        self.model = model
        self._turn = threading.Lock()
        self._kept: tuple[list[int], DynamicCache] = [], DynamicCache()
        self._of_words = cache(partial(self._first_pieces, words))
        self._of_new = lru_cache(4)(self._first_pieces)

    def likelihood(self, before: str, prior: np.ndarray, new: Sequence[str] = ()) -> np.ndarray:
        """What to multiply the `prior` of each word by, after a text. `new` words come last."""
        start = max(len(before) // STRIDE - 1, 0) * STRIDE
        before, words = before[start:], len(before[start:].split())
        weight = WEIGHT * (words + 0.5) / (words + 2)  # it knows more only once it has read some
        if not start and (before[:1].isalpha() or not before):
            before = '"' + before[:1].upper() + before[1:]  # or it would expect an article's title
        text = before.rstrip(" \t")
        is_spaced = text != before and text[-1:] not in ("", "\n")
        pieces = np.hstack([self._of_words(is_spaced), self._of_new(tuple(new), is_spaced)])
        chances = np.exp(self.next_piece(text), dtype=float)
        totals = sum(np.bincount(row, prior, len(chances)) for row in pieces)
        ratio = (chances / (totals + 1e-30))[pieces].sum(axis=0) ** weight
        ratio /= (ratio * prior).sum()  # `@` would leave BLAS's threads spinning against PyTorch's
        ratio[:FIRST_WORD] = 1  # the unknown word has no spelling to judge
        return ratio.clip(1e-9, 1e9).astype(np.float32)

    def next_piece(self, text: str) -> np.ndarray:
        """The natural log of each piece's probability. Only what is new in the text is read."""
        [pieces], half = self.model.encode([text]), self.model.longest // 2
        pieces = [self.model.start, *pieces[max(len(pieces) // half - 1, 0) * half :]]
        with self._turn:
            (read, states), self._kept = self._kept, ([], DynamicCache())  # in case of Ctrl-C
            same = shared_length([read, pieces[:-1]])
            states.crop(same - len(read))
            [logs] = self.model.forward(
                pieces[same:], cache=states, use_cache=True, logits_to_keep=1
            )
            self._kept = pieces, states
        return logs

    def _first_pieces(self, words: Sequence[str], is_spaced: bool) -> np.ndarray:
        """A row for the words as they are, and one for them with a capital."""
        lead, gap = ("a", " ") if is_spaced else ("a\n", "")  # a text's start may be treated apart
        [skipped], found = self.model.encode([lead]), list[int]()
        forms = [*words, *(word[:1].upper() + word[1:] for word in words)]
        for start in range(0, len(forms), _AT_ONCE):
            texts = [lead + gap + form for form in forms[start : start + _AT_ONCE]]
            found += [each[min(len(skipped), len(each) - 1)] for each in self.model.encode(texts)]
        return np.array(found, int).reshape(2, -1)
