"""What the specification asks of a server, tried on the real process."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from typing_places import assert_kept, places, traps

pytestmark = pytest.mark.slow

TYPO = "We will recieve the letter.\n"
INFO = 3  # a type of message
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}


class Editor:
    def __init__(self, process):
        self.process, self.published, self.shown = process, {}, []

    def tell(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, params=None):
        self.tell(method, params, id=1)
        while True:
            headers = list(iter(lambda: self.process.stdout.readline().strip(), b""))
            message = json.loads(self.process.stdout.read(int(headers[0].split()[1])))
            if "id" in message:
                return message
            if message["method"] == "window/showMessage" and message["params"]["type"] == INFO:
                self.shown.append(message["params"]["message"])
                continue
            assert message["method"] == "textDocument/publishDiagnostics", message
            self.published[message["params"]["uri"]] = message["params"]

    def start(self, **capabilities):
        return self.ask("initialize", {"processId": None, "capabilities": capabilities})

    def open(self, uri, text, language="markdown"):
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.tell("textDocument/didOpen", {"textDocument": item})

    def change(self, uri, text, version):
        document = {"uri": uri, "version": version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.tell("textDocument/didChange", params)

    def close(self, uri):
        self.tell("textDocument/didClose", {"textDocument": {"uri": uri}})

    def actions(self, uri, **context):
        params = {"textDocument": {"uri": uri}, "range": WHOLE}
        params["context"] = {"diagnostics": []} | context
        return self.ask("textDocument/codeAction", params)["result"]

    def found(self, uri):
        self.actions(uri)  # whatever was sent before has then been answered
        return self.published[uri]["diagnostics"]

    def words(self, uri):
        return [each["message"].split()[0] for each in self.found(uri)]


@contextmanager
def running(folder, *options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-m", "lmkit", "lsp", *options]
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        try:
            yield Editor(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    with running(tmp_path_factory.mktemp("editor")) as editor:
        editor.start(workspace={"workspaceEdit": {"documentChanges": True}})
        yield editor


@pytest.fixture
def file(tmp_path):
    """Writes a file of a new repository, and gives its address."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)

    def file(name, text=TYPO):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path.as_uri()

    return file


@pytest.mark.parametrize("status", [0, 1])
def test_only_an_exit_after_a_shutdown_is_clean(tmp_path, status):
    with running(tmp_path) as editor:
        assert editor.ask("shutdown")["error"]["code"] == -32002
        editor.start()
        if status == 0:
            assert editor.ask("shutdown")["result"] is None
            assert editor.ask("shutdown")["error"]["code"] == -32600
        editor.tell("exit")
        assert editor.process.wait(20) == status
        assert editor.process.stderr.read() == b""


def test_a_signal_ends_it_while_it_waits(tmp_path):
    with running(tmp_path) as editor:
        editor.start()
        time.sleep(0.5)
        editor.process.terminate()
        assert editor.process.wait(10) == -signal.SIGTERM


def test_a_project_in_two_languages(editor, file):
    file(".lmkit.toml", 'model = ["english", "german"]')
    german = "Wir haben gestern die Regierugn in der Hauptstadt besucht.\n"
    editor.open(uri := file("a.md"), TYPO)
    editor.change(uri, f"{TYPO}\n{german}", 2)
    assert editor.words(uri) == ["recieve", "Regierugn"]
    editor.open(uri := file("b.md"), "De regering heeft geen geld voor de scholen.")
    assert editor.words(uri) == []
    assert "b.md is mostly not checked" in editor.shown[-1]
    assert "-m dutch" in editor.shown[-1]


def test_versions(editor, file):
    editor.open(uri := file("a.md"), TYPO)
    editor.change(uri, "\n" + TYPO, 5)
    editor.change(uri, "All is well.", 4)
    [change] = editor.actions(uri)[0]["edit"]["documentChanges"]
    assert change["textDocument"]["version"] == editor.published[uri]["version"] == 5
    assert change["edits"][0]["range"]["start"] == {"line": 1, "character": 8}
    editor.change(uri, "\n" + TYPO, 7)
    assert editor.words(uri) == ["recieve"]
    assert editor.published[uri]["version"] == 7
    editor.close(uri)
    editor.change(uri, TYPO, 8)
    assert editor.found(uri) == []


def test_a_repeat_is_removed_and_a_word_put_in(editor, file):
    editor.open(uri := file("a.md"), "We need to to go.\n\nThis is one the limits.\n")
    fixes = {
        each["title"]: each["edit"]["documentChanges"][0]["edits"][0]["newText"]
        for each in editor.actions(uri)
    }
    assert (fixes['Remove "to"'], fixes['Change to "of the"']) == ("", "of the")


