import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import fsspec
import pyarrow.parquet
import pytest

import lmkit
from lmkit.models.datasets import document_scorer
from lmkit.models.datasets.receipts import Receipts

NAMES = ["2024/a.jsonl", "2024/b.jsonl.gz", "2025/a.jsonl"]

# Dies when the second shard is partly written, or between that shard and its receipt.
KILLED = """
import os, pkgutil, signal, sys, lmkit
from lmkit.text.corpus import batches
batches.BATCH_SIZE = 1
owner, method, calls = pkgutil.resolve_name(sys.argv[1]), sys.argv[2], iter(range(int(sys.argv[3])))
original = getattr(owner, method)
def dying(*arguments):
    if next(calls, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
    original(*arguments)
setattr(owner, method, dying)
lmkit.score_dataset(lmkit.load("en.lm"), "crawl", "out/")
"""


def write(name, *texts):
    data = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


def read(folder):
    """The records of every file that is not hidden."""
    paths = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("[!.]*.*")}
    return {
        name: (gzip.decompress if name.endswith(".gz") else bytes)(path.read_bytes())
        for name, path in paths.items()
    }


@pytest.fixture(autouse=True)
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        write(f"crawl/{name}", "the cat sat", f"der hund {name}")


def rescored(models, dataset="crawl", output="out/", **settings):
    """The outputs that a run writes."""

    def stamps():
        paths = {name: Path(output, name) for name in read(output)}
        return {name: (path.stat().st_ino, path.stat().st_ctime_ns) for name, path in paths.items()}

    before = stamps()
    lmkit.score_dataset(models, dataset, output, **settings)
    return sorted(name for name, stamp in stamps().items() if stamp != before.get(name))


@pytest.mark.parametrize("dataset", ["crawl", "crawl/*/*.jsonl*", "./crawl/**", "crawl/202?"])
def test_each_shard_gets_the_file_that_it_would_get_alone(models, dataset):
    Path("crawl/2024/_SUCCESS").touch()
    assert lmkit.score_dataset(models, dataset, "out/", likeliest="en") == (6, 3)
    for name in NAMES:
        Path("alone", name).parent.mkdir(parents=True, exist_ok=True)
        lmkit.score_dataset(models, f"crawl/{name}", f"alone/{name}", likeliest="en")
    assert read("out") == read("alone")
    assert sorted(read("out")) == NAMES
    assert lmkit.score_dataset(models, dataset, "out", likeliest="en") == (6, 3)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
@pytest.mark.parametrize("moment", ["copies:JsonLinesCopy write 3", "receipts:Receipts give 1"])
def test_a_run_that_was_killed_resumes(models, moment):
    models["en"].save("en.lm")
    command = [sys.executable, "-c", KILLED, *f"lmkit.models.datasets.{moment}".split()]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert sorted(read("out")) == NAMES[: 1 if "write" in moment else 2]
    assert rescored(lmkit.load("en.lm")) == NAMES[1:]
    rescored(lmkit.load("en.lm"), output="whole/")
    assert read("out") == read("whole")


def test_only_a_shard_that_changed_is_scored_again(models):
    assert rescored(models) == NAMES
    os.utime("crawl/2025/a.jsonl", (1, 1))
    assert rescored(models, skip_bad=True) == []
    path = Path("crawl/2025/a.jsonl")
    path.write_text(path.read_text().replace("cat", "dog"))
    os.utime(path, (1, 1))
    assert rescored(models) == NAMES[2:]
    whole = Path("out/2024/a.jsonl").read_bytes()
    Path("out/2024/a.jsonl").write_bytes(whole[:-20])
    Path("out/2025/a.jsonl").unlink()
    write("crawl/2026/empty.jsonl")
    assert rescored(models) == [NAMES[0], NAMES[2], "2026/empty.jsonl"]
    assert Path("out/2024/a.jsonl").read_bytes() == whole
    shutil.move("crawl", "moved")
    assert rescored(models, "moved") == []


def test_other_settings_are_not_taken_for_done(models, monkeypatch):
    en, de = models.values()
    en.save("en.arpa")
    for given, settings in [
        (models, {}),
        (models, {"plain": True}),
        (models, {"maximum": 1e9}),
        (models, {"max_difference": 0}),
        ({"en": de, "de": en}, {"max_difference": 0}),
        (en, {"column": "other"}),
        (lmkit.load("en.arpa", tokenizer="spaces"), {}),
        (lmkit.load("en.arpa", tokenizer="words"), {}),
        (en, {"field": "text"}),
        (en, {}),
    ]:
        assert rescored(given, **settings) == NAMES
        assert rescored(given, **settings) == []
    monkeypatch.setattr(document_scorer, "VERSION", -1)
    assert rescored(en) == NAMES


