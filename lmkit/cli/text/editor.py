"""The line editor of `lmkit type`."""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from lmkit.channel.corrector.corrector import Corrector
from lmkit.channel.corrector.decision import Edit
from lmkit.channel.keyboard.caret import FOLLOWERS, Offer
from lmkit.channel.keyboard.keyboard import Keyboard

HELP = "Tab or Alt-1..9: take a word   Ctrl-F: fix   Enter: finish the line   Ctrl-D: quit"
NOTHING = "(nothing)"
STYLE = Style.from_dict(
    {
        "bottom-toolbar": "noreverse",
        "wrong": "ansired underline",
        "word": "bold ansicyan",
        "fix": "ansigreen",
        "dim": "ansibrightblack",
    }
)


class Editor(Lexer):
    """Underlines what it would correct, and lists suggestions and corrections below the line."""

    def __init__(self, keyboard: Keyboard, corrector: Corrector, k: int) -> None:
        self.suggestions = lru_cache(64)(partial(keyboard.offer, k=k))
        self.corrections = lru_cache(64)(corrector.correct)
        self.corrections("Wram up teh kernels.")  # so that the first keystroke does not wait
        self.suggestions("and the ot")
        self.taken: tuple[Document, Offer] | None = None  # with the line just after it
        self.began = Document()  # the line just before the last run of typing
        keys = KeyBindings()
        is_taken = Condition(
            lambda: bool(self.taken and self.taken[0] == self.session.default_buffer.document)
        )
        for sign in FOLLOWERS.replace("\n", ""):
            keys.add(sign, filter=is_taken)(self._follow)
        keys.add("tab")(partial(self._take, 0))
        for place in range(min(k, 9)):
            keys.add("escape", str(place + 1))(partial(self._take, place))
        keys.add("c-f")(self._fix)
        self.session = PromptSession[str](
            "> ",
            lexer=self,
            key_bindings=keys,
            bottom_toolbar=self._toolbar,
            style=STYLE,
            output=create_output(sys.__stderr__),  # it draws with escape codes, and escapes words
        )
        self.session.default_buffer.on_text_changed += self._note_typing
        self.text = ""

    def lines(self) -> Iterator[str]:
        while True:
            self.began, self.text = Document(), ""
            try:
                yield self.session.prompt()
            except EOFError:
                return

    def _edits(self, document: Document) -> list[Edit]:
        """A word that is still being typed is not yet wrong."""
        edits = self.corrections(document.text).edits
        return [edit for edit in edits if edit.end != document.cursor_position]

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        """A missing word is marked at the letter that it belongs before."""
        spans = (range(each.start, max(each.end, each.start + 1)) for each in self._edits(document))
        wrong = {i for span in spans for i in span}

        def line(number: int) -> StyleAndTextTuples:
            start = document.translate_row_col_to_index(number, 0)
            letters = enumerate(document.lines[number], start)
            return [("class:wrong" if i in wrong else "", letter) for i, letter in letters]

        return line

    def _toolbar(self) -> StyleAndTextTuples:
        document = self.session.default_buffer.document
        parts: StyleAndTextTuples = []
        for place, guess in enumerate(self._offers(document), 1):
            parts += [("class:dim", f"{place} "), ("class:word", guess.text)]
            parts.append(("class:dim", f" {guess.probability:.0%}   "))
        parts.append(("", "\n"))
        for edit in self._edits(document):
            old, new = (each.strip() or NOTHING for each in (edit.original, edit.replacement))
            parts += [("class:wrong", old), ("class:fix", f" → {new}   ")]
        return [*parts, ("class:dim", f"\n{HELP}")]

    def _note_typing(self, buffer: Buffer) -> None:
        """A run of typing lasts as long as the text after the cursor is left alone."""
        if (after := buffer.document.text_after_cursor) != self.began.text_after_cursor:
            self.began = Document(self.text, len(self.text.removesuffix(after)))
        self.text = buffer.text

    def _offers(self, document: Document) -> list[Offer]:
        before, after = document.text_before_cursor, document.text_after_cursor
        began = self.began if after == self.began.text_after_cursor else document
        return self.suggestions(before, after, began=began.text_before_cursor)

    def _take(self, place: int, event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        for offer in self._offers(buffer.document)[place : place + 1]:
            buffer.delete(len(offer.rest))
            buffer.delete_before_cursor(len(offer.begun))
            buffer.insert_text(offer.insertion)
            self.taken = buffer.document, offer

    def _follow(self, event: KeyPressEvent) -> None:
        """A sign that is typed right after a suggestion goes before its space."""
        assert self.taken
        buffer, key, offer = event.current_buffer, event.data, self.taken[1]
        text = offer.then.get(key, key)
        if key in offer.then:
            buffer.delete_before_cursor()
            if offer.rest.endswith(" ") and not text.endswith(" "):
                buffer.insert_text(" ", move_cursor=False)
        buffer.insert_text(text)
        self.taken = (buffer.document, offer) if text != key else None

    def _fix(self, event: KeyPressEvent) -> None:
        event.current_buffer.document = Document(self.corrections(event.current_buffer.text).text)
