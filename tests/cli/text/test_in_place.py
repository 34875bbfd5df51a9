"""`correct --in-place` mends prose, and leaves what a file means to a program."""

import os
from pathlib import Path

import pytest

TYPO, FIXED = "We will recieve the letter.", "We will receive the letter."


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", "@\n\nRun this::\n\n    mkdir build\n    rm -rf tmp\n"),
        ("a.rst", "@\n\n.. code-block:: python\n\n    import os, sys\n"),
        ("a.rst", "@\n\n.. toctree::\n\n    instalation\n"),
        ("a.md", '@\n\n{% for a in b %}\n{% endfor %}\n\nSee {{< relref "setup" >}} here.\n'),
        ("a.md", "+++\ntoc = true\n+++\n\n@\n"),
        ("a.md", "@ The sum is $ab + bc + ca$ here.\n"),
        ("a.md", "@ Mark the date in your [calender].\n\n[calender]: https://example.org\n"),
        ("a.md", "# Acknowlegements\n\n@ See [the thanks](#acknowlegements).\n"),
        ("a.py", "# @\nfor d in days:\n    tmp = 'teh seperate'\n"),
        ("a.html", "<p>@</p><pre>int i;</pre><script>for (d in tmp) {}</script>\n"),
    ],
)
def test_only_the_prose_changes(run, name, text):
    write({name: text.replace("@", TYPO)})
    [listed] = run("correct --in-place", name).decode().splitlines()
    assert listed.startswith(name)
    assert listed.endswith(": recieve -> receive")
    assert Path(name).read_text() == text.replace("@", FIXED)
    assert run("correct -i", name).decode() == text.replace("@", FIXED)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "scipy\nredis\n"),
        ("packages.txt", "scipy\nredis\n"),
        ("app.properties", f"env=\n  args={TYPO}\n"),
        ("tool.1", f".TH TOOL 1\n{TYPO}\n.br\n{TYPO}\n"),
    ],
)
def test_a_file_that_is_not_understood_is_left(run, caplog, name, text):
    write({name: (text := text.replace("recieve", "seperate")), "z.md": TYPO})
    assert run("correct --diff", name) == b""
    run("correct --in-place", name, "z.md")
    assert f"{name} is skipped" in caplog.text
    assert Path("z.md").read_text() == FIXED
    run("correct --in-place .")
    assert Path(name).read_text() == text


@pytest.mark.parametrize(
    "elsewhere",
    [
        {"README.md": "See [this](docs/a.md#the-acknowlegements-1)."},
        {".site/menu.yml": "- url: /a/#the_acknowlegements"},
        {"notes/b.md": "See [[a#The acknowlegements]]."},
        {"old/b.md": "[x](../docs/a.md#the-acknowlegements)", ".lmkit.toml": 'exclude = ["old"]'},
    ],
)
def test_a_heading_changes_only_if_nothing_links_to_it(run, elsewhere):
    text = "# The acknowlegements\n\n## How to recieve a letter\n"
    write({".git/HEAD": "", "docs/a.md": text} | elsewhere)
    run("correct --in-place docs/a.md")
    assert Path("docs/a.md").read_text() == text.replace("recieve", "receive")
    assert b"acknowlegements -> " in run("check docs/a.md", status=1)


def test_without_a_project_the_named_folder_is_searched_for_links(run):
    write({"site/docs/a.md": "# How to recieve it\n", "site/data/menu.yml": "a#how-to-recieve-it"})
    assert run("correct --in-place site") == b""
    assert b"recieve -> receive" in run("correct --in-place site/docs")


def test_a_file_that_cannot_be_replaced_stops_no_other(run):
    write({"a.md": TYPO, "b.md": TYPO})
    os.link("a.md", "a.copy")
    assert b"hard links" in run("correct --in-place a.md b.md", status=2)
    assert (Path("a.md").read_text(), Path("b.md").read_text()) == (TYPO, FIXED)


