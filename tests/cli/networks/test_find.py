import json
from functools import partial

import pytest


@pytest.fixture
def find(command):
    return partial(command, "find")


def test_save_find_and_learn(find):
    find("--from spreadsheet -o help.finder")
    assert "No page fits" in find("graph -m help.finder").err
    find("make a graph -m help.finder --picked chart.md")
    assert find("-m help.finder -k 1", "graph\nzebra\nprint\n").out == "chart.md\n\nprint.md\n"


def test_json_and_the_plan(find):
    printed = find("sort a list --from spreadsheet --counted --json --explain")
    assert json.loads(printed.out)["guesses"][0]["text"] == "sort.md"
    assert "for sort.md over" in printed.err


def test_the_user_model(find):
    stuck = "--given searching_menus=true --given undoing=true"
    assert find(stuck).out.startswith("offer help")
    assert json.loads(find("--given pausing=false --json").out)["offer"] is False
    assert find("insert --from spreadsheet --given selection=chart -k 1").out.endswith("chart.md\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chart", "--from"),
        ("chart --from nowhere", "cannot read nowhere"),
        ("chart --from spreadsheet --picked chart", "-m or -o"),
        ("--given undoing", "NAME=STATE"),
        ("--given undoing=true -i queries.txt", "--from"),
    ],
)
def test_mistakes(find, arguments, message):
    [line] = find(arguments, status=2).err.splitlines()
    assert message in line
