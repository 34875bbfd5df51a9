"""What each character of each label means to a model: of words, of letters, or of the labels."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from lmkit.channel.ctc.alphabet import Alphabet, is_byte, scheme_of
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import END, FIRST_WORD, UNKNOWN
from lmkit.text.tokens.subwords import SubwordTokenizer
from lmkit.text.tokens.tokenizer import GAP, fold, is_unspaced
from lmkit.text.tokens.vocabulary import Lines

NO_TOKEN = NO_BYTE = -1
SPACE = ord(" ")
# A *word* stands between spaces in the text. A *token* is the model's, as `yes` and `,` are in `yes,`.
OPENS_TOKEN, OPENS_WORD, IN_WORD, ENDS_TOKEN, ENDS_WORD = (1 << bit for bit in range(5))
NO_CASE, LOWER, CAPITAL, CAPITALS = range(4)  # of a letter, or of the last letters of a word
SKIPPED_MARK = math.log(0.02)  # the share of a mark for which the model has no token
LEAST_LETTER = -8.0  # the log probability of a character in a new word, however foreign it is
_GAPS = GAP, "|", "<space>", "_"  # as models of letters write the space
CHARACTER = np.dtype(
    [
        ("flags", np.int32),
        ("written", np.int32),  # its code point
        ("folded", np.int32),  # for matching phrases
        ("first_byte", np.int32),  # of what it adds to the open token
        ("stop_byte", np.int32),
        ("token", np.int32),  # that it is by itself
        ("log_share", np.float32),  # of a digit in its number's shape, or of a skipped mark
        ("least", np.float32),  # log probability in a new word
        ("case", np.int32),  # if the model cannot see it
    ]
)


class Characters(NamedTuple):
    """One more label, after the recognizer's, ends the sentence."""

    first: np.ndarray  # of each label, and one more
    all: np.ndarray
    bytes: np.ndarray
    opening: np.ndarray  # the first byte of each label that only goes on with the open token
    remembered: np.ndarray  # each label, or the blank if repeating it would change nothing
    gap: int  # the token between words, in a model of letters


