"""`lmkit info`: describes a saved model."""

import click

import lmkit
from lmkit.cli import options
from lmkit.runtime.errors import LmkitError


@click.command()
@click.argument("name", metavar="[MODEL]", required=False)
@options.model_options
@options.json_option
def info(name: str | None, load: options.Load, as_json: bool) -> None:
    """Describe a model of any kind."""
    from lmkit.formats.model_file import OtherKindError

    try:
        model = load(name, reads_text=False)
    except OtherKindError as other:
        if other.kind not in options.MODEL_CLASSES:
            raise LmkitError(f"{other.location} is from a newer lmkit; upgrade lmkit") from None
        model = getattr(lmkit, options.MODEL_CLASSES[other.kind]).load(other.location)
    options.write_facts(model.info(), as_json)
