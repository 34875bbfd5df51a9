import json

from lmkit.runtime.terminal import visible, visible_line


def test_only_a_single_line_loses_its_tabs_and_line_ends():
    text = "a\tb\r\n\x1b[2J\rc\udce9"
    assert visible(text) == "a\tb\r\n\\x1b[2J\\rc\\udce9"
    assert visible_line(text) == r"a\tb\r\n\x1b[2J\rc\udce9"


def test_ordinary_names_stay():
    name = "Shot at 9.41\u202fAM, n°\xa05, \u200fשלום 👩\u200d💻.txt"
    assert visible_line(name) == name


def test_json_stays_valid():
    text = "\x1b\x7f\x9b\uffff"
    assert json.loads(visible(json.dumps(text, ensure_ascii=False))) == text
