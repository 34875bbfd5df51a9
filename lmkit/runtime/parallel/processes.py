"""Work in other processes, which end when this one does."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_stopped: Any = None  # in a worker: an event, set once no more results are wanted


@contextmanager
def in_processes(
    work: Callable[[Item], Result], items: Iterable[Item], processes: int, at_a_time: int
) -> Iterator[Iterator[Result]]:
    """Each item's result, in order. Leaving early waits only for the items that are begun."""
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        with _safe_path():
            stopped = context.Event()
            pool = ProcessPoolExecutor(processes, context, _start, (stopped,))
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(stopped.set)
            with _ctrl_c_held():
                results = pool.map(partial(_unless_stopped, work), items, chunksize=at_a_time)
        yield results


@contextmanager
def _safe_path() -> Iterator[None]:
    """Or a new process would import any `signal.py` of the current folder as it starts."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A new process inherits this, and so prints no traceback if the key comes while it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(stopped: Any) -> None:
    global _stopped
    _stopped = stopped
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process to act on
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000)  # parsers make many objects


def _end_with_parent() -> None:
    """Even if that is killed, and so cannot say that the work is over."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _unless_stopped(work: Callable[[Item], Result], item: Item) -> Any:
    return None if _stopped.is_set() else work(item)
