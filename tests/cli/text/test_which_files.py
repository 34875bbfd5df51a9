"""Which files `check` reads and with what settings, in real repositories."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

import lmkit
from lmkit.proofing import folders

TYPO = "We will recieve the letter.\n"


@pytest.fixture(autouse=True)
def _own_git_config(monkeypatch, tmp_path_factory, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    config = tmp_path_factory.mktemp("home") / "gitconfig"
    config.write_text("[user]\nname = a\nemail = a@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def git(*commands):
    for command in commands:
        subprocess.run(["git", *shlex.split(command)], check=True, capture_output=True)


def write(names, others=()):
    for name, text in (dict.fromkeys(names.split(), TYPO) | dict(others)).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def listed(folder="."):
    walked = folders.walk(Path(folder), pytest.fail)
    return {path.as_posix() for path, _ in walked if path.suffix == ".md"}


def reported(run, *arguments):
    lines = run("check", *arguments, "--json", status=1).splitlines()
    return {json.loads(line)["file"] for line in lines}


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("*\n!*/\n!*.md\nd/x.md", "a.md d/k.md d/e/f.md .h/a.md tracked.md"),
        ("d/**\n!d/k.md", "a.md d/k.md .h/a.md tracked.md"),
        ("*.md", "tracked.md"),
    ],
)
def test_git_decides(patterns, expected):
    write("a.md d/k.md d/x.md d/e/f.md .h/a.md tracked.md", {".gitignore": patterns})
    git("init", "add -f tracked.md")
    assert listed() == set(expected.split())
    assert listed("d") == {name for name in expected.split() if name.startswith("d/")}


def test_a_linked_worktree_has_the_ignores_of_its_repository_and_its_user(tmp_path):
    write("main/a.md", {"global": "mine.md"})
    git("init main", "-C main add .", "-C main commit -m a", "-C main worktree add ../linked")
    git(f"config --global core.excludesFile {tmp_path / 'global'}")
    write("linked/private.md linked/mine.md", {"main/.git/info/exclude": "private.md"})
    assert listed("linked") == {"linked/a.md"}
    assert listed() == {"linked/a.md", "main/a.md"}


def test_what_git_lists_but_is_not_there_is_left_out(tmp_path):
    write("r/a.md r/gone.md r/sparse/a.md r/moved/a.md")
    git("init r", "-C r add .", "-C r commit -m a", "-C r sparse-checkout set moved")
    Path("r/gone.md").unlink()
    Path("r/moved").rename("outside")
    Path("r/moved").symlink_to(tmp_path / "outside")
    Path("r/link.md").symlink_to("a.md")
    assert listed("r") == {"r/a.md"}


def test_odd_names_are_files_like_any_other(run, monkeypatch, tmp_path):
    names = ["a b.md", "a\nb.md", 'é".md', "caf\udce9.md", ":(top)*.md", "-n.md", "~/a.md"]
    write("home/a.md", {f"r/{name}": TYPO for name in names})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir("r")
    git("init")
    assert listed() == set(names)
    assert all(folders.belonging([Path(name).absolute()], Path.cwd()) for name in names)
    Path("caf\udce9.md").unlink()
    run("correct --in-place .")
    assert "receive" in Path("~/a.md").read_text()
    assert (tmp_path / "home/a.md").read_text() == TYPO


def test_what_is_not_the_users_is_neither_checked_nor_rewritten(run):
    theirs = "module/a.md nested/a.md gen/a.md lib/a.md node_modules/x/a.md env/a.md"
    marks = (
        "gen/** linguist-generated\ngen/own.md -linguist-generated\nlib/** linguist-vendored=true"
    )
    write(theirs, {".gitattributes": marks, "module/.lmkit.toml": "", "env/pyvenv.cfg": ""})
    write("a.md gen/own.md")
    git("init", "init module", "-C module add .", "-C module commit -m a", "add .", "init nested")
    assert reported(run) == {"a.md", "gen/own.md"}
    run("correct --in-place .")
    assert {Path(name).read_text() for name in theirs.split()} == {TYPO}
    assert reported(run, *theirs.split()) == set(theirs.split())


@pytest.mark.parametrize("pattern", ["inner", "/inner/", "inner/**", "inner/*"])
@pytest.mark.parametrize("is_repository", [False, True])
def test_an_excluded_project_stays_so_whatever_its_own_settings(
    command, monkeypatch, pattern, is_repository
):
    write("a.md inner/a.md", {".lmkit.toml": f"exclude = ['{pattern}']", "inner/.lmkit.toml": ""})
    git("init", *["init inner"] * is_repository)
    assert listed() == {"a.md"}
    assert command("correct", "--in-place inner inner/a.md").err.count("is skipped") == 2
    monkeypatch.chdir("inner")
    command("check", "", status=1)


def test_the_hook_agrees_with_a_check_of_the_whole(run):
    names = "a.md .hidden/a.md node_modules/x/a.md -n.md --strict.md gen.md old/a.md forced.md"
    write(names, {".gitattributes": "gen.md linguist-generated", ".gitignore": "forced.md"})
    write("", {".lmkit.toml": "exclude = ['old']"})
    git("init", "add -f .")
    expected = {"a.md", ".hidden/a.md", "./-n.md", "./--strict.md", "forced.md"}
    assert reported(run) == reported(run, "--force-exclude", *names.split()) == expected
    write("", {"a.png": "\0", "tool": "\0"})
    assert run("check --force-exclude gen.md a.png tool") == b""
    write("sub/a.md", {"sub/.lmkit.toml": "words = ["})
    assert b".lmkit.toml" in run("check --force-exclude sub/a.md", status=2)


def test_the_variables_of_a_hook_do_not_mislead(monkeypatch):
    write("docs/a.md docs/b.md", {".gitignore": "/docs/*.md"})
    git("init", "add -f docs/a.md")
    monkeypatch.setenv("GIT_DIR", str(Path(".git").absolute()))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert listed("docs") == {"docs/a.md"}


def test_no_program_that_the_repository_names_is_run():
    write("a.md")
    git("init", "add .", "config core.fsmonitor 'touch ran; false'")
    assert listed() == {"a.md"}
    assert not Path("ran").exists()
    git("ls-files -o")
    assert Path("ran").exists()


def test_a_partial_clone_fetches_nothing(tmp_path):
    write("origin/a.md", {"origin/docs/.gitattributes": "*.md text", "origin/docs/b.md": ""})
    git("init origin", "-C origin add .", "-C origin commit -m a")
    git("-C origin config uploadpack.allowFilter true")
    git(f"clone --sparse --filter=blob:none {(tmp_path / 'origin').as_uri()} r")
    git(f"-C r config remote.origin.uploadpack 'touch {tmp_path / 'ran'}; git-upload-pack'")
    assert listed("r") == {"r/a.md"}
    assert not Path("ran").exists()
    git("-C r show HEAD:docs/.gitattributes")
    assert Path("ran").exists()


PLAIN = """a.md .github/a.md docs/keep.log.md docs/deep/draft.md src/build.md"""
IGNORED = "b.log.md build/a.md docs/draft.md .cache/a.md env/a.md node_modules/a.md"
PATTERNS = {".gitignore": "build/\r\n*.log.md\n!\n", "docs/.gitignore": "/draft.md\n!keep*\n"}


def test_outside_a_repository_hidden_and_ignored_files_are_left_out():
    write(f"{PLAIN} {IGNORED}", PATTERNS | {"env/pyvenv.cfg": ""})
    Path("link.md").symlink_to("a.md")
    assert listed() == set(PLAIN.split())


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("PATH", "", "not installed"), ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "safe.directory")],
)
def test_without_git_a_repository_is_a_plain_folder(command, monkeypatch, name, value, cause):
    git("init", "init nested")
    write(f"{PLAIN} {IGNORED} nested/a.md private.md", PATTERNS | {"env/pyvenv.cfg": ""})
    write("", {".git/info/exclude": "private.md"})
    monkeypatch.setenv(name, value)
    printed = command("check", ".", status=1)
    assert {line.split(":")[0] for line in printed.out.splitlines()} == set(PLAIN.split())
    assert printed.err.count(cause) == 1


def test_annotations_name_a_file_from_the_top(run, monkeypatch):
    write("sub/a.md")
    git("init")
    monkeypatch.chdir("sub")
    for name in ".", "../sub/a.md", str(Path("a.md").absolute()):
        assert run("check --github", name, status=1).startswith(b"::error file=sub/a.md,")


def test_include_narrows_the_files(run):
    write("a.md docs/a.md docs/old.md docs/a.rst")
    write("", {".lmkit.toml": "include = ['docs/**/*.md']\nexclude = ['old.md']"})
    assert reported(run) == reported(run, "a.md", "docs/a.md") == {"docs/a.md"}
    run("check -", stdin=TYPO.encode(), status=1)


def test_the_settings_choose_the_model_unless_an_option_does(run, monkeypatch):
    write("docs/a.md", {".lmkit.toml": "model = 'ours.lm'"})
    lmkit.train([TYPO] * 50).save("ours.lm")
    monkeypatch.chdir("docs")
    assert run("check") == b""
    run("check -m english", status=1)
    write("", {"../.lmkit.toml": "model = 'english'"})
    run("check", status=1)


def test_the_settings_choose_the_confidence_unless_an_option_does(run):
    write("", {"a.md": "I did it my self, and I do not know how.", ".lmkit.toml": "confidence = 1"})
    assert run("check") == b""
    run("check --confidence 0.2", status=1)


def test_a_model_in_the_settings_runs_no_code(run, monkeypatch, tmp_path):
    def cut(text):
        return text.split()

    cut.__name__ = "cutter:cut"
    lmkit.train([TYPO] * 50, tokenizer=cut).save("ours.lm")
    write("a.md", {".lmkit.toml": "model = 'ours.lm'", "cutter.py": "open('ran', 'w')"})
    monkeypatch.syspath_prepend(tmp_path)
    assert b"tokenizer of your own" in run("check", status=2)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "line",
    [
        "model = []",
        "confidence = 20",
        "confidence = true",
        "severity = 'loud'",
        "include = '*.md'",
        "exclude = ['!']",
        "tokenizer = 'os:system'",
    ],
)
def test_a_mistaken_setting_is_named(run, line):
    write("a.md", {".lmkit.toml": line})
    [message] = run("check", status=2).decode().splitlines()
    assert ".lmkit.toml" in message
    assert line.split()[0] in message
