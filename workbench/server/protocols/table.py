"""The protocols. A request belongs to the first that claims it."""

from fastapi import Request

from workbench.server.protocols import apertium, libre, modernmt, native, opuscat
from workbench.server.protocols.base import Protocol

PROTOCOLS = [native.PROTOCOL, opuscat.PROTOCOL, modernmt.PROTOCOL, apertium.PROTOCOL, libre.PROTOCOL]


def protocol_of(request: Request) -> Protocol:
    return next(protocol for protocol in PROTOCOLS if protocol.claims(request))
