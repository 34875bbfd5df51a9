"""Puts the page and the API behind their guards, and serves them."""

import socket
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lmkit.runtime.errors import LmkitError, needing

with needing("FastAPI", extra="web"):
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.exceptions import RequestValidationError
    from fastapi.responses import JSONResponse
    from starlette.middleware.body_limit import RequestBodyLimitMiddleware
    from starlette.middleware.cors import CORSMiddleware
    from starlette.middleware.trustedhost import TrustedHostMiddleware
    from starlette.staticfiles import StaticFiles

from lmkit.engine.general.network import Network
from lmkit.models.ngram.model import NgramModel
from lmkit.web import api
from lmkit.web.messages import MOST_BYTES, Problem

LOOPBACK = "localhost", "127.0.0.1", "[::1]"
HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def application(
    model: NgramModel,
    networks: Mapping[str, Network],
    hosts: Iterable[str] = (),
    origins: Iterable[str] = (),
    **own: Any,
) -> FastAPI:
    """Answers only to the names of this machine and `hosts`, lest a web site's name be bound to it.

    In a browser, only its own page and those of `origins` may call it.
    """
    app = FastAPI(
        title="lmkit",
        version=version("lmkit"),
        docs_url=None,  # these two pages load their scripts from the internet
        redoc_url=None,
        responses={422: {"model": Problem}},
        exception_handlers=dict.fromkeys(
            [LmkitError, MemoryError, RequestValidationError], _refusal
        ),
    )
    app.include_router(api.language_routes(model, **own), prefix="/api")
    app.include_router(api.network_routes(networks), prefix="/api")
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    app.router.default = page  # not a mount, which would hide that a route needs another method
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    if origins := list(origins):
        app.add_middleware(CORSMiddleware, origins, ["GET", "POST"], allow_private_network=True)
    app.add_middleware(TrustedHostMiddleware, [*LOOPBACK, *hosts], www_redirect=False)
    return app


async def _refusal(_request: Request, error: Exception) -> JSONResponse:
    """One line, as the commands give. FastAPI's own answer would repeat the whole request."""
    detail = "out of memory; ask for less" if isinstance(error, MemoryError) else str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc'])):.100}: {first['msg']}"
        if isinstance(error.body, bytes):
            detail = "send the body as JSON, with the header Content-Type: application/json"
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)


def listen(host: str, port: int) -> socket.socket:
    """Done first, so that a port in use is reported before a model is loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise LmkitError(f"cannot listen: {error.strerror}; try another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a reply waits 40 ms
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until interrupted. Nothing that users send is logged."""
    settings = uvicorn.Config(
        app, log_level="warning", use_colors=False, headers=HEADERS, proxy_headers=False
    )
    uvicorn.Server(settings).run([listener])
