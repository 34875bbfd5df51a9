"""Rounds weights to 256 values, chosen for a small squared error in their logarithms.

The bits of a float32, read as an integer, are nearly its logarithm, so all is done on those.
"""

import numpy as np

from lmkit.runtime.kernels import kernel
from lmkit.runtime.parallel.threads import pieces

CODES = 256
_DROPPED_BITS = 13  # weights within 0.1% of each other share a bin
_ONE = int(np.float32(1).view(np.uint32))


def quantize(weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Fill in each weight's code, and return the codes' values. Commoner codes are smaller."""
    bits, parts = weights.view(np.uint32), pieces(0, len(weights), 1 << 24)
    tallies = np.zeros((1 << (32 - _DROPPED_BITS), 2), np.uint64)
    for some in parts:
        _tally(bits[some], tallies)
    bins = np.flatnonzero(tallies[:, 0])
    counts, sums = tallies[bins].T
    # 0 and 1 stay exact: one rules a word out, and the other makes a context needless.
    is_exact = np.isin(bins, [0, _ONE >> _DROPPED_BITS])
    sums[is_exact] = counts[is_exact] * (bins[is_exact] << _DROPPED_BITS).astype(np.uint64)
    firsts = _clusters(counts, sums, is_exact)
    counts, sums = np.add.reduceat(counts, firsts), np.add.reduceat(sums, firsts)
    commonest = np.argsort(counts, kind="stable")[::-1]
    code_of_bin = np.zeros(len(tallies), np.uint8)
    code_of_bin[bins] = np.repeat(np.argsort(commonest), np.diff(firsts, append=len(bins)))
    for some in parts:
        _encode(bits[some], code_of_bin, codes[some])
    values = np.zeros(CODES, np.uint32)
    values[: len(firsts)] = (sums // counts)[commonest]
    return values.view(np.float32)


def _clusters(counts: np.ndarray, sums: np.ndarray, is_exact: np.ndarray) -> np.ndarray:
    """The first bin of each cluster, by Ward's method: merge the neighbours that add least error."""
    firsts = np.arange(len(counts))
    while len(firsts) > CODES:
        sizes = np.add.reduceat(counts, firsts).astype(float)
        means = np.add.reduceat(sums, firsts) / sizes
        costs = np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        costs[is_exact[firsts[1:]] | is_exact[firsts[:-1]]] = np.inf
        # Many pairs merge in a round, but no two that overlap.
        is_cheap = np.zeros(len(costs), bool)
        is_cheap[np.argsort(costs, kind="stable")[: (len(firsts) - CODES + 3) // 4]] = True
        places = np.arange(len(costs))
        run_start = np.maximum.accumulate(np.where(is_cheap, 0, places + 1))
        firsts = np.delete(firsts, places[is_cheap & ((places - run_start) % 2 == 0)] + 1)
    return firsts


@kernel
def _tally(bits: np.ndarray, tallies: np.ndarray) -> None:
    for each in bits:
        tallies[each >> _DROPPED_BITS, 0] += np.uint64(1)
        tallies[each >> _DROPPED_BITS, 1] += np.uint64(each)


@kernel
def _encode(bits: np.ndarray, code_of_bin: np.ndarray, codes: np.ndarray) -> None:
    for i in range(len(bits)):
        codes[i] = code_of_bin[bits[i] >> _DROPPED_BITS]
