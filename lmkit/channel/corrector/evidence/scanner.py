"""Cuts prose into sentences of tokens, some of which are words open to correction."""

import re
import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lmkit.channel import words_in
from lmkit.channel.context.symbols import key_of
from lmkit.channel.lexicon.language import Language
from lmkit.channel.lexicon.search import code_points
from lmkit.engine.chain.ngram_counts import ROOT, NgramCounts, made_child
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.kernels import kernel
from lmkit.text.prose.mask import BREAK, OBJECT
from lmkit.text.tokens.chunks import END, START
from lmkit.text.tokens.sentences import mark_sentences
from lmkit.text.tokens.tokenizer import composed, fold

REMEMBERED = 1 << 16  # chunks, and pieces
LONGEST_SENTENCE = 400  # tokens; a longer one is decided a part at a time

LOWER, OPENING, CAPITAL, UPPER = range(4)  # OPENING is a capital that the place accounts for
# What a part of a chunk is or holds. The first two are tokens, and the others lie between tokens.
WORD, FIXED, STOP, PAUSE, NEWLINE, HYPHEN, OPENER, SIGN = (1 << bit for bit in range(8))
_SIGNS = {STOP: set(".!?…"), PAUSE: set(',;:()"“”—–'), OPENER: set(':.!?"“')}
_CHUNK = re.compile(rf"\S+ ?|{BREAK}{{1,256}}|\s{{1,32}}")  # gaps come in bits, which recur
_PART = np.dtype([("hash", "i8"), ("key", "i8"), ("width", "i8"), ("kind", "i4"), ("case", "i4")])
_part = struct.Struct("qqqii").pack

Piece = str | int  # a word as it was typed, or a token that is only context

TOKEN = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("piece", np.int32),
        ("case", np.int32),
        ("is_word", np.int32),
        ("before", np.int32),  # the kinds of what lies between it and the token before
    ]
)


class Scanned(NamedTuple):
    """Each sentence opens with `<s>`, and closes with `</s>` if it has a stop. A last `<s>` follows."""

    tokens: np.ndarray
    keys: np.ndarray  # of each token
    first_token: np.ndarray  # of each sentence, and the last `<s>`
    pieces: list[Piece]  # distinct; `<s>` and `</s>` come first


class Scanner:
    def __init__(self, languages: list[Language]) -> None:
        self.languages = languages
        # To a model that skips punctuation, another's commas would be unknown words.
        self.model = max(
            (it.model for it in languages), key=lambda m: m.tokenizer.skips_punctuation
        )
        self.digits = languages[0].edits.misread_digits() if languages[0].edits else ""
        self.brands = languages[0].brand_starts
        self._parts = lru_cache(REMEMBERED)(self._cut)
        self._signs = lru_cache(REMEMBERED)(self._cut_signs)

    def scan(self, prose: str) -> Scanned:
        marked = mark_sentences(prose.replace("\r\n", " \n").replace("\r", "\n"))
        parts = np.frombuffer(b"".join(map(self._parts, _CHUNK.findall(marked))), _PART)
        seen = NgramCounts.empty(1 << (len(parts) + 2).bit_length())
        tokens, keys, first_token, firsts = _sentences(parts, seen)
        pieces = [marked[start:end] or key for start, end, key in firsts]
        arrays = tokens.copy(), keys.copy(), first_token.copy()  # without the room left over
        return Scanned(*arrays, [START, END, *pieces])

    def pieces_for(self, model: NgramModel, scanned: Scanned) -> list[Piece]:
        """With the tokens that are only context as that model numbers them."""
        if model is self.model:
            return scanned.pieces
        forms, ids = self.model.vocabulary.forms, model.vocabulary.ids
        return [p if isinstance(p, str) else int(ids([forms[p]])[0]) for p in scanned.pieces]

    def _cut(self, chunk: str) -> bytes:
        """Its words, the tokens that are only context and the gaps, as an array of `_PART`."""
        parts, end = b"", 0
        for start, stop in words_in.spans(chunk.rstrip(), self.digits, self.brands):
            if "'" in chunk or "’" in chunk:
                start, stop = self._without_clitic(chunk, start, stop)
            typed = chunk[start:stop]
            parts += self._signs(chunk[end:start]) if end < start else b""
            parts += _part(hash(typed), word_key(typed), len(typed), WORD, case_of(typed))
            end = stop
        return parts + self._signs(chunk[end:]) if end < len(chunk) else parts

    def _without_clitic(self, chunk: str, start: int, stop: int) -> tuple[int, int]:
        word = fold(chunk[start:stop])
        if "'" in word and not any(each.lexicon.number(word) for each in self.languages):
            for language in self.languages:
                if (stem := range(start, stop)[language.stem_of(word)]) != range(start, stop):
                    return stem.start, stem.stop
        return start, stop

    def _cut_signs(self, text: str) -> bytes:
        """It is only context, so the start of a long one will do."""
        kind = NEWLINE * ("\n" in text or BREAK in text) | HYPHEN * (text == "-")
        if text.isspace():
            return _part(0, 0, len(text), kind, LOWER)
        start = re.sub(f"{OBJECT}+", " <unk> ", text[: words_in.LONGEST_CHUNK])
        tokens = self.model.encode(start).tolist()
        if text.startswith(("'", "’")) and text.rstrip(" .,;:!?)")[1:].isalpha():
            tokens = []  # a clitic, which the model would take for a word
        last = re.search(rf"[^\w{OBJECT}]*\Z", text[-16:])[0]  # type: ignore[index]
        kind |= SIGN | sum(bit for bit, signs in _SIGNS.items() if not signs.isdisjoint(last))
        context = [
            _part(each, each, 0, FIXED, LOWER) for each in tokens if each not in (START, END)
        ]
        return b"".join(context) + _part(0, 0, len(text), kind, LOWER)


