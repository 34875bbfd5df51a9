"""How lmkit compiles its loops and spreads them over the processor's cores."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from lmkit.runtime.compiler.tiering import entry_point, tiered
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.handles import held
from lmkit.runtime.lowering import Compiler
from lmkit.runtime.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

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


def thread_count() -> int:
    """LMKIT_THREADS if it is set, or else the cores that this process may use."""
    setting = os.environ.get("LMKIT_THREADS")
    if not setting:
        return numba.config.NUMBA_DEFAULT_NUM_THREADS
    if not setting.isdecimal() or int(setting) < 1:
        raise LmkitError(f"LMKIT_THREADS is {setting!r}; set it to a whole number from 1 up")
    return int(setting)


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int | None = None
) -> Iterator[Result]:
    """`work` of each item, done a little ahead on threads; kernels release the interpreter lock."""
    threads = thread_count()
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = (pool.submit(work, item) for item in items)
            yield from results_in_order(futures, ahead or 2 * threads)
        finally:
            pool.shutdown(cancel_futures=True)


def results_in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """Takes a future only when it is at most `ahead` of the one whose result is awaited."""
    pending: deque[Future[Result]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` of each item, in order."""
    items = list(items)
    if len(items) < 2 or thread_count() == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))


def interruptibly(*works: Callable[[], Result]) -> list[Result]:
    """The results of long calls to kernels, which cannot see Ctrl-C: this thread waits, and can.

    After an interrupt they finish unseen, and unlike a pool's threads do not delay the exit.
    """

    def fulfil(future: Future[Result], work: Callable[[], Result]) -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    futures = [Future[Result]() for _ in works]
    for future, work in zip(futures, works, strict=True):
        threading.Thread(target=fulfil, args=(future, work), daemon=True).start()
        if thread_count() == 1:
            future.result()
    return [future.result() for future in futures]


def pieces(start: int, stop: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover start..stop."""
    return [slice(*ends) for ends in itertools.pairwise([*range(start, stop, size), stop])]


def batched(
    items: Iterable[Item], size_of: Callable[[Item], int], enough: int
) -> Iterator[list[Item]]:
    """Consecutive items, in lists that end as soon as their sizes add up to `enough`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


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
