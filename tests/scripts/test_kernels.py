"""The comparison of kernels can fail."""

import numba
import numpy as np
import pytest

from interpreting.__main__ import Comparison
from interpreting.widening import widened_variables
from lmkit.runtime.compiler.tiering import tiered


def mixed(values):
    value = values[0] if len(values) else 0.0
    values[0] = value + values[1] - value


def unmixed(values):
    value = np.float64(values[0]) if len(values) else 0.0
    values[0] = value + values[1] - value


@pytest.mark.parametrize(("function", "faulty"), [(mixed, [mixed]), (unmixed, [])])
def test_mixing_float32_and_float64_is_found_in_both_ways(function, faulty):
    kernel, values = tiered(function, is_kept=False), np.array([1e8, 1], np.float32)
    comparison = Comparison()
    comparison(kernel, (numba.typeof(values),), values)
    assert values.tolist() == [1, 1]
    assert comparison.compared == {function}
    assert list(comparison.faults) == list(widened_variables([kernel])) == faulty
