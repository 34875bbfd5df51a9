"""What a file means to a program, by parsers other than those that find its prose.

`structure` must be the same before and after a correction. `rewritten` makes the worst one: it
changes every word that lmkit may change. To try that on files:

    python -m scripts.benchmarks.structure FOLDER...

AsciiDoc needs `asciidoctor` on the path. A language that Pygments reads for lmkit gets a second
opinion only if its `tree-sitter-` package is installed; YAML and TOML always do.
"""

import ast
import doctest
import json
import random
import re
import subprocess
import sys
import tomllib
import warnings
from collections.abc import Iterator
from importlib import import_module, util
from pathlib import Path
from typing import Any, ClassVar

import html5lib
import tree_sitter
import yaml
from docutils import core, nodes
from docutils.parsers import rst
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from pygments import lexers, token
from pylatexenc import latexwalker

from lmkit.proofing.formats import format_of, prose_of
from lmkit.proofing.formats.languages import LANGUAGES, Lexed
from lmkit.text.prose.mask import Prose

_WORD = re.compile(r"[^\W\d_]+")
_TEMPLATE_TAG = re.compile(r"\{% raw %\}.*?\{% endraw %\}|(\{%.*?%\}|\{\{.*?\}\})")
_COMPONENT = re.compile(r" *</?[A-Z][a-z]")
_SPHINX_PROSE = """seealso todo versionadded versionchanged versionremoved deprecated glossary only
    tabs tab group-tab tab-set tab-item hlist function class method attribute data exception module
    type macro member envvar option describe autoclass autofunction automethod""".split()
_LATEX_CODE = re.compile(
    r"\w*(?:ref|cite\w?|label|url)|input|include\w*|usepackage|documentclass|verb(?:atim)?"
    r"|(?:equation|align)\*?"
)


def rewritten(text: str, prose: Prose, seed: int = 0) -> str:
    """The text with a longer or shorter word for each one that is visible and not locked."""
    choose = random.Random(seed).choice
    locked = bytearray(len(text))
    for start, end in prose.locked:
        locked[start:end] = b"\1" * (end - start)
    parts, done = [], 0
    for word in _WORD.finditer(prose.text):
        if not any(locked[word.start() : word.end()]):
            parts += text[done : word.start()], choose(["qz", f"q{word[0]}qzq"])
            done = word.end()
    return "".join(parts) + text[done:]


def structure(text: str, format: str) -> list[Any]:
    """All of a file but the wording of its prose: its code, its elements and its links."""
    readers = {
        "markdown": _markdown,
        "rst": _rst,
        "latex": _latex,
        "html": _html,
        "python": _python,
        "asciidoc": _asciidoc,
        "notebook": _notebook,
        "gitcommit": _git,
        "yaml": _yaml,
        "toml": lambda text: tomllib.loads(text).items(),
    }
    text = text.removeprefix("\ufeff")
    if format == "text":
        return _WORD.split(text)
    if format in readers:
        return list(readers[format](text))
    has_grammar = isinstance(LANGUAGES[format], Lexed) and util.find_spec(f"tree_sitter_{format}")
    return list(_leaves(text, format) if has_grammar else _tokens(text, format))


def first_change(before: str, after: str, format: str) -> tuple[Any, Any] | None:
    """The first part of the structure that differs between two versions of a file."""
    old, new = ([*structure(text, format), "the end"] for text in (before, after))
    return next((pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]), None)


def _markdown(text: str) -> Iterator[Any]:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False)
    found: dict[str, Any] = {}
    blocks = parser.parse(text, found)
    anchors, targets = set(), set()
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if previous and previous.type == "heading_open":
            title = "".join(child.content for child in block.children or [])
            anchors.add("#" + re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))
        for each in block.children or [block]:
            content = "" if each.type in ("text", "image", "inline") else each.content
            if each.type == "html_block" and _COMPONENT.match(content):  # MDX has prose in it
                content = list(_html(content))
            targets.add(each.attrs.get("href"))
            yield each.type, each.tag, each.markup, each.info, each.attrs, content
    yield sorted(anchors & targets)
    yield {label: link["href"] for label, link in found.get("references", {}).items()}
    yield from _TEMPLATE_TAG.findall(text)


class _SphinxDirective(rst.Directive):
    """Keeps its first line as it is, and parses the rest."""

    has_content = True
    final_argument_whitespace = True
    optional_arguments = 1
    option_spec: ClassVar = {}

    def run(self) -> list[nodes.Node]:
        first = "" if self.name in ("seealso", "todo") else self.block_text.partition("\n")[0]
        node = nodes.container(first_line=first)
        self.state.nested_parse(self.content, self.content_offset, node)
        return [node]


