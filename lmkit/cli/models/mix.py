"""`lmkit mix`: interpolates models."""

from typing import Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.models.model_output import save_within, size_option
from lmkit.formats import signatures


def _weights(_context: Any, _option: Any, written: str | None) -> list[float] | None:
    try:
        return None if written is None else list(map(float, written.replace(",", " ").split()))
    except ValueError:
        raise click.BadParameter("give a number for each model, as in 0.3,0.7.") from None


@click.command()
@click.argument("models", nargs=-1, required=True)
@options.output_option
@click.option("--weights", metavar="W,W...", callback=_weights, help="One for each model.")
@click.option("--held-out", metavar="CORPUS", help="Fit the weights to this text.")
@size_option
@options.arpa_options
@options.encoding_option
@options.json_option
def mix(
    models: tuple[str, ...],
    output: str,
    size: str | None,
    tokenizer: Any,
    unit: Any,
    normalize: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Interpolate models into one, as in: lmkit mix notes.lm english -o mine.lm

    Without --weights or --held-out, a larger model gets somewhat more weight.
    """
    from lmkit.models.ngram.loading import load_any

    options.claim(output, signatures.LANGUAGE_MODEL, *models, settings["held_out"])
    loaded = [load_any(name, tokenizer, unit, normalize) for name in models]
    save_within(lmkit.mix(*loaded, **settings), size, output, as_json)
