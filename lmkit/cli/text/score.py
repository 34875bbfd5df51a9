"""`lmkit score`: scores lines of text, or the documents of a dataset."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from lmkit.cli import hints, options
from lmkit.cli.options import Input, Load
from lmkit.cli.text.score_dataset import dataset_of, dataset_options, write_scored
from lmkit.display.tables import figure

if TYPE_CHECKING:
    from lmkit.models.ngram.model import NgramModel


@click.command()
@options.text_options
@options.models_options("Repeat it to compare models.")
@click.option("--summary", is_flag=True, help="Give the perplexity of all the text instead.")
@click.option("--explain", is_flag=True, help="Show the network, the evidence and each factor.")
@dataset_options
@options.json_option
def score(
    text: Input,
    load: Load,
    models: tuple[str, ...],
    summary: bool,
    explain: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Give the log10 probability of each line, or add each document's perplexity to a dataset.

    A dataset is JSON Lines or Parquet. Its order and its other fields are kept. With a folder for
    its output, each shard gets a file there, and a run that was stopped goes on where it was.
    """
    settings = options.given(settings)
    if dataset := dataset_of(text, settings):
        if summary or explain:
            raise click.UsageError("--summary and --explain are for text, not for a dataset.")
        write_scored(load, models, dataset, as_json, encoding=text.encoding, **settings)
        return
    if summary and explain:
        raise click.UsageError("Give --summary or --explain, not both.")
    hints.notice_file(text.words)
    loaded = {name: load(name) for name in models}
    if summary:
        _summarize(loaded, text.lines(), as_json)
        return
    if len(loaded) > 1:
        _compare(loaded, text, explain, as_json)
        return
    [model] = loaded.values()
    for lines in text.batches():
        logs = model.score_lines(lines).tolist()
        if as_json:
            options.write_json(
                {"text": line, "score": log}
                | ({"explanation": model.explain(line)} if explain else {})
                for line, log in zip(lines, logs, strict=True)
            )
        elif explain:
            options.write_lines(map(model.explain, lines))
        else:
            options.write_lines(map("{:.5f}\t{}".format, logs, lines))


def _compare(models: "dict[str, NgramModel]", text: Input, explain: bool, as_json: bool) -> None:
    from lmkit.models.comparison import ComparedModels

    compared = ComparedModels(models)

    def record(line: str, scores: dict[str, float], posteriors: dict[str, float]) -> dict[str, Any]:
        fields: dict[str, Any] = {"text": line, "scores": scores, "posteriors": posteriors}
        if explain:
            found = compared.compare(line)
            fields["absent"] = found.absent
            fields["factors"] = {
                name: [{"text": token, "log10": log} for token, log in factors]
                for name, factors in found.factors.items()
            }
        return fields

    def row(line: str, scores: dict[str, float], posteriors: dict[str, float]) -> str:
        shares = (figure(posteriors[name]) if posteriors else "" for name in compared.comparable)
        return "\t".join([*(f"{log:.5f}" for log in scores.values()), *shares, line])

    if not (as_json or explain):
        headings = [*models, *(f"P({name})" for name in compared.comparable), "text"]
        options.write_lines(["\t".join(headings)])
    for lines in text.batches():
        if explain and not as_json:
            options.write_lines(f"{compared.compare(line)}\n" for line in lines)
            continue
        results = zip(lines, compared.score_lines(lines), strict=True)
        if as_json:
            options.write_json(record(line, *result) for line, result in results)
        else:
            options.write_lines(row(line, *result) for line, result in results)


def _summarize(models: "dict[str, NgramModel]", lines: Iterable[str], as_json: bool) -> None:
    names = "sentences tokens unknown log10 perplexity perplexity_without_unknown".split()
    if len(models) > 1:
        lines = list(lines)  # a pipe can be read only once
    for label, model in models.items():
        total = model.summarize(lines)
        facts = {name: getattr(total, name) for name in names}
        if model.has_classes or as_json:  # for any other model it is the perplexity again
            facts["conventional_perplexity"] = total.conventional_perplexity
        options.write_facts({"model": label} | facts if len(models) > 1 else facts, as_json)
