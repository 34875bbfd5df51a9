"""`lmkit prepare`: compiles ahead, by running each command on a small example."""

import click

from lmkit.cli.upkeep import warm_up


@click.command()
@click.option(
    "--portable", is_flag=True, help="For any processor of this family, not only this one."
)
@click.option("--part", type=click.Choice(list(warm_up.PARTS)), hidden=True)
@click.pass_context
def prepare(context: click.Context, portable: bool, part: str | None) -> None:
    """Compile everything and unpack English now, so that no later command has to.

    It takes a few minutes, on all cores. Use it in a container image, or before saving a CI cache.
    """
    if part:
        warm_up.run_part(part, context.find_root().command)
    else:
        warm_up.run_all(portable)
