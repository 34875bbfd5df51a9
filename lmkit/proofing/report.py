"""Which findings are worth reading, and the forms in which they are written."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from lmkit.channel.corrector.verdicts import REJECTED
from lmkit.display.tables import columns
from lmkit.proofing import git
from lmkit.proofing.documents import line_around
from lmkit.runtime import files
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.terminal import visible

if TYPE_CHECKING:
    from lmkit.channel.corrector.decision import Correction, Finding

MISSPELLED, DOUBTFUL, UNKNOWN = "misspelled", "doubtful", "unknown"
PROSE, CODE, NAME = "prose", "code", "name"  # where a word stands; all else in a file is code
LEAST_DOUBT = 0.05  # for `strict`
_SHOWN = 60  # characters on each side of a marked word
_IN_MESSAGE = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(sign): f"%{ord(sign):02X}" for sign in ":,"}


class Problem(NamedTuple):
    start: int
    end: int
    word: str
    kind: str
    suggestions: list[str]
    place: str = PROSE
    uses: int = 1  # those that it stands for

    @property
    def is_repeat(self) -> bool:
        """Then `word` has the space that goes with it, and the first suggestion is empty."""
        return self.suggestions[:1] == [""]

    @property
    def may_be_accepted(self) -> bool:
        """Whether it is about one word, rather than a pair, a repeat or a gap before the word."""
        is_gap = any(each.endswith(f" {self.word}") for each in self.suggestions[:1])
        return not (" " in self.word or self.is_repeat or is_gap)

    @property
    def message(self) -> str:
        if self.is_repeat:
            return f"{self.word.strip()} (repeated word)"
        offers = [each.strip() for each in self.suggestions if each]
        advice = f" -> {', '.join(offers)}" if offers else ""
        notes = [f"{self.kind} word"] * (self.kind != MISSPELLED)
        notes += ["in the path"] * (self.place == NAME) + [f"{self.uses} times"] * (self.uses > 1)
        return self.word.strip() + advice + f" ({', '.join(notes)})" * bool(notes)


def problems(
    findings: Iterable["Finding"],
    confidence: float,
    strict: bool,
    slips: Iterable[Problem] = (),
    prose_only: bool = False,
) -> list[Problem]:
    """The probable typos, the slips and, if `strict`, the doubtful and unknown words. None overlap."""
    found: list[Problem] = []
    for start, end, word, doubt, guesses, is_real, is_unknown in _without_rivals(findings):
        is_rejected = is_unknown and doubt >= max(confidence, REJECTED)
        if guesses and doubt >= confidence:
            kind = MISSPELLED
        elif is_rejected or (strict and (is_unknown or doubt >= LEAST_DOUBT)):
            kind = DOUBTFUL if is_real else UNKNOWN
        else:
            continue
        problem = Problem(start, end, word, kind, [guess.text for guess in guesses])
        if not found or found[-1].end <= start:
            found.append(problem)
        elif kind == MISSPELLED and found[-1].kind != MISSPELLED:
            found[-1] = problem
    return _with_slips(found, [each for each in slips if each.place == PROSE or not prose_only])


def _without_rivals(findings: Iterable["Finding"]) -> list["Finding"]:
    """One slip may have cures at two neighbouring words, as `the the` has. The likelier one stays."""
    kept: list[Finding] = []
    for finding in findings:
        if kept and finding.start - kept[-1].end <= 1:
            weaker, stronger = sorted([finding, kept[-1]], key=lambda each: each.doubt)
            if weaker.is_real and weaker.doubt < 0.5:
                kept[-1] = stronger
                continue
        kept.append(finding)
    return kept


def _with_slips(found: list[Problem], slips: Iterable[Problem]) -> list[Problem]:
    """In order. Where both have a word, a typo that was read in its context comes first."""
    taken = {i for each in found if each.kind == MISSPELLED for i in range(each.start, each.end)}
    added = [each for each in slips if taken.isdisjoint(range(each.start, each.end))]
    taken = {i for each in added for i in range(each.start, each.end)}
    kept = [each for each in found if taken.isdisjoint(range(each.start, each.end))]
    return sorted(kept + added)


def once_each(files: list[list[Problem]]) -> list[list[Problem]]:
    """Outside prose, a word's first use stands for all of them."""
    uses = Counter(each.word.lower() for found in files for each in found if each.place != PROSE)
    return [
        [
            each if each.place == PROSE else each._replace(uses=uses.pop(each.word.lower()))
            for each in found
            if each.place == PROSE or each.word.lower() in uses
        ]
        for found in files
    ]


