"""`lmkit lsp`: starts the language server."""

from functools import partial

import click

from lmkit.cli.text.corrector_options import MakeCorrector, corrector_options, strict_option
from lmkit.proofing import SEVERITIES


@click.command()
@strict_option
@click.option("--severity", type=click.Choice(SEVERITIES), help="Of a typo.  [default: warning]")
@corrector_options
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors add it
def lsp(strict: bool, severity: str | None, make: MakeCorrector) -> int:
    """Serve an editor: underline typos, offer fixes and complete words.

    It speaks the Language Server Protocol on standard input and output.
    """
    from lmkit.lsp.server import Server
    from lmkit.proofing.project import PROBABLE

    return Server(partial(make, confidence=PROBABLE), strict, severity).serve()
