import random
import re

import pytest
from prose_checks import change_by_rewriting, locked_words, sketch

from lmkit.proofing.formats import prose_of

GRID = "+-----+--------+\n| one | ``c``  |\n| two | three  |\n+-----+--------+\n"
CASES = {
    "rst": [
        ("Title\n=====\n\nOne\ntwo.\n\n- a b\n\n  1. c", "Title | One two. | a b | c"),
        ("Run::\n\n    mkdir build\n\n    Not prose.\n\nThen ::\n\n\tteh", "Run: | Then"),
        (".. code-block:: python\n\n   import os, sys\n\n.. toctree::\n\n   teh\n\nA", "A"),
        (".. note:: One\n   two.\n\n   .. code:: c\n\n      teh\n\n   Three.", "One two. | Three."),
        (".. figure:: teh.png\n   :alt: teh\n\n   A caption.", "A caption."),
        (".. versionadded:: 2.0\n   The option.", "The option."),
        (".. teh\n   teh\n\n.. _teh: http://teh\n.. |teh| replace:: teh\n\n__ teh\n\nA", "A"),
        ("A ``teh``, :py:func:`teh`, `teh`, |teh| and *so* [1]_.", "A @, @, @, @ and so ."),
        ("Two ``Vec``\\ s, un\\ *believ*\\ able, *args", "Two @, @, @"),
        ("See `the\npage <http://teh>`__ or http://a.org/b_\\(teh\\).", "See the page or @."),
        (">>> teh\nteh\n\n:param teh: A name.\n:type teh: str", "A name."),
        ("PEP: 1\nTitle: Teh\nStatus: Teh\n\nText", "Text"),
        ("Type:\n\n  rm -rf tmp\n\nHe said:\n\n  It is so.", "Type: | He said: | It is so."),
        ("-\tone\ttwo\n\n\tthree 😀 four", "one two | three 😀 four"),
        (":slug: teh\n:tags: one two\n\nText", "one two | Text"),
        ("Quoted::\n\n- teh\n- teh\n\n* One\n  two\n* Three", "Quoted: | One two | Three"),
        (GRID, "one | @ | two | three"),
    ],
    "latex": [
        ("\\section{Title}\\label{teh}\nOne\ntwo.\n\nThree", "Title | One two. | Three"),
        ("It is \\emph{so}, {\\bf very} \\texttt{teh}.", "It is so , very @."),
        ("caf\\'e na\\\"{\\i}ve gar\\c con hy\\-phen un\\emph{believ}able", "@ @ @ @ @"),
        ("See~\\ref{teh} and \\cite[p.~3]{teh}, 5\\% % teh\nmore", "See @ and , @ more"),
        ("If $ab \\text{ if $bc$ }$ or \\(ab\\) \\[ ab \\] then", "If @ or @ | then"),
        ("A \\begin{gather*} ab \\end{gather*} B", "A | B"),
        ("A \\begin{verbatim}\n$ teh %\n\\end{verbatim} B \\verb|$teh| C", "A | B @ C"),
        ("See \\url{a/teh} or \\href{a/teh}{the page}.", "See @ or the page ."),
        ("\\usepackage{teh} teh \\begin{document}A\\end{document}", "A"),
        ("\\def\\teh#1{teh #1}\\mine[teh]{teh}\n{teh} A", "@ A"),
        ("\\begin{itemize}\\item[$ab$] a \\item b\\end{itemize}", "@ | a | b"),
        ("\\item[A label] Its text.", "A label | Its text."),
        ("A \\begin{python}\nteh = 1 % 2\n\\end{python} and $b$ c", "A | and @ c"),
        ("\\begin{tabular}{lcr} a & b \\\\[2mm] c \\end{tabular}", "a | b | c"),
    ],
    "html": [
        ("<!DOCTYPE html><title>A</title><p id=teh>One\n<b>two</b>.<p>B", "A | One two . | B"),
        ("<script>int i < teh;</script><style>teh{}</style><pre>teh</pre>A", "A"),
        ("caf&eacute; un<i>believ</i>able <code>Vec</code>s, <!-- teh --> a", "@ @ @, a"),
        ("{% if teh %}Hello {{ teh }}<?php $a->teh ?>{# teh #}", "Hello @"),
        ("<select><option>teh<option value=a>Name</select>", "Name"),
        ('<div class="highlight"><div>teh</div>teh</div>😀 A <a href="teh', "😀 A"),
    ],
}