def test_a_diff_of_a_folder_changes_nothing(run):
    write({"docs/a.md": TYPO + "\n", "docs/b.md": FIXED})
    assert run("correct --diff docs").decode().splitlines()[-2:] == ["-" + TYPO, "+" + FIXED]
    assert Path("docs/a.md").read_text() == TYPO + "\n"


def test_two_right_words_are_not_joined(run):
    write({"a.md": (text := "I did it my self, and I do not know how. " + TYPO)})
    assert b"myself" in run("check a.md", status=1)
    run("correct --in-place a.md")
    assert Path("a.md").read_text() == text.replace(TYPO, FIXED)


def test_the_format_of_standard_input(run):
    code = f"# {TYPO}\nrecieved = 'teh'\n"
    assert run("correct --format python", stdin=code.encode()).decode() == code.replace(TYPO, FIXED)


@pytest.mark.parametrize(
    "text",
    [
        "You must umount the disk before you remove it.",
        "Each coset of the group has the same size, and the trie is empty.",
        "Parse the sexp, then call itoa on the referer header.",
        "Go chans are closed when the heartbeating stops.",
        "Thanks to Marc Tayler and Erik Jonson for their help.",
        "We cut a new version off stable branches, and it is happenin' now.",
        "The server must discard it and delivert it to the queue.",
        "# Mein Projekt\n\nDies ist ein Projekt mit einer kurzen Beschreibung.",
        "# Caminhos\n\nUse caminhos relativos.\n\nO arquivo não pode ser lido sem permissão.",
        "## Le processeur\n\nIl faut une machine avec au moins deux coeurs.",
        "Set the firstname and the errorhandling of the page.",
    ],
)
def test_what_is_not_certain_is_left(run, text):
    write({"a.md": text})
    assert run("correct --in-place a.md") == b""
    assert Path("a.md").read_text() == text


def test_context_does_not_choose_a_farther_word(run):
    write({"a.md": "The values are below thesholds."})
    run("correct --in-place a.md")
    assert "threshold." not in Path("a.md").read_text()


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("a.go", "// Code generated by stringer; DO NOT EDIT.\n\npackage a\n\n// "),
        ("a.py", "# This file was automatically generated from a.in.\n\nx = 1\n# "),
        ("a.md", "<!-- @generated -->\n\n"),
        ("LICENSE", ""),
        ("COPYING.md", ""),
        ("MIT-LICENSE.txt", ""),
        ("LICENSES/Apache-2.0.txt", ""),
    ],
)
def test_a_file_that_is_not_the_user_s_is_reported_and_left(run, caplog, name, head):
    write({name: head + TYPO + "\n", "licensed.md": "The key is generated for you. " + TYPO})
    run("correct --in-place .")
    assert Path(name).read_text() == head + TYPO + "\n"
    assert f"Left: {name}:" in caplog.text
    assert Path("licensed.md").read_text().endswith(FIXED)


def test_a_word_that_the_project_s_code_has_is_left(run):
    write({".lmkit.toml": "", "a.md": TYPO, "b.py": "def recieve(): ...\n"})
    assert run("correct --in-place a.md") == run("correct --in-place .") == b""


def test_only_the_option_lowers_the_confidence_of_a_rewrite(run):
    write({".lmkit.toml": "confidence = 1", "a.md": TYPO})
    assert run("correct --diff --confidence 1 a.md") == b""
    assert FIXED in run("correct --diff a.md").decode()


def test_a_slip_for_a_file_s_name_is_an_error(run):
    write({"README.md": TYPO})
    assert b"READNE.md" in run("correct --diff READNE.md", status=2)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("compatibilize", "Backwards-compatibilize relative permalinks."),
        ("interating", "Well, we're not actually interating over connections here."),
    ],
)
def test_a_coinage_or_a_typo_with_two_readings_is_reported_and_left(run, caplog, word, text):
    write({"a.md": f"{TYPO}\n\n{text}\n"})
    run("correct --in-place a.md")
    assert Path("a.md").read_text() == f"{FIXED}\n\n{text}\n"
    assert word in caplog.text
