import subprocess
import sys

import pytest
from prose_checks import sketch

from lmkit.text.prose.plain import plain_prose


@pytest.mark.parametrize(
    "text",
    [
        "Nothing to hide.",
        "Two\r\nlines,\rand\n\n\tA third 😀\n",
        "    An indented line, and/or $5, if a < b or c > d",
        "He wrote:\n\n    All that glitters is not gold.\n",
        "Bring:\n  - some bread\n  - some milk\n",
        "Title\n~~~~~\n\nThe text under it.\n",
    ],
)
def test_prose_stays_as_it_is(text):
    assert plain_prose(text).text == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run:\n\n    mkdir build\n    rm -rf tmp\n\nThen wait.", "Run: | Then wait."),
        ("Run\n$ make instal\nand wait.", "Run | and wait."),
        ("So\n>>> if teh:\n...     pass\noutpt\n\nends.", "So | ends."),
        ("A\n```\nteh\n```\nB\n~~~\nteh", "A | B"),
        ("Call `teh recieve`, two `Vec`s or `Vec`'s.", "Call @, two @ or @."),
        ("Use `teh' or else `this'.", "Use @ or else @."),
        ('A <span class="teh">tag</span> and {{ teh }}.', "A tag and @."),
        ("See http://a.org/teh_(x), www.teh.org or jo.teh@b.org.", "See @), @ or @."),
        ("The ob-\nject of an exam-\r\n  ple.", "The @ @ of an @ @."),
        ("\ufeffAt the caf\udce9 or caf\ufffd, a\0b.", "At the @ or @, @."),
    ],
)
def test_what_is_hidden(text, expected):
    assert sketch(text, "text") == expected


def test_imports_no_parser():
    code = "import sys, lmkit.text.prose.plain; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "regex", "pyromark", "docutils"} & set(loaded.stdout.split())
