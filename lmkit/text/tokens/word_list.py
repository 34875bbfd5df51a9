"""Lists of words: those that ship with lmkit, and users' own."""

import re
from collections.abc import Callable
from functools import cache

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.text.tokens.hunspell import Hunspell


def shipped_lines(name: str) -> list[str]:
    """The lines of a file of `corpora/`, without blank ones and comments."""
    text = decoding.read_text(files.shipped(name))
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def offensive() -> Callable[[str], object]:
    """A test of whether a folded word is an obscenity or a slur."""
    return re.compile(f"(?:{'|'.join(shipped_lines('english-offensive.txt'))})(?:'?s)?").fullmatch


def read_phrases(path: Location, encoding: str | None = None) -> list[str]:
    """A user's list: entries between lines, tabs, commas or semicolons, with # before a comment."""
    text = re.sub(r"(?m)(?:^|\s)#.*", "", decoding.read_text(path, encoding))
    return [" ".join(words) for entry in re.split(r'[\n\t,;"]', text) if (words := entry.split())]


def read_words(path: Location, encoding: str | None = None) -> list[str]:
    return " ".join(read_phrases(path, encoding)).split()


def read_own_words(path: Location, encoding: str | None = None) -> list[str | Hunspell]:
    """What `words=` takes: a list's words, or the Hunspell dictionary of a `.dic` and its `.aff`."""
    file = files.expand(path)
    if file.suffix in (".dic", ".aff") and file.with_suffix(".aff").is_file():
        return [Hunspell(file)]
    words = read_words(path, encoding)
    if file.suffix == ".dic" and words and words[0].isdecimal() and "/" in "".join(words):
        raise LmkitError(f"{path} is a Hunspell dictionary, and needs its .aff file beside it")
    return [*words]
