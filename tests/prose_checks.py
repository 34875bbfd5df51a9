"""What the tests of every format's reader ask."""

import re
from pathlib import Path

from benchmarks.structure import first_change, rewritten
from lmkit.proofing.formats import prose_of

ROOT = Path(__file__).parents[1]


def sketch(text, format):
    """The prose in short, with @ for an object and | between blocks."""
    shown = prose_of(text, format).text
    assert len(shown) == len(text)
    blocks = (" ".join(block.split()) for block in re.sub("\ufffc+", "@", shown).split("\u2029"))
    return " | ".join(filter(None, blocks))


def locked_words(text, format):
    prose = prose_of(text, format)
    words = re.finditer(r"\w+", prose.text)
    return " ".join(w[0] for w in words if any(a <= w.start() < b for a, b in prose.locked))


def fate(text, format, word="recieve"):
    """Whether the word is `free` to be rewritten, `locked` or `hidden`: the freest of its uses."""
    assert word in text
    prose = prose_of(text, format)
    if word in rewritable(prose):
        return "free"
    return "locked" if word in prose.text else "hidden"


def rewritable(prose):
    words = re.finditer(r"\w+", prose.text)
    return [w[0] for w in words if not any(a <= w.start() < b for a, b in prose.locked)]


def change_by_rewriting(text, format):
    return first_change(text, rewritten(text, prose_of(text, format)), format)