def test_only_the_kinds_of_action_that_are_asked_for(editor, file):
    editor.open(uri := file("a.md"), TYPO)
    assert editor.actions(uri, only=["quickfix"]) == editor.actions(uri) != []
    assert editor.actions(uri, only=["source.fixAll", "quickfix.other"]) == []


@pytest.mark.parametrize(("language", "sign"), [("shellscript", "#"), ("typescriptreact", "//")])
def test_a_text_with_no_file_is_read_in_its_language(editor, language, sign):
    editor.open(uri := f"untitled:{language}", f"x=1\ny=2\nz=3 {sign} {TYPO}", language)
    assert editor.words(uri) == ["recieve"]


def test_once_a_text_is_closed_its_file_counts_again(editor, file):
    text, uses = "You can pass a coset to it.\n", "# " + "We pass a coset on. " * 30
    a, b = file("a.md", text), file("b.py", "")
    for saved, typed in ("", uses), (uses, ""):
        file("b.py", saved)
        editor.open(b, typed, "python")
        editor.open(a, text)
        assert editor.words(a) == ([] if typed else ["coset"])
        editor.close(b)
        assert editor.words(a) == ([] if saved else ["coset"])
        editor.close(a)


def test_it_reads_the_files_that_check_does(editor, file):
    file(".gitignore", "build/")
    file(".gitattributes", "made.md linguist-generated")
    own, others = [".hidden/a.md", "-n.md"], ["build/a.md", "made.md", "node_modules/x/a.md"]
    for name in own + others:
        editor.open(uri := file(name), TYPO)
        assert editor.words(uri) == ["recieve"] * (name in own)


def test_new_settings_reach_every_open_text(editor, file):
    settings = file(".lmkit.toml", "")
    editor.open(uri := file("a.md"), TYPO)
    editor.open(settings, "", "toml")
    assert [each["severity"] for each in editor.found(uri)] == [2]
    file(".lmkit.toml", "severity = 'hint'\ninclude = ['*.md']")
    editor.tell("textDocument/didSave", {"textDocument": {"uri": settings}})
    assert [each["severity"] for each in editor.found(uri)] == [4]
    editor.open(message := file(".git/COMMIT_EDITMSG"), TYPO, "gitcommit")
    assert editor.words(message) == ["recieve"]


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 16), ("utf-16", 12), ("utf-32", 11)])
def test_an_editor_chooses_its_units_and_severity(tmp_path, file, encoding, start):
    file(".lmkit.toml", "severity = 'hint'")
    with running(tmp_path, "--severity", "error") as editor:
        answer = editor.start(general={"positionEncodings": [encoding]})
        assert answer["result"]["capabilities"]["positionEncoding"] == encoding
        editor.open(uri := file("a.md"), "\ufeff😀 " + TYPO)
        [found] = editor.found(uri)
        assert (found["range"]["start"]["character"], found["severity"]) == (start, 1)
        assert editor.actions(uri)[0]["edit"]["changes"][uri][0]["range"] == found["range"]


def completed(editor, uri, before, after):
    """The text after each completion. Lines and columns are those of UTF-16."""
    editor.open(uri, before + after)
    *earlier, line = before.split("\n")
    caret = {"line": len(earlier), "character": len(line.encode("utf-16-le")) // 2}
    params = {"textDocument": {"uri": uri}, "position": caret}
    items = editor.ask("textDocument/completion", params)["result"]["items"]
    editor.close(uri)
    units = (line + after).encode("utf-16-le")
    for edit in (item["textEdit"] for item in items):
        start, end = (2 * edit["range"][side]["character"] for side in ("start", "end"))
        line = units[:start] + edit["newText"].encode("utf-16-le") + units[end:]
        yield "\n".join([*earlier, line.decode("utf-16-le")])


def test_no_completion_loses_a_word(editor, file):
    uri = file("a.md")
    for before, after, typed in [*traps(), *list(places())[::7]]:
        results = list(completed(editor, uri, before + typed, after))
        assert results
        for result in results:
            assert_kept(before, after, result)


def test_a_word_of_earlier_paragraphs_is_completed(editor, file):
    text = "# On upsert\n\n```\ncode\n```\n\nWe like upsert.\n\nNow upser"
    assert next(completed(editor, file("a.md"), text, "")) == text + "t "
