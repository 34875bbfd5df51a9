"""`lmkit correct`: corrects spelling."""

import sys
from typing import TYPE_CHECKING

import click

from lmkit.cli import hints, options
from lmkit.cli.options import Input
from lmkit.cli.text.corrector_options import MakeCorrector, corrector_options, format_option
from lmkit.formats import diffs
from lmkit.runtime import files, outputs
from lmkit.runtime.decoding import TextFile
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

if TYPE_CHECKING:
    from lmkit.channel.corrector.decision import Correction


@click.command()
@options.text_options
@format_option
@corrector_options
@click.option("--diff", is_flag=True, help="Show the changes as a unified diff.")
@click.option("--in-place", is_flag=True, help="Rewrite what is certain in the files and folders.")
@click.option("--interactive", is_flag=True, help="As --in-place, and ask about all else.")
@options.json_option
def correct(
    text: Input,
    format: str | None,
    make: MakeCorrector,
    diff: bool,
    in_place: bool,
    interactive: bool,
    as_json: bool,
) -> int:
    """Correct the spelling of a text. All but the corrected words stays as it is.

    With --in-place, --interactive or --diff, the arguments are files and folders.
    """
    if interactive and (diff or as_json):
        raise click.UsageError("--interactive is a dialogue; leave out --diff and --json.")
    in_place |= interactive
    if text.argument is not None and not (in_place or diff):
        if format:
            raise click.UsageError("--format is for a file or standard input.")
        hints.notice_file(text.words)
        from lmkit.proofing import foreign

        corrector = make()
        correction = corrector.correct(text.argument)
        if foreign.is_foreign(text.argument, corrector.foreign_share(text.argument)):
            log.warning("The text is %s", foreign.notice(text.argument, corrector.languages))
        if as_json:
            options.write_json([options.plain(correction)])
        else:
            options.write_lines([correction.text])
        return 0
    from lmkit.proofing import report, rewriting
    from lmkit.proofing.project import Run

    run, locations = Run(make, format, text.encoding), list(text.words) or [text.location]
    if in_place and files.STANDARD_INPUT in locations:
        raise click.UsageError("Rewriting needs a file or a folder.")
    if not (in_place or diff):
        file, correction = rewriting.corrected_copy(run, text.location)
        if as_json:
            _write_record(file, correction)
        else:
            sys.stdout.buffer.write(file.encode(correction.text))
        return 0
    from lmkit.cli.text.review import Review

    review, left = Review(), 0
    for proposal in rewriting.proposals(run, locations):
        file, correction = proposal[:2]
        try:
            if in_place:
                outputs.rewrite(file, correction.text)
            if as_json:
                _write_record(file, correction)
            elif diff:
                sys.stdout.buffer.write(diffs.patch(file, correction.text))
            else:
                options.write_lines(report.plain(file, report.edits(correction)))
            if not (interactive and proposal.is_own):
                left += len(proposal.left)
                for line in report.plain(file, proposal.left):
                    log.warning("Left: %s", line)
            elif not review.step_through(proposal):
                break
        except LmkitError as error:
            run.fail(str(error))
    if left and not interactive:
        log.warning("To go through what was left, use --interactive.")
    return options.MISTAKE if run.failures else 0


def _write_record(file: TextFile, correction: "Correction") -> None:
    options.write_json([{"file": file.location} | options.plain(correction)])
