"""The `lmkit` process: its signals, its standard output and its exit."""

import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

_COMPILER = os.path.join("numba", "core", "dispatcher.py")  # noqa: PTH118 (pathlib loads slowly)


def main() -> NoReturn:
    gc.set_threshold(100_000)  # importing Numba makes many objects, and no garbage
    # lmkit has its own threads. OpenBLAS's would spin beside them after each small product.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(io.FileIO(os.devnull, "w"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a text's own CRLF as CR CR LF.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
    from lmkit.cli import run

    status = run()
    gc.freeze()  # so that exiting does not search them either
    sys.exit(status)


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    """Exit by an exception, to tidy up on the way. But the compiler loses one, or crashes on it."""
    frame: FrameType | None
    for frame in sys._current_frames().values():
        while frame:
            if frame.f_code.co_filename.endswith(_COMPILER):
                os._exit(128 + number)
            frame = frame.f_back
    sys.exit(128 + number)


if __name__ == "__main__":
    main()
