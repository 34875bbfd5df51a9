import json
from pathlib import Path

import pytest

import lmkit


@pytest.fixture
def models(command):
    models = {"a.lm": lmkit.train(["a b"]), "b.lm": lmkit.train(["b c", "c"])}
    for name, model in models.items():
        model.save(name)
    return models


def test_several_models_all_score(command, models):
    scores = {name: model.score("b") for name, model in models.items()}
    table = command("score", "-m a.lm -m b.lm b").out
    compared = lmkit.compare(models, "b")
    row = "{:.5f}\t{:.5f}\t{:.4f}\t{:.4f}".format(*scores.values(), *compared.posteriors.values())
    assert table == f"a.lm\tb.lm\tP(a.lm)\tP(b.lm)\ttext\n{row}\tb\n"
    record = json.loads(command("score", "-m a.lm -m b.lm --json b").out)
    assert record == {
        "text": "b",
        "scores": pytest.approx(scores),
        "posteriors": compared.posteriors,
    }
    summaries = command("score", "-m a.lm -m b.lm --json --summary", "b\n").out.splitlines()
    assert {s["model"]: s["log10"] for s in map(json.loads, summaries)} == pytest.approx(scores)
    assert command("score", "-m a.lm -m b.lm --explain b").out == f"{compared}\n\n"
    record = json.loads(command("score", "-m a.lm -m b.lm --explain --json b").out)
    assert record["factors"]["a.lm"] == [each._asdict() for each in compared.factors["a.lm"]]


@pytest.mark.parametrize(
    "line",
    ["fill -m a.lm --model=b.lm _", "score -i a -i b", "train a -o b -o c", "fill -k1 -k 2 _"],
)
def test_no_value_of_a_repeated_option_is_dropped(command, line):
    assert "give it once" in command(*line.split(" ", 1), status=2).err


def test_an_arpa_file_without_a_start_gets_a_notice(command):
    Path("a.arpa").write_text("\\data\\\nngram 1=2\n\n\\1-grams:\n-0.3 a\n-0.3 </s>\n\n\\end\\\n")
    assert "has no <s>" in command("score", "-m a.arpa a").err


def test_discounts_that_fall_back_get_a_notice(command):
    assert "usual with a small" in command("train", "- -o a.lm", "a b\n").err
    twice = "".join(f"w{i} v{i}\n" for i in range(1000)) * 2
    assert "duplicates" in command("train", "- -o b.lm", twice).err
    assert "discounts" not in command("train", "- --smoothing add-1 -o c.lm", "a b\n").err


def test_a_probability_of_zero_is_null_in_json(command):
    lmkit.train(["the cat sat", "the dog ran"], smoothing="mle").save("mle.lm")
    summary = json.loads(command("score", "-m mle.lm --summary --json dog the").out)
    assert (summary["tokens"], summary["log10"], summary["perplexity"]) == (3, None, None)
    assert json.loads(command("score", "-m mle.lm --json dog the").out)["score"] is None