class Reading:
    """How a model reads an alphabet. With no model, only words are told apart."""

    def __init__(self, alphabet: Alphabet, model: NgramModel | None) -> None:
        self.alphabet, self.model = alphabet, model
        self.in_case, self._is_lowered = _casing(alphabet, model)
        self._of_labels = self._label_tokens() if self._gap == NO_TOKEN else []
        self.is_of_words = bool(model) and not self._of_labels and self._gap == NO_TOKEN

    @cached_property
    def words(self) -> Lines:
        """The vocabulary, in the case that labels are put in."""
        assert self.model
        words = self.model.vocabulary.words
        return Lines(chunks.as_array(words.text.lower())) if self._is_lowered else words

    def characters(self) -> Characters:
        rows, spelled, first = [], bytearray(), [0]
        describe, texts = cache(self._describe), self.alphabet.texts

        def opening(text: str) -> int:
            is_inner = text and all(describe(letter)[0] == IN_WORD for letter in text)
            return next(iter(describe(text[0])[1]), NO_BYTE) if is_inner else NO_BYTE

        for label, text in enumerate(texts):
            for place, letter in enumerate(text):
                flags, spelling, token, log_share = describe(letter)
                token = self._of_labels[label] if self._of_labels and not place else token
                span = len(spelled), len(spelled := spelled + spelling)
                codes, priors = (ord(letter), ord(folded(letter))), (log_share, LEAST_LETTER)
                rows.append((flags, *codes, *span, token, *priors, self._case(letter)))
            first.append(len(rows))
        rows.append((ENDS_TOKEN | ENDS_WORD, SPACE, SPACE, 0, 0, END, 0, 0, NO_CASE))
        is_idle = [not (text if self._of_labels else text.strip()) for text in texts]
        return Characters(
            np.array([*first, len(rows)], np.int64),
            np.array(rows, CHARACTER),
            np.array(spelled, np.int64),
            np.array([*map(opening, texts), NO_BYTE], np.int64),
            np.where([*is_idle, True], self.alphabet.blank, np.arange(len(first))),
            self._gap,
        )

    def _case(self, letter: str) -> int:
        other = letter.swapcase()
        if other == letter or self.in_case(other) != self.in_case(letter):
            return NO_CASE
        return CAPITAL if letter.isupper() else LOWER

    def _describe(self, letter: str) -> tuple[int, bytes, int, float]:
        if letter == " ":
            return ENDS_TOKEN | ENDS_WORD, b"", NO_TOKEN, 0.0
        flags, spelling = (
            IN_WORD | (OPENS_WORD | ENDS_WORD) * is_unspaced(letter),
            self.in_case(letter),
        )
        if not self.is_of_words:
            token = NO_TOKEN if self._gap == NO_TOKEN else self._tokens.get(spelling, UNKNOWN)
            return flags, b"", token, 0.0
        if not self._joins_letters(spelling) or is_unspaced(letter):
            flags |= OPENS_TOKEN | ENDS_TOKEN
            if not is_unspaced(letter) and spelling not in self._tokens:
                return flags, b"", NO_TOKEN, SKIPPED_MARK
        assert self.model
        is_shape = self.model.tokenizer.has_shapes and spelling == "0"
        return flags, spelling.encode(errors="surrogateescape"), NO_TOKEN, -math.log(10) * is_shape

    def _joins_letters(self, letter: str) -> bool:
        """A sign does if the tokenizer says so or, where that only splits at spaces, the words do."""
        assert self.model
        if letter.isalnum() or is_byte(letter):
            return True
        if self.model.tokenizer.split != "spaces":
            return len(self.model.tokenizer.cut(f"a{letter}a")) == 1
        is_inside = letter in self.words.text[self.words.starts[FIRST_WORD - 1] + len("</s>") :]
        return is_inside and (letter in "'’" or letter not in self._tokens)

    @cached_property
    def _tokens(self) -> dict[str, int]:
        """Those of one character, or in angle brackets."""
        words = self.words
        sizes = words.stops - words.starts
        short = np.flatnonzero((sizes <= 4) | (words.data[words.starts] == ord("<")))
        return dict(zip(words.pick(short), short.tolist(), strict=True))

    @cached_property
    def _gap(self) -> int:
        """An ARPA file does not say that it is of letters, but its words show it."""
        if not self.model or self.model.tokenizer.is_numbered:
            return NO_TOKEN
        gap = next((self._tokens[each] for each in _GAPS if each in self._tokens), NO_TOKEN)
        if self.model.tokenizer.unit == "letter":
            return UNKNOWN if gap == NO_TOKEN else gap
        are_letters = all(len(word) == 1 or word[0] == "<" for word in self._tokens)
        return gap if are_letters and len(self._tokens) == len(self.words) else NO_TOKEN

    def _label_tokens(self) -> list[int]:
        """Each label's token, if the model is of the recognizer's own pieces or ids."""
        model, texts = self.model, self.alphabet.texts
        if not model:
            return []
        is_subwords = isinstance(model.tokenizer, SubwordTokenizer)
        if model.tokenizer.is_numbered and not is_subwords:
            return model.vocabulary.look_up(map(str, range(len(texts)))).tolist()
        if not is_subwords and (
            max(map(len, texts)) == 1 or len(model.vocabulary) > 2 * len(texts)
        ):
            return []
        pieces = list(self.words)[FIRST_WORD:]
        written = list(map(scheme_of(pieces), pieces))
        tokens = {text: token for token, text in enumerate(written, FIRST_WORD)}
        found = [tokens.get(self.in_case(text), UNKNOWN) for text in texts]
        are_labels = 2 * len(set(found) - {UNKNOWN}) >= len(pieces) and written != pieces
        if is_subwords and not are_labels:
            raise LmkitError(
                "the model's subwords are not the recognizer's labels; train it with the "
                "recognizer's tokenizer, or on words"
            )
        return found * are_labels


def folded(text: str) -> str:
    """A character for each, as phrases are matched."""
    return "".join(fold(letter)[0] for letter in text)


def _casing(alphabet: Alphabet, model: NgramModel | None) -> tuple[Callable[[str], str], bool]:
    """What puts a label in the model's case, and whether the model's words must be lowered for that."""
    if not model or not model.tokenizer.keeps_case:
        return model.tokenizer.fold if model else str, False
    words, labels = model.vocabulary.words.text.split("\n", FIRST_WORD)[-1], "".join(alphabet.texts)
    if words.isupper():
        return str.upper, False
    if words.islower() or labels.isupper() or labels.islower():
        return str.lower, not words.islower()
    return str, False
