"""`lmkit train`: trains a language model."""

from typing import Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.models.model_output import (
    compact_option,
    prune_option,
    resource_options,
    save_and_report,
    smoothing_option,
)
from lmkit.formats import signatures
from lmkit.runtime import decoding

MODEL_SETTINGS = {
    "order",
    "model",
    "unit",
    "pretokenized",
    "normalize",
    "smoothing",
    "vocabulary",
    "prune",
}


def _vocabulary(
    context: click.Context, _option: Any, written: str | None
) -> int | list[str] | None:
    if written is None or written.isdecimal():
        return None if written is None else int(written)
    if words := decoding.read_text(written, context.params.get("encoding")).split():
        return words
    raise click.BadParameter(f"{written} is empty; list the words to keep.")


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@options.output_option
@click.option("--order", type=int, help="The n of n-gram.  [default: 3 for words, 6 for letters]")
@click.option(
    "--model",
    type=click.Choice(["ngram", "bag", "set"]),
    help="An n-gram (the default), bag-of-words or set-of-words model.",
)
@click.option("--unit", type=click.Choice(["word", "letter"]), help="The tokens.  [default: word]")
@click.option(
    "--pretokenized", is_flag=True, default=None, help="A sentence a line, tokens between spaces."
)
@click.option(
    "--tokenizer",
    metavar="NAME",
    help="A SentencePiece model, a tokenizer.json, ids, or your module:function.",
)
@options.normalize_option
@smoothing_option
@click.option(
    "--vocabulary",
    metavar="N|FILE",
    callback=_vocabulary,
    help="Keep only the N commonest words, or those in a file.",
)
@prune_option
@compact_option
@click.option(
    "--add-to", metavar="MODEL", help="Add the text to a saved model's, with its settings."
)
@resource_options
@click.option("--cluster", metavar="ADDRESS", help="Count on a Dask cluster; `local` starts one.")
@options.field_option
@click.option("--weights", metavar="COLUMN", help="How often each row counts.  [default: count]")
@click.option("--unweighted", is_flag=True, help="Count each row once.")
@click.option(
    "--format",
    metavar="NAME",
    help="text, jsonl, csv, tsv, parquet, html, markdown or counts.  [default: by the file's name]",
)
@options.encoding_option
@options.json_option
def train(
    corpus: tuple[str, ...],
    output: str,
    add_to: str | None,
    compact: bool | None,
    unweighted: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a model on text.

    A CORPUS is a file, a folder, an archive, a pattern, a URL, - for standard input, or nltk:NAME.
    Files hold text, JSON Lines, CSV, Parquet, HTML, Markdown or n-gram counts, compressed or not.
    """
    from lmkit.models.ngram.model import require_layout

    require_layout(output, compact)
    if output.isdecimal():  # as for lmplz
        raise click.UsageError(
            f"-o names the output: write --order {output} -o FILE, or else -o ./{output}."
        )
    options.claim(output, signatures.LANGUAGE_MODEL, *corpus, add_to)
    settings = options.given(settings)
    if unweighted and settings.setdefault("weights", False):
        raise click.UsageError("Give --weights or --unweighted, not both.")
    if not add_to:
        save_and_report(lmkit.train(*corpus, **settings), output, as_json, compact)
        return
    if fixed := sorted(settings.keys() & MODEL_SETTINGS):
        raise click.UsageError(f"With --add-to the model has its settings; leave out --{fixed[0]}.")
    model = lmkit.load(add_to, tokenizer=settings.pop("tokenizer", None))
    save_and_report(lmkit.add_text(model, *corpus, **settings), output, as_json, compact)
