"""`lmkit convert`: changes a model's format, smoothing or size."""

from typing import Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.models.model_output import (
    compact_option,
    prune_option,
    save_within,
    size_option,
    smoothing_option,
)
from lmkit.formats import signatures


@click.command()
@click.argument("source", metavar="IN")
@click.argument("output", metavar="OUT")
@smoothing_option
@prune_option
@size_option
@compact_option
@options.arpa_options
@options.json_option
def convert(
    source: str,
    output: str,
    smoothing: str | None,
    prune: list[int] | None,
    size: str | None,
    compact: bool | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Save a model in another format, smoothed anew, pruned or compact.

    IN is any model that -m takes. OUT is ARPA if named .arpa, and otherwise a model
    file; a further .gz, .bz2 or .xz compresses it.
    """
    from lmkit.models.ngram.loading import load_stored

    options.claim(output, signatures.LANGUAGE_MODEL, source)
    model = load_stored(source, **reading)
    if smoothing or prune:
        model = lmkit.smooth_again(model, smoothing, prune or ())
    save_within(model, size, output, as_json, compact)
