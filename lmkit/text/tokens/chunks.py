"""Kernels that cut UTF-8 text at white space and number the chunks, with no Python per token."""

from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import prefetch

UNKNOWN, START, END = 0, 1, 2  # the ids of the marks, in every vocabulary
FIRST_WORD = 3
NO_GAP = -1
_TOGETHER = 64  # chunks that are looked up together
_AHEAD = 8  # look-ups between the steps of prefetching

SEPARATOR = b"\xff"  # between documents; no UTF-8 text holds this byte
_NEWLINE, _SEPARATOR = 10, 255
DOCUMENT_END, LINE_END = -2, -1  # in a stream of chunk numbers


class Strings(NamedTuple):
    """A set of byte strings, with an open-addressed hash table of their numbers."""

    data: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    slots: np.ndarray  # a string's number plus one, or 0; a power of two long, and never full


def as_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def join_documents(texts: list[str]) -> np.ndarray:
    joined = SEPARATOR.join([text.encode("utf-8", "surrogatepass") for text in texts])
    return np.frombuffer(joined, np.uint8)


@leaf
def is_gap(byte: int) -> bool:
    return (byte == 32) | ((byte >= 9) & (byte <= 13)) | (byte == _SEPARATOR)


@leaf
def _scan(data: np.ndarray, start: int) -> tuple[int, int]:
    """Where the chunk at `start` stops, and its hash (FNV-1a, with the high bits folded in)."""
    stop, mixed = start, np.uint64(0xCBF29CE484222325)
    while stop < len(data) and not is_gap(data[stop]):
        mixed = (mixed ^ data[stop]) * np.uint64(0x100000001B3)
        stop += 1
    return stop, signed(mixed ^ (mixed >> np.uint64(29)))


@leaf
def _slot(strings: Strings, data: np.ndarray, start: int, stop: int, mixed: int) -> int:
    """The slot that holds data[start:stop], or the empty one where it belongs."""
    mask = len(strings.slots) - 1
    slot = mixed & mask
    while strings.slots[slot]:
        number = strings.slots[slot] - 1
        shift = strings.starts[number] - start
        if strings.stops[number] - shift == stop:
            i = start
            while i < stop and data[i] == strings.data[i + shift]:
                i += 1
            if i == stop:
                break
        slot = (slot + 1) & mask
    return slot


@leaf
def _power_of_two_above(count: int) -> int:
    size = 2
    while size <= count:
        size *= 2
    return size


