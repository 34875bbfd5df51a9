"""Checks files, each with the settings and the evidence of its project."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate, islice
from pathlib import Path

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Finding
from lmkit.proofing import documents, folders, foreign
from lmkit.proofing.documents import Document, Source
from lmkit.proofing.evidence import Evidence, Page
from lmkit.proofing.report import Problem, once_each, problems
from lmkit.proofing.settings import Settings, absolute
from lmkit.runtime import files
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.threads import in_order, thread_count
from lmkit.runtime.progress import log

PROBABLE = 0.25  # the default confidence of `check`: a report costs less than a wrong edit
MOST_EVIDENCE = 4_000_000  # bytes, of the files that are read only for their words
MOST_NAMED = 3  # files, in a notice
MOST_NEIGHBOURS = 20_000  # files, among which those are chosen


@dataclass
class Run:
    """One run of `check` or `correct` over some paths, which may lie in several projects.

    `make(words)` gives a corrector, and also takes the `models` and `confidence` that a project sets.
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
        self, paths: Iterable[str], strict: bool = False, prose_only: bool = False
    ) -> Iterator[tuple[TextFile, list[Problem]]]:
        unread: list[Document] = []
        for project in self.projects(paths):
            settings, documents = project.settings, [page.document for page in project.pages]
            found = project.problems(strict or settings.strict, prose_only or settings.prose_only)
            yield from zip((each.file for each in documents), once_each(found), strict=True)
            unread += [each for each in documents if each.unread]
        notice_unread(unread)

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
            else:
                is_picked = self.force_exclude and path.is_file() and not self.format
                groups.setdefault(settings, {})[absolute(path)] = Source(location, not is_picked)
        return (Project(self, each, list(sources.values())) for each, sources in groups.items())

    def _walk(self, folder: Path) -> list[tuple[Path, Settings]]:
        self.named_folders.append(folder)
        if not (found := list(folders.walk(folder, self.fail))):
            self.fail(f"{folder} has no file that is not ignored; name the files")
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
        chosen = {"models": settings.model, "confidence": settings.confidence}
        given = {name: value for name, value in chosen.items() if value is not None}
        self.corrector = run.make(self.words, **given)

    def problems(self, strict: bool, prose_only: bool) -> list[list[Problem]]:
        """Of each page: those of its prose in context, and every use of a slip."""
        confidence, slips_in = self.corrector.confidence, self.evidence.slips_in
        return [
            problems(findings, confidence, strict, slips_in(number), prose_only)
            for number, (_, findings) in enumerate(self.findings())
        ]

    def findings(self) -> Iterator[tuple[Document, list[Finding]]]:
        """In the prose of each page."""
        found = in_order(self.evidence.findings, self.pages)
        yield from zip((page.document for page in self.pages), found, strict=True)
        shares = self.evidence.shares
        read = (page.document for page in self.pages if page.document.file.location in shares)
        notice_foreign(((each, shares[each.file.location][-1]) for each in read), self.corrector)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.corrector, self.pages, self.others())

    @cached_property
    def pages(self) -> list[Page]:
        run, pages = self.run, []
        with documents.reading(self.sources, run.format, run.encoding, thread_count()) as results:
            for name, result in zip(self._names(), results, strict=True):
                if isinstance(result, LmkitError):
                    run.fail(str(result))
                else:
                    pages.append(Page.of(result, self.corrector, name))
        return pages

    def _names(self) -> Iterator[str]:
        """Of each source: its own name, after those of the project's folders that it is first in."""
        tops = [self.settings.root] if self.settings.root else self.run.named_folders
        seen = set(map(absolute, tops))

        def new_names(folder: Path) -> list[str]:
            if folder in seen or seen.isdisjoint(folder.parents):
                return []
            above = new_names(folder.parent)
            seen.add(folder)
            return [*above, folder.name]

        for source in self.sources:
            path = absolute(files.expand(source.location))
            yield "\n".join([*new_names(path.parent), path.name])

    def others(self) -> list[Page]:
        """The rest of the project, with the shallowest files first if there is too much."""
        if not self.settings.root or self.sources == [Source(files.STANDARD_INPUT)]:
            return []
        own = {absolute(files.expand(each.location)) for each in self.sources}
        walked = islice(folders.walk(self.settings.root, log.debug), MOST_NEIGHBOURS)
        paths = [
            path
            for path, settings in walked
            if settings == self.settings and path not in own and not documents.reason_to_leave(path)
        ]
        names = [str(path) for path in sorted(paths, key=lambda path: len(path.parts))]
        totals = zip(names, accumulate(map(documents.size_of, names)), strict=True)
        sources = [Source(name, False) for name, total in totals if total <= MOST_EVIDENCE]
        with documents.reading(sources, None, self.run.encoding, thread_count()) as results:
            return [Page.of(each, self.corrector) for each in results if isinstance(each, Document)]


def notice_unread(unread: Iterable[Document]) -> None:
    """One line for all. It names the first few that a user may have meant to be read."""
    names = defaultdict(list)
    for document in unread:
        names[document.unread].append(str(document.file.location))
    parts = []
    for reason, group in sorted(names.items()):
        is_expected = reason in (documents.BINARY, documents.DATA)
        parts.append(f"{len(group)} {reason}" + f" ({_some(group)})" * (not is_expected))
    if parts:
        hint = " --encoding names another encoding." * (documents.UNDECODABLE in names)
        log.warning("Files not read: %s.%s", "; ".join(parts), hint)


def notice_foreign(shares: Iterable[tuple[Document, float]], corrector: Corrector) -> None:
    """One line for all. Each comes with the share of its words that are in none of the languages."""
    if passed := [each for each, share in shares if foreign.is_foreign(each.prose.text, share)]:
        names = _some([files.describe(each.file.location) for each in passed])
        log.warning("%s: %s", names, foreign.notice(passed[0].prose.text, corrector.languages))


def _some(names: list[str]) -> str:
    return ", ".join(names[:MOST_NAMED] + ["..."] * (len(names) > MOST_NAMED))
