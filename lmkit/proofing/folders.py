"""Which files belong to a project. `walk` decides, for the command, the hook and the editor alike.

In a repository they are those that Git lists. Elsewhere they are those that are neither hidden nor
named by a `.gitignore`. Links, installed packages and what the settings exclude never belong.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from lmkit.proofing import git
from lmkit.proofing.settings import OWN_FILE, PYPROJECT, Settings, absolute
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

_Listing = Callable[[Path], Iterable[str]]  # gives the names in a folder
_NOT_OWN = ".git", "node_modules", ".."
_SETTINGS = OWN_FILE, PYPROJECT, ".git"


def walk(
    folder: Path, complain: Callable[[str], None], within: Path | None = None
) -> Iterator[tuple[Path, Settings]]:
    """The files that belong, in order, each with its settings. `within` narrows the search."""
    return _Walk(complain, within).start(folder, Settings.of(folder))


def belonging(
    paths: Collection[Path], here: Path, complain: Callable[[str], None] = log.debug
) -> set[Path]:
    """Of some absolute paths, those that a check of their whole project finds.

    That project is the one `here`, if it holds them. A file that is in no project belongs.
    """
    outer, top_of = _top(here), cache(_top)
    groups = defaultdict(list)
    for path in paths:
        groups[outer if outer and path.is_relative_to(outer) else top_of(path.parent)].append(path)
    found = set(groups.pop(None, ()))
    for top, group in groups.items():
        assert top
        found.update(path for path, _ in walk(top, complain, Path(os.path.commonpath(group))))
    return found.intersection(paths)


def everything(folder: Path) -> Iterator[Path]:
    """The files of a folder's whole repository, with those that are generated or excluded."""
    top = git.top_of(absolute(folder)) or absolute(folder)
    return (path for path, _ in _Walk(log.debug, is_whole=True).start(top, None))


def _top(folder: Path) -> Path | None:
    return git.top_of(folder) or Settings.of(folder).root


@dataclass
class _Walk:
    complain: Callable[[str], None]
    within: Path | None = None
    is_whole: bool = False

    def start(self, folder: Path, settings: Settings | None) -> Iterator[tuple[Path, Any]]:
        top = git.top_of(folder.resolve())
        if top:
            try:
                return self._files(folder, settings, self._ask_git(folder), top)
            except LmkitError as error:
                _notice(f"{top} is read as a plain folder, with its .gitignore files. {error}")
        return self._files(folder, settings, _PlainFolder(folder, self.is_whole).names, top)

    def _ask_git(self, folder: Path) -> _Listing:
        within = self.within if self.within and self.within.is_relative_to(folder) else folder
        ask = git.files if self.is_whole else git.own_files
        names: dict[str, set[str]] = defaultdict(set)
        for path in ask(folder, within.relative_to(folder).as_posix()):
            while path:
                path, _, name = path.rpartition("/")
                names[path or "."].add(name)
        return lambda inner: names[inner.relative_to(folder).as_posix()]

    def _files(
        self, folder: Path, settings: Settings | None, listing: _Listing, top: Path | None
    ) -> Iterator[tuple[Path, Any]]:
        try:
            with files.explaining("read", folder):
                if (folder / "pyvenv.cfg").exists():
                    return
                if settings and any((folder / name).exists() for name in _SETTINGS):
                    outer, settings = settings, Settings.of(folder)
                    if outer.excludes_project(settings):
                        return
                paths = [folder / name for name in sorted(listing(folder)) if name not in _NOT_OWN]
                modes = {path: _mode(path) for path in paths if self._is_on_the_way(path)}
        except LmkitError as error:
            self.complain(str(error))
            return
        for path, mode in modes.items():
            if settings and settings.excludes(path, stat.S_ISDIR(mode)):
                continue
            if stat.S_ISREG(mode):
                yield path, settings
            elif stat.S_ISDIR(mode) and not git.is_top(path):
                yield from self._files(path, settings, listing, top)
            elif stat.S_ISDIR(mode) and not top:  # within another, a repository is someone else's
                yield from self.start(path, settings)

    def _is_on_the_way(self, path: Path) -> bool:
        within = self.within
        return not within or path.is_relative_to(within) or within.is_relative_to(path)


def _mode(path: Path) -> int:
    """Git also lists the files that are deleted, or that a sparse checkout leaves out."""
    try:
        return path.lstat().st_mode
    except FileNotFoundError:
        return 0


@cache
def _notice(message: str) -> None:
    """Once, however often the project is walked."""
    log.warning("%s", message)


class _PlainFolder:
    """Lists names where Git cannot be asked."""

    def __init__(self, folder: Path, with_hidden: bool) -> None:
        self.top, self.with_hidden = git.top_of(absolute(folder)) or absolute(folder), with_hidden
        self.patterns = cache(_patterns)

    def names(self, folder: Path) -> Iterator[str]:
        place = absolute(folder)
        above = [each for each in (place, *place.parents) if each.is_relative_to(self.top)]
        rules = [(each, self.patterns(each / ".gitignore")) for each in above]
        rules.append((self.top, self.patterns(self.top / ".git/info/exclude")))
        for entry in list(os.scandir(folder)):
            path, end = place / entry.name, "/" * entry.is_dir(follow_symlinks=False)
            verdicts = (
                spec.check_file(path.relative_to(base).as_posix() + end).include
                for base, spec in rules
                if spec
            )
            is_ignored = next((verdict for verdict in verdicts if verdict is not None), False)
            is_hidden = entry.name.startswith(".") and entry.name != ".github"
            if not is_ignored and (self.with_hidden or not is_hidden):
                yield entry.name


def _patterns(path: Path) -> GitIgnoreSpec:
    spec = GitIgnoreSpec([])
    if path.is_file():
        with files.explaining("read", path):
            lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
        for line in lines:
            with suppress(ValueError):  # to Git, a malformed pattern matches nothing
                spec += GitIgnoreSpec.from_lines([line])
    return spec