@kernel
def intern(data: np.ndarray) -> tuple[np.ndarray, Strings]:
    """The text as a stream of chunk numbers and ends, and its distinct chunks."""
    # Few distinct chunks can be shorter than three bytes, which bounds their number.
    most = min(len(data) // 2 + 1, len(data) // 4 + (1 << 16))
    slots = np.zeros(_power_of_two_above(most + most // 4), np.int32)
    chunks = Strings(data, np.empty(most, np.int64), np.empty(most, np.int64), slots)
    stream = np.empty(len(data) + 1, np.int32)
    size = count = start = 0
    while start < len(data):
        stop, mixed = _scan(data, start)
        if stop > start:
            slot = _slot(chunks, data, start, stop, mixed)
            if not slots[slot]:
                chunks.starts[count], chunks.stops[count] = start, stop
                slots[slot] = count = count + 1
            stream[size] = slots[slot] - 1
            size += 1
        if stop < len(data) and data[stop] in (_NEWLINE, _SEPARATOR):
            stream[size] = LINE_END if data[stop] == _NEWLINE else DOCUMENT_END
            size += 1
        start = stop + 1
    stream[size] = DOCUMENT_END
    return stream[: size + 1], Strings(data, chunks.starts[:count], chunks.stops[:count], slots)


@kernel
def index(data: np.ndarray, starts: np.ndarray, room: int) -> np.ndarray:
    """The slots of distinct strings. With `room` of them, most are found at the first probe."""
    slots = np.zeros(_power_of_two_above(2 * room), np.int32)
    for number in range(len(starts)):
        slot = _scan(data, starts[number])[1] & (len(slots) - 1)
        while slots[slot]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = number + 1
    return slots


@leaf
def _prepare(known: Strings, slots: np.ndarray, i: int) -> None:
    """A look-up waits on memory three times, so take a step each for three later ones."""
    prefetch(known.slots, slots[i + 3 * _AHEAD])
    prefetch(known.starts, known.slots[slots[i + 2 * _AHEAD]] - 1)
    prefetch(known.stops, known.slots[slots[i + 2 * _AHEAD]] - 1)
    number = known.slots[slots[i + _AHEAD]] - 1
    prefetch(known.data, known.starts[number] if number >= 0 else 0)


@kernel
def add(known: Strings, count: int, chunks: Strings) -> np.ndarray:
    """The number of each chunk among `count` known lines, to which new ones are appended."""
    numbers = np.empty(len(chunks.starts), np.int32)
    hashes = np.zeros(len(numbers) + 3 * _AHEAD, np.int64)
    for i in range(len(numbers)):
        hashes[i] = _scan(chunks.data, chunks.starts[i])[1] & (len(known.slots) - 1)
    for i in range(len(numbers)):
        _prepare(known, hashes, i)
        start, stop = chunks.starts[i], chunks.stops[i]
        slot = _slot(known, chunks.data, start, stop, hashes[i])
        if not known.slots[slot]:
            end = known.starts[count] = known.stops[count - 1] + 1 if count else 0
            for byte in chunks.data[start:stop]:
                known.data[end] = byte
                end += 1
            known.stops[count], known.data[end] = end, _NEWLINE
            known.slots[slot] = count = count + 1
        numbers[i] = known.slots[slot] - 1
    return numbers


@kernel
def weigh(stream: np.ndarray, count: int, inner: int, repeats: np.ndarray) -> np.ndarray:
    """How often each chunk occurs, where one that does not open a line counts `inner` times.

    `repeats` says how often each document counts, unless it is empty.
    """
    weights, weight, document = np.zeros(count), 1, 0
    for chunk in stream:
        if chunk >= 0:
            weights[chunk] += weight * repeats[document] if len(repeats) else weight
        weight = 1 if chunk < 0 else inner
        document += chunk == DOCUMENT_END
    return weights


@leaf
def _append(ids: np.ndarray, size: int, token: int) -> int:
    """An open sentence lies one place further on than `size` says, to leave room for its mark."""
    ids[size + 1] = token
    return size + ((token != START) & (token != END))


@leaf
def _close(
    ids: np.ndarray, offsets: np.ndarray, opened: int, size: int, documents: int, is_last: bool
) -> tuple[int, int]:
    """End a line and, if it `is_last`, its document. Returns the new size and count of those."""
    if size > opened or (is_last and size == offsets[documents]):
        ids[opened], ids[size + 1] = START, END
        size += 2
    if is_last:
        offsets[documents + 1] = size
    return size, documents + is_last


@kernel
def expand(
    stream: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, tokens: np.ndarray, gap: int
) -> tuple[np.ndarray, np.ndarray]:
    """Replace chunk i by tokens[firsts[i] : lasts[i]], and put marks around each sentence.

    Returns the ids and each document's offset in them. Marks in the text count as white space. A
    line without tokens is no sentence, but a document without any is one empty sentence.
    """
    size = documents = 0
    for chunk in stream:
        size += 2 if chunk < 0 else lasts[chunk] - firsts[chunk] + (gap != NO_GAP)
        documents += chunk == DOCUMENT_END
    ids, offsets = np.empty(size, np.int32), np.zeros(documents + 1, np.int64)
    size = documents = opened = 0  # `opened` is where the sentence's start mark will go
    for chunk in stream:
        if chunk >= 0:
            if gap != NO_GAP and size > opened:
                size += 1
                ids[size] = gap
            for i in range(firsts[chunk], lasts[chunk]):
                size = _append(ids, size, tokens[i])
        else:
            size, documents = _close(ids, offsets, opened, size, documents, chunk == DOCUMENT_END)
            opened = size
    return ids[:size], offsets


@leaf
def find(words: Strings, data: np.ndarray, start: int) -> tuple[int, int]:
    """The number among the words of the chunk at `start`, or -1, and where the chunk stops."""
    stop, mixed = _scan(data, start)
    return words.slots[_slot(words, data, start, stop, mixed)] - 1, stop


@kernel
def look_up(words: Strings, chunks: Strings) -> np.ndarray:
    """The id of each chunk among the words."""
    ids, spans = np.empty(len(chunks.starts), np.int32), np.empty((_TOGETHER, 3), np.int64)
    for first in range(0, len(ids), _TOGETHER):
        count = min(len(ids) - first, _TOGETHER)
        for i in range(count):
            _note_chunk(words, chunks.data, chunks.starts[first + i], spans, i)
        _find_together(words, chunks.data, spans, count)
        for i in range(count):
            ids[first + i] = spans[i, 2]
    return ids


@leaf
def _note_chunk(words: Strings, data: np.ndarray, start: int, spans: np.ndarray, i: int) -> int:
    """Set a row of `spans` to a chunk's start, stop and first slot, and return the stop."""
    stop, mixed = _scan(data, start)
    spans[i, 0], spans[i, 1], spans[i, 2] = start, stop, mixed & (len(words.slots) - 1)
    prefetch(words.slots, spans[i, 2])
    return stop


@leaf
def _find_together(words: Strings, data: np.ndarray, spans: np.ndarray, count: int) -> None:
    """Replace each chunk's slot by its id. Their waits for memory overlap."""
    for i in range(count):
        prefetch(words.starts, words.slots[spans[i, 2]] - 1)
        prefetch(words.stops, words.slots[spans[i, 2]] - 1)
    for i in range(count):
        prefetch(words.data, words.starts[max(words.slots[spans[i, 2]] - 1, 0)])
    for i in range(count):
        slot = _slot(words, data, spans[i, 0], spans[i, 1], spans[i, 2])
        spans[i, 2] = max(words.slots[slot] - 1, UNKNOWN)


@leaf
def _find_next(words: Strings, data: np.ndarray, start: int, spans: np.ndarray) -> tuple[int, int]:
    """Fill rows of `spans` with the start, stop and id of the chunks from `start` on.

    Between two gaps lies an empty chunk. Returns their count, and where the next one starts.
    """
    count = 0
    while count < len(spans) and start <= len(data):
        start, count = _note_chunk(words, data, start, spans, count) + 1, count + 1
    _find_together(words, data, spans, count)
    return count, start


@kernel
def encode_documents(words: Strings, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`expand`, for text whose chunks are its tokens."""
    gaps = ends = documents = 0
    for i in range(len(data)):
        gaps += is_gap(data[i])
        ends += (data[i] == _NEWLINE) | (data[i] == _SEPARATOR)
        documents += data[i] == _SEPARATOR
    ids, offsets = np.empty(gaps + 2 * ends + 3, np.int32), np.zeros(documents + 2, np.int64)
    spans = np.empty((_TOGETHER, 3), np.int64)
    size = documents = opened = start = 0
    while start <= len(data):
        count, start = _find_next(words, data, start, spans)
        for i in range(count):
            stop = spans[i, 1]
            if stop > spans[i, 0]:
                size = _append(ids, size, spans[i, 2])
            gap = data[stop] if stop < len(data) else _SEPARATOR
            if gap in (_NEWLINE, _SEPARATOR):
                size, documents = _close(ids, offsets, opened, size, documents, gap == _SEPARATOR)
                opened = size
    return ids[:size], offsets


@kernel
def encode_tokens(words: Strings, data: np.ndarray, starts: bool, ends: bool) -> np.ndarray:
    """The id of every chunk, a mark's too, as one sequence that `starts` or `ends` with a mark."""
    ids, spans = np.empty(len(data) // 2 + 3, np.int32), np.empty((_TOGETHER, 3), np.int64)
    ids[0], size, start = START, signed(starts), 0
    while start < len(data):
        count, start = _find_next(words, data, start, spans)
        for i in range(count):
            ids[size] = spans[i, 2]
            size += spans[i, 1] > spans[i, 0]
    ids[size] = END
    return ids[: size + ends]


@kernel
def encode(handle: Any, text: bytes) -> np.ndarray:
    """The ids of one text, among the words that the handle holds."""
    return encode_documents(handle.value, np.frombuffer(text, np.uint8))[0]
