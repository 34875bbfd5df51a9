"""How other projects and other languages use a word. `scripts/english/slips.py` builds the file."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.text.tokens.vocabulary import Vocabulary

FILE = "english-usage.xz"


class Usage(NamedTuple):
    """Frequencies are on the Zipf scale: log10 of the uses in a billion words, or 0 for none."""

    words: Vocabulary
    spread: np.ndarray  # how many packages use it; 0 for under two, and for a known misspelling
    in_code: np.ndarray  # its frequency in those packages
    abroad: np.ndarray  # its highest in another language, if that is far above the English one

    def to_contents(self) -> Contents:
        """In tenths, with a spread of up to 9."""
        tenths = np.rint(10 * np.concatenate([np.minimum(self.spread, 9), *self[2:]]))
        return Contents({}, self.words.to_arrays() | {"tenths": tenths.astype(np.uint8)})

    @classmethod
    def from_contents(cls, contents: Contents) -> "Usage":
        columns = contents.arrays["tenths"].reshape(3, -1) / np.float32(10)
        return cls(Vocabulary.from_arrays(contents.arrays), *columns)


@cache
def english_usage() -> Usage:
    what = "the words of other projects"
    return cached("usage", what, lambda: shipped(FILE), Usage.from_contents)


def spread_of(word: str) -> float:
    usage = english_usage()
    return float(usage.spread[usage.words.encode(word)[1]])
