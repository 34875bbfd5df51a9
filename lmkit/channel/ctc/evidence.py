"""A recognizer's frames as a lattice: a span for each frame that could change a path."""

import math

import numpy as np

from lmkit.engine.sequences.lattice import Lattice
from lmkit.engine.sequences.unfolding import Beam
from lmkit.runtime.kernels import kernel, leaf

QUIET = 3.0  # nats by which the blank leads in a frame that is pooled with its like


@kernel
def lattice_of(
    logs: np.ndarray, blank: int, beam: Beam, is_last: bool
) -> tuple[Lattice, np.ndarray]:
    """The lattice, and the frame at which each position lies. The `beam` is on each span's labels.

    With a beam, a run of quiet frames is one span, in which at most one label is heard.
    """
    frames, labels = logs.shape
    word = np.empty(frames * min(labels, beam.width) + labels + 1, np.int64)
    likelihood, pooled = np.empty(len(word)), np.empty(labels, np.float32)
    first_option, frame_of = np.zeros(frames + 2, np.int64), np.empty(frames + 2, np.int64)
    spans = frame = 0
    while frame < frames:
        frame_of[spans], best = frame, _relative(logs[frame], pooled)
        frame += 1
        if beam.margin < math.inf and _is_quiet(logs[frame - 1], blank):
            while frame < frames and _is_quiet(logs[frame], blank):
                for label in range(labels):
                    pooled[label] = max(pooled[label], logs[frame, label] - logs[frame, blank])
                frame += 1
        size = first_option[spans]
        spans += 1
        first_option[spans] = size + _options(pooled, best, beam, word[size:], likelihood[size:])
    frame_of[spans] = frame_of[spans + 1] = frames
    if is_last:
        word[first_option[spans]], likelihood[first_option[spans]] = labels, 1.0
        first_option[spans + 1] = first_option[spans] + 1
        spans += 1
    ends, size = np.arange(spans + 1), first_option[spans]
    lattice = Lattice(
        ends[:spans], ends[1:], first_option[: spans + 1], word[:size], likelihood[:size]
    )
    return lattice, frame_of[: spans + 1]


@leaf
def _relative(row: np.ndarray, relative: np.ndarray) -> int:
    """Take the best label's log from each, and return that label."""
    best, peak = 0, row[0]
    for label in range(len(row)):
        best, peak = (label, row[label]) if row[label] > peak else (best, peak)
    for label in range(len(row)):
        relative[label] = row[label] - peak
    return best


@leaf
def _is_quiet(row: np.ndarray, blank: int) -> bool:
    loud, floor = 0, row[blank] - np.float32(QUIET)
    for log in row:
        loud += log >= floor
    return loud == 1


@leaf
def _options(
    logs: np.ndarray, best: int, beam: Beam, labels: np.ndarray, likelihoods: np.ndarray
) -> int:
    """List the labels within the beam, and count them. The best is first, to close the search's."""
    margin, labels[0] = beam.margin, best
    while True:
        count = 1
        for label in range(len(logs)):
            labels[count] = label
            count += (logs[label] > -margin) & (label != best)
        if count <= beam.width or margin < 0.01:
            break
        margin *= 0.8
    for i in range(min(count, beam.width)):
        likelihoods[i] = math.exp(np.float64(logs[labels[i]]))
    return min(count, beam.width)
