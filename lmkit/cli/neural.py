"""`--neural [NAME]`, whose name must be told from a text or a file that follows the option."""

import os
import re
from pathlib import Path

import click

from lmkit.models.neural import DEFAULT

OPTION = "--neural"
neural_option = click.option(
    OPTION,
    metavar="[NAME]",
    help=f"Add a neural model: OWNER/NAME on the Hugging Face hub, or a folder.  [default: {DEFAULT}]",
)


def with_neural_name(command: click.Command, arguments: list[str]) -> list[str]:
    """The arguments, with the default model filled in where the option names none."""
    end = [*arguments, "--"].index("--")
    if OPTION not in arguments[:end]:
        return arguments
    place = arguments.index(OPTION) + 1
    if place < end and _is_name(command, arguments[place]):
        return arguments
    return [*arguments[:place], DEFAULT, *arguments[place:]]


def _is_name(command: click.Command, argument: str) -> bool:
    """Whether it names a model, as OWNER/NAME or as a folder, and is not the command's own."""
    operands = [each for each in command.params if isinstance(each, click.Argument)]
    if argument.startswith("-") or not operands:
        return not argument.startswith("-")
    has_slash = bool(re.fullmatch(r"[\w.~-]*/[\w./-]*", argument))
    if not os.path.isdir(argument):  # noqa: PTH112 (pathlib raises for a long text)
        return has_slash and not os.path.exists(argument)  # noqa: PTH110
    takes_folders = operands[0].metavar != "[TEXT]"
    return any(Path(argument).glob("*.safetensors")) or (has_slash and not takes_folders)
