"""The web application, and running it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from engine import Translator
from engine.memory.location import Place
from workbench.cli.options import Engine
from workbench.server.access import Access
from workbench.server.gate import Gate
from workbench.server.limits import MAX_BODY, MAX_WAITING
from workbench.server.protocols.base import Office
from workbench.server.protocols.table import PROTOCOLS
from workbench.server.service import Service
from workbench.server.shelf import Shelf
from workbench.server.translators import Translators, Wanted
from workbench.server.uploads import Imports


async def _leave_to_the_gate(_: Request, error: Exception) -> None:
    raise error


def make_app(engine: Engine, first: Translator | None, is_own: bool, access: Access) -> FastAPI:
    """`first` is open already, and is closed at the end. Its memory may be the server's own."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service = Service(Translators(engine, first))

        async def take_in(place: Place) -> None:
            await service.call(Wanted((place,), (None, None)), lambda translator: translator.build_missing_keys(16))

        shelf = Shelf(first.memory if first and is_own else None)
        app.state.office = office = Office(shelf, service, Imports(take_in))
        yield
        await office.imports.stop()
        service.stop()

    # FastAPI's own pages of documentation would load scripts from the web.
    app = FastAPI(
        title="Emenda",
        version=version("emenda"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    for protocol in PROTOCOLS:
        app.include_router(protocol.router, prefix=protocol.prefix, include_in_schema=not protocol.prefix)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _leave_to_the_gate)  # type: ignore[arg-type]
    app.add_middleware(Gate, access=access)
    return app


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=4 * MAX_WAITING)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply's body waits 40 ms for an ACK
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    """Requests are not logged, since three of the protocols put the text into the address."""
    settings = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        http="h11",
        ws="none",
        h11_max_incomplete_event_size=MAX_BODY,
        timeout_keep_alive=75,
    )
    uvicorn.Server(settings).run([listener])
