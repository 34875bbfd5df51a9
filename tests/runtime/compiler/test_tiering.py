import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

KERNELS = """
import numpy as np
from lmkit.runtime.kernels import bound, kernel

@kernel
def count(cells, turns):
    while turns:
        cells[0] += 1
        turns -= 1

@kernel
def at(handle, i):
    return handle.value[0][i]

cells = np.zeros(1, int)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "counting.py").write_text(KERNELS)

    def printed(program, **settings):
        own = {"NUMBA_CACHE_DIR": str(tmp_path), "LMKIT_COMPILE": "auto"}
        command = [sys.executable, "-c", f"from counting import *\n{program}"]
        environment = os.environ | own | settings
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return printed


def counted(turns):
    return f"count(cells, {turns}); print(cells[0], len(count.signatures))"


def test_small_work_is_interpreted_large_work_is_done_once_and_code_on_disk_is_preferred(run):
    assert run(counted(5)) == "5 0"
    assert run(counted(10**9)) == "1000000000 1"
    assert run(counted(5)) == "5 1"


def test_short_runs_add_up(run):
    program = """
import time
count(cells, 1)
end = time.thread_time() + 0.1
while time.thread_time() < end:
    count(cells, 1000)
print(len(count.signatures))
"""
    assert run(program) == "0"
    assert any(run(program) == "1" for _ in range(4))


def test_a_bound_kernel_ends_as_bare_machine_code(run):
    program = """
call = bound(at, (np.arange(5),), 0)
while not at.signatures:
    assert call(3) == 3
print(call(4), call.func is at.compile(at.signatures[0]))
"""
    assert run(program) == "4 True"


def test_nothing_is_compiled_without_the_jit(run, tmp_path):
    program = "count(cells, 100_000); print(cells[0], bound(at, (cells,), 0)(0))"
    assert run(program, NUMBA_DISABLE_JIT="1") == "100000 100000"
    assert not list(tmp_path.rglob("*.nbc"))


def test_checked_code_is_kept_apart_and_portable_code_serves_this_processor(run):
    eager = {"LMKIT_COMPILE": "always", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert run(counted(5), **eager) == "5 1"
    assert run("count(cells, 5); print(cells[0], len(count.stats.cache_hits))") == "5 1"
    assert "IndexError" in run("count(cells[:0], 5)", **eager, NUMBA_BOUNDSCHECK="1")
