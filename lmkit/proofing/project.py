"""Checks files, each with the settings and the evidence of its project."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Finding
from lmkit.proofing import documents, folders
from lmkit.proofing.documents import Document, Source
from lmkit.proofing.evidence import MOST_SLIPS, Evidence, Page
from lmkit.proofing.report import Problem, problems
from lmkit.proofing.settings import Settings, absolute
from lmkit.runtime import files
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import in_order, thread_count
from lmkit.runtime.progress import log

PROBABLE = 0.2  # the default confidence of `check`: a report costs less than a wrong edit
MOST_EVIDENCE = 4_000_000  # bytes, of the files that are read only for their words
MOST_NEIGHBOURS = 20_000  # files, among which those are chosen


@dataclass
class Run:
    """One run of `check` or `correct` over some paths, which may lie in several projects.

    `make(words)` gives a corrector, and also takes the `model` and `confidence` that a project sets.
    A file that fails is noted in `failures`, and left out.
    """

    make: Callable[..., Corrector]
    format: str | None = None  # of standard input and named files
    encoding: str | None = None
    force_exclude: bool = False  # whether a named file is treated as one found in a folder
    failures: list[str] = field(default_factory=list)
    named_folders: list[Path] = field(default_factory=list)

    def fail(self, message: str) -> None:
        self.failures.append(message)
        log.warning("lmkit: %s", message)

    def check(
        self, paths: Iterable[str], strict: bool = False
    ) -> Iterator[tuple[TextFile, list[Problem]]]:
        for project in self.projects(paths):
            choose = partial(
                problems,
                confidence=project.corrector.confidence,
                strict=strict or project.settings.strict,
            )
            for document, found in project.findings(choose):
                yield document.file, choose(found)

    def projects(self, paths: Iterable[str]) -> Iterator["Project"]:
        groups: dict[Settings, dict[Path, Source]] = {}
        settings_of = cache(Settings.of)
        for location in self._belonging(list(paths)) if self.force_exclude else paths:
            path, is_input = files.expand(location), location == files.STANDARD_INPUT
            is_folder = path.is_dir() and not is_input
            settings = settings_of(path if is_folder else path.parent)
            is_inner = settings.root and Path.cwd() in settings.root.parents
            if not is_input and (
                settings.excludes(path, is_folder)
                or (is_inner and settings_of(Path()).excludes_project(settings))
            ):
                log.warning("%s is skipped: the settings leave it out.", location)
            elif is_folder:
                for file, own in self._walk(path):
                    source = Source(files.literal(str(file)), is_named=False)
                    groups.setdefault(own, {}).setdefault(absolute(file), source)
            elif self.force_exclude and path.is_file() and not self.format:
                if documents.is_worth_reading(path):
                    groups.setdefault(settings, {})[absolute(path)] = Source(location, False)
            else:
                groups.setdefault(settings, {})[absolute(path)] = Source(location)
        return (Project(self, each, list(sources.values())) for each, sources in groups.items())

    def _walk(self, folder: Path) -> list[tuple[Path, Settings]]:
        self.named_folders.append(folder)
        walked = folders.walk(folder, self.fail)
        found = [each for each in walked if documents.is_worth_reading(each[0])]
        if not found:
            self.fail(f"{folder} has no file of a known format that is not ignored; name the files")
        return found

    def _belonging(self, locations: list[str]) -> list[str]:
        """Without the files that a check of the whole project would leave out."""
        paths = {each: absolute(files.expand(each)) for each in locations}
        named = {
            path for each, path in paths.items() if each != files.STANDARD_INPUT and path.is_file()
        }
        others = named - folders.belonging(named, Path.cwd(), self.fail)
        return [each for each in locations if paths[each] not in others]


class Project:
    """Some files that have the same settings."""

    def __init__(self, run: Run, settings: Settings, sources: list[Source]) -> None:
        self.run, self.settings, self.sources = run, settings, sources
        self.words = settings.own_words(run.encoding)
        chosen = {"model": settings.model, "confidence": settings.confidence}
        given = {name: value for name, value in chosen.items() if value is not None}
        self.corrector = run.make(self.words, **given)

    def findings(
        self, choose: Callable[[list[Finding]], list[Any]], most_slips: int = MOST_SLIPS
    ) -> Iterable[tuple[Document, list[Finding]]]:
        """Each file's findings. `choose` picks those that the caller will act on.

        If there are any, the project's other files are read too, as they may show a word is right.
        """
        pages = list(self._pages())
        found = list(in_order(Evidence(self.corrector, pages, most_slips).findings, pages))
        if any(map(choose, found)) and (others := self.others()):
            evidence = Evidence(self.corrector, pages + others, most_slips)
            found = [
                evidence.findings(page) if choose(each) else each
                for page, each in zip(pages, found, strict=True)
            ]
        return zip((page.document for page in pages), found, strict=True)

    def _pages(self) -> Iterator[Page]:
        run = self.run
        with documents.reading(self.sources, run.format, run.encoding, thread_count()) as results:
            for source, result in zip(self.sources, results, strict=True):
                if isinstance(result, LmkitError):
                    run.fail(str(result))
                elif result:
                    yield Page.of(result, self.corrector)
                elif source.is_named:
                    _skip(source.location)

    def others(self) -> list[Page]:
        """The rest of the project, with the shallowest files first if there is too much."""
        if not self.settings.root or self.sources == [Source(files.STANDARD_INPUT)]:
            return []
        own = {absolute(files.expand(each.location)) for each in self.sources}
        walked = islice(folders.walk(self.settings.root, log.debug), MOST_NEIGHBOURS)
        paths = [
            path
            for path, settings in walked
            if settings == self.settings and path not in own and documents.is_worth_reading(path)
        ]
        names = [str(path) for path in sorted(paths, key=lambda path: len(path.parts))]
        totals = zip(names, accumulate(map(documents.size_of, names)), strict=True)
        sources = [Source(name, False) for name, total in totals if total <= MOST_EVIDENCE]
        with documents.reading(sources, None, self.run.encoding, thread_count()) as results:
            return [Page.of(each, self.corrector) for each in results if isinstance(each, Document)]


def _skip(location: files.Location) -> None:
    log.warning("%s is skipped: it is not prose in a known format. --format names one.", location)
