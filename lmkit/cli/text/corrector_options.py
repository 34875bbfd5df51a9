"""The options that `correct`, `check` and `lsp` share."""

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import lmkit
from lmkit.cli import options
from lmkit.cli.neural import neural_option
from lmkit.cli.options import Command
from lmkit.models.neural import open_neural
from lmkit.proofing.formats import FORMATS

if TYPE_CHECKING:
    from lmkit.channel.corrector.corrector import Corrector


MakeCorrector = Callable[..., "Corrector"]

strict_option = click.option(
    "--strict", is_flag=True, help="Also report doubtful and unknown words."
)
format_option = click.option(
    "--format",
    type=click.Choice(FORMATS),
    metavar="NAME",
    help=f"Of standard input and named files: {', '.join(FORMATS)}.",
)


def corrector_options(command: Command) -> Command:
    """Gives a command `make`, which builds the corrector that the options describe.

    What `make` is given, as from a project's settings, counts only where no option says otherwise.
    """

    @options.models_options("Repeat it for a text in several languages.")
    @click.option("--confidence", type=click.FloatRange(0, 1), help="How sure an edit must be.")
    @click.option("--edits", metavar="FILE", help="An edit model from train-edits.")
    @options.words_option
    @options.offensive_option
    @neural_option
    @functools.wraps(command)
    def with_corrector(
        load: options.Load,
        models: tuple[str, ...],
        confidence: float | None,
        edits: str | None,
        words: list[str],
        allow_offensive: bool,
        neural: str | None,
        **rest: Any,
    ) -> Any:
        # Each project has a corrector of its own, and they share the models.
        load_once, open_once = functools.cache(load), functools.cache(open_neural)
        source = click.get_current_context().get_parameter_source("models")

        def make(more_words: Iterable[Any] = (), **settings: Any) -> "Corrector":
            of_project = settings.pop("models", models)
            settings |= {"words": [*words, *more_words], "allow_offensive": allow_offensive}
            if confidence is not None:
                settings["confidence"] = confidence
            if edits:
                settings["edits"] = lmkit.EditModel.load(edits)
            loaded = list(
                map(load_once, of_project if source is ParameterSource.DEFAULT else models)
            )
            return lmkit.Corrector(loaded, neural=open_once(neural), **settings)

        return command(make=make, **rest)

    return with_corrector
