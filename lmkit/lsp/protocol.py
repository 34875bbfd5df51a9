"""The rules on the order of messages that pygls leaves to a server."""

from typing import Any

from lmkit.runtime.errors import needing

with needing("pygls", extra="lsp"):
    from lsprotocol import types as lsp
    from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    """A request out of turn gets an error. Such a notification is dropped, as is a stale change."""

    @property
    def exit_status(self) -> int:
        return 0 if self._shutdown else 1

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        refusal = self._refusal(method) if method not in (None, lsp.EXIT) else None
        if refusal and hasattr(message, "id"):
            self._send_response(message.id, error=refusal)
        elif not refusal and not (
            method == lsp.TEXT_DOCUMENT_DID_CHANGE and self._is_stale(message)
        ):
            super().handle_message(message)

    def _refusal(self, method: str | None) -> lsp.ResponseError | None:
        if self._shutdown:
            return lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, "lmkit is shutting down")
        if self._workspace is None and method != lsp.INITIALIZE:
            return lsp.ResponseError(lsp.ErrorCodes.ServerNotInitialized, "send initialize first")
        return None

    def _is_stale(self, change: lsp.DidChangeTextDocumentNotification) -> bool:
        """Whether its text is closed, or has a later version already."""
        changed = change.params.text_document
        version = self.workspace.get_text_document(changed.uri).version
        return version is None or changed.version < version
