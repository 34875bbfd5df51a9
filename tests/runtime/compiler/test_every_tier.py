"""Commands print the same, to the last digit, whether their kernels are compiled or interpreted."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

COMMANDS = """
    correct "How can I phome my phoen?"
    suggest "how can I pho"
    check notes.txt
    ask flu flu --given cough=true
    train notes.txt -o notes.lm
    score -m notes.lm "I can phone my phone."
    generate -m notes.lm --seed 1
    fill -m notes.lm "How _ _ phone my phone?"
    convert notes.lm small.lm --compact
    fill -m small.lm "How _ _ phone my phone?"
    convert small.lm notes.arpa
    score -m notes.arpa "I can phone my phone."
"""
PROGRAM = f"""
import shlex
from lmkit.cli import run
for line in {COMMANDS.strip().splitlines()}:
    assert run([*shlex.split(line), "--json"]) < 2
"""


def outcome(folder, **settings):
    folder.mkdir()
    (folder / "notes.txt").write_text(
        "How can I phone my phone?\nI recieved it.\nMy phone is new.\n"
    )
    command = [sys.executable, "-c", PROGRAM]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | settings, text=True)
    return printed, {path.name: path.read_bytes() for path in folder.iterdir()}


def test_compiled_and_interpreted_alike(tmp_path):
    compiled = outcome(tmp_path / "compiled", LMKIT_COMPILE="always")
    assert "How can I phone my phone?" in compiled[0]
    assert outcome(tmp_path / "interpreted", NUMBA_DISABLE_JIT="1") == compiled
