"""SentencePiece models and Hugging Face's `tokenizer.json`. Either is data, so a model keeps it."""

import importlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError, needing
from lmkit.runtime.files import Location
from lmkit.text.tokens import normalizing
from lmkit.text.tokens.numbered import IdTokenizer
from lmkit.text.tokens.tokenizer import Tokenizer, split_chunks
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

SENTENCEPIECE, HUGGING_FACE = "sentencepiece", "tokenizer.json"
WORD_STARTS = "▁", "Ġ"  # how pieces show the space before a word
LARGEST = 1 << 28  # bytes

# White space in a piece is written as its picture, such as ␠, so that the piece stays one token.
_PICTURES = {code: 0x2400 + code for code in b" \t\n\v\f\r"}
_CONTROL = re.compile(r"[\t-\r]").search


class _Library(NamedTuple):
    pieces: list[str]  # by number
    encode: Callable[[list[str]], Iterable[list[str]]]
    decode: Callable[[list[str]], str]
    unknown: str = MARKS[0]  # the piece for what it cannot spell


@dataclass(frozen=True)
class SubwordTokenizer(IdTokenizer):
    """A line is a sentence. Its library is loaded only once text or numbers are to be read."""

    format: str = SENTENCEPIECE
    data: bytes = field(default=b"", repr=False)
    normalize: str | None = None
    watch: ClassVar[Any] = None  # not a field, as it belongs to one model in one process

    @classmethod
    def from_file(cls, location: Location) -> "SubwordTokenizer":
        with files.reading(location) as file:
            data = file.read(LARGEST).removeprefix(b"\xef\xbb\xbf")
        is_json = data.lstrip().startswith(b"{")
        tokenizer = cls(format=HUGGING_FACE if is_json else SENTENCEPIECE, data=data)
        _opened(tokenizer.format, data, str(location))
        return tokenizer

    @classmethod
    def from_object(cls, given: Any) -> "SubwordTokenizer | None":
        """From a tokenizer of `sentencepiece`, `tokenizers` or `transformers`, if it is one."""
        if hasattr(given, "serialized_model_proto"):
            return cls(data=given.serialized_model_proto())
        given = getattr(given, "backend_tokenizer", given)
        if hasattr(given, "to_str"):
            return cls(format=HUGGING_FACE, data=given.to_str().encode())
        return None

    @property
    def is_normalizing(self) -> bool:  # type: ignore[override]
        return bool(self.normalize)

    @property
    def label(self) -> str:
        return f"{self.format}+{self.normalize}" if self.normalize else self.format

    @property
    def option(self) -> str:
        option = "--tokenizer and the tokenizer's file"
        return f"{option}, and --normalize {self.normalize}" if self.normalize else option

    def to_facts(self) -> dict[str, Any]:
        if not self.normalize:
            return super().to_facts()
        return {
            "numbered": self.format,
            "version": normalizing.VERSION,
            "normalize": self.normalize,
        }

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"tokenizer": np.frombuffer(self.data, np.uint8)}

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def lines(self, text: str) -> str:
        if self.watch and self.watch.left:
            self.watch.read(text)
        return "\n".join(map(_line, self._pieces(text.split("\n"))))

    def pieces_among(self, tokens: Iterable[str]) -> list[str]:
        """Those that have ids. A model learns the others as `<unk>`, which is all that ids tell."""
        return [token for token in tokens if token in self._numbers]

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        raise LmkitError("a model of subwords cannot tell where its pieces are in a text")

    def word_tokens(self, word: str, is_first: bool) -> list[str]:
        """A piece stands for itself only if it shows that it is one: `ing` is also a word."""
        if word in ("<unk>", "<s>", "</s>") or word.startswith((*WORD_STARTS, "##")):
            return [word]
        before, whole = self._pieces(["", word] if is_first else ["a", f"a {word}"])
        return [piece.translate(_PICTURES) for piece in whole[len(before) :]]

    def join(self, tokens: list[str]) -> str:
        pieces, numbers = self._library.pieces, self._numbers
        return self._library.decode([pieces[numbers[t]] if t in numbers else t for t in tokens])

    def extend(self, text: str, tokens: list[str]) -> str:
        """The text stays as it is written, though decoding its pieces might not give it back."""
        [before] = self._pieces([text.rstrip().rpartition("\n")[2]])
        opening, whole = self.join(before), self.join([*before, *tokens])
        return text.strip() + whole[len(opening) :]

    def numbered(self, words: Iterable[str]) -> dict[int, str]:
        return dict(enumerate(self._tokens))

    def number(self, token: str) -> int:
        if (number := self._numbers.get(token.translate(_PICTURES))) is None:
            raise LmkitError(f"the model's tokenizer has no piece {token!r:.40}")
        return number

    def _of_numbers(self, numbers: list[int]) -> str:
        tokens = self._tokens
        for number in min(numbers, default=0), max(numbers, default=0):
            if not 0 <= number < len(tokens):
                raise LmkitError(f"the tokenizer's ids are 0 to {len(tokens) - 1}, not {number}")
        return " ".join([tokens[number] for number in numbers])

    def _of_strings(self, tokens: list[Any]) -> str:
        try:
            line = _line(tokens)
        except TypeError:
            raise LmkitError(f"give pieces or ids, not {tokens!r:.60}") from None
        if self.format == SENTENCEPIECE or (unknown := self._library.unknown) == MARKS[0]:
            return line
        numbers = self._numbers
        return " ".join(t if t in numbers or t in MARKS else unknown for t in split_chunks(line))

    def _pieces(self, lines: list[str]) -> Iterable[list[str]]:
        """Neither library takes a lone surrogate."""
        if self.normalize:
            lines = [normalizing.normalized(line.strip()) for line in lines]
        return self._library.encode([s.rstrip().encode(errors="replace").decode() for s in lines])

    @cached_property
    def _library(self) -> _Library:
        return _opened(self.format, self.data, "the model's tokenizer")

    @cached_property
    def _tokens(self) -> list[str]:
        return [piece.translate(_PICTURES) for piece in self._library.pieces]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self._tokens)}


