"""A machine is a deterministic weighted transducer: a named tuple whose class overrides `step`.

Its state is a row of integers. Paths that reach the same row have the same future, and are merged.
"""

import math
from typing import Any

import numpy as np

from lmkit.runtime.kernels import kernel, leaf, signed
from lmkit.runtime.overriding import overridable

SILENT = 0  # in place of a symbol
_MIXING = 0x2545F4914F6CDD1D


@overridable
@leaf
def step(
    _machine: Any, before: np.ndarray, word: int, after: np.ndarray, _least: float
) -> tuple[float, int]:
    """Read a word and fill in the state after it. Returns the step's log weight and its symbol.

    A step that proves to weigh less than `least` may stop there, and return -inf.
    By default a machine has no opinion, and repeats what it reads.
    """
    for i in range(len(before)):
        after[i] = before[i]
    return 0.0, word + 1


@overridable
@kernel
def walk(machine: Any, state: np.ndarray, words: np.ndarray) -> float:
    """Read some words, and change the state in place. Returns their log weight."""
    return step_through(machine, state, words)


@leaf
def step_through(machine: Any, state: np.ndarray, words: np.ndarray) -> float:
    """`walk`, for a machine whose `step` may be given one array as both states."""
    log = 0.0
    for word in words:
        log += step(machine, state, word, state, -math.inf)[0]
    return log


@kernel
def likelihoods(
    handle: Any, state: np.ndarray, before: np.ndarray, after: np.ndarray, count: int
) -> np.ndarray:
    """For each of `count` words between some others, the weight of those after it."""
    machine, weights, own = handle.value, np.empty(count), np.empty(len(state), np.int64)
    step_through(machine, state, before)
    for word in range(count):
        step(machine, state, word, own, -math.inf)
        weights[word] = math.exp(step_through(machine, own, after))
    return weights


@leaf
def mixed(key: int, number: int) -> int:
    """One step of a hash, by which a string can be a state. Only unsigned numbers may overflow."""
    product = (np.uint64(key) + np.uint64(number)) * np.uint64(_MIXING)
    return signed(product ^ product >> np.uint64(29))
