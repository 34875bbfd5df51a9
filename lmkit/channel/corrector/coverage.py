"""What the corrector passed over, so that its silence there is not taken for approval."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import regex

from lmkit.channel.corrector.network import LANGUAGE, CorrectionQuery

_CHUNK = regex.compile(r"\S+")
_WORDLIKE = regex.compile(r"[\p{L}\p{M}]{3}")  # `5th` and `p.m.` have no spelling to miss


class Unchecked(NamedTuple):
    start: int
    end: int
    reason: Literal["foreign", "not prose"]


def language_shares(query: CorrectionQuery, answer: dict[str, np.ndarray]) -> np.ndarray:
    """How much of the text, by its words, is in each language, and last in none of them."""
    words = np.add.reduceat(query.scanned.tokens["is_word"], query.scanned.first_token)[:-1]
    return words @ answer[LANGUAGE] / max(words.sum(), 1)


def unchecked(text: str, query: CorrectionQuery, answer: dict[str, np.ndarray]) -> list[Unchecked]:
    """In the order of the text. Neighbours with one reason are joined."""
    spans: list[Unchecked] = []
    for span in sorted(_passed_over(text, query, answer)):
        last = spans[-1] if spans else None
        if last and span.start < last.end:
            spans[-1] = last._replace(end=max(last.end, span.end))
        elif last and last.reason == span.reason and not text[last.end : span.start].strip():
            spans[-1] = last._replace(end=span.end)
        else:
            spans.append(span)
    return spans


def _passed_over(
    text: str, query: CorrectionQuery, answer: dict[str, np.ndarray]
) -> Iterator[Unchecked]:
    tokens, first_token = query.scanned.tokens, query.scanned.first_token
    for sentence in np.flatnonzero(answer[LANGUAGE][:, -1] > 0.5).tolist():
        own = tokens[first_token[sentence] : first_token[sentence + 1]]
        if len(words := own[own["is_word"] != 0]):
            yield Unchecked(int(words["start"][0]), int(words["end"][-1]), "foreign")
    opens_word = bytearray(len(text))
    for start in tokens["start"][tokens["is_word"] != 0].tolist():
        opens_word[start] = True
    for chunk in _CHUNK.finditer(text):
        if opens_word.find(1, *chunk.span()) < 0 and _WORDLIKE.search(chunk[0]):
            yield Unchecked(*chunk.span(), "not prose")
