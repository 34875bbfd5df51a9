"""`correct --interactive`, through a pipe and on a terminal."""

import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

TEXT = "We will recieve it.\r\nRecieve the letter, and sign it my self.\r\nRecieve it again.\r\n"
CERTAIN = TEXT.replace("recieve", "receive")


@pytest.fixture
def answer(run):
    def answer(lines):
        Path("a.md").write_bytes(TEXT.encode())
        shown = run("correct --interactive a.md", stdin=lines.encode()).decode()
        return Path("a.md").read_bytes().decode(), shown

    return answer


def test_each_finding_is_shown_in_its_line_and_taken_or_skipped(answer):
    text, shown = answer("1\n\ny\n")
    assert text == CERTAIN.replace("Recieve", "Receive")
    assert "    Recieve it again.\n    ^^^^^^^\n[1] Receive" in shown
    assert answer("s\nwhat\n1\nn\n")[0] == CERTAIN.replace("my self", "myself")


@pytest.mark.parametrize("ending", ["q\n1\n1\n", ""])
def test_quitting_keeps_the_answers_so_far(answer, ending):
    assert answer("1\n" + ending)[0] == CERTAIN.replace("Recieve", "Receive", 1)


def test_an_added_word_is_not_asked_about_again(answer, run):
    text, shown = answer("a\ns\n")
    assert (text, shown.count("[1] Receive")) == (CERTAIN, 1)
    assert tomllib.loads(Path(".lmkit.toml").read_text()) == {"words": ["Recieve"]}
    assert b"Recieve" not in run("check a.md", status=1)


def test_a_repeat_is_removed_and_a_word_put_in(run):
    Path("a.md").write_text("We need to to go.\n\nThis is one the limits.\n")
    report = run("check a.md", status=1).decode().splitlines()
    assert report == ["a.md:1:12: to (repeated word)", "a.md:3:13: the -> of the"]
    shown = run("correct --interactive a.md", stdin=b"1\n1\n").decode()
    assert "[1] remove" in shown
    assert "[a]" not in shown
    assert Path("a.md").read_text() == "We need to go.\n\nThis is one of the limits.\n"


def test_one_slip_is_one_finding(run):
    Path("a.md").write_text("It lives in one file, and the the defaults are usually fine.\n")
    assert run("check --strict a.md", status=1) == b"a.md:1:31: the (repeated word)\n"


def test_a_linked_heading_comes_with_a_warning(run):
    Path("a.md").write_text("# How to recieve it\n\nSee [this](#how-to-recieve-it).\n")
    assert b"A link" in run("correct --interactive a.md", stdin=b"s\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a terminal")
def test_an_interrupt_loses_nothing(tmp_path):
    (path := tmp_path / "a.md").write_bytes(TEXT.encode())
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "lmkit", "correct", "--interactive", str(path)]
    with subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job may ignore it
    ) as process:
        os.close(theirs)
        for reply in b"1\n", b"":
            shown = b""
            while not shown.endswith(b"quit: "):
                shown += os.read(ours, 1000)
            os.write(ours, reply)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    os.close(ours)
    assert process.returncode == 130
    assert path.read_bytes().decode() == CERTAIN.replace("Recieve", "Receive", 1)
    assert list(tmp_path.iterdir()) == [path]
