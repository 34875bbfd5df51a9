"""A project's settings: `.lmkit.toml`, or the table `tool.lmkit` of `pyproject.toml`.

They come with the project, so none may name code to run, as `--tokenizer` does.
"""

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from lmkit.proofing import SEVERITIES, git
from lmkit.runtime import decoding, files, outputs
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.word_list import read_own_words

OWN_FILE, PYPROJECT = ".lmkit.toml", "pyproject.toml"


@dataclass(frozen=True)
class Settings:
    root: Path | None = None  # the project's folder, if there is a project
    name: str = OWN_FILE  # of the file that holds the settings, or would
    words: tuple[str, ...] = ()
    word_lists: tuple[Path, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strict: bool = False
    prose_only: bool = False
    model: tuple[str, ...] | None = None  # each a language's name, or an absolute path
    confidence: float | None = None  # for a report
    severity: str = "warning"

    @classmethod
    def of(cls, folder: Path) -> "Settings":
        """The nearest at or above a folder. The search ends at the top of a Git repository."""
        for root in (folder := absolute(folder), *folder.parents):
            for name in OWN_FILE, PYPROJECT:
                if (table := _table(root / name)) is not None:
                    return cls(root, name, **_fields(table, root / name))
            if git.is_top(root):
                return cls(root)
        return cls()

    def own_words(self, encoding: str | None = None) -> list[Any]:
        listed = (word for path in self.word_lists for word in read_own_words(path, encoding))
        return [*self.words, *listed]

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        """A folder is not judged by `include`, as a file in it may match."""
        if not (self.root and (self.include or self.exclude)):
            return False
        name = absolute(path).relative_to(self.root).as_posix() + "/" * is_folder
        is_included = is_folder or not self.include or _patterns(self.include).match_file(name)
        return not is_included or _patterns(self.exclude).match_file(name)

    def excludes_project(self, inner: "Settings") -> bool:
        """Whether `exclude` takes in the whole of a project within this one, as `inner/**` does."""
        if not (self.root and inner.root and self.root in inner.root.parents):
            return False
        any_file = inner.root.relative_to(self.root) / "\0"
        return _patterns(self.exclude).match_file(any_file.as_posix())


@cache
def _patterns(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)


def absolute(path: Path) -> Path:
    """Without `..`, but with links left as they are: a file is in the project where it is found."""
    return Path(os.path.normpath(path.absolute()))


def add_word(word: str, folder: Path, new_root: Path) -> None:
    """Add to the `words` of a folder's project. The file keeps its comments and layout."""
    import tomlkit

    settings = Settings.of(folder)
    path = (settings.root or new_root) / settings.name
    with files.explaining("write", path):
        path.open("a").close()
    original = decoding.TextFile.read(path)
    text = original.text.removeprefix("\ufeff")
    document: Any = tomlkit.parse(text)
    table = document["tool"]["lmkit"] if settings.name == PYPROJECT else document
    if word not in table.setdefault("words", []):
        table["words"].append(word)
    edited = tomlkit.dumps(document)
    if "\r\n" in text:  # tomlkit ends a new line with LF alone
        edited = edited.replace("\r\n", "\n").replace("\n", "\r\n")
    outputs.rewrite(original, original.text.removesuffix(text) + edited)


def _table(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    text = decoding.read_text(path)
    if path.name == PYPROJECT and "lmkit" not in text:  # such as a template, which is no TOML yet
        return None
    try:
        table: Any = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LmkitError(f"{path}: {error}") from None
    if isinstance(tools := table.get("tool"), dict) and "lmkit" in tools and path.name == PYPROJECT:
        table = tools["lmkit"]
    elif path.name == PYPROJECT:
        return None
    if not isinstance(table, dict):
        raise LmkitError(f"{path}: tool.lmkit must be a table")
    return table


def _fields(table: dict[str, Any], path: Path) -> dict[str, Any]:
    fields = {}
    for key, value in table.items():
        if key not in _READERS:
            raise LmkitError(f"{path}: no setting {key!r}; there are {', '.join(_READERS)}")
        try:
            fields[key.replace("-", "_")] = _READERS[key](value, path.parent)
        except ValueError as error:
            raise LmkitError(f"{path}: {key} {error}") from None
    return fields


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"must be {what}")


def _strings(value: Any, _root: Path) -> tuple[str, ...]:
    is_list = type(value) is list and all(type(each) is str for each in value)
    _require(is_list, 'a list of strings, as in ["one", "two"]')
    return tuple(value)


def _paths(value: Any, root: Path) -> tuple[Path, ...]:
    return tuple(root / each for each in _strings(value, root))


def _globs(value: Any, root: Path) -> tuple[str, ...]:
    lines = _strings(value, root)
    try:
        _patterns(lines)
    except (ValueError, re.error) as error:
        raise ValueError(f"has a malformed pattern: {error}") from None
    return lines


def _flag(value: Any, _root: Path) -> bool:
    _require(type(value) is bool, "true or false")
    return value


def _models(value: Any, root: Path) -> tuple[str, ...]:
    given = value if type(value) is list else [value]
    is_sound = given and all(type(each) is str and each for each in given)
    _require(is_sound, 'a name or a path, or a list of them, as in ["german", "docs/ours.lm"]')
    return tuple(dict.fromkeys(_model(each, root) for each in given))


def _model(value: str, root: Path) -> str:
    is_name = value.isalpha() and not os.path.isfile(root / value)  # noqa: PTH113 (long names)
    return value if is_name else str(root / files.expand(value))


def _probability(value: Any, _root: Path) -> float:
    _require(type(value) in (int, float) and 0 <= value <= 1, "a number from 0 to 1")
    return value


def _severity(value: Any, _root: Path) -> str:
    _require(value in SEVERITIES, f"one of {', '.join(SEVERITIES)}")
    return value


# Each takes a setting as it is written and the project's folder, and gives the field of `Settings`.
_READERS: dict[str, Callable[[Any, Path], Any]] = {
    "words": _strings,
    "word-lists": _paths,
    "include": _globs,
    "exclude": _globs,
    "strict": _flag,
    "prose-only": _flag,
    "model": _models,
    "confidence": _probability,
    "severity": _severity,
}
