import shutil

import pytest
from prose_checks import change_by_rewriting, locked_words, sketch

CASES = [
    ("= Title\n:teh: teh\n\nOne\ntwo.\n\n* a b\n** c\n\n. d", "Title | One two. | a b | c | d"),
    ("Title\n-----\n\nText\n\n----\nteh\n\nteh\n----\nMore", "Title | Text | More"),
    ("\"A\" title\n---------\n\nA ``quote''.\n\nThe `teh`.", "\"A\" title | A quote''. | The @."),
    ("[source,c]\n.A title\nteh teh\n\n  teh\n\n// teh\nText", "A title | Text"),
    ("[NOTE]\n====\nOne\n====\n\n[plantuml]\n--\nteh\n\nteh\n--\n\nTIP: Two", "One | Two"),
    ("A `teh`, +teh+, {teh}, <<teh>>, kbd:[teh] and *so* _on_.", "A @, @, @, @, @ and so on ."),
    (
        "See link:teh.html[the page] or [.teh]#this#.\n\nimage::teh.png[teh]",
        "See the page or this .",
    ),
    ("term::\n  Its text.\n\n|===\n|a b |c\n|===", "term | Its text. | a b | c"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_what_is_shown(text, expected):
    assert sketch(text, "asciidoc") == expected
    assert sketch("\ufeff" + text.replace("\n", "\r\n"), "asciidoc") == expected


def test_what_is_locked():
    text = "== Title\n\nterm:: Free.\n\n|===\n|cell\n|===\n\nOdd ` sign\n\nFree."
    assert locked_words(text, "asciidoc") == "Title term cell Odd sign"


@pytest.mark.skipif(not shutil.which("asciidoctor"), reason="needs asciidoctor")
def test_rewriting_keeps_the_structure():
    assert change_by_rewriting("\n\n".join(text for text, _ in CASES), "asciidoc") is None
