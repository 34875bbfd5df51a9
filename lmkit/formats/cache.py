"""Keeps what takes seconds to make from lmkit's own data, and makes it anew if it is damaged."""

from collections.abc import Callable
from typing import TypeVar

from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.runtime import files, provenance
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

Kept = TypeVar("Kept")

RECIPE = 8  # raise it when anything cached would come out otherwise, as when corpora/ changes


def shipped(name: str) -> Contents:
    """The arrays of a compressed file of `corpora/`."""
    with files.reading(path := files.shipped(name)) as file:
        return model_file.parse(file.read(), path)


def cached(
    name: str, what: str, make: Callable[[], Contents], use: Callable[[Contents], Kept]
) -> Kept:
    path = files.cache_folder() / f"{name}-{RECIPE}.lm"
    try:
        with provenance.tracking(), files.reading(path) as file:  # it is no source of the user's
            return use(model_file.parse(files.contents(file, model_file.extent), path))
    except (LmkitError, ValueError, KeyError):
        log.info("Preparing %s (only the first time)...", what)
    contents = make()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        model_file.write(path, contents)
    except (OSError, LmkitError) as error:
        log.warning("It could not be kept (%s); set LMKIT_CACHE to a writable folder.", error)
    return use(contents)
