"""`lmkit score` on a dataset: its options, and how it reports."""

import os
import sys
from pathlib import PurePath
from typing import Any

import click

from lmkit.cli import options
from lmkit.cli.options import Command, Input, Load
from lmkit.runtime import files
from lmkit.runtime.progress import log

DATASETS = ".jsonl", ".ndjson", ".json", ".parquet", ".pq"

_OPTIONS = [
    options.field_option,
    click.option(
        "-o", "--output", metavar="PATH", help="For the scored dataset: a file, or a folder/."
    ),
    click.option("--min-perplexity", "minimum", type=float, help="Drop the documents below this."),
    click.option("--max-perplexity", "maximum", type=float, help="Drop the documents above this."),
    click.option("--max-difference", type=float, help="The same, for two models' difference."),
    click.option("--likeliest", metavar="NAME", help="Keep the documents that this model wins."),
    click.option("--column", metavar="NAME", help="The field to add.  [default: perplexity]"),
    click.option("--plain", flag_value=True, default=None, help="Add log10 and tokens too."),
    click.option("--skip-bad", flag_value=True, default=None, help="Skip and count bad records."),
    click.option(
        "--format",
        type=click.Choice(["text", "jsonl", "parquet"]),
        help="[default: by the file's name]",
    ),
    click.option(
        "--cluster", metavar="ADDRESS", help="Score on a Dask cluster; `local` starts one."
    ),
]


def dataset_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def dataset_of(text: Input, settings: dict[str, Any]) -> str | None:
    """The dataset, if the input's name or an option says that it is one."""
    location = text.argument or text.location
    if settings.get("format") == "text":
        if len(settings) > 1:
            raise click.UsageError(
                "Only a dataset is filtered, written with -o or sent to a cluster."
            )
        return None
    is_named = files.format_suffix(location) in DATASETS
    is_sentence = text.argument is not None and " " in location and not os.path.exists(location)  # noqa: PTH110
    return location if settings or (is_named and not is_sentence) else None


def write_scored(
    load: Load,
    models: tuple[str, ...],
    dataset: str,
    as_json: bool,
    output: str = files.STANDARD_OUTPUT,
    **settings: Any,
) -> None:
    from lmkit.models.datasets.scoring import score_dataset

    is_printed = output == files.STANDARD_OUTPUT
    if is_printed and files.format_suffix(dataset) in (".parquet", ".pq"):
        raise click.UsageError("Name a file for the scored Parquet with -o.")
    loaded = {name: load(location) for name, location in _named(models).items()}
    model = loaded if len(loaded) > 1 else loaded.popitem()[1]
    scored = score_dataset(model, dataset, sys.stdout.buffer if is_printed else output, **settings)
    skipped = f"{scored.skipped:,} bad record{'s' * (scored.skipped != 1)} skipped"
    if is_printed:
        if scored.skipped:
            log.warning("%s.", skipped)
    elif as_json:
        more = {"skipped": scored.skipped} if settings.get("skip_bad") else {}
        options.write_json([scored._asdict() | more])
    else:
        counts = f"{output}: {scored.kept:,} of {scored.documents:,} documents"
        options.write_lines([f"{counts}; {skipped}" if scored.skipped else counts])


def _named(models: tuple[str, ...]) -> dict[str, str]:
    """`models/wiki.arpa.gz` is `wiki`, unless two would then have one name."""
    paths = map(PurePath, models)
    names = [
        PurePath(path.stem if path.suffix in files.COMPRESSIONS else path).stem for path in paths
    ]
    return dict(zip(names if len(set(names)) == len(set(models)) else models, models, strict=True))
