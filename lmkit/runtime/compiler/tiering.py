"""Decides when a kernel is compiled, which takes seconds: once interpreting it has cost enough.

Machine code that is on disk is always used. Without it a kernel is interpreted until that has
taken, over all runs, a good part of the time that compiling would. A call that runs out of time, or
fails, is undone and made again in machine code. Numba asks here only about types for which it has
no code yet, so a compiled kernel's calls cost nothing more.
"""

import atexit
import contextlib
import inspect
import os
import time
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import OmittedArg

from lmkit.runtime.compiler import machine_code
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

LEAST_ALLOWED, ALLOWED_PER_BYTE = 0.2, 1.5e-4  # seconds of interpreting; see `_size`


def tiered(function: Any, is_kept: bool = True, **options: Any) -> Any:
    """A function as Numba compiles it with these options, but not before that pays."""
    if numba.config.DISABLE_JIT:
        return _never_compiled(function)
    dispatcher = numba.njit(**options)(function)
    dispatcher._compile_for_args = partial(_code_for_arguments, dispatcher)
    dispatcher.get_call_template = partial(_call_template, dispatcher.get_call_template)
    return machine_code.kept(dispatcher) if is_kept else dispatcher


def compiled(kernel: Any) -> Callable[..., Any]:
    """The kernel, for a job that is known to be too large to interpret."""
    if numba.config.DISABLE_JIT:
        return kernel
    return lambda *arguments: kernel.compile(tuple(map(numba.typeof, arguments)))(*arguments)


def entry_point(kernel: Any, examples: tuple[Any, ...], *first: Any) -> Callable[..., Any]:
    """The kernel for the types of `first` and the examples, with `first` filled in."""
    kinds = (*first, *examples)
    if numba.config.DISABLE_JIT:
        return lambda *arguments: kernel(*_unboxed((*first, *arguments), kinds))
    signature = tuple(map(numba.typeof, kinds))
    if _is_due(kernel, signature):
        code = kernel.compile(signature)
        return partial(code, *first) if first else code

    def until_compiled(*arguments: Any) -> Any:
        result = _attempt(kernel, signature, *_unboxed(arguments, kinds))
        if signature in kernel.overloads:  # from now on, `call` goes straight to the machine code
            call.__setstate__((kernel.compile(signature), first, None, None))  # type: ignore[attr-defined]
        return result

    call = partial(until_compiled, *first)
    return call


def _unboxed(value: Any, example: Any) -> Any:
    """Machine code for one signature converts or refuses its arguments, which callers rely on."""
    if type(example) is tuple:
        return tuple(_unboxed(*pair) for pair in zip(value, example, strict=True))
    return np.int64(value) if type(example) is int else value


def _call_template(numba_template: Any, kinds: Any, keywords: Any) -> Any:
    """Numba would compile a kernel again for each constant integer that another passes to it."""
    constant = numba.types.IntegerLiteral
    plain = (kind.literal_type if isinstance(kind, constant) else kind for kind in kinds)
    return numba_template(tuple(plain), keywords)


def _never_compiled(function: Any) -> Any:
    from lmkit.runtime.compiler.interpreter import interpret

    run: Any = wraps(function)(lambda *arguments: interpret(function, arguments))
    run.py_func = function
    return run


def _code_for_arguments(kernel: Any, *arguments: Any) -> Callable[..., Any]:
    signature = tuple(
        numba.types.Omitted(each.value)
        if isinstance(each, OmittedArg)
        else kernel.typeof_pyval(each)
        for each in arguments
    )
    if _is_due(kernel, signature):
        return kernel.compile(signature)
    return partial(_attempt, kernel, signature)


def _is_due(kernel: Any, signature: tuple[Any, ...]) -> bool:
    return _is_eager() or signature in kernel.overloads or _budget(kernel, signature).left <= 0


def _is_eager() -> bool:
    setting = os.environ.get("LMKIT_COMPILE") or "auto"
    if setting not in ("auto", "always"):
        raise LmkitError(f"LMKIT_COMPILE is {setting!r}; set it to auto or always")
    return setting == "always"


def _attempt(kernel: Any, signature: tuple[Any, ...], *arguments: Any) -> Any:
    from lmkit.runtime.compiler.interpreter import interpret

    if not _is_due(kernel, signature):
        budget, began = _budget(kernel, signature), time.thread_time()
        values = tuple(each.value if isinstance(each, OmittedArg) else each for each in arguments)
        try:
            return interpret(kernel.py_func, values, budget.left)
        except Exception as error:  # if the kernel means to raise it, it will do so again
            log.debug("%s is compiled after %r", kernel.__name__, error)
        finally:
            budget.spent += time.thread_time() - began
    return kernel.compile(signature)(*arguments)


class _Budget:
    """The time allowed and spent for interpreting a kernel. The latter is saved for later runs."""

    def __init__(self, kernel: Any, signature: tuple[Any, ...]) -> None:
        self.allowed = self.spent = 0.0
        if not any(machine_code.stored(kernel, signature)):
            self.allowed = LEAST_ALLOWED + ALLOWED_PER_BYTE * _size(kernel.py_func, set())
            notes = [path.with_suffix(".spent") for path in machine_code.places(kernel, signature)]
            for note in notes:
                with contextlib.suppress(OSError, ValueError):  # a lost note only delays compiling
                    self.spent = max(self.spent, float(note.read_bytes()))
            atexit.register(self._save, notes)

    @property
    def left(self) -> float:
        return self.allowed - self.spent

    def _save(self, notes: list[Path]) -> None:
        for note in notes:
            with contextlib.suppress(OSError):
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(f"{self.spent:.4f}")
                return


_budget = cache(_Budget)


def _size(function: Any, seen: set[Any]) -> int:
    """The length of a kernel's bytecode and of all that it calls, which compiling time follows."""
    if function in seen:
        return 0
    seen.add(function)
    code, names = function.__code__, function.__globals__
    named = [names[name] for name in code.co_names if name in names]
    named += [vars(m).get(n) for m in named if inspect.ismodule(m) for n in code.co_names]
    called = (each.py_func for each in named if hasattr(each, "py_func"))
    return len(code.co_code) + sum(_size(each, seen) for each in called)
