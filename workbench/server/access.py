"""Who may ask: programs that know the key, if there is one, and never a web page."""

import ipaddress
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers

from workbench.server.limits import Refusal


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    key: str | None = None
    hosts: Collection[str] = ()
    """Names of this server besides localhost, in lower case."""
    is_public: bool = False
    """Whether it listens beyond loopback, and so may be called by any of the machine's addresses."""

    def check_sender(self, headers: Headers) -> None:
        """A page can have its own name point here, which Host gives away; or ask across sites, which the rest do."""
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (is_loopback(name) or name in self.hosts or (self.is_public and _is_address(name))):
            raise Refusal(403, "This server does not answer to that host name. Start it with --allow-host NAME.")
        is_own = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
        if not is_own or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            raise Refusal(403, "Web pages may not use this server.")

    def admits(self, offered: Iterable[object]) -> bool:
        keys = (each.encode(errors="replace") for each in offered if isinstance(each, str))
        return not self.key or any(secrets.compare_digest(each, self.key.encode()) for each in keys)


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False
