"""`lmkit check` on every file of the `packages` that were set aside, beside codespell and typos.

A fixed sample of each tool's findings goes to `repositories-*.tsv` in the work folder, to be read.
`repositories-labels.tsv` says which are real typos; it is model-labelled. A finding of `check` with
no label counts as wrong.
"""

import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import checking, packages
from benchmarks.checking import Found
from benchmarks.harness import LMKIT, Bench, report, verdict

LABELS = Path(__file__).with_name("repositories-labels.tsv")
SAMPLED = {"check": 0.12, "typos": 0.2, "codespell": 0.1}  # the share of findings that is read


def run(bench: Bench) -> None:
    folders = packages.fetch(bench.work, "aside")
    accuracy(bench, folders)
    checking.speed("check all packages as one", [folders[0].parent])
    checking.speed("check each package, in all", folders)


def accuracy(bench: Bench, folders: list[Path]) -> None:
    labels = dict(line.rsplit("\t", 1) for line in LABELS.read_text("utf-8").splitlines()[1:])
    top = folders[0].parent
    records = [
        json.loads(line)
        for folder in folders
        for line in checking.output(LMKIT, "check", "--json", folder).splitlines()
    ]
    ours = [Found(Path(r["file"]), r["line"], r["word"], r["suggestions"][0]) for r in records]
    # A finding outside prose stands for all the uses of its word in the package.
    covered = {_key(each, top) for each in ours} | {
        _word(each, top) for each, r in zip(ours, records, strict=True) if r["in"] != "prose"
    }
    found = {"check": ours} | {
        name: [first for folder in folders for first in _firsts(tool(folder))]
        for name, tool in checking.peers().items()
    }
    for name, findings in found.items():
        keyed = {_key(each, top): each for each in findings}
        sample = {k: f for k, f in keyed.items() if zlib.crc32(k.encode()) < SAMPLED[name] * 2**32}
        _write(bench.work / f"repositories-{name}.tsv", sample, labels)
        real = {key: each for key, each in sample.items() if labels.get(key) == "real"}
        counts = f"{len(real)} of {len(sample)}, from {len(findings):,}"
        share = 100 * len(real) / len(sample)
        target = verdict(share, 75) * (name == "check")
        report(f"{name}: findings that are real, %", f"{share:.1f}", counts, target)
        if unread := len(sample.keys() - labels.keys()):
            report(f"{name}: sampled, but with no label", str(unread))
        if name != "check" and real:
            seen = sum(key in covered or _word(each, top) in covered for key, each in real.items())
            share = 100 * seen / len(real)
            counts, target = f"{seen} of {len(real)}", verdict(share, 90) * (name == "typos")
            report("check: finds of those, %", f"{share:.1f}", counts, target)


def _firsts(findings: Iterable[Found]) -> Iterator[Found]:
    """Each word once, or a few that recur by the thousand would fill the sample."""
    return iter({each.word.lower(): each for each in sorted(findings, reverse=True)}.values())


def _key(found: Found, top: Path) -> str:
    return f"{found.file.relative_to(top).as_posix()}\t{found.line}\t{found.word}"


def _word(found: Found, top: Path) -> str:
    return f"{found.file.relative_to(top).parts[0]}\t{found.word.lower()}"


def _write(path: Path, sample: dict[str, Found], labels: dict[str, str]) -> None:
    """With the words around each, by which to label it."""
    with path.open("w", encoding="utf-8") as file:
        for key, each in sample.items():
            lines = each.file.read_bytes().decode(errors="replace").split("\n")
            before, word, after = lines[min(each.line, len(lines)) - 1].partition(each.word)
            around = " ".join((before[-40:] + word + after[:30]).split())
            print(key, labels.get(key, "-"), each.suggestion, around, sep="\t", file=file)
