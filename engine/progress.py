"""How long work reports on itself."""

from collections.abc import Callable

type Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much is done, and the total if it is known. Raising cancels the work."""


def silent(task: str, done: int, total: int | None) -> None:
    """The progress callback of callers who do not watch."""