def word_key(typed: str) -> int:
    return key_of(code_points(folded(typed)))


def folded(typed: str) -> str:
    return typed.lower() if typed.isascii() else fold(composed(typed))


def case_of(typed: str) -> int:
    if not typed[:1].isupper():
        return LOWER
    return UPPER if len(typed) > 1 and typed.isupper() else CAPITAL


@kernel
def _sentences(
    parts: np.ndarray, seen: NgramCounts
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[tuple[int, int, int]]]:
    """Most of `Scanned`, and the span and key of each new piece. `seen` numbers those, from 2."""
    room = 4
    for part in parts:
        room += 3 * (part.kind & (WORD | FIXED) != 0)
    tokens, keys = np.zeros(room, TOKEN), np.empty(room, np.int64)
    first_token, firsts = np.zeros(room // 3 + 1, np.int64), [(0, 0, 0)][:0]
    size, sentences, place, gap = 0, 0, 0, NEWLINE
    for i in range(len(parts) + 1):
        if i < len(parts) and not parts[i].kind & (WORD | FIXED):
            gap |= parts[i].kind
            place += parts[i].width
            continue
        is_long = sentences and size - first_token[sentences - 1] > LONGEST_SENTENCE
        if gap & NEWLINE or is_long or i == len(parts):
            if sentences:
                _settle_capitals(tokens[first_token[sentences - 1] : size])
                tokens[size].piece, tokens[size].before, keys[size] = 1, gap, END
                size += gap & STOP != 0
            tokens[size].piece, keys[size], first_token[sentences] = 0, START, size
            size, sentences, gap = size + 1, sentences + 1, OPENER
        if i < len(parts):
            token, part = tokens[size], parts[i]
            token.start, token.end, keys[size] = place, place + part.width, part.key
            token.piece = made_child(seen, ROOT, part.hash)
            token.case = OPENING if part.case == CAPITAL and gap & OPENER else part.case
            token.is_word, token.before = part.kind == WORD, gap
            if token.piece == len(firsts) + 2:
                firsts.append((token.start, token.end, part.key))
            size, place, gap = size + 1, place + part.width, 0
    return tokens[:size], keys[:size], first_token[:sentences], firsts


@kernel
def _settle_capitals(sentence: np.ndarray) -> None:
    """In a title or a shout, capitals say nothing of a word."""
    words = lower = upper = 0
    for token in sentence:
        words += token.is_word
        lower += token.is_word and token.case == LOWER and token.end - token.start > 3
        upper += token.case == UPPER or (token.is_word and token.end - token.start == 1)
    for token in sentence:
        if (token.case == CAPITAL and not lower) or (token.case == UPPER and upper == words):
            token.case = OPENING
