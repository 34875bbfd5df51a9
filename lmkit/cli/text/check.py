"""`lmkit check`: reports the typos in files and projects."""

import os
import sys
from functools import partial

import click

from lmkit.cli import options
from lmkit.cli.text.corrector_options import (
    MakeCorrector,
    corrector_options,
    format_option,
    strict_option,
)
from lmkit.runtime import files, terminal

FINDINGS = 1
FORCE_EXCLUDE = "--force-exclude"


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@strict_option
@click.option("--prose-only", is_flag=True, help="Pass over code, strings and names.")
@format_option
@corrector_options
@options.encoding_option
@options.json_option
@click.option("--github", is_flag=True, help="Write annotations for GitHub Actions.")
@click.option(FORCE_EXCLUDE, is_flag=True, help="Skip named files that are not the project's own.")
def check(
    paths: tuple[str, ...],
    strict: bool,
    prose_only: bool,
    format: str | None,
    make: MakeCorrector,
    encoding: str | None,
    as_json: bool,
    github: bool,
    force_exclude: bool,
) -> int:
    """Report the typos in files and projects, and exit with 1 if there are any.

    It reads documents and comments in context, and all other text a word at a time. A folder
    stands for its files, and - for standard input. The default is the current folder.
    """
    from lmkit.proofing import project, report

    if as_json and github:
        raise click.UsageError("Give --json or --github, not both.")
    run = project.Run(partial(make, confidence=project.PROBABLE), format, encoding, force_exclude)
    status = 0
    for file, found in run.check(paths or ["."], strict, prose_only):
        status = FINDINGS if found else status
        if as_json:
            options.write_json(report.records(file, found))
        elif sys.stdout.isatty() and not github:
            terminal.write_styled(sys.stdout, report.marked(file, found, terminal.has_colour()))
        else:
            options.write_lines((report.github if github else report.plain)(file, found))
    return options.MISTAKE if run.failures else status


def with_hook_files(arguments: list[str]) -> list[str]:
    """pre-commit puts no `--` before its files, so one named `-n.md` would pass for an option."""
    if arguments[:1] != [FORCE_EXCLUDE]:
        return arguments
    return [FORCE_EXCLUDE, *(files.literal(a) if os.path.lexists(a) else a for a in arguments[1:])]
