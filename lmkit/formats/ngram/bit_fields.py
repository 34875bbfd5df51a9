"""Records whose fields are packed without gaps, lowest bit first, as in other tools' tries."""

import numpy as np

from lmkit.runtime.parallel.threads import pieces

AT_ONCE = 1 << 16


def packed_size(count: int, widths: list[int]) -> int:
    """The bytes for `count` records and one more, with eight to spare for reading the last."""
    return ((count + 1) * sum(widths) + 7) // 8 + 8


def unpack(packed: np.ndarray, count: int, widths: list[int]) -> list[np.ndarray]:
    """Each field of the first `count` records. None may have more than 57 bits."""
    eight_bytes_at = np.ndarray(len(packed) - 7, "<i8", packed, strides=(1,))
    fields = [np.empty(count, np.uint32 if width <= 32 else np.int64) for width in widths]
    for some in pieces(0, count, AT_ONCE):
        bits = np.arange(some.start, some.stop) * sum(widths)
        for field, width in zip(fields, widths, strict=True):
            field[some] = (eight_bytes_at[bits >> 3] >> (bits & 7)) & ((1 << width) - 1)
            bits += width
    return fields
