import io
import json

import pyarrow.parquet
import pytest

import lmkit
from lmkit import cli

TEXTS = ["the cat sat", "der hund sitzt auf der matte", " ", "the dog sat\non the mat"]


@pytest.fixture(params=["jsonl", "parquet"])
def scored(request, tmp_path):
    source, output = tmp_path / f"in.{request.param}", tmp_path / f"out.{request.param}"
    rows = [{"text": text} for text in TEXTS]
    if request.param == "jsonl":
        source.write_text("\n".join(map(json.dumps, rows)))
    else:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), source)

    def score(models, **settings):
        output.unlink(missing_ok=True)
        lmkit.score_dataset(models, source, output, **settings)
        if request.param == "jsonl":
            return list(map(json.loads, output.read_text().splitlines()))
        return pyarrow.parquet.read_table(output).to_pylist()

    return score


def test_two_models_give_what_each_gives_alone(models, scored):
    rows = scored(models, plain=True)
    assert [row["likeliest"] for row in rows] == ["en", "de", None, "en"]
    blank = rows.pop(2)
    assert blank["difference"] is blank["perplexity_de"] is None
    for row, tokens in zip(rows, (4, 7, 8), strict=True):
        logs = {name: sum(map(lm.score, row["text"].split("\n"))) for name, lm in models.items()}
        for name, model in models.items():
            assert row[f"log10_{name}"] == pytest.approx(logs[name], rel=1e-5)
            assert repr(row[f"tokens_{name}"]) == str(tokens)
            assert row[f"perplexity_{name}"] == lmkit.perplexities(model, [row["text"]])[0]
        assert row["difference"] == pytest.approx((logs["de"] - logs["en"]) / tokens, rel=1e-5)


def test_the_difference_is_to_the_best_of_the_others(models, scored):
    rows = scored(models | {"twin": models["en"]})
    assert (rows[0]["difference"], rows[0]["likeliest"]) == (0, "en")
    assert rows[1]["difference"] == scored(models)[1]["difference"] > 0


def test_filters(models, scored):
    def kept(**bounds):
        return [TEXTS.index(row["text"]) for row in scored(models, **bounds)]

    assert kept(max_difference=0) == [0, 3]
    assert kept(likeliest="de") == [1]
    assert kept(maximum=lmkit.perplexities(models["en"], TEXTS)[[0, 3]].max()) == [0, 3]
    assert kept(likeliest="de", max_difference=0) == []


def test_names_of_columns(models, scored):
    assert [*scored(models["en"], plain=True)[0]] == ["text", "perplexity", "log10", "tokens"]
    assert [*scored({'"%s é': models["en"]})[0]] == ["text", 'perplexity_"%s é']
    names = ["text", "q_en", "q_de", "q_difference", "q_likeliest"]
    assert [*scored(models, column="q")[0]] == names


def test_a_probability_of_zero_is_null(scored):
    strict = lmkit.train(["the cat sat"], smoothing="mle")
    rows = scored({"a": strict, "b": strict}, plain=True)
    assert rows[0]["log10_a"] == 0
    assert rows[1]["log10_a"] is rows[1]["difference"] is rows[1]["likeliest"] is None


def test_mistakes(models):
    for given, settings, message in [
        ({}, {}, "no model"),
        ([*models.values()], {}, "by name"),
        (models["en"], {"max_difference": 0}, "two models"),
        (models, {"likeliest": "fr"}, "en, de"),
        ({"likeliest": models["en"], "b": models["de"]}, {"column": "q"}, "rename"),
    ]:
        with pytest.raises(lmkit.LmkitError, match=message):
            lmkit.score_dataset(given, "in.jsonl", io.BytesIO(), **settings)


@pytest.mark.parametrize(
    ("paths", "winner"), [(["en.lm", "m/de.arpa.gz"], "de"), (["a.lm", "m/a.lm"], "m/a.lm")]
)
def test_the_command_names_models_by_their_files(
    models, paths, winner, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m").mkdir()
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": TEXTS[1]}))
    for model, path in zip(models.values(), paths, strict=True):
        model.save(path)
    assert cli.run(["score", "-m", paths[0], "-m", paths[1], "-i", "in.jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["likeliest"] == winner
