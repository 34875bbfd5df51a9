"""`lmkit find`: finds help pages."""

from typing import TYPE_CHECKING

import click

from lmkit.cli import options
from lmkit.cli.options import Input
from lmkit.formats import signatures
from lmkit.runtime.progress import log

if TYPE_CHECKING:
    from lmkit.assist.finder import HelpFinder
    from lmkit.models.language_model import Guess


def _activity(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=STATE, such as undoing=true, not {odd[0]!r}.")
    return {name.strip(): state.strip() for name, _, state in (p.partition("=") for p in pairs)}


@click.command()
@options.text_options
@click.option(
    "--from",
    "sources",
    metavar="PATH",
    multiple=True,
    help="Train on a folder of pages or a table of page and query; `spreadsheet` is a sample.",
)
@options.columns_option
@click.option("-m", "--model", metavar="FILE", help="A finder that was saved with -o.")
@click.option("-o", "--output", metavar="FILE", help="Save the finder.")
@click.option("--counted", is_flag=True, help="Train counted tables instead of fitted ones.")
@options.count_option(5)
@click.option(
    "--confidence",
    type=click.FloatRange(0, 1),
    help="The least probability that some page fits; 0 always answers.  [default: 0.2]",
)
@click.option("--picked", metavar="PAGE", help="Learn that this page answers the query, and save.")
@click.option(
    "--given",
    metavar="NAME=STATE",
    multiple=True,
    callback=_activity,
    help="What is known of the user. With no query, say whether to offer help.",
)
@click.option("--user-model", metavar="FILE", help="The network for --given, if not the sample.")
@options.explain_option
@options.json_option
def find(
    text: Input,
    sources: tuple[str, ...],
    columns: str | None,
    model: str | None,
    output: str | None,
    counted: bool,
    k: int,
    confidence: float | None,
    picked: str | None,
    given: dict[str, str],
    user_model: str | None,
    explain: bool,
    as_json: bool,
) -> None:
    """Find the help pages that answer a query."""
    from lmkit.assist.finder import DEFAULT_CONFIDENCE
    from lmkit.assist.user_model import UserModel

    user = UserModel(user_model) if given or user_model else None
    if user and text.is_standard_input and not (sources or model):
        offer, need, pages, utilities = user.advise(given)
        if as_json:
            advice = {"offer": offer, "need": need, "pages": options.plain(pages[:k])}
            options.write_json([advice | {"utilities": utilities}])
        else:
            options.write_lines(
                [f"{'offer help' if offer else 'stay quiet'}: P(need) = {need:.4f}"]
            )
            options.write_guesses(pages[:k])
        return

    output = output or (model if picked else None)
    if picked and not (output and text.argument):
        raise click.UsageError("--picked needs the query as an argument, and -m or -o to save in.")
    if output:
        options.claim(output, signatures.stored("help finder"), *sources, model)
    finder = _open(sources, model, counted, text.encoding, columns)
    prior = user.pages(given) if user else None
    if picked:
        finder.learn(str(text.argument), picked)
    if output:
        finder.save(output)
        log.info(f"{output}: {len(finder.pages):,} pages")
        if text.is_standard_input:  # no query was named, so saving was all that was asked
            return

    def answer(line: str) -> "list[Guess]":
        if explain:
            click.echo(finder.pose(line, prior=prior).plan(), err=as_json)
        least = DEFAULT_CONFIDENCE if confidence is None else confidence
        guesses = finder.find(line, k, confidence=least, prior=prior)
        if not guesses and text.argument is not None and not as_json:
            log.info("No page fits. Try other words, or --confidence 0 for the nearest pages.")
        return guesses

    options.answer_lines(text, answer, as_json)


def _open(
    sources: tuple[str, ...],
    model: str | None,
    counted: bool,
    encoding: str | None,
    columns: str | None,
) -> "HelpFinder":
    from lmkit.assist.finder import HelpFinder

    if bool(sources) == bool(model):
        raise click.UsageError("Give either pages with --from, or a saved finder with -m.")
    if not model:
        return HelpFinder.train(
            *sources, tables="counted" if counted else "fitted", encoding=encoding, columns=columns
        )
    if counted:
        raise click.UsageError("--counted is for training, so it goes with --from.")
    return HelpFinder.load(model)
