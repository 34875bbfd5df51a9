"""Evidence on a sequence whose very length may be unknown."""

from typing import NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError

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

    def checked(self, word_count: int) -> "Lattice":
        """A user's lattice, as kernels may trust it."""
        start, end, first_option, word = (np.ascontiguousarray(a, np.int64) for a in self[:4])
        likelihood = np.ascontiguousarray(self.likelihood, np.float64)
        if not (
            0 < len(start) == len(end) == len(first_option) - 1
            and ((start >= 0) & (start < end) & (np.diff(end, prepend=0) >= 0)).all()
            and first_option[0] == 0
            and (np.diff(first_option) >= 0).all()
            and first_option[-1] == len(word) == len(likelihood)
            and ((word >= EMPTY) & (word < word_count)).all()
        ):
            raise LmkitError(
                "a lattice needs spans that lead forwards, in order of their ends, with a "
                f"likelihood for each option, and words that are EMPTY or below {word_count:,}"
            )
        require_likelihood(0 <= likelihood.min(initial=0) <= likelihood.max(initial=0) < np.inf)
        return Lattice(start, end, first_option, word, likelihood)


class Lattices(NamedTuple):
    """The spans and options of each `Lattice` in turn. Positions start from 0 in each."""

    first_span: np.ndarray  # of each lattice, and one more (int64, as the next four)
    start: np.ndarray
    end: np.ndarray
    first_option: np.ndarray
    word: np.ndarray
    likelihood: np.ndarray  # by the state of a parent variable, and by option (float64)


def require_likelihood(is_sound: bool) -> None:
    if not is_sound:
        raise LmkitError("a likelihood must be finite, and not negative")
