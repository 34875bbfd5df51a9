"""Turns the messages of the Language Server Protocol into calls on a `Buffer`, and back."""

import asyncio
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lmkit.lsp.protocol import Protocol
from lmkit.proofing import folders, foreign, report
from lmkit.proofing.buffer import Buffer, Workspace
from lmkit.proofing.documents import line_around
from lmkit.proofing.formats import format_of, format_of_language
from lmkit.proofing.settings import Settings, add_word
from lmkit.runtime.errors import LmkitError, needing

with needing("pygls", extra="lsp"):
    from lsprotocol import types as lsp
    from pygls.capabilities import get_capability
    from pygls.lsp.server import LanguageServer
    from pygls.uris import to_fs_path
    from pygls.workspace import TextDocument

ADD_WORD = "lmkit.addWord"
PAUSE = 0.02  # seconds, in which keys that come together are gathered
FIX = lsp.CodeActionKind.QuickFix


class Server(LanguageServer):
    """Asks for whole texts. To apply changes, pygls would end lines at form feeds and U+2028."""

    protocol: Protocol

    def __init__(self, make: Callable[..., Any], strict: bool, severity: str | None = None) -> None:
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("lmkit", metadata.version("lmkit"), whole, protocol_cls=Protocol)
        self.make, self.strict, self.severity = make, strict, severity
        self.projects: dict[Path | None, Workspace] = {}
        self.buffers: dict[str, Buffer] = {}
        self.versions: dict[str, int | None] = {}  # of the open texts, as they were last checked
        self.last_error = ""  # which is not shown twice
        self.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_opened)
        self.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(_saved)
        self.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
        self.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([FIX]))(_actions)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION)(_completions)
        self.command(ADD_WORD)(_add_word)

    def serve(self) -> int:
        """Until the editor leaves. Gives the exit status."""
        for number in signal.SIGINT, signal.SIGTERM:  # an orderly exit would wait for more input
            signal.signal(number, signal.SIG_DFL)
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # for pygls to close
            self.start_io(stdout=output)
        return self.protocol.exit_status

    @property
    def folder(self) -> Path:
        return Path(self.workspace.root_path or Path.cwd())

    def path(self, uri: str) -> Path:
        """A text that has no file counts as one in the editor's folder."""
        return Path(to_fs_path(uri) or self.folder / quote(uri, safe="")[-100:])

    def check(self, uri: str) -> None:
        """The whole of a text, and of the project's other open texts if its settings are new."""
        with self.publishing(uri):
            path, document = self.path(uri), self.workspace.get_text_document(uri)
            settings = Settings.of(path.parent)
            if settings.root not in self.projects:
                self.projects[settings.root] = Workspace(self.make, settings)
            workspace = self.projects[settings.root]
            is_new = workspace.update(settings)
            format, belongs = _format(document, path), self._belongs(uri, settings)
            self.buffers[uri] = Buffer(workspace, path, document.source, format, belongs)
            if is_new:
                self.check_others(workspace, uri)

    def check_others(self, workspace: Workspace, uri: str) -> None:
        for other, buffer in list(self.buffers.items()):
            if other != uri and buffer.workspace is workspace:
                self.check(other)

    def _belongs(self, uri: str, settings: Settings) -> bool:
        """As for `check`. A text with no file is the user's own, and so is a commit's message."""
        path = self.path(uri)
        if not to_fs_path(uri) or ".git" in path.parts:
            return True
        if not path.exists():
            return not settings.excludes(path)
        return bool(folders.belonging([path.resolve()], self.folder.resolve()))

    def current(self, uri: str) -> Buffer | None:
        """The buffer, with the edits that have come since it was last looked at."""
        buffer, document = self.buffers.get(uri), self.workspace.get_text_document(uri)
        if buffer and (self.versions[uri], buffer.text) != (document.version, document.source):
            with self.publishing(uri):
                buffer.edit(document.source)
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
                self.show(error)
        self.versions[uri] = version = self.workspace.get_text_document(uri).version
        found = [diagnostic for _, diagnostic in self.diagnostics(self.buffers.get(uri))]
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, version))

    def show(self, error: LmkitError) -> None:
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, f"lmkit: {error}"))

    def diagnostics(self, buffer: Buffer | None) -> Iterator[tuple[report.Problem, lsp.Diagnostic]]:
        if not buffer:
            return
        text, name = buffer.text, self.severity or buffer.workspace.project.settings.severity
        severity = lsp.DiagnosticSeverity[name.title()]
        milder = max(severity, lsp.DiagnosticSeverity.Information)
        for line, start, problem in report.located(text, buffer.problems(self.strict)):
            level = severity if problem.kind == report.MISSPELLED else milder
            before = text[start if line else 0 : problem.start]  # an editor counts a BOM
            span = self.span(line, before, problem.word)
            diagnostic = lsp.Diagnostic(span, problem.message, level, problem.kind, source="lmkit")
            yield problem, diagnostic

    def edit(self, uri: str, span: lsp.Range, text: str) -> lsp.WorkspaceEdit:
        """With the version, if the editor takes one: it then refuses the edit for a later text."""
        change = lsp.TextEdit(span, text)
        if not get_capability(
            self.client_capabilities, "workspace.workspace_edit.document_changes"
        ):
            return lsp.WorkspaceEdit({uri: [change]})
        document = lsp.OptionalVersionedTextDocumentIdentifier(uri, self.versions[uri])
        return lsp.WorkspaceEdit(document_changes=[lsp.TextDocumentEdit(document, [change])])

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


