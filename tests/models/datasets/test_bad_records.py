import gzip
import io
import json
import pickle
import zlib

import pyarrow.parquet
import pytest

import lmkit
from lmkit import cli
from lmkit.runtime import outputs

GOOD = '{"id": "a", "text": "the café"}\n'.encode()
BAD = [
    b'{"text": "cut',
    b'{"id": "no text"}',
    b'{"text": 5}',
    b'["a list"]',
    b'{"text": "caf\xe9"}',
    b'{"text": "a"} {"text": "b"}',
    b'{"a":' * 100_000,
]


def scored(models, path, **settings):
    counts = lmkit.score_dataset(models, path, output := io.BytesIO(), **settings)
    return counts, output.getvalue()


@pytest.mark.parametrize("bad", BAD, ids=range(len(BAD)))
@pytest.mark.parametrize("before", [0, 2])
def test_a_bad_line_is_named_or_skipped(models, bad, before, tmp_path, caplog):
    (clean := tmp_path / "clean.jsonl").write_bytes(GOOD * 3)
    (path := tmp_path / "a.jsonl").write_bytes(GOOD * before + bad + b"\n" + GOOD * (3 - before))
    place = f"a.jsonl, line {before + 1}"
    with pytest.raises(lmkit.LmkitError, match=place):
        scored(models, path)
    counts, output = scored(models, path, skip_bad=True)
    assert (counts, counts.skipped, output) == ((3, 3), 1, scored(models, clean)[1])
    assert place in caplog.text


@pytest.mark.parametrize(
    ("data", "message"),
    [(b'{"a": "x", "b": "y"}\n' * 2, "--field"), (b"[\n" + GOOD + b"]", "list")],
)
def test_a_file_of_another_kind_is_not_skipped(models, data, message, tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(data)
    with pytest.raises(lmkit.LmkitError, match=message):
        scored(models, path, skip_bad=True)


def test_the_count_stands_beside_the_pair(models, tmp_path, caplog):
    (path := tmp_path / "a.jsonl").write_bytes(GOOD + b"\0\0\n" * 50)
    counts = pickle.loads(pickle.dumps(scored(models, path, skip_bad=True)[0]))
    documents, kept = counts
    assert (documents, kept, repr(counts)) == (1, 1, "Scored(documents=1, kept=1, skipped=50)")
    assert caplog.text.count("Skipped") == 10


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_a_file_that_is_cut_off_keeps_its_whole_lines(models, suffix, tmp_path):
    path = tmp_path / f"a.jsonl.{suffix}"
    with outputs.writing(path) as file:
        file.write(b"".join(b'{"n": %d, "text": "\xc3\xa9"}\n' % n**3 for n in range(30_000)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    counts, output = scored(models["en"], path, skip_bad=True)
    numbers = [json.loads(line)["n"] for line in output.splitlines()]
    assert (numbers, counts.skipped) == ([n**3 for n in range(counts.documents)], 1)
    if suffix == "gz":
        assert counts.documents == zlib.decompressobj(31).decompress(path.read_bytes()).count(b"\n")
    with pytest.raises(
        lmkit.LmkitError, match=f"{suffix}, line {counts.documents + 1}: .* cut off"
    ):
        scored(models["en"], path)


def test_an_error_of_the_disk_is_not_skipped(models, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    (path := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(GOOD))
    monkeypatch.setattr(gzip.GzipFile, "read1", fail)
    with pytest.raises(lmkit.LmkitError, match="Input/output"):
        scored(models, path, skip_bad=True)


def test_bad_rows_and_row_groups_of_parquet(models, tmp_path):
    texts = pyarrow.array([b"a", b"caf\xe9", b"c", b"d", b"e", b"f"]).view(pyarrow.string())
    path = tmp_path / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path, row_group_size=2)
    with pytest.raises(lmkit.LmkitError, match=r"a\.parquet, row 2"):
        scored(models, path)
    start = pyarrow.parquet.read_metadata(path).row_group(1).column(0).dictionary_page_offset
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 12)
    counts, output = scored(models, path, skip_bad=True)
    assert (counts, counts.skipped) == ((3, 3), 3)
    assert pyarrow.parquet.read_table(io.BytesIO(output))["text"].to_pylist() == ["a", "e", "f"]


def test_parquet_that_is_cut_off_gets_no_output(models, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}), tmp_path / "b.parquet")
    (tmp_path / "a.parquet").write_bytes((tmp_path / "b.parquet").read_bytes()[:-9])
    places = f"{tmp_path}/*.parquet", f"{tmp_path}/out/"
    with pytest.raises(lmkit.LmkitError, match=r"a\.parquet as Parquet"):
        lmkit.score_dataset(models, *places)
    assert lmkit.score_dataset(models, *places, skip_bad=True).skipped == 1
    assert len(pyarrow.parquet.read_table(places[1])) == 1


def test_the_command_gives_the_count(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_bytes(GOOD + b"oops\n")
    command = f"score -i {tmp_path}/a.jsonl --skip-bad -o {tmp_path}/out/".split()
    assert cli.run(command) == cli.run([*command, "--json"]) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first.endswith("1 of 1 documents; 1 bad record skipped")
    assert json.loads(second) == {"documents": 1, "kept": 1, "skipped": 1}
