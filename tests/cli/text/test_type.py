import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from typing_places import SENTENCES, assert_kept, places, traps

import lmkit
from lmkit.channel.corrector.decision import Correction, Edit
from lmkit.cli.text.editor import Editor

FIX, QUIT, ALT, LEFT, RIGHT, ERASE = "\x06", "\x04", "\x1b", "\x02", "\x1b[C", "\x7f"


@pytest.fixture
def terminal():
    model = lmkit.load()
    with create_pipe_input() as pipe, create_app_session(input=pipe):
        yield pipe, Editor(lmkit.Keyboard(model), lmkit.Corrector(model), 3)


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        ("how can I pho\t\r", ["how can I phone "]),
        (f"how can I pho{ALT}2\r", ["how can I phones "]),
        ("Hello.\t\r", ["Hello. I "]),
        ("can you hel\t?! Yes , no\r", ["can you help?! Yes , no"]),
        ("I don't go" + LEFT * 6 + "\t\r", ["I don't go"]),
        ("My moth\t's wel\t-known\r", ["My mother's well-known"]),
        ("it is wel now" + LEFT * 4 + "\t-known\r", ["it is well-known now"]),
        (f"see you tomorow{LEFT * 2}r\t\r", ["see you tomorrow "]),
        (f"call us in{LEFT * 2}agax{ERASE}{LEFT}{RIGHT}\t\r", ["call us again in"]),
        (f"I realy like it{FIX}!\rteh end\r", ["I really like it!", "teh end"]),
    ],
)
def test_keys(terminal, keys, lines):
    pipe, editor = terminal
    pipe.send_text(keys + QUIT)
    assert list(editor.lines()) == lines


def test_tab_loses_no_word(terminal):
    pipe, editor = terminal
    cases = [*traps(), *list(places(SENTENCES[:4]))[::13]]
    keys = (f"{before}{after}{LEFT * len(after)}{typed}\t\r" for before, after, typed in cases)
    pipe.send_text("".join(keys) + QUIT)
    for (before, after, _), line in zip(cases, editor.lines(), strict=True):
        assert_kept(before, after, line)


def test_a_missing_word_and_an_extra_one_are_shown(terminal):
    _, editor = terminal
    edits = [Edit(0, 3, "It ", "", 0.9), Edit(10, 10, "", "be ", 0.9)]
    editor.corrections = lambda _: Correction("It can be kept", edits, [])
    editor.session.default_buffer.reset(document := Document("It It can kept"))
    assert "".join(letter for style, letter in editor.lex_document(document)(0) if style) == "It k"
    assert "It → (nothing)   (nothing) → be" in "".join(text for _, text in editor._toolbar())


def test_a_word_is_underlined_once_it_is_finished(terminal):
    _, editor = terminal
    for text, underlined in ("I realy", ""), ("I realy like", "realy"):
        letters = editor.lex_document(Document(text))(0)
        assert "".join(letter for style, letter in letters if style) == underlined
