"""What `correct --in-place` does to real packages, to translations and to people's names.

The edits of the packages that were set aside go to `rewriting.tsv` in the work folder. Those that
were read are model-labelled in `rewriting-labels.tsv`, by their two words.
Any other counts as wrong.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import nltk

import lmkit
from benchmarks import packages, structure
from benchmarks.harness import Bench, report, verdict
from benchmarks.right_words import people
from lmkit.channel.corrector.decision import Edit
from lmkit.proofing.formats import format_of
from lmkit.proofing.project import Run
from lmkit.proofing.rewriting import Proposal, proposals

LABELS = Path(__file__).with_name("rewriting-labels.tsv")
TRANSLATIONS = "debian-faq-fr", "manpages-pt-br"
LANGUAGES = "danish dutch french german italian portuguese spanish swedish".split()
NAMES = 1000
_CREDITS = "Thanks to {} for the patch.", "Copyright (c) 2019 {}", "{} wrote the first version."


class Edited(NamedTuple):
    proposal: Proposal
    edit: Edit

    @property
    def key(self) -> str:
        return f"{self.edit.original}\t{self.edit.replacement}"

    def __str__(self) -> str:
        file, (start, end) = self.proposal.file, (self.edit.start, self.edit.end)
        around = " ".join(file.text[max(start - 50, 0) : end + 40].split())
        return f"{self.key}\t{self.edit.probability:.2f}\t{around}\t{file.location}"


def edits(folder: Path) -> list[Edited]:
    model = lmkit.load()
    run = Run(lambda words, **settings: lmkit.Corrector(model, words=words, **settings))
    found = proposals(run, [str(folder)])
    return [Edited(each, edit) for each in found for edit in each.correction.edits]


def written(folder: Path, texts: Iterable[str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.md").write_text(text + "\n", "utf-8")
    return folder


def translations(language: str) -> Iterator[str]:
    """Files of one to five lines of NLTK's Europarl, and headings cut from its lines."""
    folder = Path(nltk.data.find(f"corpora/europarl_raw/{language}"))
    lines = [line for line in max(folder.glob("ep-*")).read_text("utf-8").splitlines() if line]
    random = Random(0)
    for start in range(0, min(len(lines), 1000), 5):
        own = lines[start : start + random.randint(1, 5)]
        yield "# " + " ".join(own[-1].split()[:3]) + "\n\n" + "\n\n".join(own)


def none_of(job: str, found: list[Edited]) -> None:
    report(job, str(len(found)), "", verdict(len(found), at_most=0))
    for each in found:
        print(" ", each)


def run(bench: Bench) -> None:
    folders = packages.fetch(bench.work, "aside")
    by_package = {folder.name: edits(folder) for folder in folders}
    found = [each for own in by_package.values() for each in own]
    labels = dict(line.rsplit("\t", 1) for line in LABELS.read_text("utf-8").splitlines()[1:])
    lines = (f"{labels.get(each.key, '-')}\t{each}\n" for each in found)
    (bench.work / "rewriting.tsv").write_text("".join(lines), "utf-8")
    right = sum(labels.get(each.key) == "right" for each in found)
    share, counts = 100 * right / len(found), f"{right:,} of {len(found):,}"
    report("in-place: edits that are right, %", f"{share:.2f}", counts, verdict(share, 99.5))
    none_of("edits that change a file's structure", list(filter(_changes_structure, found)))
    abroad = [each for package in TRANSLATIONS for each in by_package[package]]
    none_of("edits of translated packages", [each for each in abroad if not _is_changelog(each)])

    names = people(folders)
    names = Random(0).sample(names, min(len(names), NAMES))
    credits = (_CREDITS[i % len(_CREDITS)].format(name) for i, name in enumerate(names))
    none_of(f"edits of {len(names):,} names", edits(written(bench.work / "names", credits)))
    try:
        foreign = [written(bench.work / each, translations(each)) for each in LANGUAGES]
    except LookupError:
        report("NLTK's europarl_raw", "is missing")
        return
    count = sum(len(list(folder.iterdir())) for folder in foreign)
    none_of(f"edits of {count:,} short translations", [e for each in foreign for e in edits(each)])


def _changes_structure(edited: Edited) -> bool:
    file, edit = edited.proposal.file, edited.edit
    after = file.text[: edit.start] + edit.replacement + file.text[edit.end :]
    try:
        return bool(structure.first_change(file.text, after, format_of(file.location, file.text)))
    except SyntaxError:  # Python 2, which the second parser cannot read
        print("  not compared:", edited)
        return False


def _is_changelog(edited: Edited) -> bool:
    """Debian's are in English."""
    return Path(edited.proposal.file.location).name.startswith("changelog")
