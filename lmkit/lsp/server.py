"""Turns the messages of the Language Server Protocol into calls on a `Buffer`, and back."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

from lmkit.proofing import report
from lmkit.proofing.buffer import Buffer, Workspace
from lmkit.proofing.documents import line_around
from lmkit.proofing.formats import FORMATS
from lmkit.proofing.settings import Settings, add_word
from lmkit.runtime.errors import LmkitError, needing

with needing("pygls", extra="lsp"):
    from lsprotocol import types as lsp
    from pygls.lsp.server import LanguageServer
    from pygls.uris import to_fs_path

ADD_WORD = "lmkit.addWord"
PAUSE = 0.02  # seconds, in which keys that come together are gathered


class Server(LanguageServer):
    """Asks for whole texts. To apply changes, pygls would end lines at form feeds and U+2028."""

    def __init__(self, make: Callable[[list[Any]], Any], strict: bool) -> None:
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("lmkit", metadata.version("lmkit"), text_document_sync_kind=whole)
        self.make, self.strict = make, strict
        self.projects: dict[Path | None, Workspace] = {}
        self.buffers: dict[str, Buffer] = {}
        self.last_error = ""  # which is not shown twice
        self.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_opened)
        self.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(_saved)
        self.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)(_actions)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION)(_completions)
        self.command(ADD_WORD)(_add_word)

    def path(self, uri: str) -> Path:
        """A text that has no file yet counts as one in the editor's folder."""
        return Path(to_fs_path(uri) or Path(self.workspace.root_path or Path.cwd(), "untitled"))

    def check(self, uri: str) -> None:
        with self.publishing(uri):
            path, document = self.path(uri), self.workspace.get_text_document(uri)
            settings = Settings.of(path.parent)
            if settings.root not in self.projects:
                self.projects[settings.root] = Workspace(self.make, settings)
            (workspace := self.projects[settings.root]).update(settings)
            language = document.language_id
            format = language if language in FORMATS and not path.suffix else None
            self.buffers[uri] = Buffer(workspace, path, document.source, format)

    def current(self, uri: str) -> Buffer | None:
        """The buffer, with the edits that have come since it was last looked at."""
        buffer = self.buffers.get(uri)
        if buffer and buffer.text != (text := self.workspace.get_text_document(uri).source):
            with self.publishing(uri):
                buffer.edit(text)
        return self.buffers.get(uri)

    @contextmanager
    def publishing(self, uri: str) -> Iterator[None]:
        """Send a text's diagnostics at the end. After an error it has none until it is saved."""
        try:
            yield
        except LmkitError as error:
            self.buffers.pop(uri, None)
            if self.last_error != str(error):
                self.last_error = str(error)
                self.window_show_message(
                    lsp.ShowMessageParams(lsp.MessageType.Error, f"lmkit: {error}")
                )
        found = [diagnostic for _, diagnostic in self.diagnostics(self.buffers.get(uri))]
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found))

    def diagnostics(self, buffer: Buffer | None) -> Iterator[tuple[report.Problem, lsp.Diagnostic]]:
        if not buffer:
            return
        text, severity = buffer.text, lsp.DiagnosticSeverity
        for line, start, problem in report.located(text, buffer.problems(self.strict)):
            level = severity.Warning if problem.kind == report.MISSPELLED else severity.Information
            before = text[start if line else 0 : problem.start]  # an editor counts a BOM
            span = self.span(line, before, problem.word)
            diagnostic = lsp.Diagnostic(span, problem.message, level, problem.kind, source="lmkit")
            yield problem, diagnostic

    def span(self, line: int, before: str, text: str) -> lsp.Range:
        """In the units that the editor counts in, which are mostly those of UTF-16."""
        units = self.workspace.position_codec.client_num_units
        start = units(before)
        return lsp.Range(lsp.Position(line, start), lsp.Position(line, start + units(text)))

    def offset(self, text: str, position: lsp.Position) -> int:
        ends = islice(re.finditer(r"\A|\r\n?|\n", text), position.line, None)
        start = next((end.end() for end in ends), len(text))
        line = text[start : line_around(text, start, len(text))[1]] + "\n"
        codec = self.workspace.position_codec
        place = codec.position_from_client_units([line], lsp.Position(0, position.character))
        return start + min(place.character, len(line) - 1)


def _opened(ls: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    ls.check(params.text_document.uri)


def _saved(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    ls.check(params.text_document.uri)


async def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(PAUSE)
    ls.current(params.text_document.uri)


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    with ls.publishing(params.text_document.uri):
        ls.buffers.pop(params.text_document.uri, None)


def _actions(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    uri, fix = params.text_document.uri, lsp.CodeActionKind.QuickFix
    actions = []
    for problem, diagnostic in ls.diagnostics(ls.current(uri)):
        if diagnostic.range.end < params.range.start or params.range.end < diagnostic.range.start:
            continue
        for rank, text in enumerate(problem.suggestions):
            edit = lsp.WorkspaceEdit({uri: [lsp.TextEdit(diagnostic.range, text)]})
            actions.append(
                lsp.CodeAction(f'Change to "{text}"', fix, [diagnostic], not rank, edit=edit)
            )
        if " " not in problem.word:
            title = f'Add "{problem.word}" to the project\'s words'
            command = lsp.Command(title=title, command=ADD_WORD, arguments=[uri, problem.word])
            actions.append(lsp.CodeAction(title, fix, [diagnostic], command=command))
    return actions


def _add_word(ls: Server, uri: str, word: str) -> None:
    """Outside any project, settings are created: in the editor's folder, if the file is in that."""
    folder, root = ls.path(uri).parent, ls.workspace.root_path
    with ls.publishing(uri):
        add_word(word, folder, Path(root) if root and folder.is_relative_to(root) else folder)
    for each in list(ls.buffers):
        ls.check(each)


def _completions(ls: Server, params: lsp.CompletionParams) -> lsp.CompletionList:
    items = []
    if buffer := ls.current(params.text_document.uri):
        caret = ls.offset(buffer.text, params.position)
        before = buffer.text[line_around(buffer.text, caret, caret)[0] : caret]
        for rank, offer in enumerate(buffer.offers(caret)):
            replaced = offer.begun + offer.rest
            span = ls.span(params.position.line, before.removesuffix(offer.begun), replaced)
            item = lsp.CompletionItem(offer.text, kind=lsp.CompletionItemKind.Text)
            item.text_edit = lsp.TextEdit(span, offer.insertion)
            item.sort_text = str(rank)
            item.filter_text = offer.begun or None  # or the editor would drop what corrects a typo
            items.append(item)
    return lsp.CompletionList(is_incomplete=True, items=items)
