"""What the protocols share."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from engine.errors import InputError
from workbench.server.limits import MAX_ALTERNATIVES, MAX_SEGMENTS, Refusal
from workbench.server.markup import Markup
from workbench.server.service import Service
from workbench.server.shelf import Shelf
from workbench.server.translators import Wanted
from workbench.server.uploads import Imports


class Given(dict[str, Any]):
    """A request's parameters, from its query string, form or JSON."""

    def optional(self, name: str) -> str | None:
        if (value := self.get(name)) is None or value == "":
            return None
        if not isinstance(value, str | int) or isinstance(value, bool):
            raise InputError(f"The parameter {name} must be text.")
        return str(value)

    def text(self, name: str) -> str:
        """It may be empty."""
        if self.get(name) is None:
            raise InputError(f"The parameter {name} is missing.")
        return self.optional(name) or ""

    def required(self, name: str) -> str:
        if not (value := self.optional(name)):
            raise InputError(f"The parameter {name} is missing.")
        return value

    def texts(self, name: str) -> list[str]:
        if not isinstance(values := self.get(name), list):
            return [self.text(name)]
        if len(values) > MAX_SEGMENTS:
            raise Refusal(413, f"A request may have {MAX_SEGMENTS:,} segments at most.")
        return [Given({name: value}).text(name) for value in values]

    def like(self, name: str, values: list[Any]) -> Any:
        """A list for a list, and one for one."""
        return values if isinstance(self.get(name), list) else values[0]

    def count(self, name: str) -> int:
        if not (value := self.optional(name) or "0").isdecimal() or len(value) > 9:
            raise InputError(f"The parameter {name} must be a whole number.")
        return min(int(value), MAX_ALTERNATIVES)


@dataclass(frozen=True)
class Office:
    shelf: Shelf
    service: Service
    imports: Imports

    def wanted(self, source: str | None, target: str | None, memory: str | None = None) -> Wanted:
        return Wanted((self.shelf.named(memory, (source, target)),), (source, target))

    async def translate(self, wanted: Wanted, texts: Sequence[str], is_markup: bool = False) -> list[str]:
        if not is_markup:
            return [draft.text for draft in await self.service.draft(wanted, texts)]
        pages = list(map(Markup, texts))
        targets = iter(await self.translate(wanted, [segment for page in pages for segment in page.segments]))
        return [page.filled(targets) for page in pages]

    async def alternatives(self, wanted: Wanted, source: str, draft: str, count: int) -> list[str]:
        """Whole translations that begin with another word."""
        if not count:
            return []
        firsts = await self.service.call(wanted, lambda translator: translator.alternatives(source, "", count + 2))
        found: list[str] = []
        for word, rest in firsts:
            whole = word + rest if rest else await self._complete(wanted, source, word)
            found += [whole] * (whole != draft)
        return found[:count]

    def _complete(self, wanted: Wanted, source: str, prefix: str) -> Any:
        return self.service.call(wanted, lambda translator: translator.translate(source, prefix=prefix).text)


def parts(request: Request) -> tuple[Given, Office]:
    return request.state.given, request.app.state.office


def reply(body: object, status: int = 200) -> Response:
    """Escaped to ASCII, which any client reads alike; and never to be taken for a page, or kept."""
    headers = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
    return Response(json.dumps(body), status, headers, "application/json")


@dataclass(frozen=True)
class Protocol:
    prefix: str
    """Put before each path inside the server, since three protocols share /translate."""
    router: APIRouter
    claims: Callable[[Request], bool]
    key: Callable[[Request], object]
    failure: Callable[[int, str], Response]
    method: Callable[[Request], str] = lambda request: request.method
    is_upload: Callable[[Request], bool] = lambda request: False

    def route(self, request: Request) -> dict[str, str]:
        return {"method": self.method(request), "path": self.prefix + path_of(request)}


def path_of(request: Request) -> str:
    """Tools differ in letter case and slashes."""
    return "/" + "/".join(filter(None, request.scope["path"].lower().split("/")))
