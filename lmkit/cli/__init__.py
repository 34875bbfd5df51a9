"""The `lmkit` command. It has no logic of its own, and imports nothing heavy until a command runs.

Each command is a module of its name, in the folder for its section of the help. `options` is what
they share, and `run` turns a mistake into one line.
"""

import errno
import importlib
import logging
import os
import sys
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import click
from click.shell_completion import CompletionItem

from lmkit.cli.neural import with_neural_name
from lmkit.cli.options import MISTAKE
from lmkit.cli.text.check import with_hook_files
from lmkit.runtime import provenance, terminal
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports those signals
# Each folder's heading in the help, and its commands.
SECTIONS = {
    "text": ("Text", "correct check suggest type fill score generate decode serve lsp"),
    "models": ("Language models", "train info list convert mix merge"),
    "structure": ("Beyond n-grams", "topics concepts parse trends"),
    "networks": ("Belief networks", "ask learn rank find"),
    "upkeep": ("Upkeep", "prepare train-edits forget completion"),
}


class _TextOrFile(click.types.StringParamType):
    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


def _completing_files(command: click.Command) -> click.Command:
    """Files are plain strings to Click, as a URL or a name such as `english` may stand for one."""
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _TextOrFile()
    return command


def _refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Click would keep an option's last value, and drop the others in silence."""
    _, _, given = command.make_parser(context).parse_args(list(arguments))
    for option, times in Counter(given).items():
        if (
            times > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[-1]} takes one value; give it once.", context)


def _is_closed_pipe(error: OSError) -> bool:
    is_windows_way = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_way


class Commands(click.Group):
    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        name, command, rest = super().resolve_command(context, arguments)
        if command and not context.resilient_parsing:
            rest = with_neural_name(command, with_hook_files(rest))
            _refuse_repeats(command, click.Context(command, context, name), rest)
        return name, command, rest

    def invoke(self, context: click.Context) -> Any:
        try:
            status = super().invoke(context)
            sys.stdout.flush()
        except OSError as error:  # Click would exit with 1, which `check` gives another meaning
            if not _is_closed_pipe(error):
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        return status

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.values():
            listed = [self.commands[name] for name in names.split()]
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:<11}", c.get_short_help_str(200)) for c in listed])


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog='Try: lmkit correct "How can I phome my phoen?"',
)
@click.version_option(package_name="lmkit", prog_name="lmkit")
def commands() -> None:
    """Train language models on your own text; score, suggest and correct with them."""


for folder, (_, names) in SECTIONS.items():
    for name in names.split():
        module = importlib.import_module(f"lmkit.cli.{folder}.{name.replace('-', '_')}")
        [command] = (each for each in vars(module).values() if isinstance(each, click.Command))
        commands.add_command(_completing_files(command))


def run(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line."""
    with (
        redirect_stdout(terminal.guarded(sys.stdout)),
        redirect_stderr(terminal.guarded(sys.stderr)),
        provenance.tracking(),
    ):
        return _run(arguments)


def _run(arguments: list[str] | None) -> int:
    notices = logging.StreamHandler()
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    try:
        # On Windows, Click would put files' names and variables for the `?`, `*` and `$` of a text.
        status = commands.main(arguments, "lmkit", standalone_mode=False, windows_expand_args=False)
        return status or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "lmkit"
        problem = f"{error.format_message()} See `{path} --help`."
    except LmkitError as error:
        problem = str(error)
    except MemoryError:
        problem = "out of memory; use less input or a smaller model"
    except OSError as error:
        problem = str(error)
    except click.Abort:
        return INTERRUPTED
    finally:
        log.removeHandler(notices)
        log.setLevel(logging.NOTSET)
    click.echo(f"lmkit: {terminal.visible(problem)}", err=True)
    return MISTAKE
