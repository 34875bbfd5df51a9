import decimal
import io
import json
import os
import signal

import pytest

import lmkit
from lmkit import cli
from lmkit.models.datasets.scoring import perplexities, score_dataset
from lmkit.text.corpus import batches

PROSE = [
    "The cat sat on the mat. Then it went to sleep.",
    "We went to the market on Monday, and bought 12 apples.",
    "She said that the house was too small for the children.",
]
JUNK = ["xqzt vbnmw kjhgf plkqz", "asdf asdf asdf asdf", "the the the the the the the the the the"]


@pytest.fixture(scope="module")
def model():
    return lmkit.train(PROSE)


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 300)
    texts = [*PROSE, *JUNK[:3], ""] * 20
    lines = [json.dumps({"id": number, "text": text}) for number, text in enumerate(texts)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    return tmp_path / "in.jsonl"


def scored(model, dataset, **settings):
    score_dataset(model, dataset, output := io.BytesIO(), **settings)
    return output.getvalue().decode().splitlines()


def test_other_fields_stay_as_they_were_written(model, tmp_path):
    line = '{"n":1e400,"big":' + "9" * 5000 + ',"x":[1.10,{"é":"\\ud800"}],"text":null}'
    (tmp_path / "a.jsonl").write_text(line + " \r\n", "utf-8")
    assert scored(model, tmp_path / "a.jsonl") == [line[:-1] + ', "perplexity": null}']


def test_filtering_keeps_the_order(model, dataset):
    everything = list(map(json.loads, scored(model, dataset)))
    assert [record["id"] for record in everything] == list(range(140))
    low, high = sorted(record["perplexity"] for record in everything[:3])[1:]
    kept = [record for record in everything if low <= (record["perplexity"] or 0) <= high]
    assert list(map(json.loads, scored(model, dataset, minimum=low, maximum=high))) == kept
    assert len(kept) == 40


def test_parquet_keeps_its_types(model, tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "id": pyarrow.array([2**64 - 1, None, 3], pyarrow.uint64()),
        "text": pyarrow.array([PROSE[0], None, JUNK[0]], pyarrow.large_string()),
        "price": [decimal.Decimal("1.10")] * 3,
        "at": pyarrow.array([1, 2, 3], pyarrow.timestamp("ns", "UTC")),
        "tags": [[{"a": 1}], [], None],
        "kind": pyarrow.array(["a", "b", "a"]).dictionary_encode(),
    }
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    parquet.write_table(pyarrow.table(columns, metadata={"from": "test"}), source)
    assert score_dataset(model, source, output) == (3, 3)
    result = parquet.read_table(output)
    assert result.drop_columns("perplexity").equals(parquet.read_table(source))
    assert result.schema.metadata[b"from"] == b"test"
    assert result["perplexity"].to_pylist()[:2] == [perplexities(model, PROSE)[0], None]
    for maximum, kept in (500, 1), (1, 0):
        assert score_dataset(model, source, output, maximum=maximum).kept == kept
        assert len(parquet.read_table(output)) == kept


def test_the_command_writes_all_or_nothing(model, dataset, tmp_path, capsys):
    model.save(tmp_path / "m.lm")
    output = tmp_path / "out.jsonl"
    command = f"score -m {tmp_path}/m.lm {dataset} -o {output} --max-perplexity 500".split()
    assert cli.run(command) == 0
    assert "60 of 140" in capsys.readouterr().out
    before = output.read_text()
    dataset.write_text(dataset.read_text() + "\n{oops")
    assert cli.run(command) == 2
    assert "line 141" in capsys.readouterr().err
    assert output.read_text() == before
    with pytest.raises(lmkit.LmkitError, match="--column"):
        scored(model, output)


def test_a_cluster_gives_the_same_though_a_worker_is_killed(model, dataset, tmp_path):
    distributed = pytest.importorskip("distributed")
    model.save(tmp_path / "m.lm")
    loaded, killed = lmkit.load(tmp_path / "m.lm"), []
    (tmp_path / "m.lm").unlink()  # workers need not see the file

    class Killing(io.BytesIO):
        def write(self, data):
            if not killed:
                killed.append(min(client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGKILL)
            return super().write(data)

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        score_dataset(loaded, dataset, output := Killing(), cluster=client)
    assert killed
    assert output.getvalue().decode().splitlines() == scored(model, dataset)
