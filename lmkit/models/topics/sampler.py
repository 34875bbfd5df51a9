"""Trains latent Dirichlet allocation by collapsed Gibbs sampling, annealed.

Each token has a topic. A sweep takes every token out of the counts and draws its topic anew, with

    P(topic) ∝ (its count in the document + alpha) (its count of the word + eta) / (its size + V eta)

Documents and words are each cut into lanes. Tokens that share neither lane share no count but the
topics' sizes, so threads draw them side by side. The lanes depend on the corpus alone, and so the
result does not depend on the number of threads.
"""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lmkit.counts.bags import Bags
from lmkit.engine.lda.vectors import VECTOR, aligned_zeros, padded
from lmkit.runtime.kernels import leaf, signed
from lmkit.runtime.lowering import prefetch
from lmkit.runtime.memory import require_memory
from lmkit.runtime.parallel.threads import pieces, thread_count
from lmkit.runtime.progress import progress

MOST_TOPICS = 1 << 12
MOST_LANES = 16
SMALLEST_CELL = 1 << 15  # tokens; fewer are not worth handing to a thread
LARGEST_BATCH = 32  # tokens that are out of the counts at once, so that their draws overlap
WINDOW = 1 << 13  # tokens that are shuffled together, while their documents stay in the cache
NOISE_SIZE = 1 << 12  # random numbers that a sweep shares out; a power of two


class SweepSettings(NamedTuple):
    """What one sweep draws from. The probabilities are raised to the power 1 / temperature."""

    alpha: float
    eta: float
    temperature: float = 1.0


# Simulated annealing, by the share of sweeps done; alpha and eta multiply the user's. A high
# temperature lets whole topics move, while a small alpha keeps each document on few topics. The low
# temperature at the end settles on a likely assignment.
ANNEALING = {
    0.0: SweepSettings(0.2, 2, 1.8),
    0.7: SweepSettings(0.5, 2, 1.3),
    0.9: SweepSettings(1, 1, 1.0),
    1.0: SweepSettings(1, 1, 0.7),
}


class Tokens(NamedTuple):
    documents: np.ndarray
    words: np.ndarray
    topics: np.ndarray


class TopicCounts(NamedTuple):
    """Of tokens, with a column for each topic and empty ones up to a whole vector."""

    by_document: np.ndarray
    by_word: np.ndarray


class DrawInputs(NamedTuple):
    """A sweep's priors and random numbers, as kernels take them."""

    alphas: np.ndarray  # 0 for the empty columns, which then never win
    eta: np.float32
    noise: np.ndarray  # exponential waiting times, to the power -temperature


def annealing(sweeps: int, alpha: float, eta: float) -> Iterator[SweepSettings]:
    """Between two points of ANNEALING, each setting changes by a constant factor."""
    knots = np.log(list(ANNEALING.values())).T
    for sweep in range(1, sweeps + 1):
        factors = [math.exp(np.interp(sweep / sweeps, list(ANNEALING), row)) for row in knots]
        yield SweepSettings(alpha * factors[0], eta * factors[1], factors[2])