def _format(document: TextDocument, path: Path) -> str | None:
    """A file's name comes first, as for `check`. Editors call any file that they do not know text."""
    said = format_of_language(document.language_id or "")
    if not to_fs_path(document.uri):
        return said
    return format_of(path, document.source) or (None if path.suffix and said == "text" else said)


def _opened(ls: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    ls.check(params.text_document.uri)
    if (buffer := ls.buffers.get(params.text_document.uri)) and buffer.is_foreign:
        notice = foreign.notice(buffer.prose, buffer.evidence.corrector.languages)
        message = f"lmkit: {buffer.path.name} is {notice}"
        ls.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, message))


def _saved(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    if params.text_document.uri in ls.versions:
        ls.check(params.text_document.uri)


async def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(PAUSE)
    ls.current(params.text_document.uri)


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    with ls.publishing(uri):
        ls.buffers.pop(uri, None)
        for workspace in list(ls.projects.values()):
            if workspace.close(ls.path(uri)):
                ls.check_others(workspace, uri)
    del ls.versions[uri]


def _actions(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    if only and FIX not in only and lsp.CodeActionKind.Empty not in only:
        return []
    actions = []
    for problem, diagnostic in ls.diagnostics(ls.current(uri)):
        if diagnostic.range.end < params.range.start or params.range.end < diagnostic.range.start:
            continue
        for rank, text in enumerate(problem.suggestions):
            edit = ls.edit(uri, diagnostic.range, text)
            title = f'Change to "{text.strip()}"' if text else f'Remove "{problem.word.strip()}"'
            actions.append(lsp.CodeAction(title, FIX, [diagnostic], not rank, edit=edit))
        if problem.may_be_accepted:
            title = f'Add "{problem.word}" to the project\'s words'
            command = lsp.Command(title=title, command=ADD_WORD, arguments=[uri, problem.word])
            actions.append(lsp.CodeAction(title, FIX, [diagnostic], command=command))
    return actions


def _add_word(ls: Server, uri: str, word: str) -> None:
    """Outside any project, settings are created: in the editor's folder, if the file is in that."""
    folder, root = ls.path(uri).parent, ls.workspace.root_path
    try:
        add_word(word, folder, Path(root) if root and folder.is_relative_to(root) else folder)
    except LmkitError as error:
        ls.show(error)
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
