import json

import nbformat
import pytest
from nbformat import v4
from prose_checks import change_by_rewriting, fate, rewritable, sketch

from lmkit.proofing.formats import prose_of

CELLS = [
    v4.new_markdown_cell('# Title\n\nWe "recieve" it\nat the café 😀 now.\n\n```\nteh\n```'),
    v4.new_code_cell(
        '%load_ext teh\nprint("teh")  # Why it is so.',
        outputs=[v4.new_output("stream", text="An output of teh cell.")],
    ),
    v4.new_code_cell("%%writefile a.txt\n# Not teh comment."),
    v4.new_raw_cell("Not teh prose."),
    v4.new_markdown_cell(""),
]
NOTEBOOK = v4.new_notebook(cells=CELLS)
SHOWN = "Title | We recieve it at the {} now. | Why it is so."


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (nbformat.writes(NOTEBOOK), "café 😀"),
        ("\ufeff" + nbformat.writes(NOTEBOOK).replace("\n", "\r\n"), "café 😀"),
        (json.dumps(NOTEBOOK), "@ @"),
    ],
    ids=["as Jupyter writes it", "from Windows", "in one line of ASCII"],
)
def test_cells_are_read_in_place(text, words):
    prose = prose_of(text, "notebook")
    assert sketch(text, "notebook") == SHOWN.format(words)
    assert prose.text.index("recieve") == text.index("recieve")
    assert fate(text, "notebook") == "free"
    assert change_by_rewriting(text, "notebook") is None
    assert [text[each.start : each.end][:7] for each in prose.headings] == ["# Title"]


def test_only_the_sources_are_left_to_check():
    text = nbformat.writes(NOTEBOOK)
    kept = list(text)
    for start, end in prose_of(text, "notebook").skipped:
        kept[start:end] = " " * (end - start)
    words = " ".join(cell.source for cell in CELLS).replace('"', " ").split()
    assert "".join(kept).split() == words


def test_code_is_in_the_language_of_the_kernel():
    cell = v4.new_code_cell("int a; // We recieve it.")
    text = json.dumps(v4.new_notebook(cells=[cell], metadata={"language_info": {"name": "C++"}}))
    assert sketch(text, "notebook") == "We recieve it."


def test_a_word_in_two_strings_is_not_rewritten():
    text = json.dumps({"cells": [{"cell_type": "markdown", "source": ["We rec", "ieve it"]}]})
    assert rewritable(prose_of(text, "notebook")) == ["We", "it"]


@pytest.mark.parametrize(
    "text",
    ["", "<<<<<<< HEAD", "[]", '{"cells": 1}', '{"cells": [{"cell_type": "code", "source": [1]}]}'],
)
def test_what_is_no_notebook_has_no_prose(text):
    assert sketch(text, "notebook") == ""
