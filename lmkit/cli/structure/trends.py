"""`lmkit trends`: follows words and phrases over time."""

import itertools
import shutil
from typing import Any

import click

from lmkit.cli import options
from lmkit.formats import signatures
from lmkit.runtime.progress import log


@click.command()
@click.argument("corpus")
@click.argument("arguments", metavar="[PHRASE]...", nargs=-1)
@click.option("--by", type=click.Choice(["year", "month", "day"]), help="[default: year]")
@click.option(
    "--smoothing",
    metavar="N",
    type=click.IntRange(min=0),
    default=0,
    help="Average over N periods on either side.  [default: 0]",
)
@click.option("--start", metavar="DATE", help="The first year, month or day to show.")
@click.option("--end", metavar="DATE", help="The last one.")
@click.option("--case-sensitive", is_flag=True, help="Tell US from us.")
@click.option(
    "-k",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    help="Phrases for each with a *.",
)
@click.option(
    "-o",
    "--output",
    "charts",
    metavar="FILE",
    multiple=True,
    help="Write a .png, .svg or .csv file.",
)
@click.option(
    "--save", metavar="FILE", help="Keep the corpus as read, to name as CORPUS next time."
)
@click.option(
    "--date-field",
    metavar="NAME",
    help="Where records have their date.  [default: date, year, ...]",
)
@click.option(
    "--date-in", type=click.Choice(["name", "folder"]), help="Date each file by this alone."
)
@click.option("--day-first/--month-first", default=None, help="How to read 03/04/1999.")
@click.option("--date-format", metavar="PATTERN", help="For other dates, as in %d.%m.%y.")
@click.option(
    "--totals", metavar="FILE", help="The totalcounts file that goes with Google's counts."
)
@options.field_option
@click.option("--format", metavar="NAME", help="As for train.  [default: by the file]")
@options.encoding_option
@options.explain_option
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV.")
@options.json_option
def trends(
    corpus: str,
    arguments: tuple[str, ...],
    smoothing: int,
    start: str | None,
    end: str | None,
    case_sensitive: bool,
    k: int,
    charts: tuple[str, ...],
    save: str | None,
    explain: bool,
    as_csv: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Chart how often words and phrases are used over time.

    CORPUS is texts with dates in their names or in a field, or Google's n-gram counts. Put a
    phrase in quotes; a * in it stands for any word, or for the rest of one.
    """
    from lmkit.formats.timelines import kind_of
    from lmkit.models.trends import Trends
    from lmkit.text.corpus.reader import names_file

    more = list(itertools.takewhile(names_file, arguments))  # as when the shell expands *.txt
    sources, phrases = [corpus, *more], arguments[len(more) :]
    if not phrases and (charts or not save):
        raise click.UsageError("Give the words or phrases to follow, after the corpus.")
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    inputs = [*sources, reading["totals"]]
    for output in charts:
        options.claim(output, kind_of(output), *inputs)
    if save:
        options.claim(save, signatures.stored("trends"), *inputs)

    dated = Trends.open(*sources, only=None if save else phrases, **options.given(reading))
    if save:
        dated.save(save)
        log.info("%s: %s to %s, by %s", save, dated.periods[0], dated.periods[-1], dated.by)
    if not phrases:
        return

    asking: dict[str, Any] = {"start": start, "end": end, "case_sensitive": case_sensitive, "k": k}
    for phrase in phrases if explain else ():
        click.echo(dated.pose(phrase, **asking).plan(), err=as_json or as_csv)
    timeline = dated.frequencies(*phrases, smoothing=smoothing, **asking)
    for output in charts:
        timeline.save(output)
    if as_json:
        options.write_json(timeline.records())
    elif as_csv:
        click.echo(timeline.csv(), nl=False)
    else:
        options.write_lines([timeline.chart(shutil.get_terminal_size().columns)])
