"""How much memory this process may still use, and the refusal of work that needs more."""

import contextlib
import math
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from lmkit.runtime.errors import QueryTooLargeError

ALWAYS_FITS = 1 << 25  # bytes; asking the system costs more than a smaller query does
_SHARE = 0.75  # of what is available; the rest is for threads, buffers and others' growth
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the limit, the usage, and the statistic for the cache that can be dropped.
_V2 = "memory.max", "memory.current", "{}active_file"
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_{}active_file"

_request = ContextVar[object | None]("request", default=None)
_promised: dict[object, float] = {}
_lock = threading.Lock()


def available() -> int:
    """The least of what the machine, this process's `ulimit` and its container have left."""
    import psutil

    left = [psutil.virtual_memory().available, *_left_in_control_groups()]
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for resource, size in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                left.append(limit - size)
    return max(min(left), 0)


def _left_in_control_groups() -> Iterator[int]:
    """A limit may be on any group above. In a container, only the top one may be visible."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            group = Path(name.lstrip("/"))
            limit, usage, cache = _V1 if controllers else _V2
            for folder in (_GROUPS / controllers / each for each in (group, *group.parents)):
                with contextlib.suppress(OSError, ValueError):  # no such group, or no limit
                    left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                    yield left + _cached(folder / "memory.stat", cache)


def _cached(statistics: Path, name: str) -> int:
    lines = statistics.read_text().splitlines() if statistics.exists() else []
    names = name.format(""), name.format("in")
    return sum(int(size) for key, size in map(str.split, lines) if key in names)


@contextlib.contextmanager
def request() -> Iterator[None]:
    """Around one of several tasks in flight. What it is granted is denied to others until it ends."""
    token = _request.set(key := object())
    try:
        yield
    finally:
        _request.reset(token)
        with _lock:
            _promised.pop(key, None)


def require_memory(size: float, remedy: str) -> None:
    """Refuse work that needs more bytes than can be spared."""
    if size <= ALWAYS_FITS:
        return
    own = _request.get()
    with _lock:
        others = math.fsum(promised for key, promised in _promised.items() if key is not own)
        spare = max(_SHARE * available() - others, 0)
        if size > spare:
            when = " while other requests run" if others else ""
            raise QueryTooLargeError(
                f"this needs {_written(size)} of memory and {_written(spare)} "
                f"can be spared{when}; {remedy}"
            )
        if own:
            _promised[own] = max(size, _promised.get(own, 0))


def _written(size: float) -> str:
    if size < 1e9:
        return f"{size / 1e6:.0f} MB"
    return f"{size / 1e9:,.1f} GB" if size < 1e15 else f"{size / 1e9:.2g} GB"
