"""How other projects and other languages use a word. `scripts/english/slips.py` builds the file."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.formats.cache import cached
from lmkit.formats.model_file import Contents
from lmkit.runtime import decoding, files
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

FILE = "english-usage.tsv.xz"


class Usage(NamedTuple):
    """Frequencies are on the Zipf scale: log10 of the uses in a billion words, or 0 for none."""

    words: Vocabulary
    spread: np.ndarray  # how many packages use it; 0 for under two, and for a known misspelling
    in_code: np.ndarray  # its frequency in those packages
    abroad: np.ndarray  # its highest in another language, if that is far above the English one


@cache
def english_usage() -> Usage:
    def use(contents: Contents) -> Usage:
        return Usage(
            Vocabulary.from_arrays(contents.arrays), *contents.arrays["columns"].reshape(3, -1)
        )

    return cached("usage", "the words of other projects", _compile, use)


def spread_of(word: str) -> float:
    usage = english_usage()
    return float(usage.spread[usage.words.encode(word)[1]])


def _compile() -> Contents:
    cells = decoding.read_text(files.shipped(FILE)).split()
    columns = [["0"] * len(MARKS) + cells[i::4] for i in (1, 2, 3)]
    arrays = Vocabulary.of(cells[::4]).to_arrays()
    return Contents({}, arrays | {"columns": np.array(columns, np.float32).ravel()})
