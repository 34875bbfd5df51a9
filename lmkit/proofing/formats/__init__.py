"""The prose of each format of file: `prose_of(text, format_of(path, text))`.

There is a module for each format, imported when it is first needed, since each loads a parser.
"""

from importlib import import_module
from os import PathLike
from pathlib import PurePath

from lmkit.proofing.formats.compounds import with_compounds_apart
from lmkit.proofing.formats.detection import detect, format_of_language
from lmkit.proofing.formats.languages import LANGUAGES
from lmkit.text.prose.mask import Prose

__all__ = ["FORMATS", "format_of", "format_of_language", "prose_of"]

_READERS = {
    "text": ("lmkit.text.prose.plain", "plain_prose"),
    "markdown": ("lmkit.text.prose.markdown", "markdown_prose"),
    "rst": ("lmkit.proofing.formats.rst", "rst_prose"),
    "latex": ("lmkit.proofing.formats.latex", "latex_prose"),
    "html": ("lmkit.text.prose.html", "html_prose"),
    "asciidoc": ("lmkit.proofing.formats.asciidoc", "asciidoc_prose"),
    "notebook": ("lmkit.proofing.formats.notebook", "notebook_prose"),
    "gitcommit": ("lmkit.proofing.formats.git", "git_prose"),
}
FORMATS = (*_READERS, *LANGUAGES)


def prose_of(text: str, format: str) -> Prose:
    """The prose of a text in one of the `FORMATS`."""
    if format in LANGUAGES:
        from lmkit.proofing.formats.source import source_prose

        return with_compounds_apart(text, source_prose(text, format))
    if format not in _READERS:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    module, reader = _READERS[format]
    return with_compounds_apart(text, getattr(import_module(module), reader)(text))


def format_of(path: str | PathLike[str], text: str) -> str | None:
    """A file's format, or None if it is not understood or holds no prose."""
    return detect(PurePath(path), text)
