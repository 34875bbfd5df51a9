"""The processes that read files for `check`."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from lmkit.proofing import documents

pytestmark = pytest.mark.slow


def readers(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


@pytest.mark.parametrize("delay", [0.1, 1])
@pytest.mark.parametrize(
    ("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)]
)
def test_they_end_with_the_command(tmp_path, send, number, status, delay):
    for name in range(200):
        (tmp_path / f"{name}.rst").write_text("- An *item* of a list.\n\n" * 4000)
    process = subprocess.Popen(
        [sys.executable, "-m", "lmkit", "check"],
        cwd=tmp_path,
        env=os.environ | {"LMKIT_THREADS": "2"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(started := readers(process)) < 2:
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(delay)
    send(process.pid, number)
    try:
        _, errors = process.communicate(timeout=20)  # until no process holds the pipes open
    except subprocess.TimeoutExpired:
        for each in [process, *started]:
            each.kill()
        raise
    assert process.returncode == status
    assert number == signal.SIGKILL or not errors


def test_they_import_nothing_from_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(documents, "WORTH_A_PROCESS", 1)
    for name in "signal.py", "threading.py":
        (tmp_path / name).write_text("open('ran', 'w')")
    sources = [documents.Source("signal.py"), documents.Source("threading.py")]
    with documents.reading(sources, None, None, 2) as results:
        assert [each.format for each in results] == ["python", "python"]
    assert not (tmp_path / "ran").exists()
