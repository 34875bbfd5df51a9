"""Normalizes text as CCNet (Wenzek et al., 2020) did before it trained its models.

Letters are put in lower case and lose their accents, each digit becomes 0, some punctuation becomes
ASCII, and control characters are dropped. Unlike CCNet's, this keeps newlines, which end sentences.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lmkit.runtime.progress import log
from lmkit.text.tokens.chunks import UNKNOWN
from lmkit.text.tokens.tokenizer import Tokenizer, split_chunks
from lmkit.text.tokens.vocabulary import Vocabulary

CCNET = "ccnet"
VERSION = 2  # of a stored tokenizer that normalizes, so that older releases refuse it

_SIGNS_FOR = {
    '"': "„“”«»「」《》",
    "'": "´’",
    ",": "，、",
    ":": "∶：",
    "-": "–━►",
    " - ": "—",
    ". ": "．",
    "...": "…",
} | dict(zip(".?!();~<>[]%", "。？！（）；～〈〉【】％", strict=True))
_IN_ASCII = {sign: plain for plain, signs in _SIGNS_FOR.items() for sign in signs}
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_CONTROLS = bytes([*range(10), *range(11, 32), 127])
# Spaces are taken along, so that a passage in another script is one match.
_BEYOND_ASCII = re.compile(r"[^\0-\x7f][^!-~]*")
_CAPITALIZED = re.compile(r"(?m)^[^<\n]*?[A-Z]")  # as a piece for a byte, `<0xE9>`, is not


def normalized(text: str) -> str:
    text = text.lower()
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: run[0].translate(_PLAIN), text)
    data = text.encode("utf-8", "surrogatepass")
    return data.translate(_ZEROS, _CONTROLS).decode("utf-8", "surrogatepass")


class _Plain(dict[int, str]):
    """What each character becomes, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = plain = "".join(
            "0" if part.isdecimal() else _IN_ASCII.get(part, part)
            for part in unicodedata.normalize("NFD", chr(code))
            if unicodedata.category(part) != "Mn" and not "\x80" <= part <= "\x9f"
        )
        return plain


_PLAIN = _Plain()


@dataclass(frozen=True)
class NormalizingTokenizer(Tokenizer):
    """For a model of words. Text is cut a chunk at a time, so tabs still separate."""

    normalize: str = CCNET
    is_normalizing = True

    @property
    def label(self) -> str:
        return f"{self.split}+{self.normalize}"

    @property
    def option(self) -> str:
        return f"{super().option} --normalize {self.normalize}"

    @property
    def is_verbatim(self) -> bool:
        return False

    def to_facts(self) -> dict[str, Any]:
        return {"numbered": False, "version": VERSION} | super().to_facts()

    def cut(self, lines: str) -> list[str]:
        return super().cut(normalized(" ".join(split_chunks(lines))))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Normalizing can set a token apart, as in `_—so`. What it changes keeps the whole span."""
        for start, stop in super().spans(text):
            place = start
            for token in self.cut(text[start:stop]):
                if (found := text.find(token, place, stop)) < 0:
                    yield start, stop
                else:
                    yield found, (place := found + len(token))


class Watch:
    """Reads a model's first texts, and says once if they should have been normalized."""

    SAMPLE = 20_000  # characters
    LEAST_PIECES, LEAST_SHARE = 3, 0.02  # that normalizing would make known
    MOST_CAPITALIZED = 0.01  # of a normalized model's pieces, as a tokenizer turns ™ into TM

    def __init__(self, vocabulary: Vocabulary, cut: Callable[[str], str]) -> None:
        self.vocabulary, self.cut = vocabulary, cut
        self.left, self.pieces, self.gained = self.SAMPLE, 0, 0
        self.lock = threading.Lock()

    def read(self, text: str) -> None:
        with self.lock:
            if not (text := text[: self.left]):
                return
            self.left -= len(text)
            raw, plain = (self.vocabulary.encode(self.cut(t)) for t in (text, normalized(text)))
            self.pieces += len(raw)
            self.gained += int((raw == UNKNOWN).sum() - (plain == UNKNOWN).sum())
            if self.gained >= max(self.LEAST_PIECES, self.LEAST_SHARE * self.pieces):
                self.left = 0
                self._advise()

    def _advise(self) -> None:
        words = self.vocabulary.words
        if len(_CAPITALIZED.findall(words.text)) <= self.MOST_CAPITALIZED * len(words):
            log.warning(
                "%.0f%% of the text's pieces are unknown to the model only for their capitals, "
                "digits, accents or signs. If it was trained as CCNet's are, give "
                '--normalize ccnet, or load(..., normalize="ccnet").',
                100 * self.gained / self.pieces,
            )
