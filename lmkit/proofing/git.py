"""Asks Git which files a repository has. No program that the repository names is run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

# A hook inherits these. They would turn every question to the hook's repository, from its top.
_INHERITED = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"
# A repository's config can name a program that watches its files, or that fetches what it lacks.
_NO_WATCHING = "-c", "core.fsmonitor="
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_NOT_OWN = "linguist-generated", "linguist-vendored"


def is_top(folder: Path) -> bool:
    """In a submodule or a linked worktree, `.git` is a file."""
    return os.path.lexists(folder / ".git")


def top_of(folder: Path) -> Path | None:
    """The repository that an absolute path lies in."""
    return next(filter(is_top, (folder, *folder.parents)), None)


def files(folder: Path, within: str = ".") -> list[str]:
    """Those that are tracked, or else not ignored, named from the folder. Some may be deleted."""
    return _ask(
        folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", within
    )


def own_files(folder: Path, within: str = ".") -> set[str]:
    """Without those that `.gitattributes` marks as generated or vendored."""
    names = files(folder, within)
    answer = _ask(folder, "check-attr", "-z", "--stdin", *_NOT_OWN, given="\0".join([*names, ""]))
    marks = zip(answer[::3], answer[2::3], strict=True)
    return set(names) - {name for name, value in marks if value in ("set", "true")}


def _ask(folder: Path, *question: str, given: str = "") -> list[str]:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    done = subprocess.run(
        [_program(), "-C", folder, "--literal-pathspecs", *_NO_WATCHING, *question],
        input=os.fsencode(given),
        capture_output=True,
        env=environment | _NO_FETCHING,
    )
    said = " ".join(os.fsdecode(done.stderr).split())
    if done.returncode:
        raise LmkitError(f"Git says: {said}")
    if said:
        log.warning("Git says: %s", said)
    return os.fsdecode(done.stdout).split("\0")[:-1]


def _program() -> Path:
    """Never one in the current folder, where Windows would look first."""
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in os.get_exec_path():
        if (path := Path(folder, name)).is_absolute() and shutil.which(path):
            return path
    raise LmkitError("Git is not installed")
