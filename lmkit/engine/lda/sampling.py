"""A particle filter and a Gibbs sampler, for an admixture with too many items to sum over.

Many assignments of causes advance in step. `counts[cause, i]` is how many items have that cause in
the i-th of them, so the inner loops run along rows, as vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np

from lmkit.engine.lda.vectors import aligned_zeros
from lmkit.runtime.kernels import kernel, leaf
from lmkit.runtime.parallel.threads import pieces

PARTICLES = 256
CHAINS, SWEEPS = 64, 10  # as many sweeps again come first, and are not counted
WORK_AT_ONCE = 1 << 21  # items times causes, between two chances to interrupt


class Particles(NamedTuple):
    counts: np.ndarray
    below: np.ndarray  # for the item in hand, the sum of the weights of the causes before each
    totals: np.ndarray  # and of all
    targets: np.ndarray
    drawn: np.ndarray

    @classmethod
    def of(cls, causes: int, size: int) -> "Particles":
        rows = aligned_zeros(2 * causes + 3, size, np.float32)
        return cls(rows[:causes], rows[causes:-3], rows[-3], rows[-2], rows[-1].view(np.int32))


def log_probability(
    emissions: np.ndarray, alpha: float, items: np.ndarray, uniforms: np.ndarray
) -> float:
    """ln P(items), by a particle filter: the product of each one's probability given the earlier."""
    causes = emissions.shape[1]
    particles = Particles.of(causes, PARTICLES)
    weights = np.full(PARTICLES, 1 / PARTICLES)
    return sum(
        _filter(emissions, alpha, items, some.start, some.stop, uniforms, particles, weights)
        for some in pieces(0, len(items), WORK_AT_ONCE // causes)
    )


def shares(
    emissions: np.ndarray, alpha: float, items: np.ndarray, uniforms: np.ndarray
) -> np.ndarray:
    """The posterior mean of the shares, by Gibbs sampling."""
    causes = emissions.shape[1]
    particles = Particles.of(causes, CHAINS)
    assigned = np.empty((len(items), CHAINS), np.int16)
    parts = pieces(0, len(items), WORK_AT_ONCE // causes)
    counted = np.zeros(particles.counts.shape)
    for sweep in range(2 * SWEEPS):
        for some in parts:
            _sweep(
                emissions, alpha, items, some.start, some.stop, uniforms, particles, assigned, sweep
            )
        if sweep >= SWEEPS:
            counted += particles.counts
    return (counted.mean(axis=1) / SWEEPS + alpha) / (len(items) + causes * alpha)


@kernel
def _filter(
    emissions: np.ndarray,
    alpha: float,
    items: np.ndarray,
    start: int,
    stop: int,
    uniforms: np.ndarray,
    particles: Particles,
    weights: np.ndarray,
) -> float:
    causes, total = emissions.shape[1], 0.0
    for place in range(start, stop):
        _add_item(emissions, alpha, items[place], uniforms, place, particles)
        mean = squares = 0.0
        for i in range(len(weights)):
            weights[i] *= particles.totals[i]
            mean += weights[i]
            squares += weights[i] ** 2
        total += math.log(mean / (place + causes * alpha))
        for i in range(len(weights)):
            weights[i] /= mean
        if mean**2 < squares * len(weights) / 2:  # they are worth less than half their number
            _resample(particles, weights, uniforms[len(uniforms) - 1 - place % len(uniforms)])
    return total


@kernel
def _sweep(
    emissions: np.ndarray,
    alpha: float,
    items: np.ndarray,
    start: int,
    stop: int,
    uniforms: np.ndarray,
    particles: Particles,
    assigned: np.ndarray,
    sweep: int,
) -> None:
    for place in range(start, stop):
        for i in range(CHAINS if sweep else 0):
            particles.counts[assigned[place, i], i] -= 1
        _add_item(emissions, alpha, items[place], uniforms, sweep * len(items) + place, particles)
        for i in range(CHAINS):
            assigned[place, i] = particles.drawn[i]


@leaf
def _add_item(
    emissions: np.ndarray,
    alpha: float,
    item: int,
    uniforms: np.ndarray,
    turn: int,
    particles: Particles,
) -> None:
    """Draw an item's cause in every assignment, and count it."""
    counts, below, totals, targets, drawn = particles
    causes, size = counts.shape
    for i in range(size):
        totals[i] = 0
    for cause in range(causes):
        emission, count, before = emissions[item, cause], counts[cause], below[cause]
        for i in range(size):
            before[i] = totals[i]
            totals[i] += (count[i] + np.float32(alpha)) * emission
    start = turn * size % (len(uniforms) - size - 1)  # an odd modulus, so that each lap differs
    for i in range(size):
        targets[i], drawn[i] = uniforms[start + i] * totals[i], 0
    for cause in range(1, causes):
        before = below[cause]
        for i in range(size):
            drawn[i] += before[i] <= targets[i]
    for i in range(size):
        counts[drawn[i], i] += 1


@leaf
def _resample(particles: Particles, weights: np.ndarray, uniform: float) -> None:
    """Systematic resampling: copy each particle in proportion to its weight."""
    counts, _, _, spare, parents = particles
    causes, size = counts.shape
    parent, reached = 0, weights[0]
    for i in range(size):
        while reached * size < i + uniform and parent < size - 1:
            parent += 1
            reached += weights[parent]
        parents[i] = parent
    for cause in range(causes):
        for i in range(size):
            spare[i] = counts[cause, i]
        for i in range(size):
            counts[cause, i] = spare[parents[i]]
    for i in range(size):
        weights[i] = 1 / size
