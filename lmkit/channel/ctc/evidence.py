"""A recognizer's frames as a lattice: a span for each frame that could change a path."""

import math

import numpy as np

from lmkit.engine.sequences.lattice import Lattice
from lmkit.engine.sequences.unfolding import Beam
from lmkit.runtime.kernels import kernel


@kernel
def lattice_of(logs: np.ndarray, beam: Beam, is_last: bool) -> tuple[Lattice, np.ndarray]:
    """The lattice, and the frame at which each position lies. The `beam` is on each frame's labels.

    A sure label after the same sure label is a repeat on every path, so its frame gets no span.
    """
    frames, labels = logs.shape
    word = np.empty(frames * min(labels, beam.width) + 1, np.int64)
    likelihood, chosen = np.empty(len(word)), np.empty(labels, np.int64)
    first_option, frame_of = np.zeros(frames + 2, np.int64), np.empty(frames + 2, np.int64)
    spans, size, sure = 0, 0, -1
    for frame, row in enumerate(logs):
        best, peak = 0, row[0]
        for label in range(labels):
            best, peak = (label, row[label]) if row[label] > peak else (best, peak)
        margin = beam.margin
        while True:
            count, floor = 0, np.float64(peak) - margin
            for label in range(labels):
                chosen[count] = label
                count += (row[label] > floor) & (label != best)
            if count < beam.width or margin < 0.01:
                break
            margin *= 0.8
        count = min(count, beam.width - 1)
        if count or best != sure:
            word[size], likelihood[size] = best, 1.0  # first, so that the beam closes at once
            for i in range(count):
                word[size + 1 + i] = chosen[i]
                likelihood[size + 1 + i] = math.exp(np.float64(row[chosen[i]]) - np.float64(peak))
            frame_of[spans], spans, size = frame, spans + 1, size + 1 + count
            first_option[spans] = size
        sure = -1 if count else best
    frame_of[spans] = frame_of[spans + 1] = frames
    if is_last:
        word[size], likelihood[size], spans, size = labels, 1.0, spans + 1, size + 1
        first_option[spans] = size
    ends = np.arange(spans + 1)
    lattice = Lattice(
        ends[:spans], ends[1:], first_option[: spans + 1], word[:size], likelihood[:size]
    )
    return lattice, frame_of[: spans + 1]
