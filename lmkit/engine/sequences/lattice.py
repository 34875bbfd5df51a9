"""Evidence on a sequence whose very length may be unknown."""

from typing import NamedTuple

import numpy as np

EMPTY = -1  # in place of a word: the span is crossed, and the sequence gets no longer


class Lattice(NamedTuple):
    """A span leads from one position to a later one by one word, out of its options.

    The sequence is some path of spans from position 0 to the last. Spans are in order of their ends.
    """

    start: np.ndarray  # of each span (int64)
    end: np.ndarray
    first_option: np.ndarray  # of each span, and one more to close the last
    word: np.ndarray  # of each option (int64)
    likelihood: np.ndarray  # (float64)
