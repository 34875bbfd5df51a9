"""Writes ARPA as `lmplz` does: tabs, finite numbers, and a backoff on every line below the top."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np

from lmkit.engine.chain.backoff import BackoffTable
from lmkit.formats import signatures
from lmkit.formats.ngram import stray_bytes
from lmkit.formats.ngram.arpa_words import PADDING, padded, put_word
from lmkit.runtime import files, outputs
from lmkit.runtime.files import Location
from lmkit.runtime.kernels import kernel, leaf
from lmkit.runtime.lowering import store_eight
from lmkit.runtime.parallel.threads import in_order, pieces
from lmkit.runtime.progress import progress
from lmkit.text.tokens.chunks import Strings
from lmkit.text.tokens.vocabulary import Lines, Vocabulary

LOG_ZERO = -99.0
_DECIMALS = 7  # as many as a float32 weight has to give
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_DIGITS = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10  # of each number below 10,000
_FOUR_DIGITS = ((_DIGITS + _ZERO) << [0, 8, 16, 24]).sum(axis=1).astype(np.uint64)
_LAST_ZEROS = (_DIGITS[:, ::-1].cumsum(axis=1) == 0).sum(axis=1).astype(np.int8)


def write_arpa(location: Location, vocabulary: Vocabulary, table: BackoffTable) -> None:
    written = stray_bytes.unescaped(vocabulary.words.data.tobytes())
    trie, spellings = table.trie, padded(Lines(np.frombuffer(written, np.uint8)).strings)

    def lines(length: int, nodes: slice) -> np.ndarray:
        words = trie.ngrams(length, np.arange(nodes.start, nodes.stop))
        return _format(spellings, words, *table.log10_weights(nodes))

    with (
        _writing(location) as file,
        progress("Writing", trie.node_count, " n-grams") as advance,
    ):
        counts = "".join(f"ngram {n}={size}\n" for n, size in enumerate(trie.sizes, 1))
        file.write(f"\\data\\\n{counts}".encode())
        for length in range(1, trie.order + 1):
            file.write(f"\n\\{length}-grams:\n".encode())
            level = trie.level(length)
            parts = pieces(level.start, level.stop, 1 << 14)
            for part, text in zip(parts, in_order(partial(lines, length), parts), strict=True):
                file.write(text.data)
                advance(part.stop - part.start)
        file.write(b"\n\\end\\\n")


@contextmanager
def _writing(location: Location) -> Iterator[IO[bytes]]:
    if location != files.STANDARD_OUTPUT:
        with outputs.writing(location, signatures.LANGUAGE_MODEL) as file:
            yield file
        return
    with files.explaining("write", "standard output"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.flush()


@kernel
def _format(
    vocabulary: Strings, words: np.ndarray, probability: np.ndarray, backoff: np.ndarray
) -> np.ndarray:
    """A line for each row of words. At the top level `backoff` is empty."""
    size = PADDING + len(words) * 2 * (_DECIMALS + 8)
    for word in words.ravel():
        size += vocabulary.stops[word] - vocabulary.starts[word] + 1
    text, size = np.empty(size, np.uint8), 0
    for line in range(len(words)):
        size = _put_number(text, size, probability[line])
        for column in range(words.shape[1]):
            text[size] = _SPACE if column else _TAB
            size = put_word(text, size + 1, vocabulary, words[line, column])
        if len(backoff):
            text[size] = _TAB
            size = _put_number(text, size + 1, backoff[line])
        text[size] = _NEWLINE
        size += 1
    return text[:size]


@leaf
def _put_number(text: np.ndarray, size: int, value: float) -> int:
    value = value if value > -1000 else LOG_ZERO
    units = int(abs(value) * 10**_DECIMALS + 0.5)
    text[size] = _MINUS
    size += (value < 0) & (units > 0)
    whole, fraction = divmod(units, 10**_DECIMALS)
    for power in 100, 10:
        text[size] = _ZERO + whole // power % 10
        size += whole >= power
    text[size] = _ZERO + whole % 10
    # Eight digits, of which the first is a zero that the point then replaces.
    high, low = divmod(fraction, 10_000)
    store_eight(text, size + 1, _FOUR_DIGITS[high] | _FOUR_DIGITS[low] << np.uint64(32))
    text[size + 1] = _POINT
    if not fraction:
        return size + 1
    zeros = _LAST_ZEROS[low] + (low == 0) * _LAST_ZEROS[high]
    return size + 2 + _DECIMALS - zeros
