"""Whose confirmations these are."""

import getpass
import os
from contextlib import suppress


def current_author() -> str | None:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return os.environ.get("EMENDA_AUTHOR") or getpass.getuser()
    return None
