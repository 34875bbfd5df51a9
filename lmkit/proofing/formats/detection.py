"""Tells a file's format from its name and, where the name says little, from its text."""

import re
from pathlib import PurePath

from lmkit.proofing.formats.languages import LANGUAGES
from lmkit.text.prose.code import is_code

_FILES = {
    "markdown": ".md .markdown .mdown .mkd .mdx .qmd .rmd",
    "rst": ".rst .rest",
    "asciidoc": ".adoc .asciidoc",
    "latex": ".tex .ltx",
    "html": ".html .htm .xhtml",
    "notebook": ".ipynb",
    "gitcommit": "commit_editmsg merge_msg squash_msg tag_editmsg notes_editmsg edit_description",
    **{name: language.files for name, language in LANGUAGES.items()},
}
_BY_NAME = {each: format for format, files in _FILES.items() for each in files.split()}
# The ids of the Language Server Protocol, editors and kernels that are not their format's name.
_LANGUAGE_IDS = {
    "text": "text plaintext",
    "markdown": "mdx quarto rmd",
    "rst": "restructuredtext",
    "latex": "tex plaintex",
    "html": "xhtml",
    "gitcommit": "git-commit scminput",
    "javascript": "javascriptreact",
    "tsx": "typescriptreact",
    "cpp": "c++ cuda-cpp",
    "csharp": "c# cs",
    "shell": "shellscript sh bash",
    "elisp": "emacs-lisp",
    "makefile": "make",
    "objective-c": "objc objective-cpp",
    "powershell": "ps1",
    "protobuf": "proto",
    "yaml": "dockercompose",
}
_BY_LANGUAGE = {
    **{format: format for format in _FILES},
    **{each: format for format, ids in _LANGUAGE_IDS.items() for each in ids.split()},
}
_TEXT = ".txt", ".text"
_INTERPRETERS = {"node": "javascript", "sh": "shell", "Rscript": "r"}
_SHEBANG = re.compile(
    r"#!.*?[/ ](?:ba|da|k)?(python|node|ruby|sh|perl|php|lua|Rscript)[\d.]*(?:\s|\Z)"
)
_DOCUMENT = re.compile(
    r"(?:readme|changelog|changes|news|history|contributing|install|todo|faq|notice|hacking"
    r"|licen[cs]e|copying|security|upgrading|release[-_]?notes)(?:-\w+)?"
)
_FOR_PROGRAMS = re.compile(
    r"(?:.*[-_.])?(?:requirements|constraints)(?:[-_.].*)?"
    r"|cmakecache|robots|(?:app-)?ads|runtime|sources|top_level|entry_points|conanfile"
)
_RST_MARKUP = re.compile(r"^\.\. (?:[\w:-]+::|_.+:)", re.MULTILINE)
_WORD = re.compile(r"""["“‘'(*_`]*+[^\W\d_]++(?:[-'’—][^\W\d_]++)*+[^\w=/<>]*+""")
_RECORD = re.compile(
    r"\W?\d+[-/:.]\d+[-/:.]\d+\S*[ T]\d\d:\d\d|\w{3} +\d+ \d\d:\d\d:|\W?[A-Z]{4,8}[\]:]"
)
_SEPARATORS = [re.compile(pattern) for pattern in (r"\t", r"\|", r";(?=\S)", r",(?=\S)")]
_SAMPLE = 20_000  # characters


def format_of_language(language_id: str) -> str | None:
    """The format of a text that an editor says is in this language, or None if it has no reader."""
    return _BY_LANGUAGE.get(language_id.lower())


def has_prose_name(path: PurePath) -> bool:
    """Whether the name alone promises prose, so that it is a fault if the file is not text."""
    suffix, name = path.suffix.lower(), path.name.lower()
    return bool(_by_name(path) or (suffix in _TEXT if suffix else _DOCUMENT.fullmatch(name)))


def _by_name(path: PurePath) -> str | None:
    return _BY_NAME.get(path.name.lower()) or _BY_NAME.get(path.suffix.lower())


def detect(path: PurePath, text: str) -> str | None:
    if format := _by_name(path):
        return format
    suffix, stem = path.suffix.lower(), path.stem.lower()
    sample = text[:_SAMPLE].removeprefix("\ufeff")
    if not suffix and (script := _SHEBANG.match(sample)):
        return _INTERPRETERS.get(script[1], script[1])
    if suffix not in ("", *_TEXT) or sample.startswith("#!"):
        return None
    if not _DOCUMENT.fullmatch(stem):
        is_for_programs = _FOR_PROGRAMS.fullmatch(stem) or path.parent.name == "requirements"
        if not suffix or is_for_programs or not is_prose(sample):
            return None
    return "rst" if _RST_MARKUP.search(sample) else "text"


def is_prose(text: str) -> bool:
    """Prose is mostly words, several to a line, in lines that are not records or statements."""
    lines = [line.strip() for line in text[:_SAMPLE].splitlines() if any(map(str.isalnum, line))]
    if _is_table(lines[:50]):
        return False
    chunks = [chunk for line in lines for chunk in line.split()]
    words = sum(_WORD.fullmatch(chunk) is not None for chunk in chunks)
    data = sum(bool(_RECORD.match(line)) or is_code(line) or " " not in line for line in lines)
    return 2 * data <= len(lines) and words >= 0.6 * len(chunks) and words >= 2 * len(lines)


def _is_table(lines: list[str]) -> bool:
    """Whether each line has as many of one separator. In prose, a space follows a comma."""
    for separator in _SEPARATORS:
        counts = {len(separator.findall(line)) for line in lines}
        if len(lines) >= 2 and len(counts) == 1 and counts != {0}:
            return True
    return False
