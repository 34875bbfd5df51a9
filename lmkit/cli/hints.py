"""Notices for commands that are valid, and yet probably not what was meant."""

import os
from collections.abc import Sequence

from lmkit.runtime import files
from lmkit.runtime.progress import log


def notice_file(words: Sequence[str], remedy: str = "a file to read goes after -i") -> None:
    """Warn if a text starts with a file's name. One with no suffix may well be meant as a word."""
    name = words[0] if words else ""
    if "." in name and os.path.isfile(name):  # noqa: PTH113 (pathlib's raises for a long text)
        is_model = files.format_suffix(name) in (".lm", ".arpa")
        log.warning(f"{name} is taken as text; {'a model goes after -m' if is_model else remedy}.")
