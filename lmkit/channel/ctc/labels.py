"""The names of a recognizer's columns, from a list, a mapping, a file or a published folder."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from lmkit.runtime import files
from lmkit.runtime.decoding import read_text
from lmkit.runtime.errors import LmkitError

Labels = Iterable[str] | Mapping[str, Any] | files.Location

# By preference. The first is pyctcdecode's, and so the one that a language model was made for.
_FILES = "alphabet.json", "vocab.json", "tokenizer.json", "tokens.txt", "syms.txt", "vocab.txt"
_NUMBERED = re.compile(r"(.*)[ \t](\d+)\s*")
_SCORE = re.compile(r"\t-\d")


class Listed(NamedTuple):
    names: list[str]  # by column
    blank: str | None = None  # as the tokenizer's settings name them
    space: str | None = None
    model: Path | None = None


def read_labels(given: Labels) -> Listed:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        path = files.expand(given)
        if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises for a long name)
            raise LmkitError(
                f"there is no file or folder {given!s:.200}; "
                "give the labels as a list, a vocab.json or the folder of a downloaded model"
            )
        return _from_folder(path) if path.is_dir() else _from_file(path)
    return Listed(_names(given.get_vocab() if hasattr(given, "get_vocab") else given))


def _is_path(text: str) -> bool:
    """Otherwise it is a string of letters, in which none comes twice."""
    return (
        len(set(text)) < len(text)
        or text.endswith((".json", ".txt"))
        or os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (pathlib's raise)
    )


def _from_folder(folder: Path) -> Listed:
    path = next((folder / name for name in _FILES if (folder / name).is_file()), None)
    if path is None:
        raise LmkitError(f"{folder} has no labels: none of {', '.join(_FILES)}")
    models = [
        each
        for each in sorted(folder.glob("language_model/[!.]*"))
        if each.is_file() and files.format_suffix(each) not in (".json", ".txt", ".md")
    ]
    # A binary model is often published beside the ARPA file that it was built from.
    model = min(models, key=lambda each: files.format_suffix(each) == ".arpa", default=None)
    return _from_file(path)._replace(model=model)


def _from_file(path: Path) -> Listed:
    if files.format_suffix(path) != ".json":
        return Listed(_names(_lines(read_text(path))))
    if path.name != "vocab.json":
        return Listed(_names(_json(path)))
    settings = _beside(path, "tokenizer_config.json")
    language = str(settings.get("target_lang"))
    ids = _of_language(_json(path), language)
    if isinstance(ids, dict):
        added = _of_language(_beside(path, "added_tokens.json"), language)
        ids = ids | {name: at for name, at in added.items() if at not in ids.values()}
    named = [settings.get(key) for key in ("pad_token", "word_delimiter_token")]
    blank, space = (each.get("content") if isinstance(each, dict) else each for each in named)
    return Listed(_names(ids), blank, space)


def _lines(text: str) -> list[str] | dict[str, int]:
    """A label on each line, perhaps with its id or, in SentencePiece's .vocab, its score."""
    lines = text.rstrip("\n").split("\n")
    if _SCORE.search(text):
        return [line.partition("\t")[0] for line in lines if line]
    numbered = [_NUMBERED.fullmatch(line) for line in lines if line.strip()]
    if numbered and all(numbered):
        return {each[1].strip(" \t") or " ": int(each[2]) for each in numbered if each}
    names = [line.strip(" \t") or line for line in lines]
    if odd := next((name for name in names if re.search(r"\S[ \t]+\S", name)), None):
        raise LmkitError(f"expected a label on each line, or on each with its id, not {odd!r:.40}")
    return names


def _json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise LmkitError(f"{path} is not JSON: {error}") from None


def _beside(path: Path, name: str) -> dict[str, Any]:
    found = _json(path.with_name(name)) if path.with_name(name).is_file() else {}
    return found if isinstance(found, dict) else {}


def _of_language(ids: Any, language: str) -> Any:
    return ids[language] if isinstance(ids, dict) and isinstance(ids.get(language), dict) else ids


def _names(given: Any) -> list[str]:
    if isinstance(given, Mapping):
        return _of_mapping(given)
    is_ordered = isinstance(given, Iterable) and not isinstance(given, (set, frozenset))
    names = list(given) if is_ordered else []
    if not names or not all(isinstance(name, str) for name in names):
        raise LmkitError(f"the labels must be strings, in the columns' order, not {given!r:.60}")
    return [name.encode(errors="replace").decode() for name in names]  # with no lone surrogate


def _of_mapping(given: Mapping[Any, Any]) -> list[str]:
    if isinstance(given.get("labels"), list):  # an alphabet.json
        return _names(given["labels"])
    if isinstance(given.get("model"), dict):
        return _of_tokenizer(given)
    if given and all(isinstance(each, Mapping) for each in given.values()):
        if len(given) > 1:
            raise LmkitError(
                f"the labels are of {len(given)} languages; give those of one, as in "
                f"vocab[{next(iter(given))!r}], or set target_lang in tokenizer_config.json"
            )
        return _names(*given.values())
    is_by_id = all(isinstance(key, Integral) for key in given)
    names = dict(given) if is_by_id else _inverse(given)
    if not all(0 <= at < 2 * len(names) + 8 for at in names):
        raise LmkitError(f"the labels' ids must count the columns from 0, not {given!r:.60}")
    # A column with no label writes nothing. Often it is the blank, and the letters count from 1.
    return _names([names.get(at, "") for at in range(max(names, default=-1) + 1)])


def _inverse(ids: Mapping[Any, Any]) -> dict[Any, Any]:
    if not all(isinstance(at, Integral) for at in ids.values()):
        raise LmkitError(f"expected labels and their ids, not {ids!r:.60}")
    return {at: name for name, at in ids.items()}


def _of_tokenizer(settings: Mapping[str, Any]) -> list[str]:
    """A tokenizer.json lists the pieces of a unigram model with scores, and others with ids."""
    try:
        pieces = settings["model"]["vocab"]
        if isinstance(pieces, list):
            pieces = {piece: at for at, (piece, _) in enumerate(pieces)}
        added = {each["content"]: each["id"] for each in settings.get("added_tokens", [])}
        return _names(pieces | added)
    except (KeyError, TypeError, ValueError):
        raise LmkitError("the tokenizer.json has no list of pieces, or is damaged") from None