class Sampler:
    """A topic for each token of some bags over `size` words; at first a random one."""

    def __init__(self, bags: Bags, size: int, topics: int, seed: int) -> None:
        width, count = padded(topics), len(bags.words)
        require_memory(
            4 * width * (bags.documents + 4 * size) + 30 * count,
            "use fewer topics or documents, or raise --min-documents",
        )
        self.topics, self.random = topics, np.random.default_rng(seed)
        self.batch_size = max(1, min(count // 2000, LARGEST_BATCH))
        self.tokens, self.rounds = _partition(bags, topics, self.random)
        self.counts = TopicCounts(
            *(aligned_zeros(n, width, np.int32) for n in (bags.documents, size))
        )
        self.alphas = aligned_zeros(1, width, np.float32)[0]
        # Each lane has its own copy of the topics' sizes, and room for their reciprocals.
        self.sizes = aligned_zeros(len(self.rounds), width, np.int32)
        self.per_size = aligned_zeros(len(self.rounds), width, np.float32)
        _tally(self.tokens, self.counts, self.sizes[0], 0, count, 1)
        self.sizes[1:] = self.sizes[0]

    @property
    def by_document(self) -> np.ndarray:
        return self.counts.by_document[:, : self.topics]

    @property
    def by_word(self) -> np.ndarray:
        return self.counts.by_word[:, : self.topics]

    def anneal(self, sweeps: int, alpha: float, eta: float) -> None:
        with progress("Training", sweeps, " sweeps") as advance:
            for _ in self.sweeps(annealing(sweeps, alpha, eta)):
                advance(1)

    def sweeps(self, schedule: Iterable[SweepSettings]) -> Iterator[None]:
        """Yield after each sweep of the schedule. Each thread, this one too, keeps to its lanes."""
        lanes = range(len(self.rounds))
        threads = min(thread_count(), len(lanes))
        own, *others = (lanes[first::threads] for first in range(threads))
        with ThreadPoolExecutor(threads) as pool:
            for inputs in map(self._draw_inputs, schedule):
                for cells in self.rounds:
                    before = self.sizes[0].copy()
                    tasks = [pool.submit(self._redraw, cells, some, inputs) for some in others]
                    self._redraw(cells, own, inputs)
                    for task in tasks:
                        task.result()
                    self.sizes[:] = before + (self.sizes - before).sum(axis=0)
                yield

    def log_likelihood(self, alpha: float, eta: float) -> float:
        """ln P(words, their topics), with the documents' and the topics' shares integrated out."""
        return _log_polya(self.by_document, alpha) + _log_polya(self.by_word.T, eta)

    def _draw_inputs(self, settings: SweepSettings) -> DrawInputs:
        self.alphas[: self.topics] = settings.alpha
        waits = self.random.standard_exponential(NOISE_SIZE + len(self.alphas)).clip(1e-9)
        noise = (waits**-settings.temperature).astype(np.float32)
        return DrawInputs(self.alphas, np.float32(settings.eta), noise)

    def _redraw(self, cells: list[Tokens], lanes: range, inputs: DrawInputs) -> None:
        for i in lanes:
            _redraw(cells[i], self.counts, inputs, self.batch_size, self.sizes[i], self.per_size[i])


def _partition(
    bags: Bags, topics: int, random: np.random.Generator
) -> tuple[Tokens, list[list[Tokens]]]:
    """All tokens, and the same as rounds of cells. The cells of a round share no document or word."""
    count, lanes = len(bags.words), 1
    while lanes < MOST_LANES and count >= SMALLEST_CELL * (2 * lanes) ** 2:
        lanes *= 2

    def lane_of(tokens: np.ndarray) -> np.ndarray:
        return ((tokens.cumsum() - tokens) * lanes // count).astype(np.uint8)

    documents = np.repeat(np.arange(bags.documents, dtype=np.int32), bags.lengths)
    lane = lane_of(bags.lengths)[documents]
    cells = (lane_of(np.bincount(bags.words))[bags.words] - lane) % lanes * lanes + lane
    order = np.arange(count)
    for window in pieces(0, count, WINDOW):
        random.shuffle(order[window])
    order = order[np.argsort(cells[order], kind="stable")]
    tokens = Tokens(
        documents[order], bags.words[order], random.integers(0, topics, count, np.int16)
    )
    ends = np.bincount(cells, minlength=lanes**2).cumsum()[:-1]
    dealt = list(map(Tokens, *(np.split(column, ends) for column in tokens)))
    return tokens, [dealt[some] for some in pieces(0, len(dealt), lanes)]


@leaf
def _redraw(
    tokens: Tokens,
    counts: TopicCounts,
    inputs: DrawInputs,
    batch_size: int,
    sizes: np.ndarray,
    per_size: np.ndarray,
) -> None:
    smoothing = np.float32(inputs.eta * len(counts.by_word))
    for start in range(0, len(tokens.words), batch_size):
        stop = min(start + batch_size, len(tokens.words))
        _tally(tokens, counts, sizes, start, stop, -1)
        for topic in range(len(sizes)):
            per_size[topic] = np.float32(1) / (np.float32(sizes[topic]) + smoothing)
        for i in range(start, stop):
            _prefetch_rows(tokens, counts, min(i + batch_size, len(tokens.words) - 1))
            in_document = counts.by_document[tokens.documents[i]]
            of_word = counts.by_word[tokens.words[i]]
            tokens.topics[i] = _draw_topic(in_document, of_word, per_size, inputs, i)
        _tally(tokens, counts, sizes, start, stop, 1)


@leaf
def _draw_topic(
    in_document: np.ndarray,
    of_word: np.ndarray,
    per_size: np.ndarray,
    inputs: DrawInputs,
    turn: int,
) -> int:
    """The Gumbel-max trick, as an exponential race: the largest weight / waiting time wins.

    Unlike a running sum, that takes vector instructions and no branch. A topic's number replaces
    the last bits of its speed, so one maximum of integers finds both.
    """
    start, fastest = turn * (len(per_size) + 1) & (NOISE_SIZE - 1), np.int32(0)
    for topic in range(len(per_size)):
        speed = np.float32(
            (np.float32(in_document[topic]) + inputs.alphas[topic])
            * (np.float32(of_word[topic]) + inputs.eta)
            * per_size[topic]
            * inputs.noise[start + topic]
        )
        fastest = max(fastest, np.int32(speed.view(np.int32) & -MOST_TOPICS | np.int32(topic)))
    return signed(fastest) & (MOST_TOPICS - 1)


@leaf
def _prefetch_rows(tokens: Tokens, counts: TopicCounts, i: int) -> None:
    """Start loading a token's rows. The processor follows on by itself along a wide one."""
    width = counts.by_word.shape[1]
    for column in range(0, min(width, 4 * VECTOR), VECTOR):
        prefetch(counts.by_document, tokens.documents[i] * width + column)
        prefetch(counts.by_word, tokens.words[i] * width + column)


@leaf
def _tally(
    tokens: Tokens, counts: TopicCounts, sizes: np.ndarray, start: int, stop: int, step: int
) -> None:
    for i in range(start, stop):
        topic = np.uint64(tokens.topics[i])
        counts.by_document[np.uint64(tokens.documents[i]), topic] += step
        counts.by_word[np.uint64(tokens.words[i]), topic] += step
        sizes[topic] += step


def _log_polya(counts: np.ndarray, prior: float) -> float:
    """The Dirichlet-multinomial log probability of a sequence of draws for each row of counts."""

    def log_rising(base: float, steps: np.ndarray) -> float:
        lengths, times = np.unique(steps[steps > 0], return_counts=True)
        return float(times @ [math.lgamma(base + n) - math.lgamma(base) for n in lengths.tolist()])

    return log_rising(prior, counts) - log_rising(prior * counts.shape[1], counts.sum(axis=1))
