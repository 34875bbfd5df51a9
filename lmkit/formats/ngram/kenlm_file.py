"""What all of KenLM's binary files have (format 5, little-endian): a header, tables, then words.

    bytes 0-55    the magic text and the version
    56-87         known numbers, which show the byte order and the padding
    88-107        the order, the hash tables' load, the structure, whether there are words, a version
    108-          the number of n-grams of each length (u64), padded to a multiple of 8
    at the end    the words in the order of their numbers, from `<unk>`, each ended by a zero byte

There is no checksum, so a reader can verify the structure but not the values.
"""

import mmap
import struct

import numpy as np

from lmkit.engine.chain.backoff import SMALLEST_LOG
from lmkit.formats.model_file import damaged
from lmkit.formats.ngram import stray_bytes
from lmkit.formats.ngram.ngram_lists import LARGEST_LOG_PROBABILITY
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

_MAGIC = b"mmap lm http://kheafield.com/code "
_OPENING = struct.pack("<56s3f3IQ", _MAGIC + b"format version 5\n", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
_SETTINGS = struct.Struct("<B3xfI?3xI")
PROBING, WITH_REST_COSTS, TRIE, QUANTIZED, COMPRESSED, QUANTIZED_AND_COMPRESSED = range(6)


def is_kenlm(data: mmap.mmap | bytes) -> bool:
    return data[: len(_MAGIC)] == _MAGIC


def extent(head: bytes) -> int:
    """How much of a file that begins so is worth reading: far more than its header promises."""
    try:
        file = KenlmFile(head, "")
    except LmkitError:
        return 0
    codebooks = len(file.counts) << 28 if file.structure >= TRIE else 0
    return codebooks + 4096 * file.counts[0] + int(32 * file.multiplier * sum(file.counts))


class KenlmFile:
    """The header, and a cursor that `take` moves past each table."""

    def __init__(self, data: mmap.mmap | bytes, location: Location) -> None:
        self.data, self.location, self.offset = data, location, 0
        if data[len(_MAGIC) : len(_MAGIC) + 10] == b"incomplete":
            raise self.damaged("build_binary did not finish it")
        opening = self.take("u1", len(_OPENING)).tobytes()
        settings = _SETTINGS.unpack(self.take("u1", _SETTINGS.size).data)
        order, self.multiplier, self.structure, has_words, version = settings
        expected_version = 1 if self.structure >= TRIE else 0
        is_known = self.structure <= QUANTIZED_AND_COMPRESSED and version == expected_version
        if opening != _OPENING or not is_known:
            raise self.refused("is not in version 5 of KenLM's binary format, little-endian")
        if not has_words:
            raise self.refused("is a binary file of KenLM that was built without its words (-v)")
        self.counts: list[int] = self.take("<u8", order).tolist()
        self.require(order >= 2 and 1 <= self.multiplier < 1e6, "its header makes no sense")
        self.offset += -self.offset % 8

    def take(self, kind: str | np.dtype, count: int) -> np.ndarray:
        stop = self.offset + count * np.dtype(kind).itemsize
        self.require(stop <= len(self.data), "it is cut off")
        array, self.offset = np.frombuffer(self.data, kind, count, self.offset), stop
        return array

    def vocabulary(self, count: int) -> tuple[Vocabulary, np.ndarray]:
        """From the rest of the file. With it comes the id for each of the file's numbers.

        A word that the ARPA file repeated has several numbers.
        """
        text = stray_bytes.decoded(self.data[self.offset :])
        *words, rest = text.split("\0")
        self.require(text.startswith(MARKS[0] + "\0"), "its words are not where they should be")
        self.require(len(words) == count and not rest, "it is cut off, or has too many words")
        self.require(all(words) and "\n" not in text, "it has a word that cannot be one")
        distinct = set(words)
        if not distinct.issuperset(MARKS):
            raise self.refused("lacks <s> or </s>")
        ordered = sorted(distinct.difference(MARKS))
        stray_bytes.notice(ordered, self.location)
        ids = {word: i for i, word in enumerate([*MARKS, *ordered])}
        return Vocabulary.of(ordered), np.array([ids[word] for word in words], np.uint32)

    def require_logs(self, logs: np.ndarray) -> np.ndarray:
        """NaN fails too."""
        self.require(logs.max(initial=0) <= -SMALLEST_LOG, "it has a weight that is no log10")
        return logs

    def require_log_probabilities(self, logs: np.ndarray) -> np.ndarray:
        is_sound = logs.max(initial=0) <= LARGEST_LOG_PROBABILITY
        self.require(is_sound, "it has a probability that is above 1, or no number")
        return logs

    def require(self, holds: object, otherwise: str) -> None:
        if not holds:
            raise self.damaged(otherwise)

    def damaged(self, how: str) -> LmkitError:
        return damaged(self.location, how)

    def refused(self, reason: str) -> LmkitError:
        return LmkitError(f"{self.location} {reason}; load the ARPA file that it was built from")