def watched(tokenizer: Tokenizer, vocabulary: Vocabulary) -> Tokenizer:
    """The tokenizer for a model to keep. One of subwords will say if its text needs normalizing."""
    if not isinstance(tokenizer, SubwordTokenizer) or tokenizer.normalize:
        return tokenizer
    twin = replace(tokenizer)
    object.__setattr__(twin, "watch", normalizing.Watch(vocabulary, replace(tokenizer).lines))
    return twin


def _line(pieces: list[str]) -> str:
    line = " ".join(pieces)
    if line.count(" ") < len(pieces) and not _CONTROL(line):
        return line
    return " ".join(piece.translate(_PICTURES) for piece in pieces)


def _opened(format: str, data: bytes, name: str) -> _Library:
    package = "tokenizers" if format == HUGGING_FACE else "sentencepiece"
    with needing(package, extra="subwords"):
        library = importlib.import_module(package)
    try:
        return (_hugging_face if format == HUGGING_FACE else _sentencepiece)(library, data)
    except Exception as error:  # `tokenizers` raises nothing narrower
        raise LmkitError(
            f"{name} is not a SentencePiece model or a tokenizer.json, or is damaged ({error})"
        ) from None


@lru_cache(maxsize=2)
def _sentencepiece(library: Any, data: bytes) -> _Library:
    """What it does not know stays as it is written, as with `spm_encode`."""
    processor = library.SentencePieceProcessor(num_threads=1)
    processor.load_from_serialized_proto(data)
    pieces = processor.id_to_piece(list(range(processor.get_piece_size())))
    pieces[processor.unk_id()] = MARKS[0]

    def encode(lines: list[str]) -> Iterable[list[str]]:
        return map(processor.encode_as_pieces, lines)

    return _Library(pieces, encode, lambda some: processor.decode_pieces(some) if some else "")


@lru_cache(maxsize=2)
def _hugging_face(library: Any, data: bytes) -> _Library:
    settings = json.loads(data) | {"truncation": None, "padding": None}
    tokenizer = library.Tokenizer.from_str(json.dumps(settings))
    if hasattr(tokenizer, "compile"):  # from its version 1
        tokenizer = tokenizer.compile()
    numbers = tokenizer.get_vocab()
    pieces = ["<unk>"] * (max(numbers.values()) + 1)
    for piece, number in numbers.items():
        pieces[number] = piece

    def encode(lines: list[str]) -> Iterator[list[str]]:
        for line in lines:
            yield [pieces[i] for i in tokenizer.encode(line, add_special_tokens=False).ids]

    def decode(some: list[str]) -> str:
        return tokenizer.decode([numbers[piece] for piece in some if piece in numbers])

    model = settings["model"]  # a unigram model gives its unknown piece by number
    unknown = model.get("unk_token") if model.get("unk_id") is None else pieces[model["unk_id"]]
    return _Library(pieces, encode, decode, unknown if unknown in numbers else MARKS[0])
