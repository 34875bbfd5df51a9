"""Two compressed sequences with random access: small numbers, and the bounds of rows.

Both give each entry a class of two bits. A *block* of 64 entries is three 64-bit words: the low bits
of their classes, the high bits, and a summary. Counting bits then sums over the earlier entries.

- Numbers: the class picks one of the block's four widths in bits. The summary has the widths, six
  bits each, and above them the bit at which the block's numbers start in the payload.
- Rows: the class is the row's width, or 3 for any wider. The summary has the sum of all earlier
  classes and, in its high half, the count of earlier 3s. That is an index into the payload, which
  has the running sum of the widths beyond 3, in 32 bits.
"""

from typing import NamedTuple

import numpy as np

from lmkit.engine.chain.compact.pages import Pages, read, read_three
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.lowering import bit_length, count_ones, prefetch
from lmkit.runtime.parallel.threads import in_parallel, pieces

BLOCK_BITS = 6
_BLOCK, _BLOCK_BYTES = 1 << BLOCK_BITS, 24
_HALF = (1 << 32) - 1
_WIDTH_BITS, _WIDTHS_BITS = 6, 24
_SHARING = 4 * _BLOCK  # numbers for which widths are chosen together


class Sequence(NamedTuple):
    """The bytes of the pages at which its two parts start."""

    blocks: int
    payload: int


@leaf
def prefetch_block(pages: Pages, sequence: Sequence, i: int) -> None:
    at = sequence.blocks + _BLOCK_BYTES * (i >> BLOCK_BITS)
    prefetch(pages.data, at)
    prefetch(pages.data, at + _BLOCK_BYTES - 1)


@leaf
def _classes(pages: Pages, sequence: Sequence, i: int) -> tuple[int, int, int, int, int]:
    """An entry's class; how many before it have the low bit, the high bit and both; the summary."""
    low, high, summary = read_three(pages, sequence.blocks + _BLOCK_BYTES * (i >> BLOCK_BITS))
    place = i & (_BLOCK - 1)
    own, before = (low >> place & 1) + 2 * (high >> place & 1), (1 << place) - 1
    low, high = low & before, high & before
    return own, count_ones(low), count_ones(high), count_ones(low & high), summary


@leaf
def _width(summary: int, kind: int) -> int:
    return summary >> (_WIDTH_BITS * kind) & ((1 << _WIDTH_BITS) - 1)


@leaf
def _locate(pages: Pages, numbers: Sequence, i: int) -> tuple[int, int]:
    """A number's first bit in the pages, and its width."""
    own, low, high, both, summary = _classes(pages, numbers, i)
    bit = 8 * numbers.payload + (summary >> _WIDTHS_BITS)
    bit += _width(summary, 0) * ((i & (_BLOCK - 1)) - low - high + both)
    bit += _width(summary, 1) * (low - both) + _width(summary, 2) * (high - both)
    return bit + _width(summary, 3) * both, _width(summary, own)


@leaf
def number_at(pages: Pages, numbers: Sequence, i: int) -> int:
    bit, width = _locate(pages, numbers, i)
    return read(pages, bit >> 3) >> (bit & 7) & ((1 << width) - 1) & _HALF


@leaf
def prefetch_number(pages: Pages, numbers: Sequence, i: int) -> None:
    """This reads the number's block, so prefetch that well before."""
    prefetch(pages.data, _locate(pages, numbers, i)[0] >> 3)


@leaf
def bounds_at(pages: Pages, rows: Sequence, i: int) -> tuple[int, int]:
    """The sum of the widths before a row, and with it."""
    own, low, high, both, summary = _classes(pages, rows, i)
    beyond = read(pages, rows.payload + 4 * ((summary >> 32) + both))
    start = (summary & _HALF) + low + 2 * high
    return start + (beyond & _HALF), start + own + (beyond >> (32 * (own == 3)) & _HALF)


