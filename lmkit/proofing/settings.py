"""A project's settings: `.lmkit.toml`, or the table `tool.lmkit` of `pyproject.toml`."""

import os
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from lmkit.runtime import decoding, files, outputs
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.word_list import read_own_words

OWN_FILE, PYPROJECT = ".lmkit.toml", "pyproject.toml"
_LISTS = "words", "word-lists", "exclude"


@dataclass(frozen=True)
class Settings:
    root: Path | None = None  # the project's folder, if there is a project
    name: str = OWN_FILE  # of the file that holds the settings, or would
    words: tuple[str, ...] = ()
    word_lists: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    strict: bool = False

    @classmethod
    def of(cls, folder: Path) -> "Settings":
        """The nearest at or above a folder. The search ends at the top of a Git repository."""
        for root in (folder := absolute(folder), *folder.parents):
            for name in OWN_FILE, PYPROJECT:
                if (table := _table(root / name)) is not None:
                    words, lists, exclude = (tuple(table.get(key, ())) for key in _LISTS)
                    paths = tuple(root / each for each in lists)
                    return cls(root, name, words, paths, exclude, table.get("strict", False))
            if (root / ".git").exists():
                return cls(root)
        return cls()

    def own_words(self, encoding: str | None = None) -> list[Any]:
        listed = (word for path in self.word_lists for word in read_own_words(path, encoding))
        return [*self.words, *listed]

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        if not (self.root and self.exclude):
            return False
        name = absolute(path).relative_to(self.root).as_posix()
        return self._excluded.match_file(name + "/" * is_folder)

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        try:
            return GitIgnoreSpec.from_lines(self.exclude)
        except ValueError as error:
            raise LmkitError(f"{self.name}: exclude: {error}") from None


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
    for key, value in table.items():
        if key not in (*_LISTS, "strict"):
            raise LmkitError(f"{path}: no setting {key!r}; there are {', '.join(_LISTS)}, strict")
        if key == "strict" and not isinstance(value, bool):
            raise LmkitError(f"{path}: strict must be true or false")
        if key in _LISTS and not (type(value) is list and all(type(v) is str for v in value)):
            raise LmkitError(f'{path}: {key} must be a list of strings, as in ["one", "two"]')
    return table
