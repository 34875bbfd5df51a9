"""`lmkit list`: prints a model's n-grams."""

import itertools
from typing import TYPE_CHECKING

import click

from lmkit.cli import options

if TYPE_CHECKING:
    from lmkit.models.ngram.listing import Ngram


LINES_AT_ONCE = 4096


@click.command("list")
@click.argument("name", metavar="[MODEL]", required=False)
@click.option("--order", type=click.IntRange(min=1), help="Only the n-grams of this length.")
@click.option("--vocabulary", is_flag=True, help="Only the words, without the marks.")
@options.model_options
@options.json_option
def list_ngrams(
    name: str | None,
    order: int | None,
    vocabulary: bool,
    load: options.Load,
    as_json: bool,
) -> None:
    """List a model's n-grams: words, log10 probability, log10 backoff and any count."""
    if vocabulary and order:
        raise click.UsageError("Give --vocabulary or --order, not both.")
    model = load(name, reads_text=False)
    if vocabulary:
        words, forms = model.vocabulary, model.vocabulary.forms
        if as_json:
            options.write_json({"word": words[i], "form": forms[i]} for i in words.real_words)
        else:
            options.write_lines(words[i] for i in words.real_words)
        return
    ngrams = model.ngrams(order)
    while some := list(itertools.islice(ngrams, LINES_AT_ONCE)):
        if as_json:
            options.write_json(ngram._asdict() for ngram in some)
        else:
            options.write_lines(map(_line, some))


def _line(ngram: "Ngram") -> str:
    count = "" if ngram.occurrences is None else f"\t{ngram.occurrences}"
    return f"{' '.join(ngram.words)}\t{ngram.log10:.6f}\t{ngram.backoff:.6f}{count}"
