"""The k largest of many scores, by a bounded min-heap."""

import heapq
from typing import Any

import numpy as np

from lmkit.runtime.kernels import kernel

BLOCK = 256  # values that are compared with the threshold at once, by vector instructions


@kernel
def keep_best(heap: list[Any], k: int, entry: tuple[Any, ...]) -> float:
    """Add an entry that begins with a positive score, and keep only the k largest.

    Returns the score that the next entry has to beat.
    """
    heapq.heappush(heap, entry)
    if len(heap) > k:
        heapq.heappop(heap)
    return float(np.float64(heap[0][0])) if len(heap) == k else 0.0


@kernel
def largest(values: np.ndarray, k: int) -> list[int]:
    """The places of the k largest positive values, largest first; of equals, the earliest."""
    heap = [(values[0], 0)][:0]
    threshold = values.dtype.type(0)
    for start in range(0, len(values), BLOCK):
        block = values[start : start + BLOCK]
        promising = False
        for i in range(len(block)):
            promising |= block[i] > threshold
        for i in range(len(block) if promising else 0):
            if block[i] > threshold:
                threshold = values.dtype.type(keep_best(heap, k, (block[i], -start - i)))
    return [-heapq.heappop(heap)[1] for _ in range(len(heap))][::-1]
