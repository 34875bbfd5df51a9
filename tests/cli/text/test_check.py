import json
import os
import pty
import sys
from pathlib import Path

import pytest

import lmkit
from lmkit import cli
from lmkit.proofing import documents

TYPO = "We will recieve the letter.\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def places(output):
    return [line.rpartition(": ")[0] for line in output.decode().splitlines()]


def test_check(run):
    Path("docs").mkdir()
    text = "\ufeffA café is realy good.\r\n\r\n    the code\r\n\r\nUse `tty` or xqzvbn here.\r\n"
    Path("docs/a.md").write_bytes(text.encode())
    first, second = run("check docs --strict", status=1).decode().splitlines()
    assert first.startswith("docs/a.md:1:11: realy -> really")
    assert second == "docs/a.md:5:14: xqzvbn (unknown word)"
    assert run("check docs", status=1).decode().splitlines() == [first]
    Path("words.txt").write_text("realy\nxqzvbn\n")
    assert run("check docs --strict --words words.txt") == b""
    finding = json.loads(run("check --json -", stdin=b"\nTeh end", status=1))
    assert (finding["line"], finding["column"], finding["suggestions"][0]) == (2, 1, "The")


def test_lists_of_words_are_read_in_the_named_encoding(run):
    Path("words.txt").write_bytes("cafféx".encode("latin-1"))
    Path("a.txt").write_bytes("The cafféx is open.".encode())
    assert b"words.txt, line 1" in run("check a.txt --words words.txt", status=2)
    assert run("check a.txt --words words.txt --encoding latin-1") == b""
    run("train a.txt -o a.lm --vocabulary words.txt --encoding latin-1")
    assert "cafféx" in list(lmkit.load("a.lm").vocabulary)
    Path("words.txt").write_bytes(b"")
    assert b"is empty" in run("train a.txt -o a.lm --vocabulary words.txt", status=2)


@pytest.mark.parametrize("processes", [1, 2])
def test_files_that_cannot_be_read_stop_no_other(command, monkeypatch, processes):
    monkeypatch.setenv("LMKIT_THREADS", str(processes))
    monkeypatch.setattr(documents, "WORTH_A_PROCESS", 100)
    nested = "".join(f"{' ' * depth}a\n\n" for depth in range(0, 1200, 2)).replace("a", "- a")
    write({"a.md": b"\0\1", "b.txt": b"caf\xe9 au lait", "c.rst": nested, "z.md": TYPO})
    write({"d.md": " " * (documents.LONGEST + 1)})
    printed = command("check", "a.md b.txt c.rst d.md z.md missing.md", status=2)
    assert printed.out.startswith("z.md:1:9: recieve")
    for cause in "NUL", "--encoding", "too deeply", "characters", "missing.md":
        assert cause in printed.err
    assert "2 too large or too deep (c.rst, d.md)" in command("check", ".", status=1).err


@pytest.mark.parametrize(
    ("name", "table"), [(".lmkit.toml", ""), ("pyproject.toml", "[tool.lmkit]")]
)
def test_settings(run, monkeypatch, name, table):
    settings = 'words = ["recieve"]\nword-lists = ["my.words"]\nexclude = ["old/"]\nstrict = true'
    write({name: f"\ufeff{table}\n{settings}", "my.words": "realy", "docs/old/a.md": "Teh end."})
    write({"docs/a.md": TYPO + "It is realy good. Use xqzvbn here.", "sub/.lmkit.toml": ""})
    write({"sub/a.md": TYPO})
    assert places(run("check", status=1)) == ["docs/a.md:2:23", "sub/a.md:1:9"]
    monkeypatch.chdir("docs")
    assert places(run("check a.md old/a.md", status=1)) == ["a.md:2:23"]


