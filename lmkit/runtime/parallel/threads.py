"""Spreads work over the processor's cores, and cuts it into pieces for that."""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numba

from lmkit.runtime.errors import LmkitError

Item = TypeVar("Item")
Result = TypeVar("Result")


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
