"""The decorators that compile lmkit's loops, and the ways to call them cheaply."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.core import event

from lmkit.runtime.compiler.tiering import entry_point, tiered
from lmkit.runtime.handles import held
from lmkit.runtime.lowering import Compiler
from lmkit.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel `int` keeps a narrow or unsigned type, which then does not mix with other integers.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "pipeline_class": Compiler,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile once the work is worth it, and keep the machine code on disk.

    Kernels check no bounds, and only a constant index may be negative.
    """
    return tiered(function, **_OPTIONS)


def leaf(function: Function) -> Function:
    """A kernel that allocates nothing and returns no array, and so need not count references.

    Counting them is an atomic operation per array and call, which would dominate a small function.
    """
    return tiered(function, **_OPTIONS, _nrt=False, forceinline=True)


def reordered(function: Function) -> Function:
    """A `leaf` that may add its terms in any order, so that its last bits depend on how it is run."""
    freedoms = {"reassoc", "contract"}
    return tiered(function, is_kept=False, fastmath=freedoms, forceinline=True, _nrt=False)


def seldom(function: Function) -> Function:
    """A `leaf` that is called rather than pasted in, as it is long or rarely reached."""
    return tiered(function, **_OPTIONS, _nrt=False)


def brief(function: Function) -> Function:
    """A kernel that keeps the interpreter lock, as giving it up would take as long as its work."""
    return tiered(function, **_OPTIONS | {"nogil": False})


def inlined(function: Function) -> Function:
    """A small function that is pasted into the kernels that call it, and so may return a view."""
    return tiered(function, is_kept=False, inline="always")


def specialized(function: Function, *examples: Any) -> Function:
    """A kernel for arguments of exactly the examples' types, saving a microsecond of dispatch."""
    return entry_point(function, examples)  # type: ignore[return-value]


def bound(function: Callable[..., Any], value: Any, *examples: Any) -> Callable[..., Any]:
    """A `specialized` kernel whose first argument is a handle to `value`: the cheapest call."""
    return entry_point(function, examples, held(value))


def read_only(array: np.ndarray) -> np.ndarray:
    """A view typed as a mapped file's array is, so that one compiled kernel serves both."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class _CompilationNotice(event.Listener):
    """Explains the pause, once, when a kernel is not yet on disk."""

    given = False

    def on_start(self, _event: Any) -> None:
        if not self.given:
            self.given = True
            log.info("Compiling for this machine (only the first time)...")

    def on_end(self, _event: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