@pytest.mark.parametrize(
    "settings", ["words = 'a'", "word = []", "strict = 1", "words = [", "word-lists = ['none']"]
)
def test_mistaken_settings_get_one_line(run, settings):
    write({".lmkit.toml": settings, "a.md": TYPO})
    [line] = run("check", status=2).splitlines()
    assert b".lmkit.toml" in line or b"none" in line


@pytest.mark.parametrize(
    ("name", "prose", "comment"),
    [
        ("a.md", "", "<!-- {} -->"),
        ("a.py", "# ", "# {}"),
        ("a.tex", "", "% {}"),
        ("a.c", "// ", "/* {} */"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_silence_lines_and_blocks(run, name, prose, comment, newline):
    ignore, off, on = (comment.format(f"lmkit: {word}") for word in ("ignore", "off", "on"))
    line = prose + TYPO.strip()
    lines = [f"{line} {ignore}", ignore, line, line, off, line, line, on, line, off, line]
    write({name: (2 * newline).join(lines)})
    assert [each.split(":")[1] for each in places(run("check", status=1))] == ["7", "17"]


def test_mistaken_settings_stop_no_other_folder(command):
    write({".git/HEAD": "", "a.md": TYPO, "sub/.lmkit.toml": "words = [", "sub/b.md": TYPO})
    assert command("check", "a.md", status=1).out == command("check", ".", status=2).out


def test_a_quoted_comment_silences_nothing(run):
    write({"a.md": f"Write `<!-- lmkit: off -->` there.\n\n{TYPO}"})
    run("check", status=1)


@pytest.mark.parametrize("other", ["def recieve(): pass", "# " + "We recieve it. " * 30])
def test_the_rest_of_the_project_is_evidence(run, other):
    write({".git/HEAD": "", "docs/a.md": "You can pass a coset to it.\n"})
    run("check docs/a.md", status=1)
    write({"b.py": other.replace("recieve", "coset")})
    assert run("check docs/a.md") == run("check") == b""


def test_a_typo_that_recurs_is_found_where_the_right_word_is_far_commoner(run):
    write(
        {f"{n}.md": "Each request has a handler that writes the reply.\n\n" * 50 for n in range(4)}
    )
    for path in Path().iterdir():
        path.write_text(path.read_text() + "Then the handeler writes it.\n")
    assert run("check", status=1).count(b"handeler -> handler") == 4


def test_a_term_that_recurs_beside_a_common_word_is_not_rewritten(run):
    text = "Start the python interpreter first.\n\n" * 40 + "Use pythonw on Windows.\n\n" * 3
    write({"a.md": text})
    run("correct --in-place .")
    assert Path("a.md").read_text() == text


def test_a_known_misspelling_is_found_however_often_it_is_made(run):
    write({f"{n}.md": "You will recieve a reply from the server.\n" for n in range(12)})
    assert run("check", status=1).count(b"recieve -> receive") == 12


def test_annotations_escape_what_github_would_read(run):
    write({"a,b:c%\n::error.md": TYPO})
    [line] = run("check --github", status=1).decode().splitlines()
    assert line.startswith(
        "::error file=a%2Cb%3Ac%25%0A%3A%3Aerror.md,line=1,col=9,endColumn=16,title=lmkit::recieve -> "
    )


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_shows_the_line_with_the_word_marked(run, monkeypatch, no_colour):
    write({"a.md": "日本 \x1b[2J " + TYPO})
    reader, writer = pty.openpty()
    with os.fdopen(writer, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        patch.setenv("NO_COLOR", no_colour)
        patch.setenv("TERM", "xterm")
        assert cli.run(["check"]) == 1
    with os.fdopen(reader, encoding="utf-8") as screen:
        _, line, marks = (screen.readline().rstrip() for _ in range(3))
    if no_colour:
        assert (line, marks) == ("    日本 \\x1b[2J " + TYPO.strip(), " " * 25 + "^" * 7)
    else:
        assert "\\x1b[2J We will \x1b[31m\x1b[1mrecieve\x1b[0m the" in line
