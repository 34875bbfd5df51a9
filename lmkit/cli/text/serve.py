"""`lmkit serve`: starts the playground."""

from typing import Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.neural import neural_option
from lmkit.runtime import files


@click.command()
@options.model_options
@click.option("--network", "paths", metavar="FILE", multiple=True, help="A belief network to show.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="Another name to answer to."
)
@options.words_option
@options.offensive_option
@neural_option
def serve(
    load: options.Load,
    paths: tuple[str, ...],
    port: int,
    host: str,
    names: tuple[str, ...],
    **own: Any,
) -> None:
    """Start a playground for the browser, and a JSON API."""
    from lmkit.web import server

    if not host or any("*" in name for name in (host, *names)):
        raise click.UsageError("Give each host in full, as a name or an address.")
    with server.listen(host, port) as listener:
        networks: dict[str, lmkit.Network] = {}
        for path in (*paths, "flu", "fire-alarm"):
            name = files.expand(path).name
            if name in networks:
                name = f"{name} ({len(networks) + 1})"
            networks[name] = lmkit.read_network(path)
        host = f"[{host}]" if ":" in host else host
        app = server.application(load(), networks, [host, *names], **own)
        address = f"http://{host}:{listener.getsockname()[1]}/"
        options.write_lines([f"Serving at {address} until you press Ctrl-C."])
        server.run(app, listener)