def test_a_bad_record_costs_no_finished_shard(models):
    path = Path("crawl/2025/a.jsonl")
    path.write_text("oops\n" + path.read_text())
    for _ in range(2):  # what was skipped is not done for a run that does not skip
        with pytest.raises(lmkit.LmkitError, match=r"2025.a\.jsonl, line 1"):
            rescored(models)
        assert set(NAMES[:2]) <= set(read("out"))
        assert rescored(models, skip_bad=True) in (NAMES[2:], [])
    assert lmkit.score_dataset(models, "crawl", "out/", skip_bad=True).skipped == 1


@pytest.mark.parametrize("dataset", ["crawl", "crawl/**/*.jsonl*"])
def test_outputs_within_the_input_are_not_read(models, dataset):
    assert rescored(models, dataset, "crawl/out/") == NAMES
    Path("crawl", NAMES[0]).unlink()
    assert rescored(models, dataset, "crawl/out/") == []


def test_nothing_but_its_own_output_is_replaced(models):
    rescored(models, "crawl/2024")
    write("mine/a.jsonl", "not scored")
    shutil.make_archive("all", "zip", "crawl/2025")
    before = read(".")
    for dataset, output, message in [
        ("crawl/2025", "out/", "from another file"),
        ("crawl/2025", "mine/", "not a scored dataset"),
        ("crawl/2025/*.jsonl", "crawl/2025", "is the input"),
        ("crawl/*/../2025/a.jsonl", "out/", "no shard"),
        ("all.zip", "out/", "no shard"),
        ("-", "out/", "no shard"),
        ("crawl", "no/such/", "no folder"),
    ]:
        with pytest.raises(lmkit.LmkitError, match=message):
            lmkit.score_dataset(models, dataset, output)
    assert read(".") == before


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_outputs_and_receipts_are_as_private_as_their_own_sources(models):
    def public(folder):
        paths = [*(Path(folder, name) for name in NAMES), *Path(folder, ".lmkit").iterdir()]
        return [bool(path.stat().st_mode & 0o044) for path in paths]

    Path("crawl", NAMES[1]).chmod(0o600)
    rescored(models)
    assert public("out")[:3] == [True, False, True]
    assert sum(public("out")[3:]) == 2
    models["de"].save("de.lm")
    Path("de.lm").chmod(0o600)
    private = models | {"de": lmkit.load("de.lm")}
    rescored(private, output="private/")
    assert not any(public("private"))
    lmkit.score_dataset(private, f"crawl/{NAMES[0]}", "one.jsonl")
    assert not Path("one.jsonl").stat().st_mode & 0o044


def test_other_tools_read_the_folder(models):
    polars = pytest.importorskip("polars")
    Path("tables").mkdir()
    for name, texts in ("a", []), ("b", ["the cat", None]), ("c", ["der hund"]):
        table = pyarrow.table({"text": pyarrow.array(texts, pyarrow.string())})
        pyarrow.parquet.write_table(table, f"tables/{name}.parquet")
    lmkit.score_dataset(models, "tables", "out/")
    assert pyarrow.parquet.read_table("out")["likeliest"].to_pylist() == ["en", None, "de"]
    assert polars.read_parquet("out")["likeliest"].to_list() == ["en", None, "de"]
    assert lmkit.score_dataset(models, "out", "again/", column="again") == (3, 3)


def test_shards_in_a_store(models):
    store = fsspec.filesystem("memory")
    store.put("crawl", "/shards", recursive=True)
    try:
        assert rescored(models, "memory://shards/*/*") == NAMES
        store.pipe("/shards/2025/a.jsonl", b'{"text": "new"}')
        assert rescored(models, "memory://shards/*/*") == NAMES[2:]
    finally:
        store.rm("/shards", recursive=True)


def test_a_cluster_gives_the_same(models):
    distributed = pytest.importorskip("distributed")
    settings = {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(host="127.0.0.1", protocol="tcp", **settings) as client:
        assert rescored(models, cluster=client) == NAMES
    assert rescored(models) == []
    rescored(models, output="threads/")
    assert read("out") == read("threads")


def test_a_receipt_of_version_1_is_read_and_one_of_a_later_version_is_not():
    folder = shutil.copytree(Path(__file__).with_name("version-1"), Path("out"))
    receipt = Receipts(folder).find("a.jsonl")
    assert (receipt.documents, receipt.kept, receipt.skipped) == (2, 1, 1)
    [path] = folder.glob(".lmkit/*/*")
    path.rename(path.with_name("2" + path.name[1:]))
    assert Receipts(folder).find("a.jsonl") is None
