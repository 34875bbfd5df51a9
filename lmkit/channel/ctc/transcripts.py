"""From the labels of a path to its text, and to its words with their frames."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lmkit.channel.ctc.alphabet import joined
from lmkit.text.tokens.tokenizer import is_unspaced

# A network's frames are far from independent, so the model is much too sure. The odds of a word are
# raised to this power, which was chosen on learners' and native speech.
INVERSE_TEMPERATURE = 0.22
LEAST_DOUBT = 1e-8  # for the rivals that the beam has lost


class Word(NamedTuple):
    text: str
    start: int  # its first frame
    end: int  # the frame after its last letter's last
    probability: float


class Stretch(NamedTuple):
    """The path through some frames."""

    labels: np.ndarray  # of each span
    frames: np.ndarray  # at which each span starts, and the last ends
    endings: np.ndarray  # the spans at which words have ended
    confidences: np.ndarray  # of those words


class Speller:
    """Applies CTC's rule to one stretch after another. A word may go on from one into the next."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.last = texts, -1
        self.open: Word | None = None

    def text(self, stretches: Sequence[Stretch]) -> str:
        labels = np.concatenate([[-1], *(each.labels for each in stretches)])
        written = labels[1:][labels[1:] != labels[:-1]].tolist()
        return " ".join(joined("".join([self.texts[label] for label in written])).split())

    def words(self, stretch: Stretch) -> list[Word]:
        """Those that end in a stretch."""
        words, frames = [], stretch.frames.tolist()
        confidences = dict(zip(stretch.endings.tolist(), stretch.confidences.tolist(), strict=True))
        for span, label in enumerate(stretch.labels.tolist()):
            text, ended = self.texts[label], []
            if label != self.last:
                for letter in text:
                    ended += self._write(letter, frames[span], frames[span + 1])
            elif self.open and text.strip():
                self.open = self.open._replace(end=frames[span + 1])
            words += [word._replace(probability=_calibrated(confidences[span])) for word in ended]
            self.last = label
        return [word._replace(text=joined(word.text)) for word in words]

    def _write(self, letter: str, start: int, end: int) -> list[Word]:
        """Returns the words that the letter ends."""
        word = self.open
        if letter == " " or is_unspaced(letter):
            self.open = None
            return [word] * bool(word) + [Word(letter, start, end, 0.0)] * (letter != " ")  # type: ignore[return-value]
        self.open = Word(
            word.text + letter if word else letter, word.start if word else start, end, 0
        )
        return []


def _calibrated(posterior: float) -> float:
    right, wrong = (
        each**INVERSE_TEMPERATURE for each in (posterior, max(1 - posterior, LEAST_DOUBT))
    )
    return right / (right + wrong)


class Transcript:
    """`probability` is the posterior of the whole text, summed over its alignments."""

    def __init__(
        self, texts: Sequence[str], stretches: Sequence[Stretch], probability: float
    ) -> None:
        self._texts, self._stretches = texts, stretches
        self.text, self.probability = Speller(texts).text(stretches), probability

    @cached_property
    def words(self) -> list[Word]:
        speller = Speller(self._texts)
        return [word for stretch in self._stretches for word in speller.words(stretch)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transcript) and (self.text, self.words) == (
            other.text,
            other.words,
        )

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Transcript(text={self.text!r}, probability={self.probability:.4g})"
