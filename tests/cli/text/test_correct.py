import json
import shutil
import subprocess
from pathlib import Path

import pytest

TYPED = (
    "The café is allways open.\n" + "It is good.\n" * 9 + "I realy like it.\n\nWe will recieve it."
)


INTENDED = (
    TYPED.replace("allways", "always").replace("realy", "really").replace("recieve", "receive")
)


SAVED = [("", "utf-8", "\n"), ("\ufeff", "utf-8", "\r\n"), ("", "latin-1", "\n")]


def saved(text, mark, encoding, newline):
    return (mark + text.replace("\n", newline)).encode(encoding)


def test_correct(run):
    assert run("correct", "Teh end") == b"The end\n"
    assert run("correct", stdin=b"Teh end\r\nrealy") == b"The end\r\nreally"
    assert run("correct --confidence 1", "a peice") == b"a peice\n"
    assert json.loads(run("correct --json", "Teh end"))["edits"][0]["end"] == 3


@pytest.mark.parametrize("form", [*SAVED, ("\ufeff", "utf-16-be", "\r")])
def test_in_place(run, form):
    path = Path("notes.txt")
    path.write_bytes(saved(TYPED, *form))
    path.chmod(0o640)
    run("correct --in-place notes.txt" + " --encoding latin-1" * ("latin-1" in form))
    assert path.read_bytes() == saved(INTENDED, *form)
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "-p1", "--binary"]])
@pytest.mark.parametrize("form", SAVED)
def test_a_diff_applies(run, tool, form):
    if not shutil.which(tool[0]):
        pytest.skip(f"needs {tool[0]}")
    path = Path("docs/my notes.txt")
    path.parent.mkdir()
    path.write_bytes(saved(TYPED, *form))
    diff = run(f"correct --diff --encoding {form[1]} -i", str(path.resolve()))
    subprocess.run(tool, input=diff, check=True)
    assert path.read_bytes() == saved(INTENDED, *form)
    assert run(f"correct --diff --encoding {form[1]}", str(path)) == b""