@pytest.mark.parametrize(
    ("format", "text", "expected"), [(name, *case) for name in CASES for case in CASES[name]]
)
def test_what_is_shown(format, text, expected):
    assert sketch(text, format) == expected
    assert sketch("\ufeff" + text.replace("\n", "\r\n"), format) == expected
    assert change_by_rewriting(text, format) is None


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("rst", "=====\nTitle\n=====\n\nFree.", "Title"),
        (
            "rst",
            "Free my-name_, `two words`_, `own <a>`_ and `free <a>`__.",
            "my name two words own",
        ),
        ("rst", GRID + "\n===  ====\nsix  ten\n===  ====\n\nFree.", "one two three six ten"),
        ("rst", ".. glossary::\n\n   term\n      Free.", "term"),
        (
            "rst",
            "===  ===\nsix  ten\n\none  two\n\nall  six\n===  ===\n\nFree.",
            "six ten one two all six",
        ),
        ("rst", ":summary: Any text.\n:returns: Free.", "Any text"),
        ("latex", "\\item[label] Free \\begin{mine}It may be so.\\end{mine}", "label It may be so"),
        ("latex", "\\newtheorem{mine}{A}\\begin{mine}It is free.\\end{mine}", ""),
        ("latex", "\\begin{mine}It is $a$ or \\emph{free}.\\end{mine}", ""),
        ("latex", "Free \\mine{teh}{this may be prose} free.", "this may be prose"),
    ],
)
def test_what_is_locked(format, text, expected):
    assert locked_words(text, format) == expected
    assert change_by_rewriting(text, format) is None


def test_a_percent_sign_in_an_address_starts_no_comment():
    assert sketch("\\url{a%20b} and \\href{a%20b}{the page}", "latex") == "@ and the page"


def test_no_directive_is_run(tmp_path):
    (tmp_path / "other.rst").write_text("included\n")
    text = f".. include:: {tmp_path / 'other.rst'}\n\nown\n"
    assert sketch(text, "rst") == "own"


def test_a_long_document_reads_as_its_parts_do():
    part = "Title\n=====\n\n- one ``c``\n\nRun::\n\n  teh\n\n"
    assert prose_of(part * 300, "rst").text == prose_of(part, "rst").text * 300


def test_simple_blocks_read_as_they_do_by_docutils(monkeypatch):
    blocks = [
        "Title\n=====",
        "One\ntwo.",
        "Run::",
        "- a\n  b\n- c",
        "* d",
        "  Indented.",
        "1. e",
        "A. f",
    ]
    blocks += [
        "term\n  Its text.",
        ".. note:: g",
        "==  ==\nh   i\n\nn   o\n\np   q\n==  ==",
        "**j** k",
        "- r\n\n  s::",
        "- t\n\n  u\n  v",
        ".. _w: x",
        ".. code:: c\n\n   y",
        "(a) z",
        ":c:`d` e",
        "l\n- m",
        "",
    ]
    choose = random.Random(0).choices
    texts = ["\n\n".join(choose(blocks, k=5)) for _ in range(500)]
    quick = [prose_of(text, "rst") for text in texts]
    monkeypatch.setattr("lmkit.proofing.formats.rst._SIMPLE", re.compile("(?!)"))
    for text, prose in zip(texts, quick, strict=True):
        assert prose == prose_of(text, "rst"), text


@pytest.mark.parametrize(
    ("text", "expected", "locked"),
    [
        ("To enable/disbale it.", "To enable | disbale it.", "enable disbale"),
        ("It is **JSON**-formated.", "It is JSON formated.", "formated"),
        (
            "A '\\t'-seperated or `,`-seperated",
            "A '@' seperated or @ seperated",
            "seperated seperated",
        ),
        ("/usr/share a/b.txt src/main/java/util -verbose", None, ""),
    ],
)
def test_the_words_of_a_compound_are_shown_but_locked(text, expected, locked):
    assert sketch(text, "markdown") == (expected or text)
    assert locked_words(text, "markdown") == locked


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="nested too deeply"):
        prose_of("- " * 2000 + "a", "rst")
