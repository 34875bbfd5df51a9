"""Follows a text in an editor. After an edit, only the changed block is checked again."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.coverage import language_shares
from lmkit.channel.corrector.decision import Finding
from lmkit.channel.corrector.network import RATE, document_network
from lmkit.channel.keyboard.caret import Offer
from lmkit.channel.keyboard.keyboard import Keyboard
from lmkit.channel.lexicon.search import code_points
from lmkit.models.ngram.model import NgramModel
from lmkit.proofing import documents, folders, foreign, report
from lmkit.proofing.documents import line_around
from lmkit.proofing.evidence import Evidence, Page
from lmkit.proofing.project import Project, Run
from lmkit.proofing.settings import Settings
from lmkit.runtime.decoding import TextFile
from lmkit.text.prose.mask import BREAK

Found = TypeVar("Found", Finding, report.Problem)

OFFERS = 5
_REACH = 3000  # characters, on each side of an edit
_BLOCK_END = re.compile(rf"{BREAK}|\n[ \r]*\n")
# Words and the signs of a sentence. In the midst of prose, they change the structure of no format.
_PLAIN = re.compile(r"(?:[^\W\d_]|[ ,.;?'’])*")


class Workspace:
    """What the open texts of one project share."""

    def __init__(self, make: Callable[..., Corrector], settings: Settings) -> None:
        self.project = Project(Run(make), settings, [])
        self.version = _version(settings)
        self.keyboard = cache(self._keyboard)
        self._read_pages()

    def _read_pages(self) -> None:
        self.pages = {page.document.file.location: page for page in self.project.others()}

    def update(self, settings: Settings) -> bool:
        """Follow the settings and their lists of words. Says whether they had changed."""
        if (version := _version(settings)) == self.version:
            return False
        before = self.project.settings
        self.project, self.version = Project(self.project.run, settings, []), version
        self.keyboard.cache_clear()
        if replace(before, words=settings.words) != settings:  # adding a word must be quick
            self._read_pages()
        return True

    def close(self, path: Path) -> bool:
        """Let the file on disk be evidence again, in place of the text. Says if they differ."""
        if not (typed := self.pages.pop(str(path), None)):
            return False
        root, saved = self.project.settings.root, None
        if root and folders.belonging([path], root):
            saved = documents.read(documents.Source(str(path), is_named=False), None, None)
        if not isinstance(saved, documents.Document) or saved.unread:
            return True
        self.pages[str(path)] = Page.of(saved, self.project.corrector)
        return saved.file.text != typed.document.file.text

    def _keyboard(self, model: NgramModel) -> Keyboard:
        return Keyboard(model, words=self.project.words, neural=self.project.corrector.neural)


def _version(settings: Settings) -> tuple[Any, ...]:
    return settings, [path.stat().st_mtime_ns for path in settings.word_lists if path.exists()]


class Buffer:
    """An open text and its findings.

    `check` reads all of it. `edit` checks only the changed block, with the error rate and the
    project's words as the last `check` found them.
    """

    def __init__(
        self,
        workspace: Workspace,
        path: Path,
        text: str,
        format: str | None = None,
        belongs: bool = True,
    ) -> None:
        self.workspace, self.path, self.text = workspace, path, text
        self.format, self.belongs = format, belongs
        self.check()

    def check(self) -> None:
        corrector, pages = self.workspace.project.corrector, self.workspace.pages
        document = self._read(self.text)
        self.prose, self.checked = _padded(document, self.text)
        page = pages[str(self.path)] = Page.of(document, corrector)
        self.evidence = Evidence(corrector, [page], [p for p in pages.values() if p is not page])
        self.slips = self.evidence.slips_in(0)
        query = corrector.pose_prose(self.text, self.prose, self.evidence.cache, page.scanned)
        answer = query.run()
        self.findings = self.evidence.unexplained(corrector.decide(self.text, query, answer))
        names, shares = [each.name for each in corrector.languages], language_shares(query, answer)
        self.network = document_network(names, answer[RATE], shares)
        self.is_foreign = foreign.is_foreign(self.prose, shares[-1])
        self.model = corrector.languages[shares[:-1].argmax()].model

    def edit(self, text: str) -> None:
        """Bring the findings up to date with the new text."""
        start, kept = _shared_ends(self.text, text)
        if self._is_plain(text, start, kept):
            prose, checked = (
                old[:start] + text[start : len(text) - kept] + old[len(old) - kept :]
                for old in (self.prose, self.checked)
            )
        else:
            prose, checked = _padded(self._read(text), text)
            for first, last in _shared_ends(self.prose, prose), _shared_ends(self.checked, checked):
                start, kept = min(start, first), min(kept, last)
        lines = line_around(text, start)[0], line_around(text, len(text) - kept)[1]
        start, end = _block(prose, start, len(prose) - kept)
        shift = len(text) - len(self.text)
        found = self._in_block(text[start:end], prose[start:end])
        self.findings = _spliced(self.findings, found, start, end, shift)
        slips = self.evidence.slips_in_part(checked, prose, slice(*lines))
        self.slips = _spliced(self.slips, slips, *lines, shift)
        self.text, self.prose, self.checked = text, prose, checked

    def problems(self, strict: bool = False) -> list[report.Problem]:
        project = self.workspace.project
        strict, prose_only = strict or project.settings.strict, project.settings.prose_only
        confidence = project.corrector.confidence
        return report.problems(self.findings, confidence, strict, self.slips, prose_only)

    def offers(self, caret: int) -> list[Offer]:
        """Completions, if the caret follows prose. A parser may hide the spaces that end a line."""
        place = len(self.text[:caret].rstrip(" "))
        start, end = _block(self.prose, place, caret)
        if start == place or self.prose[place - 1] != self.text[place - 1]:
            return []
        before = self.prose[:place].replace(BREAK, "\n\n") + self.text[place:caret]
        return self.workspace.keyboard(self.model).offer(before, self.text[caret : end + 1], OFFERS)

    def _read(self, text: str) -> documents.Document:
        if not self.belongs:
            return documents.Document.left_out(str(self.path), "not the project's")
        file = TextFile(str(self.path), text, "utf-8")
        return documents.recognized(file, self.format, is_named=True)

    def _is_plain(self, text: str, start: int, kept: int) -> bool:
        """Whether only words change, after a word of prose. Then the parser need not run again.

        The edit leaves `start` characters before it as they were, and `kept` after it.
        """
        old_end = len(self.text) - kept
        before = re.search(r"(?<!\S)[^\W\d_]\S* ?\Z", self.text[max(start - 60, 0) : start])
        if not before:
            return False
        after = re.split(r"\s", self.text[old_end : old_end + 60])[0]
        around = slice(start - len(before[0]), old_end + len(after))
        is_prose = self.text[around] == self.prose[around]
        return is_prose and bool(
            _PLAIN.fullmatch(self.text[around] + text[start : len(text) - kept])
        )

    def _in_block(self, text: str, prose: str) -> list[Finding]:
        query = self.evidence.corrector.pose_prose(text, prose, self.evidence.cache)
        query = replace(query, network=self.network)
        return self.evidence.unexplained(self.evidence.corrector.decide(text, query, query.run()))


def _shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters two texts share at their starts, and then at their ends."""
    a, b = code_points(old), code_points(new)

    def shared(a: np.ndarray, b: np.ndarray) -> int:
        size = min(len(a), len(b))
        return int(np.append(a[:size] != b[:size], True).argmax())

    start = shared(a, b)
    return start, shared(a[start:][::-1], b[start:][::-1])


def _block(prose: str, start: int, end: int) -> tuple[int, int]:
    """The span, widened to the ends of its blocks. A very long one is cut at a space."""
    low, high = max(start - _REACH, 0), min(end + _REACH, len(prose))
    before = _BLOCK_END.search(prose[low:start][::-1])
    after = _BLOCK_END.search(prose, end, high)
    cut = prose.find(" ", low, start) + 1 if low else 0
    first = start - before.start() if before else cut
    last = after.start() if after else prose.find(" ", high)
    return first, last if last >= 0 else len(prose)


def _padded(document: documents.Document, text: str) -> tuple[str, str]:
    """Its prose and what is checked word by word, each as long as the text."""
    return document.prose.text.ljust(len(text), BREAK), document.checked.ljust(len(text), BREAK)


def _spliced(old: list[Found], new: list[Found], start: int, end: int, shift: int) -> list[Found]:
    """`new` is from start to end of a text that grew by `shift`, and counts from that start."""

    def moved(found: Found, by: int) -> Found:
        return found._replace(start=found.start + by, end=found.end + by)

    before = [each for each in old if each.end <= start]
    after = [moved(each, shift) for each in old if each.start + shift >= end]
    return before + [moved(each, start) for each in new] + after
