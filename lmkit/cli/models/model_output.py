"""What the commands that write a language model share: their options, saving and the report."""

import functools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.options import Command, shown
from lmkit.runtime import files

if TYPE_CHECKING:
    from lmkit.models.ngram.model import NgramModel


def resource_options(command: Command) -> Command:
    """Temporary files go beside the output by default, as the system's folder may be in memory."""

    @click.option(
        "--memory", metavar="SIZE", help="As in 2G, or 80% of what is free.  [default: 50%]"
    )
    @click.option(
        "--temp", metavar="FOLDER", help="For what does not fit.  [default: the output's]"
    )
    @functools.wraps(command)
    def with_resources(output: str, temp: str | None, **rest: Any) -> Any:
        folder = files.expand(output).absolute().parent
        beside = folder if os.access(folder, os.W_OK) and folder != Path("/dev") else None
        return command(output=output, temp=temp or beside, **rest)

    return with_resources


def _thresholds(_context: Any, _option: Any, written: str | None) -> list[int] | None:
    numbers = (written or "").replace(",", " ").split()
    if not all(map(str.isdecimal, numbers)):
        raise click.BadParameter("give a count for each order, as in 0,1,1.")
    return list(map(int, numbers)) or None


smoothing_option = click.option(
    "--smoothing",
    metavar="NAME",
    help="kneser-ney (the default), witten-bell, katz, mle, laplace, or add-k as in add-0.1.",
)
prune_option = click.option(
    "--prune",
    metavar="COUNTS",
    callback=_thresholds,
    help="Drop the n-grams of each order seen at most so often, as in 0,1,1.",
)


compact_option = click.option(
    "--compact/--plain",
    default=None,
    help="A compact file is a fifth the size: it has rounded weights, and no counts.",
)


def save_and_report(
    model: "NgramModel", output: str, as_json: bool, compact: bool | None = None
) -> None:
    """Save a model, and say what is in it."""
    model.save(output, compact=compact)
    facts = model.info()
    names = {"sentences": "sentences", "tokens": "tokens", "ngrams": "n-grams"}
    report = ", ".join(f"{shown(facts[key])} {name}" for key, name in names.items() if key in facts)
    if output == files.STANDARD_OUTPUT:  # which has the model
        click.echo(json.dumps(facts) if as_json else report, err=True)
    elif as_json:
        options.write_json([facts])
    else:
        options.write_lines([f"{output}: {report}"])


size_option = click.option(
    "--size",
    metavar="N|BYTES",
    help="Prune by relative entropy to N n-grams, or to a file of at most, say, 20MB.",
)


def save_within(
    model: "NgramModel", size: str | None, output: str, as_json: bool, compact: bool | None = None
) -> None:
    if size is not None:
        model = lmkit.prune(model, size, saved_as=output, compact=compact)
    save_and_report(model, output, as_json, compact)
