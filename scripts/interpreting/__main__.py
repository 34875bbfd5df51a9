"""Checks that every kernel gives the same bits when it is interpreted as when it is compiled.

The examples of `lmkit prepare` are run, and each call of a kernel is made in both ways. A kernel
that no such call reaches also fails the check: give it an example there, or in `rare_calls`.
"""

import contextlib
import copy
import gc
import importlib
import io
import os
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher, OmittedArg

import lmkit
from lmkit.cli import commands
from lmkit.cli.upkeep import warm_up
from lmkit.runtime import kernels
from lmkit.runtime.compiler import interpreter, tiering
from lmkit.runtime.handles import Handle
from lmkit.runtime.progress import log

from . import rare_calls
from .widening import widened_variables

# For each kernel and signature in each part. Turns of loops stand for time, so that runs are alike.
MOST_CALLS, MOST_TURNS = 30, 100_000
UNWRITTEN = 0xA5  # fills the interpreter's `np.empty`; machine code may have anything there


class Comparison:
    """Stands in for the choice between interpreting and compiling, and does both."""

    def __init__(self) -> None:
        self.compared: set[Any] = set()
        self.faults: dict[Any, str] = {}
        self.calls: Counter[Any] = Counter()
        self.turns: Counter[Any] = Counter()

    def __call__(self, kernel: Any, signature: Any, *arguments: Any) -> Any:
        code, key = kernel.compile(signature), (kernel, signature)
        self.calls[key] += 1
        if self.calls[key] > MOST_CALLS or self.turns[key] >= MOST_TURNS:
            return code(*arguments)
        began = interpreter._run.turns
        try:
            expected, reached = interpreted(kernel, arguments, MOST_TURNS - self.turns[key])
        except TimeoutError:
            return code(*arguments)
        except Exception as error:
            result = code(*arguments)  # which raises too, if the kernel means to
            self.faults[kernel.py_func] = f"raises {error!r} only when it is interpreted"
            return result
        finally:
            self.turns[key] += interpreter._run.turns - began
        result = code(*arguments)
        found = result, [state(each) for each in writable(arguments)]
        if not agree(expected, found, is_exact=not any(map(is_reordered, reached))):
            self.faults[kernel.py_func] = "answers otherwise when it is interpreted"
        self.compared |= reached
        return result


def interpreted(kernel: Any, arguments: tuple[Any, ...], turns: int) -> tuple[Any, set[Any]]:
    """A call's result and what it wrote, which is then undone; and the kernels that it reached."""
    reached, rewritten = set(), interpreter._rewritten
    places = list(writable(arguments))
    before = copy.deepcopy(list(map(state, places)))
    values = tuple(each.value if isinstance(each, OmittedArg) else each for each in arguments)
    with patch.object(interpreter, "_rewritten", lambda f: reached.add(f) or rewritten(f)):
        result = interpreter.interpret(kernel.py_func, values, turns)
    outcome = copy.deepcopy((result, list(map(state, places))))
    for place, old in zip(places, before, strict=True):
        if isinstance(place, np.random.Generator):
            place.bit_generator.state = old
        else:
            place[:] = old
    return outcome, reached


def writable(value: Any) -> Iterator[Any]:
    if isinstance(value, Handle):
        yield from writable(value.owned[0])
    elif isinstance(value, tuple):
        for member in value:
            yield from writable(member)
    elif isinstance(value, (list, np.random.Generator)) or (
        isinstance(value, np.ndarray) and value.flags.writeable
    ):
        yield value


def state(place: Any) -> Any:
    return place.bit_generator.state if isinstance(place, np.random.Generator) else place


def agree(expected: Any, found: Any, is_exact: bool) -> bool:
    if type(expected) is not type(found):
        return False
    if isinstance(expected, (tuple, list)):
        pairs = zip(expected, found, strict=False)
        return len(expected) == len(found) and all(agree(*pair, is_exact) for pair in pairs)
    if not isinstance(expected, (np.ndarray, float)):
        return expected == found
    expected, found = np.asarray(expected), np.asarray(found)
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return False
    if names := expected.dtype.names:  # the padding between fields may hold anything
        return all(agree(expected[name], found[name], is_exact) for name in names)
    wanted, got = (np.frombuffer(each.tobytes(), np.uint8) for each in (expected, found))
    if is_exact or expected.dtype.kind != "f":
        return bool(np.all((wanted == got) | (wanted == UNWRITTEN)))
    written = (wanted != UNWRITTEN).reshape(*expected.shape, expected.itemsize).any(-1)
    return np.allclose(expected[written], found[written], rtol=1e-4, atol=1e-30, equal_nan=True)


def is_reordered(function: Any) -> bool:
    return "fastmath" in getattr(function.__globals__[function.__name__], "targetoptions", ())


def marked_empty(*arguments: Any, **keywords: Any) -> np.ndarray:
    array = np.empty(*arguments, **keywords)
    array.reshape(-1).view(np.uint8).fill(UNWRITTEN)
    return array


def divert(comparison: Comparison) -> None:
    """Send it every call from Python, even of a kernel that has been compiled."""

    def entry_point(kernel: Any, examples: tuple[Any, ...], *first: Any) -> Any:
        kinds = (*first, *examples)
        call = partial(comparison, kernel, tuple(map(numba.typeof, kinds)))
        return partial(lambda *arguments: call(*tiering._unboxed(arguments, kinds)), *first)

    Dispatcher._insert = lambda *_: None
    tiering._is_due, tiering._attempt = lambda *_: False, comparison
    kernels.entry_point = entry_point
    interpreter.time = SimpleNamespace(thread_time=lambda: interpreter._run.turns)
    interpreter._SUBSTITUTES[np.empty] = marked_empty


def every_kernel() -> list[Any]:
    package = Path(lmkit.__file__).parent
    for path in package.rglob("*.py"):
        if "runtime.kernels" in path.read_text("utf-8"):
            parts = path.relative_to(package.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))
    found = (each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher)
    return [each for each in found if each.__module__.startswith("lmkit.")]


def main() -> None:
    os.environ["LMKIT_THREADS"] = "1"
    log.disabled = True
    divert(comparison := Comparison())
    everything = every_kernel()
    prepared = [partial(warm_up.run_part, part, commands) for part in warm_up.PARTS]
    for example in *prepared, *rare_calls.EXAMPLES:
        comparison.calls.clear()
        comparison.turns.clear()
        with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            example()
    left_out = {kernel.py_func for kernel in everything} - comparison.compared
    faults = dict.fromkeys(left_out, "was never compared") | comparison.faults
    faults |= widened_variables(everything)
    for line in sorted(f"{each.__module__}.{each.__name__} {why}" for each, why in faults.items()):
        print(line)
    print(f"Compared {len(everything) - len(left_out)} of {len(everything)} kernels.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