def _rst(text: str) -> Iterator[Any]:
    text = re.sub(r"(?<=\.\. )(?:c|cpp|js|py):(?=\w+::)", "", text)  # Sphinx's domains
    for name in _SPHINX_PROSE:
        rst.directives.register_directive(name, _SphinxDirective)
    settings = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False}
    settings |= {"syntax_highlight": "none", "_disable_config": True}
    code = (nodes.FixedTextElement, nodes.literal, nodes.math, nodes.problematic, nodes.field_name)
    for node in core.publish_doctree(text, settings_overrides=settings).findall(nodes.Element):
        attributes = {key: value for key, value in node.attributes.items() if key != "name"}
        yield node.tagname, attributes, node.astext() if isinstance(node, code) else ""


def _latex(text: str) -> Iterator[Any]:
    def walk(node: Any) -> Iterator[Any]:
        name = getattr(node, "macroname", None) or getattr(node, "environmentname", "")
        if isinstance(node, latexwalker.LatexMathNode) or _LATEX_CODE.fullmatch(name):
            yield node.latex_verbatim()
        elif not isinstance(node, latexwalker.LatexCharsNode):
            yield type(node).__name__, name
            arguments = getattr(getattr(node, "nodeargd", None), "argnlist", [])
            for child in filter(None, [*arguments, *getattr(node, "nodelist", [])]):
                yield from walk(child)

    for node in latexwalker.LatexWalker(text).get_latex_nodes()[0]:
        yield from walk(node)


def _html(text: str) -> Iterator[Any]:
    for element in html5lib.parse(text, namespaceHTMLElements=False).iter():
        is_code = element.tag in ("script", "style", "pre", "code", "kbd", "textarea")
        yield element.tag, element.attrib, "".join(element.itertext()) if is_code else ""
    yield from _TEMPLATE_TAG.findall(text)


def _python(text: str) -> Iterator[Any]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for node in ast.walk(tree):
        has_docstring = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        if isinstance(node, has_docstring) and (docstring := ast.get_docstring(node, clean=False)):
            try:
                examples = doctest.DocTestParser().get_examples(docstring)
            except ValueError:  # badly indented, so it is never run
                examples = []
            yield from ((example.source, example.want) for example in examples)
            node.body[0] = ast.Pass()
    yield from ast.dump(tree, indent=0).split("\n")
    yield from re.findall(r"\A#!.*|# *(?:type:|noqa|pragma:).*", text)


def _asciidoc(text: str) -> Iterator[Any]:
    command = ["asciidoctor", "--safe-mode", "secure", "--out-file", "-", "--embedded", "-"]
    page = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return _html(page)


def _notebook(text: str) -> Iterator[Any]:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        source = "".join(cell.pop("source"))
        if cell["cell_type"] == "markdown":
            yield from _markdown(source)
        else:
            yield from _tokens(source, "python") if cell["cell_type"] == "code" else [source]
    yield notebook


def _git(text: str) -> Iterator[Any]:
    for command in (["interpret-trailers", "--parse"], ["patch-id"]):
        yield subprocess.run(["git", *command], input=text, capture_output=True, text=True).stdout


def _yaml(text: str) -> Iterator[Any]:
    try:
        yield from map(repr, yaml.parse(text))
    except yaml.YAMLError:  # a template
        yield from re.sub(r"(?<!\S)#.*", "", text).split("\n")


def _leaves(text: str, language: str) -> Iterator[Any]:
    """The text without what tree-sitter takes for comments."""
    package = import_module(f"tree_sitter_{language}")
    grammar = getattr(package, "language", None) or getattr(package, f"language_{language}")
    data, done = text.encode(), 0
    nodes = [tree_sitter.Parser(tree_sitter.Language(grammar())).parse(data).root_node]
    while nodes:
        node = nodes.pop()
        if "comment" in node.type or node.type in ("marginalia", "pod"):
            yield from data[done : node.start_byte].split()
            done = node.end_byte
        else:
            nodes += reversed(node.children)
    yield from data[done:].split()


def _tokens(text: str, language: str) -> Iterator[Any]:
    remarks = (token.Comment, token.Comment.Single, token.Comment.Multiline, token.String.Doc)
    for kind, value in lexers.get_lexer_by_name(language).get_tokens(text):
        if kind not in remarks and value.strip():
            yield kind, value


def main(folders: list[str]) -> int:
    read = changed = 0
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*.*")):
        text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        if text and (format := format_of(path, text)):
            read += 1
            if change := first_change(text, rewritten(text, prose_of(text, format)), format):
                changed += 1
                print(path, *(f"    {part!r:.300}" for part in change), sep="\n")
    print(f"{changed} of {read} files changed their structure")
    return int(changed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
