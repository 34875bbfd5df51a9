import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from lmkit import cli
from lmkit.runtime import decoding

TREE = "(ROOT (S (NP (NNS Dogs)) (VP (VBP chase) (NP (NNS cats))) (. .)))"


@pytest.fixture
def parse(command):
    """With a grammar of one tree, in the file `g`."""
    parse = partial(command, "parse")
    Path("trees.mrg").write_text(TREE)
    assert "from 1 trees" in parse("--from trees.mrg -o g --members 1").err
    return parse


def test_english_is_the_default(parse):
    printed = parse("A person with a big hairy cat drank the cold milk. --json --explain")
    record = json.loads(printed.out)
    assert [record[role] for role in ("subject", "verb", "object")] == ["person", "drank", "milk"]
    assert "78 spans of 12 places" in printed.err


def test_the_drawing(parse):
    *drawing, roles, probability = parse("-m g Dogs chase cats.").out.splitlines()
    assert drawing[-1].split() == ["Dogs", "chase", "cats", "."]
    assert "┴" in "".join(drawing)
    assert roles == "subject: Dogs   verb: chase   object: cats"
    assert probability.startswith("log10 probability: -")


def test_text_from_a_file_and_from_standard_input(parse):
    Path("text").write_bytes("\ufeffDogs chase cats. Dogs chase cats.\r\n\r\n".encode())
    assert parse("-m g -i text --brackets").out == f"{TREE}\n" * 2
    assert parse("--from trees.mrg --brackets", "Dogs chase cats.").out == f"{TREE}\n"
    record = json.loads(parse("-m g --pretokenized --json", "don't. ( Go\n").out)
    assert record["words"] == ["don't.", "(", "Go"]
    assert "-LRB-" in record["tree"]


def test_all_the_files_that_a_shell_puts_after_from_are_trees(parse):
    Path("more.mrg").write_text(TREE)
    printed = parse("--from trees.mrg more.mrg -o g --members 1")
    assert "from 2 trees" in printed.err
    assert not printed.out
    assert parse("--from trees.mrg more.mrg --brackets Dogs chase cats.").out == f"{TREE}\n"
    assert "also the input" in parse("--from trees.mrg more.mrg -o more.mrg", status=2).err
    assert "goes after -i" in parse("-m g more.mrg").err


def test_training_at_a_terminal_needs_somewhere_to_go(parse, monkeypatch, capsys):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert cli.run(["parse", "--from", "trees.mrg"]) == 2
    assert "with -o" in capsys.readouterr().err


def test_a_wrapped_sentence_may_arrive_in_parts(parse, monkeypatch):
    batches = [["Dogs bark.", "", "The dogs that live next door to us"], ["chase the cats."]]
    monkeypatch.setattr(decoding, "line_batches", lambda *_: iter(batches))
    records = map(json.loads, parse("-m g --json").out.splitlines())
    assert [len(record["words"]) for record in records] == [3, 12]


def test_words_do_not_command_the_terminal(parse):
    assert "\x1b" not in parse("-m g --pretokenized", "Dogs chase \x1b[2J").out


def test_a_long_sentence_is_refused_and_the_others_are_parsed(parse):
    assert "150 is the most" in parse("-m g" + " dogs" * 151, status=2).err
    printed = parse("-m g --brackets --pretokenized", "dogs " * 151 + "\nDogs chase cats .", 2)
    assert printed.out == f"\n{TREE}\n"
    assert "Skipped sentence 1" in printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-m g --from trees.mrg", "either trees"),
        ("--seed 1 Dogs", "are for training"),
        ("--from trees.mrg -o trees.mrg", "also the input"),
        ("--from g", "is an lmkit model"),
        ("-m trees.mrg Dogs", "is not a saved grammar"),
    ],
)
def test_mistakes(parse, arguments, message):
    assert message in parse(arguments, status=2).err


def test_drawing_does_not_wait_for_statistics_nor_keep_them_out():
    program = (
        "import sys; from lmkit.cli import run; assert not run(['parse', 'Dogs bark.']);"
        "assert 'scipy.stats' not in sys.modules; import scipy.stats"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
