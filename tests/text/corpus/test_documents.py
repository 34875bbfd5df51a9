import datetime
import io
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from lmkit.runtime.errors import LmkitError
from lmkit.text.corpus import reader
from lmkit.text.corpus.documents import read_documents
from lmkit.text.corpus.reader import Part, ReadOptions


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\ntwo\r\n")
    (tmp_path / "notes/b.txt").write_text("three\n")


def placed(source, **options):
    return [(each.text, each.place) for each in read_documents(source, **options)]


def test_a_lone_file_is_a_document_a_line():
    lines = [("one", "notes/a.txt, line 1"), ("two", "notes/a.txt, line 3")]
    assert placed("notes/a.txt") == placed(["notes/a.txt"]) == lines
    assert placed("notes/a.txt", lines=False) == [("one\n\ntwo\n", "notes/a.txt")]
    assert [text for text, _ in placed([io.StringIO("one\ntwo")])] == ["one", "two"]


def test_each_of_several_files_is_a_document():
    assert placed("notes") == [("one\n\ntwo\n", "notes/a.txt"), ("three\n", "notes/b.txt")]
    assert placed(["notes/b.txt"] * 2) == [("three\n", "notes/b.txt")] * 2
    assert [text for text, _ in placed("notes", lines=True)] == ["one", "two", "three"]


def test_an_archive_is_like_its_files():
    with zipfile.ZipFile("notes.zip", "w") as archive:
        archive.write("notes/a.txt")
    assert placed("notes.zip")[1] == ("two", "notes.zip/notes/a.txt, line 3")
    with zipfile.ZipFile("notes.zip", "a") as archive:
        archive.write("notes/b.txt")
    assert placed("notes.zip")[1] == ("three\n", "notes.zip/notes/b.txt")


def test_a_long_file_stays_whole_and_keeps_its_line_numbers(tmp_path):
    count = reader.PASSAGE_SIZE // 200
    text = "".join(f"{number:>999}\n" for number in range(1, count + 1))
    (tmp_path / "long.txt").write_text(text)
    assert placed(["long.txt", "notes/b.txt"])[0] == (text, "long.txt")
    assert [(int(line), place) for line, place in placed("long.txt")] == [
        (number, f"long.txt, line {number}") for number in range(1, count + 1)
    ]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.jsonl", '\n{"Date": "May", "speech": "hello"}\n', "a.jsonl, line 2"),
        ("a.json", '[{"date": "May", "speech": "hello"}]', "a.json, record 1"),
        ("a.csv", "Speeches\n\nDATE;text\nMay;hello\n", "a.csv, line 4"),
        ("a.tsv", "date\tspeech\nMay\thello\n", "a.tsv, line 2"),
    ],
)
def test_records_carry_the_fields_that_they_have(tmp_path, name, content, place):
    (tmp_path / name).write_text(content)
    found = list(reader.read_parts([name], ReadOptions(), ["date", "author"]))
    assert found == [Part("hello", place, name, {"date": "May"})]
    assert placed([name], field=None if "text" in content else "speech") == [("hello", place)]


def test_parquet_records_keep_their_types():
    day = datetime.date(2001, 2, 3)
    pyarrow.parquet.write_table(pyarrow.table({"text": ["hello"], "date": [day]}), "a.parquet")
    found = list(reader.read_parts(["a.parquet"], ReadOptions(), ["date"]))
    assert found == [Part("hello", "a.parquet, row 1", "a.parquet", {"date": day})]


def test_texts_token_lists_and_dictionaries():
    items = ["one\ntwo", ["three", "four"], {"text": "five", "about": {"year": 1999}}]
    found = list(reader.read_parts([iter(items)], ReadOptions(), ["about.year"]))
    assert [each.text for each in found] == ["one\ntwo", "three four", "five"]
    assert found[2] == Part("five", "item 3 of the corpus", "", {"about.year": 1999})


def test_an_unknown_format_is_refused():
    with pytest.raises(LmkitError, match="unknown format"):
        placed("notes", format="doc")


def test_an_open_file_loses_its_byte_order_mark():
    assert [each.text for each in read_documents([io.StringIO("\ufeffa b")])] == ["a b"]
