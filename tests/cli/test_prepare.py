"""`prepare`, and its examples as a sample of all that the commands do."""

import os
import subprocess
import sys

import pytest

from lmkit.cli import run
from lmkit.cli.upkeep import warm_up

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("part", warm_up.PARTS)
def test_every_example_runs_and_leaves_no_file(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(["prepare", "--part", part]) == 0
    assert not list(tmp_path.iterdir())


def test_what_is_prepared_as_portable_is_not_compiled_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(warm_up, "PARTS", {"trends": ""})  # the quickest
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert run(["prepare", "--portable"]) == 0
    assert capsys.readouterr().out == ""
    prepared = set(tmp_path.rglob("*.nbc"))
    again = [sys.executable, "-m", "lmkit", "prepare", "--part", "trends"]
    subprocess.run(again, check=True, env=os.environ | {"LMKIT_COMPILE": "always"})
    assert prepared
    assert set(tmp_path.rglob("*.nbc")) == prepared
