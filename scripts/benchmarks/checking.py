"""`lmkit check`, `correct --in-place` and the editor, on real projects, beside their peers.

What is reported or edited in the clean files goes to `checking-*.tsv` in the work folder. Those
that were read and found to be real typos are in `checking-labels.tsv`. Any other counts as wrong.
"""

import bisect
import itertools
import json
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import lmkit
from benchmarks import spelling_sets, structure
from benchmarks.harness import LMKIT, Bench, compare, medians, report, seconds, verdict
from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.words import LISTED
from lmkit.proofing import report as forms
from lmkit.proofing.buffer import Buffer, Workspace
from lmkit.proofing.formats import format_of
from lmkit.proofing.policy import CERTAIN
from lmkit.proofing.project import PROBABLE, Run
from lmkit.proofing.rewriting import proposals
from lmkit.proofing.settings import Settings
from lmkit.text.tokens.tokenizer import fold

LABELS = Path(__file__).with_name("checking-labels.tsv")
REAL_WORD, FALSE = "real-word typos", "false findings in 10,000 words"
TARGETS = {
    ("check", FALSE): {"at_most": 0.8},
    ("check", "typos found, %"): {"at_least": 73},
    ("check", f"{REAL_WORD} found, %"): {"at_least": 35},
    ("check", "doubled found, %"): {"at_least": 95},
    ("check", "dropped found, %"): {"at_least": 20},
    ("in-place", FALSE): {"at_most": 0.3},
    ("in-place", "first suggestion right, %"): {"at_least": 48},
}
NEURAL_TARGETS = {("check", FALSE): {"at_most": 0.8}, ("check", "typos found, %"): {"at_least": 78}}
_WORD = re.compile(r"\w+(?:['’]\w+)*")


class Found(NamedTuple):
    file: Path
    line: int
    word: str
    suggestion: str


Tool = Callable[[Path], Iterator[Found]]


def run(bench: Bench) -> None:
    accuracy(bench, partial(spelling_sets.held_out_correctors, lmkit.load()))
    structures(bench)
    speed("check files.train, whole process", [_files(bench, "train")])
    editor(bench)


def _files(bench: Bench, part: str) -> Path:
    if not (folder := bench.work / f"files.{part}").exists():
        with tarfile.open(bench.data / f"documents/files.{part}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def _program(name: str) -> str | None:
    return shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)


def output(*command: object) -> str:
    """Of a checker, whose exit status tells whether it found anything."""
    return subprocess.run(list(map(str, command)), capture_output=True).stdout.decode(
        errors="replace"
    )


def _codespell(folder: Path) -> Iterator[Found]:
    printed = output(_program("codespell"), folder)
    for file, line, word, first in re.findall(r"(?m)^(.*):(\d+): (\S+) ==> ([^,|\n]*)", printed):
        yield Found(Path(file), int(line), word, first.strip())


def _typos(folder: Path) -> Iterator[Found]:
    printed = output(_program("typos"), "--format", "json", folder)
    for each in map(json.loads, printed.splitlines()):
        if "line_num" in each:
            first = (each["corrections"] or [""])[0]
            yield Found(Path(each["path"]), each["line_num"], each["typo"], first)


def _harper(folder: Path) -> Iterator[Found]:
    """With its default rules, which cover style too. It reads every file as Markdown."""
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copy(path, f"{scratch}/{n}.md") for n, path in enumerate(paths)]
        printed = output(_program("harper"), "lint", "--format", "json", *copies)
    for file in json.loads(printed):
        for each in file["lints"]:
            first = re.search("“(.*)”|$", "".join(each["suggestions"][:1]))[1] or ""
            yield Found(
                paths[int(Path(file["file"]).stem)], each["line"], each["matched_text"], first
            )


def peers() -> dict[str, Tool]:
    """Those that are installed."""
    tools = {"codespell": _codespell, "typos": _typos}
    return {name: tool for name, tool in tools.items() if _program(name)}


def _lmkit(correctors: list[lmkit.Corrector], in_place: bool, folder: Path) -> Iterator[Found]:
    """With the weights that were fitted without the folder's project."""
    corrector = correctors[spelling_sets.fold_of(folder.name)]
    job, paths = Run(lambda _words, **_: corrector), [str(folder)]
    edited = ((each.file, forms.edits(each.correction)) for each in proposals(job, paths))
    for file, problems in edited if in_place else job.check(paths):
        for each in forms.records(file, problems):
            yield Found(Path(each["file"]), each["line"], each["word"], each["suggestions"][0])


class Slip(NamedTuple):
    file: Path
    words: set[tuple[int, str]]  # with their lines; a report on any of them finds it
    intended: str
    kind: str


def _paragraphs(bench: Bench, name: str = "typos") -> list[Slip]:
    """Each slip's paragraph as a file, in a folder for its project, apart from the clean files."""
    found, dictionary = [], english_dictionary()
    for number, each in enumerate(spelling_sets.typo_records(bench.data, "dev", name)):
        folder = bench.work / f"{name}.dev" / each["project"].replace("/", "-")
        folder.mkdir(parents=True, exist_ok=True)
        text, start, typed = each["text"], each["start"], each["typed"]
        (path := folder / f"{number}.{each['format']}").write_text(text + "\n")
        words = [(start, typed)]
        if name == "slips":
            spans = [(word.start(), word[0]) for word in _WORD.finditer(text)]
            place = bisect.bisect_left(spans, (start,))
            words = spans[max(place - 1, 0) : place + 1 + bool(typed)]
        is_real = dictionary.flags[dictionary.words.encode(fold(typed))[1]] & LISTED
        kind = each.get("kind", REAL_WORD if is_real else "non-word")
        lines = {(text.count("\n", 0, at) + 1, word) for at, word in words}
        found.append(Slip(path, lines, each["intended"], kind))
    return found


