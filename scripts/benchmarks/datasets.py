"""Scoring a JSON Lines dataset, beside the loop over KenLM that is usually written for it."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import LMKIT, Bench, compare, peer, process, report

LINES, LINES_PER_DOCUMENT = 1_780_000, 20  # 200 MB
SAMPLE = 4  # the second model is of one line in this many

KENLM_LOOP = """
import json, sys, time, kenlm
dataset, scored, *paths = sys.argv[1:]
models = dict(zip(("mixed", "sample"), map(kenlm.Model, paths)))
start = time.perf_counter()
with open(dataset, encoding="utf-8") as records, open(scored, "w") as output:
    for record in map(json.loads, records):
        lines = record["text"].splitlines()
        tokens = sum(len(line.split()) + 1 for line in lines)
        logs = {name: sum(map(model.score, lines)) for name, model in models.items()}
        for name, log10 in logs.items():
            record["perplexity_" + name] = 10 ** (-log10 / tokens)
        if len(logs) > 1:
            record["difference"] = (logs["sample"] - logs["mixed"]) / tokens
            record["likeliest"] = max(logs, key=logs.get)
        print(json.dumps(record), file=output)
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> None:
    models, dataset = trained(bench), written(bench)
    output = bench.work / "scored.jsonl"
    for count, target in (1, None), (2, 3):
        named = [word for model in models[:count] for word in ("-m", model)]
        for _ in range(2):  # the first compiles
            output.unlink(missing_ok=True)
            ours = process(LMKIT, "score", *named, "-i", dataset, "-o", output)
        name, theirs = kenlm_loop(models[:count], dataset, output)
        job = f"score {dataset.stat().st_size / 1e6:.0f} MB of JSON Lines, {count} x 5-gram"
        compare(job, ours.seconds, name, theirs, faster=target)
        report("  peak memory, with the mapped models", f"{ours.megabytes:,.0f} MB")


def trained(bench: Bench) -> list[Path]:
    text, sample = bench.unpacked("text/mixed.train.txt.xz"), bench.work / "sample.txt"
    with text.open("rb") as lines:
        sample.write_bytes(b"".join(itertools.islice(lines, 0, None, SAMPLE)))
    corpora = {bench.work / "mixed.lm": text, bench.work / "sample.lm": sample}
    for model, corpus in corpora.items():
        if not model.exists():
            process(LMKIT, "train", corpus, "--pretokenized", "--order", 5, "-o", model)
    return list(corpora)


def written(bench: Bench) -> Path:
    dataset = bench.work / "dataset.jsonl"
    held_out = bench.unpacked("text/mixed.test.txt.xz").read_text("utf-8").splitlines()
    lines = itertools.cycle(held_out)
    with dataset.open("w", encoding="utf-8") as file:
        for number in range(LINES // LINES_PER_DOCUMENT):
            text = "\n".join(itertools.islice(lines, LINES_PER_DOCUMENT))
            print(json.dumps({"id": number, "text": text}), file=file)
    return dataset


def kenlm_loop(models: list[Path], dataset: Path, output: Path) -> tuple[str, float | None]:
    """The whole process. KenLM reads an ARPA file slowly, so with one only the loop is timed."""
    if not peer("kenlm"):
        return "a kenlm loop", None
    paths = list(map(for_kenlm, models))
    command = [sys.executable, "-c", KENLM_LOOP, dataset, output, *paths]
    if all(path.suffix == ".probing" for path in paths):
        return "a kenlm loop", process(*command).seconds
    printed = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    return "a kenlm loop, once loaded", float(printed)


def for_kenlm(model: Path) -> Path:
    arpa, probing = model.with_suffix(".arpa"), model.with_suffix(".probing")
    if not probing.exists():
        if not arpa.exists():
            process(LMKIT, "convert", model, arpa)
        if not shutil.which("build_binary"):
            return arpa
        process("build_binary", arpa, probing)
    return probing
