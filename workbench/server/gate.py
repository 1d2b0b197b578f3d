"""What every request passes through: its protocol is told, its sender and size are checked, its failure is worded."""

import json
import logging
import traceback
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.errors import EmendaError, InputError, StorageError
from workbench.server.access import Access
from workbench.server.limits import MAX_BODY, MAX_UPLOAD, MAX_WAITING, Refusal
from workbench.server.protocols.base import Given
from workbench.server.protocols.table import protocol_of

_log = logging.getLogger("emenda")
_OPEN_PATHS = ("/v1/health", "/openapi.json")


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._waiting = app, access, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        request.state.given = Given(request.query_params)
        self._waiting += 1
        try:
            return await self._pass(request, send)
        except ClientDisconnect:
            return None
        except Exception as error:
            return await protocol_of(request).failure(*_described(error))(scope, receive, send)
        finally:
            self._waiting -= 1

    async def _pass(self, request: Request, send: Send) -> None:
        self._access.check_sender(request.headers)
        if self._waiting > MAX_WAITING:
            raise Refusal(429, f"{MAX_WAITING} requests are waiting already. Try again shortly.")
        is_upload = protocol_of(request).is_upload(request)
        receive = _limited(request, MAX_UPLOAD if is_upload else MAX_BODY)
        if not is_upload:  # an upload's key is in a header, so it is checked before a byte is taken
            body = await (reader := Request(request.scope, receive)).body()
            request.state.given |= await _parameters(reader, body)
            receive = _replaying(body)
        protocol, headers = protocol_of(request), request.headers
        keys = protocol.key(request), headers.get("x-api-key"), headers.get("authorization", "").partition(" ")[2]
        if not self._access.admits(keys) and request.scope["path"] not in _OPEN_PATHS:
            raise Refusal(401, "The API key is missing or wrong.")
        await self._app({**request.scope, **protocol.route(request)}, receive, send)


def _limited(request: Request, most: int) -> Receive:
    stated, seen = int(request.headers.get("content-length", 0)), 0

    def check(size: int) -> None:
        if size > most:
            raise Refusal(413, f"A request may have {most >> 20:,} MB at most.")

    async def receive() -> Message:
        nonlocal seen
        message = await request.receive()
        check(seen := seen + len(message.get("body", b"")))
        return message

    check(stated)
    return receive


def _replaying(body: bytes) -> Receive:
    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return receive


async def _parameters(request: Request, body: bytes) -> dict[str, Any]:
    if "json" not in request.headers.get("content-type", "").lower() and not body.startswith(b"{"):
        async with request.form(max_part_size=MAX_BODY) as form:
            return dict(form)
    try:
        if isinstance(given := json.loads(body or "{}"), dict):
            return given
    except ValueError, RecursionError:
        pass
    raise InputError("The body is not a JSON object.")


def _described(error: Exception) -> tuple[int, str]:
    if isinstance(error, EmendaError):
        return getattr(error, "status", 503 if isinstance(error, StorageError) else 400), str(error)
    if isinstance(error, HTTPException):
        return error.status_code, f"{error.detail}."
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return 400, f"{'.'.join(map(str, first['loc'][1:])) or 'The body'}: {first['msg']}."
    # An exception's own words may quote users' text, so only its kind and its place are logged.
    _log.error("%s in:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return 500, "The server failed unexpectedly."
