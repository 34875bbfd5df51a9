"""What `check` does with the text that is not prose."""

import base64
import hashlib
import json
import random
from pathlib import Path

import pytest

from tests.cli.text.test_check import TYPO, write

CLEAN = (
    "The server reads its settings from a file when it starts. You can change the port there.\n\n"
)


def found(run, arguments=""):
    return [json.loads(line) for line in run(f"check --json {arguments}", status=1).splitlines()]


@pytest.mark.parametrize(
    ("name", "text", "typed", "meant"),
    [
        ("a.go", "type TimeStampHeaer struct{}", "Heaer", "Header"),
        ("a.py", 'raise Error("No admissable pairs")', "admissable", "admissible"),
        ("a.c", "#define MAX_LENGHT 10", "LENGHT", "LENGTH"),
        ("a.js", "const XMLResponce = 1;", "Responce", "Response"),
        ("a.md", "Call it:\n\n```\nget_enviroment()\n```\n", "enviroment", "environment"),
        ("a.ini", "[mail]\r\nseperator = ,\r\n", "seperator", "separator"),
        ("a.unheard", "\ufeff😀 (occured 1)", "occured", "occurred"),
    ],
)
def test_a_typo_outside_prose(run, name, text, typed, meant):
    write({name: text})
    [finding] = found(run)
    assert (finding["word"], finding["suggestions"][0], finding["in"]) == (typed, meant, "code")
    line = text.removeprefix("\ufeff").splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 :].startswith(typed)
    run("correct --in-place .")
    assert Path(name).read_bytes() == text.encode()


def test_a_word_is_reported_once_with_its_count_and_hides_no_other(run):
    write({"a.rs": "fn recieve_data() {}\nfn onRecieve() {}\n", "b.cfg": "recieve=1", "c.md": TYPO})
    first, second = run("check", status=1).decode().splitlines()
    assert first == "a.rs:1:4: recieve -> receive (3 times)"
    assert second.startswith("c.md:1:9: recieve -> receive")
    assert [each["count"] for each in found(run)] == [3, 1]
    assert b"::recieve -> receive (3 times)\n" in run("check --github", status=1)


def test_names_of_files_and_folders(run):
    write({"exmaples/a.md": "Hello.", "exmaples/b.md": "Hello.", "seperator.png": b"\0"})
    assert run("check", status=1).decode().splitlines() == [
        "exmaples/a.md:1:1: exmaples -> examples (in the path)",
        "seperator.png:1:1: seperator -> separator (in the path)",
    ]


def test_a_slip_for_a_term_of_the_project_is_found_by_the_hook_too(run):
    write({".lmkit.toml": "", "a.py": "zorblatizer = make_zorblatizer(zorblatizer)\n" * 40})
    write({"b.py": "print(zorbaltizer)\n"})
    assert found(run) == found(run, "--force-exclude b.py")
    assert [each["suggestions"][0] for each in found(run)] == ["zorblatizer"]


def test_what_no_person_wrote_is_quiet(run):
    noise = random.Random(0).randbytes(60_000)
    write(
        {
            "key.cfg": base64.encodebytes(noise),
            "sums.cfg": "\n".join(hashlib.sha1(bytes(n)).hexdigest() for n in range(2000)),
            "bundle.js": "var recieve=function(a,b){return(a+b)};" * 200,
            "links.cfg": "home = https://example.org/recieve\nmail = seperate@example.org\n",
            "yarn.lock": "recieve@1.0",
            "people.csv": "name,note\nAnn,recieve\n",
        }
    )
    assert run("check") == b""


@pytest.mark.parametrize(
    "text",
    [
        "Le processeur ne peut pas lire cette adresse, par exemple dans un autre langage",
        "No es posible abrir el objeto porque los argumentos del programa no son correctos",
        "Die Adresse ist nicht korrekt, bitte die Konfiguration und das Dokument prüfen",
    ],
)
def test_other_languages_are_quiet(run, text):
    write({"messages.properties": f"error.open = {text}\n"})
    assert run("check") == b""


def test_the_terms_of_programming_are_quiet(run):
    write({"a.c": "int umount(ctx); strlen(argv); itoa(nbytes); mkdir(tmpdir); usleep(msecs);"})
    assert run("check") == b""


@pytest.mark.parametrize(
    ("files", "option"),
    [
        ({}, "--prose-only"),
        ({".lmkit.toml": "prose-only = true"}, ""),
        ({".lmkit.toml": 'words = ["seperator"]'}, ""),
        ({"a.lua": "local seperator = 1 -- lmkit: ignore"}, ""),
        ({"a.lua": "-- lmkit: off\nlocal seperator = 1\n"}, ""),
    ],
)
def test_ways_to_silence_it(run, files, option):
    write({"a.lua": "local seperator = 1", "b.md": TYPO})
    assert len(found(run)) == 2
    write(files)
    assert [each["word"] for each in found(run, option)] == ["recieve"]


def test_only_the_sources_of_a_notebook_are_checked(run):
    cell = {"cell_type": "code", "source": ["lenght = 1\n"], "outputs": [{"text": ["seperator"]}]}
    write({"a.ipynb": json.dumps({"cells": [cell]}, indent=1)})
    assert [each["word"] for each in found(run)] == ["lenght"]


def test_one_notice_counts_what_is_not_read(command):
    write(
        {"a.png": b"\0", "b.gz": b"", "c.csv": "a,b", "d.md": b"caf\xe9", "e.sql": " " * 6_000_000}
    )
    assert command("check", ".").err.splitlines() == [
        "Files not read: 2 binary; 1 data; 1 not UTF-8 (d.md); 1 too large or too deep (e.sql)."
        " --encoding names another encoding."
    ]


@pytest.mark.parametrize("typed", ["substraction", "atleast", "inbetween"])
def test_a_known_misspelling_is_found_in_a_long_clean_file(run, typed):
    write({"a.md": CLEAN * 1000 + f"It is {typed} that we need.\n\n" + CLEAN * 1000})
    assert [each["word"] for each in found(run)] == [typed]


def test_a_careless_paragraph_casts_no_doubt_on_the_others(run):
    text = CLEAN * 4 + "It gets its certificates from Let's Encrypt.\n\n"
    write({"a.md": text + "We recieve teh data and proccess it imediately, wich is usefull.\n"})
    assert {each["line"] for each in found(run)} == {text.count("\n") + 1}


@pytest.mark.parametrize("word", ["deserialised", "memoised", "tokeniser", "canonicalised"])
def test_a_newer_word_may_be_spelled_with_ise(run, word):
    text = f"We will recieve the {word} list.\n"
    write({"a.md": text, "b.py": f"{word}_list = 1\n"})
    assert [each["word"] for each in found(run)] == ["recieve"]
    assert run("correct -i a.md").decode() == text.replace("recieve", "receive")
