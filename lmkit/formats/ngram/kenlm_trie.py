"""Turns KenLM's trie back into n-grams. It is reversed: a node's child is the word *before*.

After the header come the words' hashes, any codebooks, the unigrams, and for each longer length
bit-packed records of a word, its weights and, below the top, a pointer to its first child.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable, from_log10
from lmkit.formats.ngram import kenlm_file
from lmkit.formats.ngram.bit_fields import packed_size, unpack
from lmkit.formats.ngram.kenlm_file import KenlmFile
from lmkit.formats.ngram.ngram_lists import NgramList, build_table
from lmkit.runtime.memory import require_memory
from lmkit.runtime.progress import progress
from lmkit.text.tokens.vocabulary import Vocabulary

_UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("first_child", "<u8")])
_QUANTIZED = kenlm_file.QUANTIZED, kenlm_file.QUANTIZED_AND_COMPRESSED
_COMPRESSED = kenlm_file.COMPRESSED, kenlm_file.QUANTIZED_AND_COMPRESSED
_BYTES_TO_CONVERT = 48  # for an n-gram, besides its words
_Guess = Callable[[int, int, int], int]  # where in a width to look, for an offset in a span of keys


class _Level(NamedTuple):
    """The n-grams of one length from 2 up, as the file has them."""

    packed: np.ndarray
    widths: dict[str, int]  # of a record's fields, in order
    codebooks: dict[str, np.ndarray]  # of the weights, if they are quantized
    steps: np.ndarray  # for each value of the pointers' high bits, the first record with it


def parse_trie(file: KenlmFile) -> tuple[Vocabulary, BackoffTable]:
    counts = file.counts
    hashes = file.take("<u8", 1 + counts[0])
    words = int(hashes[0]) + 1  # in the place of the unknown word's hash is the number of others
    file.require(words <= counts[0], "it has too many words")  # fewer, if `<unk>` was repeated
    codebooks = _codebooks(file) if file.structure in _QUANTIZED else [{}] * (len(counts) - 1)
    unigrams = file.take(_UNIGRAM, counts[0] + 2)[: words + 1]
    levels = [_level(file, length, books) for length, books in enumerate(codebooks, 2)]
    vocabulary, ids = file.vocabulary(words)
    require_memory(
        sum(count * (4 * n + _BYTES_TO_CONVERT) for n, count in enumerate(counts, 1)),
        "convert it on a larger machine, or use a probing file, which is scored in place",
    )
    lists = []
    with progress("Reading", sum(counts), " n-grams") as advance:
        for listed in _lists(file, ids, hashes[1:words], unigrams, levels):
            lists.append(listed)
            advance(len(listed.words))
    table, repeated = build_table(lists)
    file.require(not repeated, "its words or n-grams are out of order")
    return vocabulary, table


def _codebooks(file: KenlmFile) -> list[dict[str, np.ndarray]]:
    version, *bits = file.take("u1", 8)[:3].tolist()
    file.require(version == 2 and 1 <= min(bits) <= max(bits) <= 25, "its codebooks make no sense")
    sizes = list(zip(("probability", "backoff"), bits, strict=True))
    return [
        {name: file.take("<f4", 1 << width) for name, width in weights}
        for weights in [sizes] * (len(file.counts) - 2) + [sizes[:1]]
    ]


def _level(file: KenlmFile, length: int, codebooks: dict[str, np.ndarray]) -> _Level:
    count, is_top = file.counts[length - 1], length == len(file.counts)
    widths, steps = {"word": file.counts[0].bit_length()}, np.zeros(1, np.uint64)
    if codebooks:
        widths |= {name: len(codebooks[name]).bit_length() - 1 for name in reversed(codebooks)}
    else:  # a probability's sign goes without saying
        widths |= {"probability": 31} if is_top else {"probability": 31, "backoff": 32}
    if not is_top:
        children = file.counts[length]
        widths["pointer"] = children.bit_length()
        if file.structure in _COMPRESSED:
            widths["pointer"], steps = _pointer_steps(file, count + 1, children)
    packed = file.take("u1", packed_size(count, list(widths.values())))
    return _Level(packed, widths, codebooks, steps)


def _pointer_steps(file: KenlmFile, pointers: int, largest: int) -> tuple[int, np.ndarray]:
    """The bits that stay in each pointer, and the array that stands for the high ones.

    The file has only a limit on the high bits. Within it, their number is what saves most room.
    """
    start, bits = file.offset, largest.bit_length()
    version, limit = file.take("u1", 2).tolist()
    file.require(not version, "its pointers make no sense")
    high = min(range(min(bits, limit) + 1), key=lambda n: 64 * (largest >> bits - n) - pointers * n)
    file.offset = start + -start % 8 + 8
    steps = file.take("<u8", (largest >> bits - high) + 1)
    file.offset = start + 15 + steps.nbytes  # the most that aligning could have needed
    return bits - high, steps


def _lists(
    file: KenlmFile, ids: np.ndarray, hashes: np.ndarray, unigrams: np.ndarray, levels: list[_Level]
) -> Iterator[NgramList]:
    words, pointers = ids[:, None], unigrams["first_child"].astype(np.int64)
    probability = from_log10(file.require_log_probabilities(unigrams["probability"][:-1]))
    backoff = from_log10(file.require_logs(unigrams["backoff"][:-1]))
    hidden = 1 + _hidden(hashes, np.array([0, len(hashes)]), 2**64 - 1, _rounded_guess)
    file.require(np.isin(ids[hidden], np.delete(ids, hidden)).all(), "two words have one hash")
    yield NgramList(words, probability, backoff).without(hidden)
    for count, level in zip(file.counts[1:], levels, strict=True):
        children = np.diff(pointers)
        is_sound = (pointers[0], pointers[-1]) == (0, count) and pointers.min() == 0
        file.require(is_sound and children.min(initial=0) == 0, "its pointers make no sense")
        unpacked = unpack(level.packed, count + 1, list(level.widths.values()))
        fields = dict(zip(level.widths, unpacked, strict=True))
        earlier = fields["word"][:-1]
        file.require(earlier.max(initial=0) < len(ids), "an n-gram has a word that it lacks")
        words = np.column_stack([ids[earlier], np.repeat(words, children, axis=0)])
        weights = (_weights(file, level, fields, name) for name in ("probability", "backoff"))
        hidden = _hidden(earlier, pointers, file.counts[0], _exact_guess)
        yield NgramList(words, *(each[:-1] for each in weights)).without(hidden)
        if "pointer" in fields:
            high = level.steps.searchsorted(np.arange(count + 1, dtype=np.uint64), "right") - 1
            pointers = high << level.widths["pointer"] | fields["pointer"]


def _weights(
    file: KenlmFile, level: _Level, fields: dict[str, np.ndarray], name: str
) -> np.ndarray:
    if name not in fields:
        return np.ones(len(fields["word"]), np.float32)
    checked = file.require_log_probabilities if name == "probability" else file.require_logs
    if level.codebooks:
        return from_log10(checked(level.codebooks[name]))[fields[name]]
    logs = fields[name].view(np.float32)
    return from_log10(checked(-logs if name == "probability" else logs))


def _hidden(keys: np.ndarray, bounds: np.ndarray, largest: int, guess: _Guess) -> np.ndarray:
    """The places of the keys that KenLM never finds, in the sorted rows between some bounds.

    `build_binary` keeps an entry that the ARPA file repeats. Which of the equal keys then counts
    depends on where KenLM's interpolation search lands, so this makes the same guesses.
    """
    is_repeat = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
    is_repeat[bounds] = False
    repeats = np.flatnonzero(is_repeat)

    def is_hidden(place: int) -> bool:
        row, key = bounds.searchsorted(place, "right"), int(keys[place])
        before, after, low, high = int(bounds[row - 1]) - 1, int(bounds[row]), 0, largest
        while before < place < after:
            at = before + 1 + guess(key - low, high - low, after - before - 1)
            if keys[at] == key:
                return at != place
            if keys[at] < key:
                before, low = at, int(keys[at])
            else:
                after, high = at, int(keys[at])
        return False  # the row is not sorted

    return np.array(list(filter(is_hidden, np.union1d(repeats - 1, repeats).tolist())), np.int64)


def _exact_guess(offset: int, span: int, width: int) -> int:
    return offset * width // (span + 1)


def _rounded_guess(offset: int, span: int, width: int) -> int:
    return min(int(np.float32(offset) / np.float32(max(span, 1)) * np.float32(width)), width - 1)
