"""The prose of each format of file: `prose_of(text, format_of(path, text))`.

There is a module for each format, imported when it is first needed, since each loads a parser.
"""

from importlib import import_module
from os import PathLike
from pathlib import PurePath

from lmkit.proofing.formats.detection import detect
from lmkit.proofing.formats.languages import LANGUAGES
from lmkit.text.prose.mask import Prose

_READERS = {
    "text": ("lmkit.text.prose.plain", "plain_prose"),
    "markdown": ("lmkit.text.prose.markdown", "markdown_prose"),
    "rst": ("lmkit.proofing.formats.rst", "rst_prose"),
    "latex": ("lmkit.proofing.formats.latex", "latex_prose"),
    "html": ("lmkit.proofing.formats.html", "html_prose"),
}
FORMATS = (*_READERS, *LANGUAGES)
# The ids of the Language Server Protocol, and of editors, that are not the name of their format.
_LANGUAGE_IDS = {
    "text": "plaintext",
    "markdown": "mdx quarto rmd",
    "rst": "restructuredtext",
    "latex": "tex plaintex",
    "html": "xhtml",
    "javascript": "javascriptreact",
    "tsx": "typescriptreact",
    "cpp": "cuda-cpp",
    "csharp": "cs",
    "shell": "shellscript sh bash",
}


def prose_of(text: str, format: str) -> Prose:
    """The prose of a text in one of the `FORMATS`."""
    if format in LANGUAGES:
        from lmkit.proofing.formats.source import source_prose

        return source_prose(text, format)
    if format not in _READERS:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    module, reader = _READERS[format]
    return getattr(import_module(module), reader)(text)


def format_of(path: str | PathLike[str], text: str) -> str | None:
    """A file's format, or None if it is not understood or holds no prose."""
    return detect(PurePath(path), text)


def format_of_language(language_id: str) -> str | None:
    """The format of a text that an editor says is in this language, or None if it has no reader."""
    name = language_id.lower()
    known = (format for format, ids in _LANGUAGE_IDS.items() if name in ids.split())
    return name if name in FORMATS else next(known, None)
