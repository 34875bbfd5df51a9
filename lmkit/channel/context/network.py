"""The context network: how much likelier the symbols around a place make each word, or no word.

It is a feed-forward network over a window, with gated residual layers and tied word vectors. Its
score for a symbol is log10 P(symbol | window) / P(symbol), plus a constant of the window.
`scripts/context` trains it.
"""

from typing import NamedTuple

import numpy as np

from lmkit.channel.context.symbols import REACH
from lmkit.formats.model_file import Contents
from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.parallel.threads import pieces

WIDTHS = 96, 96, 64, 32, 32, 32  # how much of a symbol's vector is read, by its distance
CASES = 4
# A window has the symbols on the left, nearest first, those on the right, and its own case.
# Each symbol is stored as symbol * CASES + case.
WINDOW = 2 * REACH + 1
INPUTS = 2 * sum(WIDTHS) + CASES
BATCH = 256  # windows, so that the layers stay in the processor's cache
ZERO = 128  # of the bytes that a vector is stored in


class Embeddings(NamedTuple):
    known: np.ndarray  # see `symbol_of`
    vectors: np.ndarray  # by symbol, in bytes
    scales: np.ndarray  # of each vector
    biases: np.ndarray
    cases: np.ndarray  # the vector that each adds


class ContextNetwork(NamedTuple):
    embeddings: Embeddings
    layers: list[np.ndarray]

    @classmethod
    def from_contents(cls, contents: Contents) -> "ContextNetwork":
        """The layers are stored as the bits of half-precision numbers."""
        layers = contents.part("layers").arrays.values()
        embeddings = Embeddings(**contents.part("embeddings").arrays)
        return cls(embeddings, [each.view(np.float16).astype(np.float32) for each in layers])

    def read(self, windows: np.ndarray) -> np.ndarray:
        """For each window, the vector that `score` takes."""
        first, *blocks, last = self.layers
        found = np.empty((len(windows), WIDTHS[0]), np.float32)
        for some in pieces(0, len(windows), BATCH):
            hidden = np.maximum(_inputs(self.embeddings, windows[some]) @ first, 0)
            for up, bias, down in zip(blocks[::3], blocks[1::3], blocks[2::3], strict=True):
                hidden += _gated(hidden @ up, bias) @ down
            np.matmul(hidden, last, out=found[some])
        return found


@leaf
def score(embeddings: Embeddings, context: np.ndarray, symbol: int) -> float:
    total = 0.0
    for i in range(len(context)):
        total += np.float64(context[i]) * (signed(embeddings.vectors[symbol, i]) - ZERO)
    return float(total * embeddings.scales[symbol] + embeddings.biases[symbol])


@kernel
def _inputs(embeddings: Embeddings, windows: np.ndarray) -> np.ndarray:
    inputs = np.zeros((len(windows), INPUTS), np.float32)
    for row, window in enumerate(windows):
        start = 0
        for place in range(2 * REACH):
            symbol, case = window[place] // CASES, embeddings.cases[window[place] % CASES]
            vector, scale = embeddings.vectors[symbol], embeddings.scales[symbol]
            part = inputs[row, start : start + WIDTHS[place % REACH]]
            for i in range(len(part)):
                part[i] = scale * np.float32(signed(vector[i]) - ZERO) + case[i]
            start += len(part)
        inputs[row, start + window[2 * REACH]] = 1
    return inputs


@kernel
def _gated(both: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The first half of each row, rectified, times the second (ReGLU)."""
    half = len(bias) // 2
    found = np.empty((len(both), half), np.float32)
    for row in range(len(both)):
        for i in range(half):
            gate = max(both[row, i] + bias[i], np.float32(0))
            found[row, i] = gate * (both[row, half + i] + bias[half + i])
    return found
