"""The README's commands in CPU time, beside importing Numba: with nothing cached, and prepared."""

import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.decoding_peers import utterances
from benchmarks.harness import LMKIT, Bench, compare, medians, report

NOTES = "How can I phone my phone?\nI can phone you.\nMy phone is new.\n"
COMMANDS = [
    'correct "How can I phome my phoen?"',
    'suggest -k 1 "how can I pho"',
    "check notes.txt",
    'correct -m german "Die Regierugn tagt."',
    'fill -k 1 "How _ _ find my phone?"',
    "train notes.txt -o notes.lm",
    'score -m notes.lm "I can phone my phone."',
    "generate -m notes.lm --seed 1",
    'parse "A person with a big hairy cat drank the cold milk."',
    'find -k 1 --from spreadsheet "put names in alphabetical order"',
    "ask flu flu --given cough=true",
    "decode speech.npy --labels vocab.json",
]
PREPARED = {"correct": 2.5, "parse": 4}  # the targets


def run(bench: Bench) -> None:
    (bench.work / "notes.txt").write_text(NOTES)
    labels, frames, _ = utterances(bench.data / "speech/timit.dev.npz")
    (bench.work / "vocab.json").write_text(json.dumps({each: n for n, each in enumerate(labels)}))
    np.save(bench.work / "speech.npy", frames[0])
    importing = partial(_cpu_seconds, [sys.executable, "-c", "import numba"], bench.work, {})
    for command in COMMANDS:
        words = [LMKIT, *shlex.split(command)]
        name, clock = (
            words[1] + " -m german" * ("german" in words),
            partial(_cpu_seconds, words, bench.work),
        )
        with tempfile.TemporaryDirectory() as cache:
            empty = {"LMKIT_CACHE": cache, "NUMBA_CACHE_DIR": cache, "LMKIT_COMPILE": "auto"}
            first, second = clock(empty), clock(empty)
        clock({})  # this compiles what is still missing
        prepared, numba = medians(partial(clock, {}), importing)
        compare(f"{name}, first run", first, "import numba", numba, at_most=15)
        report("  second run", f"{second:.4g} s")
        if name in PREPARED:
            compare("  prepared", prepared, "import numba", numba, at_most=PREPARED[name])
        else:
            report("  prepared", f"{prepared:.4g} s")


def _cpu_seconds(command: list[str], folder: Path, settings: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env=os.environ | settings, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
