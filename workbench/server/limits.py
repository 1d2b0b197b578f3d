"""What the server refuses, and with which status."""

from engine.errors import EmendaError

MAX_BODY = 4 << 20
MAX_UPLOAD = 2 << 30
"""Bytes of a TMX, as sent and unpacked."""
MAX_SEGMENTS = 5000
"""In one request."""
MAX_WAITING = 256
"""Requests that have not been answered yet."""
MAX_IMPORTS = 4
MAX_ALTERNATIVES = 8


class Refusal(EmendaError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
