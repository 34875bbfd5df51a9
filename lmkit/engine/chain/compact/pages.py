"""Bytes that are verified a page at a time, when a kernel first reads them.

So a large file opens without being read, and a query that meets damage raises an error.
"""

from typing import NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf, read_only, seldom, signed
from lmkit.runtime.lowering import load_eight
from lmkit.runtime.parallel.threads import in_parallel, pieces

PAGE_BITS = 14
REACH = 24  # bytes that one read may take; a page's checksum covers so many of the next page too


class DamagedModelError(LmkitError):
    def __str__(self) -> str:
        return "the compact model's file is damaged; copy or train it again"


class Pages(NamedTuple):
    data: np.ndarray  # ends in REACH bytes at which no read starts
    checksums: np.ndarray
    verified: np.ndarray  # whether each page has been

    @classmethod
    def of(cls, data: np.ndarray, checksums: np.ndarray) -> "Pages":
        return cls(read_only(data), read_only(checksums), np.zeros(len(checksums), np.bool_))

    @classmethod
    def join(cls, sections: list[list[np.ndarray]]) -> tuple["Pages", list[int]]:
        """The bytes of arrays that are whole 64-bit words, and where each list of them starts."""
        sizes = [sum(part.nbytes for part in section) for section in sections]
        parts = [part.reshape(-1).view(np.uint8) for section in sections for part in section]
        data = read_only(np.concatenate([*parts, np.zeros(REACH, np.uint8)]))
        checksums = in_parallel(
            lambda some: _checksums(data, some.start, some.stop), pieces(0, _count(data), 1 << 10)
        )
        return cls.of(data, np.concatenate(checksums)), np.cumsum([0, *sizes[:-1]]).tolist()

    def is_sound(self) -> bool:
        return len(self.data) % 8 == 0 and 0 < len(self.checksums) == _count(self.data)

    def verify(self) -> None:
        """All of them, now."""
        for some in pieces(0, len(self.checksums), 1 << 12):
            if not np.array_equal(
                _checksums(self.data, some.start, some.stop), self.checksums[some]
            ):
                raise DamagedModelError


def _count(data: np.ndarray) -> int:
    return ((len(data) - REACH - 1) >> PAGE_BITS) + 1


@leaf
def _checksum(data: np.ndarray, page: int) -> np.uint64:
    """Each step is one to one, so a change within any one word always shows."""
    mixed = np.uint64(page + 1)
    for at in range(page << PAGE_BITS, min(((page + 1) << PAGE_BITS) + REACH, len(data)), 8):
        mixed = (mixed ^ load_eight(data, at)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed


@kernel
def _checksums(data: np.ndarray, first: int, last: int) -> np.ndarray:
    checksums = np.empty(last - first, np.uint64)
    for page in range(first, last):
        checksums[page - first] = _checksum(data, page)
    return checksums


@leaf
def require(is_sound: bool | np.bool_) -> None:
    """For what no checksum proves: that a number from the file is safe to follow."""
    if not is_sound:
        raise DamagedModelError


@seldom
def _verify(pages: Pages, page: int) -> None:
    require(_checksum(pages.data, page) == pages.checksums[page])
    pages.verified[page] = True


@leaf
def read(pages: Pages, at: int) -> int:
    """The 64 bits from any byte on."""
    require(np.uint64(at) < np.uint64(len(pages.data) - REACH))
    if not pages.verified[at >> PAGE_BITS]:
        _verify(pages, at >> PAGE_BITS)
    return signed(load_eight(pages.data, at))


@leaf
def read_three(pages: Pages, at: int) -> tuple[int, int, int]:
    first = read(pages, at)
    return first, signed(load_eight(pages.data, at + 8)), signed(load_eight(pages.data, at + 16))