def pack_numbers(numbers: np.ndarray) -> list[list[np.ndarray]]:
    """The blocks and the payload, each in parts, of numbers below 2**32."""
    parts = in_parallel(
        lambda some: _pack_numbers(numbers[some].astype(np.uint32, copy=False)),
        pieces(0, len(numbers), 1 << 18),
    )
    bit = 0
    for blocks, payload in parts:
        blocks[:, 2] += bit << _WIDTHS_BITS
        bit += 8 * payload.nbytes
    return [[blocks for blocks, _ in parts], [payload for _, payload in parts]]


@leaf
def _choose_widths(numbers: np.ndarray, costs: np.ndarray, choices: np.ndarray) -> int:
    """The four widths that hold some numbers in the fewest bits, by dynamic programming."""
    within, longest = choices[0], 0  # how many numbers fit in each width
    within[:] = 0
    for number in numbers:
        within[bit_length(number)] += 1
        longest = max(longest, bit_length(number))
    for width in range(longest + 1):
        within[width + 1] += within[width]
        costs[width] = width * within[width]
    for kind in range(1, 4):
        for width in range(longest, -1, -1):
            # The cost, with the next narrower width in its low bits.
            best = costs[width] << _WIDTH_BITS | width
            for narrower in range(width):
                cost = costs[narrower] + width * (within[width] - within[narrower])
                best = min(best, cost << _WIDTH_BITS | narrower)
            costs[width], choices[kind, width] = best >> _WIDTH_BITS, _width(best, 0)
    widths = 0
    for kind in range(3, -1, -1):
        widths, longest = widths << _WIDTH_BITS | longest, choices[kind, longest]
    return widths


@leaf
def _classify(blocks: np.ndarray, i: int, kind: int) -> None:
    blocks[i >> BLOCK_BITS, 0] |= (kind & 1) << (i & (_BLOCK - 1))
    blocks[i >> BLOCK_BITS, 1] |= (kind >> 1) << (i & (_BLOCK - 1))


@kernel
def _pack_numbers(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    blocks = np.zeros(((len(numbers) + _BLOCK - 1) >> BLOCK_BITS, 3), np.int64)
    payload = np.zeros(len(numbers) // 2 + 2, np.int64)
    costs, choices = np.empty(34, np.int64), np.empty((4, 34), np.int64)
    bit = widths = 0
    for i in range(len(numbers)):
        if i % _SHARING == 0:
            widths = _choose_widths(numbers[i : i + _SHARING], costs, choices)
        if i % _BLOCK == 0:
            blocks[i >> BLOCK_BITS, 2] = bit << _WIDTHS_BITS | widths
        number, kind = signed(numbers[i]), 0
        for narrower in range(3):
            kind += number >> _width(widths, narrower) != 0
        _classify(blocks, i, kind)
        payload[bit >> 6] |= number << (bit & 63)
        payload[(bit >> 6) + 1] = number >> 1 >> (63 - (bit & 63))
        bit += _width(widths, kind)
    return blocks, payload[: (bit >> 6) + 1].copy()


def pack_rows(bounds: np.ndarray) -> list[list[np.ndarray]]:
    """The blocks and the payload of the rows between ascending bounds below 2**32."""
    beyond = np.zeros(len(bounds) + 2, np.uint32)  # only the pages that are written take memory
    blocks, count = _pack_rows(bounds, beyond)
    return [[blocks], [beyond[: count + 2 - count % 2]]]


@kernel
def _pack_rows(bounds: np.ndarray, beyond: np.ndarray) -> tuple[np.ndarray, int]:
    blocks = np.zeros(((len(bounds) + _BLOCK - 2) >> BLOCK_BITS, 3), np.int64)
    total, count, excess = signed(bounds[0]), 0, 0
    for i in range(len(bounds) - 1):
        if i % _BLOCK == 0:
            blocks[i >> BLOCK_BITS, 2] = count << 32 | total
        width = signed(bounds[i + 1]) - signed(bounds[i])
        kind = min(width, 3)
        _classify(blocks, i, kind)
        total, count, excess = total + kind, count + (kind == 3), excess + width - kind
        beyond[count] = excess
    return blocks, count
