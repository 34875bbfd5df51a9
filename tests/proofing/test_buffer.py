import pytest

import lmkit
from lmkit.proofing import documents
from lmkit.proofing.buffer import Buffer, Workspace
from lmkit.proofing.project import PROBABLE
from lmkit.proofing.settings import Settings, add_word

TEXTS = {
    "a.md": "# A leter\n\nWe will recieve it. |\n\nIt is *realy* good.\n\n```\nteh\n```\n",
    "a.txt": "We will recieve it.\r\n\r\nIt is here. |\r\n\r\nIt is realy good.",
    "a.py": "# We will recieve it. |\nx = 'teh'\n# It is realy good.\n",
    "a.rst": "We will recieve it. |\n\nIt is realy good.\n",
}


@pytest.fixture(scope="module")
def corrector():
    return lmkit.Corrector(lmkit.load(), confidence=PROBABLE)


@pytest.fixture
def opened(corrector, tmp_path):
    return lambda name, text: Buffer(
        Workspace(lambda _: corrector, Settings()), tmp_path / name, text
    )


def words(buffer):
    assert all(buffer.text[each.start : each.end] == each.original for each in buffer.findings)
    return [each.original for each in buffer.findings if not each.is_real and each.doubt > 0.9]


@pytest.mark.parametrize("name", TEXTS)
def test_typing_and_deleting_end_as_a_whole_check_does(opened, name):
    before, after = TEXTS[name].split("|")
    typed = "The peopel, 😀 in ``a_tty b`` (and *thier* freinds) left."
    buffer = opened(name, before + after)
    first = words(buffer)
    for size in range(len(typed) + 1):
        buffer.edit(before + typed[:size] + after)
        assert words(buffer)[-1] == "realy"
    assert {"peopel", "freinds"} <= set(words(buffer))
    whole = opened(name, buffer.text)
    assert [each[:4] for each in buffer.problems()] == [each[:4] for each in whole.problems()]
    for size in range(len(typed), -1, -1):
        buffer.edit(before + typed[:size] + after)
    assert words(buffer) == first
    buffer.edit("")
    assert buffer.findings == []


def test_a_letter_is_checked_with_its_block_alone(opened, corrector, monkeypatch):
    buffer = opened("a.md", "It is realy good.\n\n" * 3 + "We will recieve\n\nIt is good.\n")
    seen, scan = [], corrector.scanner.scan
    monkeypatch.setattr(corrector.scanner, "scan", lambda prose: seen.append(prose) or scan(prose))
    monkeypatch.setattr(documents, "prose_of", None)
    buffer.edit(buffer.text.replace("recieve", "recieved"))
    assert seen == ["We will recieved"]


def test_a_fence_changes_what_is_prose_far_away(opened):
    text = "``\n\nIt is good.\n\nWe will recieve it.\n"
    buffer = opened("a.md", text)
    buffer.edit("`" + text)
    assert words(buffer) == []
    buffer.edit(text)
    assert words(buffer) == ["recieve"]


def test_only_prose_is_completed(opened):
    buffer = opened("a.py", "tomor = 1  # See you tomor")
    assert buffer.offers(5) == buffer.offers(0) == []
    assert buffer.offers(len(buffer.text))[0].text == "tomorrow"


def test_adding_a_word_keeps_the_rest_of_the_settings(tmp_path):
    text = '[project]\nname = "a"  # ours\n\n[tool.lmkit]\nwords = [\n    "one",\n]\n'
    (tmp_path / "pyproject.toml").write_text(text)
    add_word("two", tmp_path / "docs", tmp_path / "docs")
    assert (tmp_path / "pyproject.toml").read_text() == text.replace('"one",', '"one",\n    "two",')


def test_adding_a_word_keeps_the_line_ends(tmp_path):
    (tmp_path / ".lmkit.toml").write_bytes(b"strict = true\r\n")
    add_word("one", tmp_path, tmp_path)
    assert (tmp_path / ".lmkit.toml").read_bytes() == b'strict = true\r\nwords = ["one"]\r\n'


def test_each_use_of_a_slip_in_code_is_underlined_as_it_is_typed(opened):
    buffer = opened("a.py", text := "def get_lenght():\n    return lenght\n")
    text += "seperator = 1\n"
    for size in range(len(buffer.text), len(text) + 1):
        buffer.edit(text[:size])
    spans = [text[each.start : each.end] for each in buffer.problems()]
    assert spans == ["lenght", "lenght", "seperator"]
    buffer.edit("# lmkit: off\n" + text)
    assert buffer.problems() == []
