"""A table with counts gives the model of its repeated rows, byte for byte."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from oracle_ngrams import random_sentences

import lmkit
from lmkit.cli.models.train import train
from lmkit.counts import merging, scaling
from lmkit.text.corpus.reader import read_corpus
from lmkit.text.tokens import encoding

SUBWORDS = Path(__file__).parents[2] / "text/tokens/subwords/pieces.model"
ODD = [("", 5), ("<s>", 2), ("never seen", 0), ("Two here. And\n\nthree!", 300), ("你好。再见", 4)]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    cased = lambda word: word.upper() if random.random() < 0.4 else word  # noqa: E731
    texts = [" ".join(map(cased, words)) for words in random_sentences(random, 900, 200)]
    counts = [1] * 300 + np.minimum(random.zipf(1.7, 600) - 1, 400).tolist()
    return [*zip(texts, counts, strict=True), *ODD]


def records(rows, heading="count"):
    return [{"text": text, heading: count} for text, count in rows]


def repeated(rows):
    return [text for text, count in rows for _ in range(count)]


@pytest.fixture
def in_parts(monkeypatch):
    """400M then holds a few thousand tokens, in blocks of which only some have weights."""
    monkeypatch.setattr(scaling, "OVERHEAD", scaling.LEAST_MEMORY - 60_000)
    monkeypatch.setattr(merging, "AT_ONCE", 2000)
    monkeypatch.setattr(encoding, "_BATCH", 2000)


@pytest.mark.parametrize(
    "settings",
    [
        {"order": 4},
        {"model": "bag"},
        {"model": "set"},
        {"unit": "letter", "order": 3},
        {"vocabulary": 30},
        {"vocabulary": ["w1", "W2", "absent"]},
        {"pretokenized": True, "smoothing": "katz"},
        {"prune": [0, 1, 2]},
        {"tokenizer": str.split},
        {"tokenizer": SUBWORDS},
    ],
)
def test_counts_are_repeats(rows, saved, in_parts, settings):
    expected = saved(lmkit.train(repeated(rows), **settings))
    assert saved(lmkit.train(records(rows), **settings)) == expected
    assert saved(lmkit.train(records(rows), memory="400M", **settings)) == expected


def test_on_a_cluster(rows, saved):
    distributed = pytest.importorskip("distributed")
    huge = records([*rows, ("a b", 10**13)])
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert saved(lmkit.train(huge, cluster=client)) == saved(lmkit.train(huge))


def test_every_kind_of_table(rows, saved, tmp_path):
    frame = pandas.DataFrame(records(rows, "Count"))
    frame.to_csv(tmp_path / "log.csv", index=False)
    frame.to_csv(tmp_path / "log.tsv", index=False, sep="\t", quoting=csv.QUOTE_ALL)
    frame.to_json(tmp_path / "log.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "log.parquet")
    tables = [*tmp_path.iterdir(), frame, frame.astype({"Count": float})]
    expected = saved(lmkit.train(repeated(rows)))
    for table in tables:
        assert saved(lmkit.train(table)) == expected


def test_choosing_the_column_and_adding(rows, saved):
    first, texts = lmkit.train(["w1 w2"]), [text for text, _ in rows]
    weighted, once = (saved(lmkit.train(["w1 w2"], each)) for each in (repeated(rows), texts))
    assert saved(lmkit.add_text(first, records(rows))) == weighted
    assert saved(lmkit.add_text(first, records(rows, "n"), weights="n")) == weighted
    assert saved(lmkit.train(["w1 w2"], records(rows, "n"), weights="n")) == weighted
    assert saved(lmkit.add_text(first, records(rows), weights=False)) == once


@pytest.mark.parametrize(
    ("options", "sentences"),
    [("", 7), ("--weights n", 3), ("--unweighted", 1), ("--add-to old.lm --weights n", 4)],
)
def test_the_command(options, sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lmkit.train(["a b"]).save("old.lm")
    Path("log.csv").write_text("query,n,count\na b,3,7\n")
    CliRunner().invoke(train, f"log.csv --field query -o new.lm {options}", catch_exceptions=False)
    assert lmkit.load("new.lm").info()["sentences"] == sentences


@pytest.mark.parametrize(
    "other", [{"weight": 0.5, "n": 7, "total": 9}, {"frequency": "daily"}, {"counts": {"a": 2}}]
)
def test_unrelated_fields_are_no_counts(other, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "a b"} | other))
    assert lmkit.train(tmp_path / "a.jsonl").info()["sentences"] == 1


def test_json_records_may_differ_in_their_fields(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text('{"text": "a b", "count": 2}\n{"Count": 3, "text": "a c"}\n')
    assert lmkit.train(log).info()["sentences"] == 5
    log.write_text('{"text": "a b", "id": 2}\n{"text": "a c", "count": 3}\n')
    with pytest.raises(lmkit.LmkitError, match="line 1: no 'count'"):
        lmkit.train(log)


def test_other_readers_of_corpora_take_each_row_once():
    [passage] = read_corpus([records([("a b", 0), ("c d", "1,5")])])
    assert passage == encoding.Passage("a b\n\nc d")


def test_huge_counts_are_exact_and_cost_nothing(rows, in_parts):
    huge = [(text, 10**10 + number) for number, (text, _) in enumerate(rows[:900])]
    model = lmkit.train(records(huge), memory="400M")
    assert model.info()["tokens"] == sum(count * len(text.split()) for text, count in huge)
    assert np.isfinite(model.score("w1 w2 unseen"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        *(
            (f"a b,3\nc d,{count}", f"log.csv, line 3: the 'count' is '{count.strip(chr(34))}'")
            for count in ("-1", "2.5", '"21,500"', "21.000", "21 500", "many", "nan", "inf")
        ),
        ('a b,"21,500"', "line 2: the 'count' is '21,500'.*--unweighted"),
        ("a b,n/a\nc d,3", "line 2: the 'count' is 'n/a'"),
        ("a b,\nc d,3", "line 2: no 'count'"),
        ("a b,3\nc d", "line 3: no 'count'"),
        ("a b,3\nc d,1e30", "line 3: .* divide the counts"),
        ("a b,3\nc d,4\nTotal,7", "line 4: this is the others' total"),
        ("a b,0", "empty"),
    ],
)
def test_a_bad_count(lines, message, tmp_path):
    (tmp_path / "log.csv").write_text(f"query,count\n{lines}\n")
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.train(tmp_path / "log.csv", field="query")
    assert lmkit.train(tmp_path / "log.csv", field="query", weights=False).info()["sentences"]


@pytest.mark.parametrize(
    ("corpus", "weights", "message"),
    [
        (["a b"], "hits", "no table with a column 'hits'"),
        (records([("a b", 2)]), "hits", "item 1 of the corpus: no 'hits'"),
        (records([("a b", 2)]), [2], "the name of a column"),
    ],
)
def test_a_bad_column(corpus, weights, message):
    with pytest.raises(lmkit.LmkitError, match=message):
        lmkit.train(corpus, weights=weights)