def accuracy(
    bench: Bench, held_out: Callable[[], list[lmkit.Corrector]], is_neural: bool = False
) -> None:
    reporters, editors = held_out(), held_out()
    for corrector in reporters:
        corrector.confidence = PROBABLE
    for corrector in editors:
        corrector.confidence = CERTAIN
    tools: dict[str, Tool] = {
        "check": partial(_lmkit, reporters, False),
        "in-place": partial(_lmkit, editors, True),
    }
    targets = NEURAL_TARGETS if is_neural else TARGETS
    if not is_neural:
        tools |= peers() | ({"Harper": _harper} if _program("harper") else {})
    for name, tool in tools.items():
        for measure, (value, note) in (_in_clean(bench, name, tool) | _found(bench, tool)).items():
            target = targets.get((name, measure))
            report(
                f"{name}: {measure}",
                f"{value:.2f}",
                note,
                verdict(value, **target) if target else "",
            )


def _in_clean(bench: Bench, name: str, tool: Tool) -> dict[str, tuple[float, str]]:
    clean = _files(bench, "dev")
    words = sum(len(path.read_bytes().split()) for path in clean.rglob("*") if path.is_file())
    labels = dict(line.rsplit("\t", 1) for line in LABELS.read_text().splitlines()[1:])
    found = [each for project in sorted(clean.iterdir()) for each in tool(project)]
    keys = [f"{f.file.relative_to(clean).as_posix()}\t{f.line}\t{f.word.strip()}" for f in found]
    with (bench.work / f"checking-{name}.tsv").open("w") as file:
        for key, each in zip(keys, found, strict=True):
            line = each.file.read_text().split("\n")[each.line - 1].strip()
            print(key, labels.get(key, "-"), each.suggestion, line, sep="\t", file=file)
    false = sum(key not in labels for key in keys)
    return {FALSE: (1e4 * false / words, f"{false} of {len(found)} findings")}


def _found(bench: Bench, tool: Tool) -> dict[str, tuple[float, str]]:
    typos, slips = _paragraphs(bench), _paragraphs(bench, "slips")
    first = {
        (each.file, each.line, word): each.suggestion
        for project in sorted({each.file.parent for each in typos + slips})
        for each in tool(project)
        for word in [each.word, *_WORD.findall(each.word)]
    }

    def share(some: list[Slip], is_mended: bool = False) -> tuple[float, str]:
        offers = ([first.get((each.file, *word)) for word in each.words] for each in some)
        hits = sum(
            each.intended in offered if is_mended else offered != [None] * len(offered)
            for each, offered in zip(some, offers, strict=True)
        )
        return 100 * hits / len(some), f"{hits} of {len(some)}"

    return {"typos found, %": share(typos), "first suggestion right, %": share(typos, True)} | {
        f"{kind} found, %": share([each for each in typos + slips if each.kind == kind])
        for kind in (REAL_WORD, "doubled", "dropped")
    }


def structures(bench: Bench) -> None:
    _paragraphs(bench)
    for folder in _files(bench, "dev"), bench.work / "typos.dev", _files(bench, "train"):
        copy = shutil.copytree(folder, bench.work / "corrected" / folder.name, dirs_exist_ok=True)
        for project in copy.iterdir():
            output(LMKIT, "correct", "--in-place", project)
        edited = broken = 0
        for path in filter(Path.is_file, folder.rglob("*")):
            before, after = (each.read_bytes() for each in (path, copy / path.relative_to(folder)))
            if before != after:
                old, new = before.decode(), after.decode()
                edited += 1
                if change := structure.first_change(old, new, format_of(path, old)):
                    broken += 1
                    print(f"{path}: {change!r:.300}")
        job = f"in-place: structures changed, {folder.name}"
        report(job, str(broken), f"of {edited} files edited", verdict(broken, at_most=0))


def speed(job: str, folders: list[Path]) -> None:
    """With a process for each folder."""

    def clock(*command: object) -> Callable[[], float]:
        return partial(seconds, lambda: [output(*command, folder) for folder in folders])

    clocks = [clock(_program(name)) for name in peers()]
    ours, *times = medians(clock(LMKIT, "check"), *clocks, rounds=3)
    theirs = dict(zip(peers(), times, strict=True))
    compare(job, ours, "codespell", theirs.get("codespell"), at_most=4)
    compare("", ours, "typos", theirs.get("typos"))


def editor(bench: Bench) -> None:
    """A sentence is typed into a paragraph in the middle of a long chapter."""
    chapters = (path.read_text() for path in sorted(_files(bench, "dev").glob("*book/src/ch*.md")))
    text = next(t for t in itertools.accumulate(chapters) if len(t.split()) >= 10_000)
    workspace = Workspace(
        lambda _words: lmkit.Corrector(lmkit.load(), confidence=PROBABLE), Settings()
    )
    buffer = Buffer(workspace, bench.work / "chapter.md", text)
    [whole] = medians(partial(seconds, buffer.check))
    start, keys = text.index(". The ", len(text) // 2) + 2, []
    for place, key in enumerate("This sentense, typed key by key, isn't long. ", start):
        keys.append(seconds(partial(buffer.edit, text := text[:place] + key + text[place:])))
    ours = 1000 * statistics.mean(keys)
    compare("editor: one key, the mean", ours, "the whole file", 1000 * whole, "ms", faster=20)
