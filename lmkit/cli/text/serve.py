"""`lmkit serve`: starts the playground."""

import re
from typing import Any

import click

import lmkit
from lmkit.cli import options
from lmkit.cli.neural import neural_option
from lmkit.runtime import files

_ORIGIN = re.compile(r"https?://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d+)?")
_USUAL_PORT = re.compile(r"(http://.*):80|(https://.*):443")


def _origins(_context: click.Context, _option: Any, urls: tuple[str, ...]) -> list[str]:
    """As a browser writes them: in lower case, with no last slash and no default port."""
    origins = [url.lower().removesuffix("/") for url in urls]
    if not all(map(_ORIGIN.fullmatch, origins)):
        raise click.BadParameter("give each in full and with no path, as in https://shop.example.")
    return [usual[1] or usual[2] if (usual := _USUAL_PORT.fullmatch(it)) else it for it in origins]


@click.command()
@options.model_options
@click.option("--network", "paths", metavar="FILE", multiple=True, help="A belief network to show.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", "names", metavar="NAME", multiple=True, help="Another name to answer to."
)
@click.option(
    "--allow-origin",
    "origins",
    metavar="URL",
    multiple=True,
    callback=_origins,
    help="A site whose pages may call the API, such as https://shop.example.",
)
@click.option("--confidence", type=click.FloatRange(0, 1), help="How sure a correction must be.")
@options.words_option
@options.offensive_option
@neural_option
def serve(
    load: options.Load,
    paths: tuple[str, ...],
    port: int,
    host: str,
    names: tuple[str, ...],
    origins: list[str],
    confidence: float | None,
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
        own |= options.given({"confidence": confidence})
        app = server.application(load(), networks, [host, *names], origins, **own)
        address = f"http://{host}:{listener.getsockname()[1]}/"
        options.write_lines([f"Serving at {address} until you press Ctrl-C."])
        server.run(app, listener)
