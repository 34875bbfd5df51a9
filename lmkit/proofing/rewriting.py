"""Divides the findings of files into the edits that the `policy` allows, and those left to a reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from lmkit.channel.corrector import decision
from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Correction, Finding
from lmkit.proofing import documents, folders, links, policy
from lmkit.proofing.documents import Document, Source
from lmkit.proofing.project import PROBABLE, Project, Run, notice_foreign, notice_unread
from lmkit.proofing.report import Problem, problems
from lmkit.proofing.settings import Settings, absolute
from lmkit.runtime import files
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.progress import log


class Proposal(NamedTuple):
    file: TextFile
    correction: Correction
    left: list[Problem]
    locked: set[int]  # the starts of those whose change may break a link, a table or a program
    is_own: bool


def proposals(run: Run, paths: Iterable[str]) -> Iterator[Proposal]:
    """Only for files whose format is understood."""

    def certain(words: list[Any], **settings: Any) -> Corrector:
        return run.make(words, **settings | {"confidence": policy.CERTAIN})

    for project in replace(run, make=certain).projects(paths):
        locks, least = _Locks(project), project.settings.confidence
        reported = partial(problems, confidence=PROBABLE if least is None else least, strict=False)
        named = {each.location for each in project.sources if each.is_named}
        notice_unread(page.document for page in project.pages if page.document.unread)
        for document, found in project.findings():
            if not document.format:
                if document.file.location in named:
                    log.warning("%s is skipped: its format is not known.", document.file.location)
                continue
            rules = policy.Policy(document, project.corrector, project.evidence)
            locked = locks.of(document, found)
            held = locked | {each.start for each in found if not rules.allows(each)}
            correction = decision.corrected(document.file.text, found, 0, held)
            made = {edit.start for edit in correction.edits}
            left = [each for each in reported(found) if each.start not in made]
            yield Proposal(document.file, correction, left, locked, not left or rules.is_own)


def corrected_copy(run: Run, location: str) -> tuple[TextFile, Correction]:
    """Of one file, which is not replaced, and so gets every likely edit. By default it is text."""
    file = TextFile.read(location, run.encoding)
    document = Document.of(file, run.format or documents.format_of_file(file))
    settings = replace(Settings.of(files.expand(location).parent), confidence=None)
    project = Project(run, settings, [Source(location)])
    found = project.corrector.findings(file.text, document.prose.text)
    notice_foreign(
        [(document, project.corrector.foreign_share(document.prose.text))], project.corrector
    )
    held = _Locks(project).of(document, found)
    return file, decision.corrected(file.text, found, project.corrector.confidence, held)


class _Locks:
    def __init__(self, project: Project) -> None:
        self.project, self.anchors = project, cache(self._anchors)

    def of(self, document: Document, found: list[Finding]) -> set[int]:
        anchors = cache(lambda: self.anchors() | links.anchors_in(document.file.text))
        least = min(
            PROBABLE, self.project.corrector.confidence, self.project.settings.confidence or 1
        )
        likely = [each for each in found if each.guesses and each.doubt >= least]
        return {each.start for each in links.locked(likely, document.prose, anchors)}

    def _anchors(self) -> set[str]:
        """What links lead to, from the repository or else the named folders, and beside the files."""
        run, root = self.project.run, self.project.settings.root
        named = [each for each in self.project.sources if each.location != files.STANDARD_INPUT]
        parents = {absolute(files.expand(each.location)).parent for each in named}
        paths: set[Path] = {path for each in parents for path in each.iterdir() if path.is_file()}
        for folder in [root] if named and root else run.named_folders:
            paths.update(folders.everything(folder))
        return links.anchors_of(paths, run.encoding)
