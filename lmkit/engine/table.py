"""The plainest kind of factor: a number for every combination of states."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lmkit.engine.variables import Factor, Variable, setting
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf

ROUNDING = 0.0101  # how far a row that someone typed may miss 1: 0.33 three times is a third each


class TableFactor:
    """P(child | parents), with an axis for each parent and then one for the child.

    Rows need not sum to 1: a network stands for the product of its factors, whatever they hold.
    """

    def __init__(self, child: Variable, parents: Sequence[Variable], values: ArrayLike) -> None:
        self.child = child
        self.parents = tuple(parents)
        self.values = as_weights(values, (*self.parents, child), f"the table of {child.name!r}")

    def dense(self) -> np.ndarray:
        return self.values

    def __repr__(self) -> str:
        return f"<TableFactor {conditional(self.child.name, [p.name for p in self.parents])}>"


def conditional(child: str, parents: Sequence[str]) -> str:
    """A factor as it is written in a formula."""
    return f"P({child} | {', '.join(parents)})" if parents else f"P({child})"


def entries(factor: Factor) -> float:
    """The size of a factor's whole table."""
    return math.prod(map(len, (*factor.parents, factor.child)), start=1.0)


def normalised(factor: Factor) -> TableFactor:
    """The factor with the rounding taken out of its rows. One far from summing to 1 is refused."""
    values = factor.dense()
    with np.errstate(over="ignore"):
        sums = values.sum(axis=-1, keepdims=True)
    worst = int(np.abs(sums - 1).argmax())
    if abs(sums.flat[worst] - 1) > ROUNDING:
        given = f" given {setting(factor.parents, worst)}" if factor.parents else ""
        raise LmkitError(
            f"the probabilities of {factor.child.name!r}{given} sum to {sums.flat[worst]:.6g}; "
            "they must sum to 1"
        )
    return TableFactor(factor.child, factor.parents, values / sums)


def as_array(values: ArrayLike, axes: Sequence[Variable], subject: str) -> np.ndarray:
    """A read-only copy of `values`, checked to hold a number for each combination of states."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise LmkitError(f"{subject} must be a rectangular array of numbers") from None
    shape = tuple([len(axis.states) for axis in axes])
    if array.shape != shape:
        names = ", ".join(axis.name for axis in axes) or "nothing"
        raise LmkitError(
            f"{subject} has shape {array.shape}; it needs {shape}, by the states of {names}"
        )
    array.setflags(write=False)
    return array


def as_weights(values: ArrayLike, axes: Sequence[Variable], subject: str) -> np.ndarray:
    """The same, with each number finite and not negative."""
    weights = as_array(values, axes, subject)
    place = _first_faulty(weights.ravel())
    if place < weights.size:
        raise LmkitError(
            f"{subject} holds {weights.flat[place]} at {setting(axes, place)}; "
            "values must be finite and not negative"
        )
    return weights


@kernel
def _first_faulty(weights: np.ndarray) -> int:
    for place in range(len(weights)):
        if not 0 <= weights[place] < np.inf:
            return place
    return len(weights)


@leaf
def log_product(values: np.ndarray) -> float:
    """log10 of a product, with few logarithms and no underflow."""
    total, product = 0.0, 1.0
    for value in values:
        product *= value
        if not 1e-80 < product < 1e80:
            total, product = total + math.log10(product), 1.0
    return total + math.log10(product)


def log10(values: np.ndarray) -> np.ndarray:
    """Logarithms, with no warning that 0 gives -inf."""
    with np.errstate(divide="ignore"):
        return np.log10(values)
