"""Runs each page's examples from top to bottom, in a folder of stand-ins for the user's own files.

The output of a `console` block must be as shown. So must the values in a `python` block's comments.
In both, `...` stands for anything. A line of a `sh` block need only succeed.
"""

import ast
import doctest
import gzip
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
from markdown_it import MarkdownIt

import lmkit
from lmkit.cli import run
from lmkit.runtime import outputs

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTES = "How can I phone my phone?\nI can phone you.\nMy phone is new.\n"
# These need a network, a cluster, a terminal, or data that is not ours; or they never return.
NOT_RUN = re.compile(
    r"://|scripts/|pip |--cluster|lmkit (type|serve)|googlebooks|shared/|^eval |--neural"
)
VALUE = re.compile(r"  # ([-\d'\[{(].*|[A-Z]\w+\(.*)$")


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    records = "".join(json.dumps({"text": line}) + "\n" for line in NOTES.splitlines())
    texts = dict.fromkeys("notes.txt notes/a.txt news/a.txt big.txt sample.txt".split(), NOTES) | {
        "letter.txt": "I recieved your letter.\n",
        "words.txt": "kubectl\n",
        "crawl/a.jsonl": records,
        "crawl.jsonl": records,
        "reviews.csv": "stars,review\n5,I like it.\n",
        "corpus.counts": "<s> a\t2\na b\t2\nb </s>\t2\n",
        "pairs.tsv": "wi11\twill\nhe11o\thello\n",
        "cases.csv": "flu,smoke,fever,cough\ntrue,false,true,true\nfalse,true,false,false\n",
        "state_union/1945-Truman.txt": "Freedom, health care and a war on want.\n",
        "help/print.md": "# Print\n\nPrint a sheet, or make a graph.\n",
        "queries.tsv": "print.md\ton paper\n",
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    shutil.copy(ROOT / "tests/text/tokens/subwords/tokenizer.json", folder)
    # The labels of facebook/wav2vec2-base-960h, and its logits for two sentences of espeak-ng.
    shutil.copytree(ROOT / "tests/channel/ctc/heard", folder, dirs_exist_ok=True)
    (folder / "book.txt.gz").write_bytes(gzip.compress(NOTES.encode()))
    for name in "crawl.jsonl.zst", "crawl/b.jsonl.zst":
        with outputs.writing(folder / name) as file:
            file.write(records.encode())
    shutil.make_archive(folder / "site", "zip", folder / "notes")
    pyarrow.parquet.write_table(pyarrow.table({"review": [NOTES]}), folder / "reviews.parquet")
    for name in "notes.lm notes.arpa news.arpa big.arpa big.arpa.gz".split():
        lmkit.train([NOTES]).save(folder / name)
    return folder


def assert_shown(shown, got, example):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    matches = doctest.OutputChecker().check_output(shown.strip() + "\n", got.strip() + "\n", flags)
    assert matches, f"{example}\ngives:\n{got}\nbut the page shows:\n{shown}"


def output_of(command, capfd):
    """A plain lmkit command runs in this process, which is much quicker."""
    words = shlex.split(command, comments=True)
    if words[0] == "lmkit" and not {"|", "<", ">", "&&"} & set(words):
        status = run(words[1:])
    else:
        status = subprocess.run(["bash", "-eo", "pipefail", "-c", command]).returncode
    printed = capfd.readouterr()
    assert status == 0 or (status == 1 and "lmkit check" in command), f"{command}\n{printed.err}"
    return printed.out, re.sub(r".*only the first time.*\n", "", printed.err)


def run_console(source, capfd):
    for example in re.split(r"^\$ ", source.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        out, notices = output_of(command, capfd)
        if shown.strip():
            is_noted = notices and notices.splitlines()[0] in shown
            assert_shown(shown, notices + out if is_noted else out, command)


def run_python(source, names):
    if "import pyagrum" in source:
        pytest.importorskip("pyagrum")
    lines = source.splitlines()
    for statement in ast.parse(source).body:
        code, shown = ast.unparse(statement), VALUE.search(lines[statement.end_lineno - 1])
        if shown and isinstance(statement, ast.Expr):
            assert_shown(shown[1], repr(eval(code, names)), code)
        else:
            exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, stand_ins, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "home"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    names = {"lmkit": lmkit}
    for block in MarkdownIt().parse(page.read_text()):
        if block.info == "console":
            run_console(block.content, capfd)
        elif block.info == "python":
            run_python(block.content, names)
            capfd.readouterr()
        elif block.info == "sh":
            for command in block.content.replace("\\\n", "").splitlines():
                if command.strip() and not NOT_RUN.search(command):
                    output_of(command, capfd)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "corpora/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
