"""Stage one: cuts prose into sentences of tokens, some of which are words open to correction."""

import re
import struct
from functools import lru_cache
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lmkit.channel import words_in
from lmkit.channel.corrector.spelling import key_of
from lmkit.channel.lexicon.language import Language
from lmkit.channel.lexicon.search import code_points
from lmkit.runtime.kernels import kernel
from lmkit.text.prose.mask import BREAK, OBJECT
from lmkit.text.tokens.chunks import END, START, UNKNOWN
from lmkit.text.tokens.sentences import mark_sentences
from lmkit.text.tokens.tokenizer import composed, fold

REMEMBERED = 1 << 16  # chunks, and pieces
LONGEST_SENTENCE = 400  # tokens; a longer one is decided a part at a time

LOWER, OPENING, CAPITAL, UPPER = range(4)  # OPENING is a capital that the place accounts for
# What a piece is or holds. The first two are tokens, and the others lie between tokens.
WORD, FIXED, STOP, PAUSE, NEWLINE, HYPHEN, OPENER, SIGN = (1 << bit for bit in range(8))
_SIGNS = {STOP: ".!?…", PAUSE: ',;:()"“”—–', NEWLINE: "\n" + BREAK, OPENER: ':.!?"“'}
_CHUNK = re.compile(r"\S+ ?|\s+")
_PIECE = np.dtype([("key", "i8"), ("width", "i8"), ("kind", "i4"), ("case", "i4")])
_pack_piece = struct.Struct("qqii").pack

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


class Piece:
    """A word, a token that is only context, or a gap. Equal pieces are mostly one object."""

    __slots__ = "key", "record", "token", "typed", "word"

    def __init__(self, kind: int, typed: str = "", token: int = UNKNOWN) -> None:
        self.typed, self.token = typed, token
        self.word = folded(typed) if kind == WORD else ""
        self.key = key_of(code_points(self.word)) if self.word else token
        self.record = _pack_piece(
            self.key, len(typed), kind, case_of(typed) if self.word else LOWER
        )


_MARKS = Piece(FIXED, token=START), Piece(FIXED, token=END)


class Scanned(NamedTuple):
    """Each sentence opens with `<s>`, and closes with `</s>` if it has a stop. A last `<s>` follows."""

    tokens: np.ndarray
    keys: np.ndarray  # of each token
    first_token: np.ndarray  # of each sentence, and the last `<s>`
    pieces: list[Piece]  # distinct; `<s>` and `</s>` come first


class Scanner:
    def __init__(self, languages: list[Language]) -> None:
        self.languages, self.model = languages, languages[0].model
        self.digits = languages[0].edits.misread_digits() if languages[0].edits else ""
        self._pieces = lru_cache(REMEMBERED)(self._cut)
        self._fixed = lru_cache(REMEMBERED)(self._cut_signs)
        self._piece = lru_cache(REMEMBERED)(Piece)

    def scan(self, prose: str) -> Scanned:
        marked = mark_sentences(prose.replace("\r\n", " \n").replace("\r", "\n"))
        pieces = [*chain.from_iterable(map(self._pieces, _CHUNK.findall(marked)))]
        numbers = dict(zip(dict.fromkeys(chain(_MARKS, pieces)), count()))
        records = np.frombuffer(b"".join(map(attrgetter("record"), numbers)), _PIECE)
        sequence = np.fromiter(map(numbers.__getitem__, pieces), np.int32, len(pieces))
        return Scanned(*_sentences(sequence, records), list(numbers))

    def _cut(self, chunk: str) -> list[Piece]:
        pieces: list[Piece] = []
        end = 0
        for start, stop in words_in.spans(chunk.rstrip(), self.digits):
            if "'" in chunk or "’" in chunk:
                start, stop = self._without_clitic(chunk, start, stop)
            pieces += self._fixed(chunk[end:start]) if end < start else ()
            pieces.append(self._piece(WORD, chunk[start:stop]))
            end = stop
        return pieces + self._fixed(chunk[end:]) if end < len(chunk) else pieces

    def _without_clitic(self, chunk: str, start: int, stop: int) -> tuple[int, int]:
        word = fold(chunk[start:stop])
        if "'" in word and not any(each.lexicon.number(word) for each in self.languages):
            for language in self.languages:
                if (stem := range(start, stop)[language.stem_of(word)]) != range(start, stop):
                    return stem.start, stem.stop
        return start, stop

    def _cut_signs(self, text: str) -> list[Piece]:
        """It is only context, so the start of a long one will do."""
        start = re.sub(f"{OBJECT}+", " <unk> ", text[: words_in.LONGEST_CHUNK])
        tokens = self.model.encode(start).tolist() if text.strip() else []
        if text.startswith(("'", "’")) and text.rstrip(" .,;:!?)")[1:].isalpha():
            tokens = []  # a clitic, which the model would take for a word
        last = re.search(rf"[^\w{OBJECT}]*\Z", text[-16:])[0]  # type: ignore[index]
        kind = sum(bit for bit, signs in _SIGNS.items() if any(map(last.__contains__, signs)))
        kind |= NEWLINE * ("\n" in text or BREAK in text) | HYPHEN * (text == "-")
        kind |= SIGN * (not text.isspace())
        context = [self._piece(FIXED, "", token) for token in tokens if token not in (START, END)]
        return [*context, self._piece(kind, text)]


def folded(typed: str) -> str:
    return typed.lower() if typed.isascii() else fold(composed(typed))


def case_of(typed: str) -> int:
    if not typed[:1].isupper():
        return LOWER
    return UPPER if len(typed) > 1 and typed.isupper() else CAPITAL


@kernel
def _sentences(
    sequence: np.ndarray, pieces: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = 4
    for number in sequence:
        room += 3 * (pieces[number].kind & (WORD | FIXED) != 0)
    tokens, first_token = np.zeros(room, TOKEN), np.zeros(room // 3 + 1, np.int64)
    size, sentences, place, gap = 0, 0, 0, NEWLINE
    for i in range(len(sequence) + 1):
        piece = pieces[sequence[i] if i < len(sequence) else 0]
        if not piece.kind & (WORD | FIXED):
            gap |= piece.kind
            place += piece.width
            continue
        is_long = sentences and size - first_token[sentences - 1] > LONGEST_SENTENCE
        if gap & NEWLINE or is_long or i == len(sequence):
            if sentences:
                _settle_capitals(tokens[first_token[sentences - 1] : size])
                tokens[size].piece, tokens[size].before = 1, gap
                size += gap & STOP != 0
            tokens[size].piece, first_token[sentences] = 0, size
            size, sentences, gap = size + 1, sentences + 1, OPENER
        if i < len(sequence):
            token = tokens[size]
            token.start, token.end, token.piece = place, place + piece.width, sequence[i]
            token.case = OPENING if piece.case == CAPITAL and gap & OPENER else piece.case
            token.is_word, token.before = piece.kind == WORD, gap
            size, place, gap = size + 1, place + piece.width, 0
    keys = np.empty(size, np.int64)
    for i in range(size):
        keys[i] = pieces[tokens[i].piece].key
    return tokens[:size], keys, first_token[:sentences]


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