def edits(correction: "Correction") -> list[Problem]:
    return [
        Problem(e.start, e.end, e.original, MISSPELLED, [e.replacement]) for e in correction.edits
    ]


def located(text: str, found: Iterable[Problem]) -> Iterator[tuple[int, int, Problem]]:
    """Each with its line, counted from 0, and the offset at which that starts."""
    line, counted = 0, 0
    line_start = int(text.startswith("\ufeff"))
    for problem in found:
        span = counted, problem.start
        line += text.count("\n", *span) + text.count("\r", *span) - text.count("\r\n", *span)
        line_start = max(text.rfind("\n", *span) + 1, text.rfind("\r", *span) + 1, line_start)
        counted = problem.start
        yield line, line_start, problem


def records(file: TextFile, found: list[Problem]) -> Iterator[dict[str, Any]]:
    for line, line_start, problem in located(file.text, found):
        yield {
            "file": file.location,
            "line": line + 1,
            "column": max(problem.start - line_start, 0) + 1,
            "word": problem.word,
            "kind": problem.kind,
            "suggestions": problem.suggestions,
            "in": problem.place,
            "count": problem.uses,
        }


def plain(file: TextFile, found: list[Problem]) -> Iterator[str]:
    for record, problem in zip(records(file, found), found, strict=True):
        yield "{file}:{line}:{column}: ".format_map(record) + problem.message


def github(file: TextFile, found: list[Problem]) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows as annotations."""
    name = _in_repository(file.location).translate(_IN_PROPERTY) if found else ""
    for record, problem in zip(records(file, found), found, strict=True):
        level = "error" if problem.kind == MISSPELLED else "warning"
        column = record["column"]
        place = (
            f"line={record['line']},col={column},endColumn={column + problem.end - problem.start}"
        )
        yield f"::{level} file={name},{place},title=lmkit::{problem.message.translate(_IN_MESSAGE)}"


def _in_repository(location: files.Location) -> str:
    """GitHub finds a file by its path from the top of the repository."""
    if location == files.STANDARD_INPUT:
        return files.STANDARD_INPUT
    path = (path := files.expand(location)).parent.resolve() / path.name
    top = git.top_of(path.parent) or Path.cwd()
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


def marked(file: TextFile, found: list[Problem], colour: bool) -> Iterator[str]:
    """For a terminal: with the line, and the word marked. No other control character is left."""
    for heading, problem in zip(plain(file, found), found, strict=True):
        start = line_around(file.text, problem.start, _SHOWN)[0]
        end = line_around(file.text, problem.end, _SHOWN)[1]
        before, word, after = (
            visible(file.text[low:high].replace("\t", " ").replace("\ufeff", ""))
            for low, high in [(start, problem.start), problem[:2], (problem.end, end)]
        )
        before = "    " + before.lstrip()
        tint = "red" if problem.kind == MISSPELLED else "yellow"
        lines = (
            click.style(visible(heading), bold=True),
            before + click.style(word, fg=tint, bold=True) + after,
            " " * columns(before) + click.style("^" * columns(word), fg=tint),
        )
        shown = lines[:1] if problem.place == NAME else lines
        yield from shown if colour else map(click.unstyle, shown)
