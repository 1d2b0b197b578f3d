"""Results to stdout; progress and messages to stderr."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.progress import Progress
from workbench.display import visible

_QUIET_SECONDS = 2


def say(message: str) -> None:
    print(visible(message), file=sys.stderr)


def show(result: str) -> None:
    print(visible(result) if sys.stdout.isatty() else result, flush=True)


def show_json(result: Any, indent: int | None = 2) -> None:
    show(json.dumps(result, ensure_ascii=False, indent=indent))


class _Reporter:
    """One line that is rewritten in a terminal; elsewhere, a new line every few seconds."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._task, self._began, self._done_then = "", 0.0, 0
        self._last_shown, self._is_showing = time.monotonic(), False

    def __call__(self, task: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if task != self._task or done < self._done_then:
            self._task, self._began, self._done_then = task, now, done
        if done == total:
            return self.clear()
        if now - self._last_shown < (0.2 if self._is_terminal else _QUIET_SECONDS):
            return None
        self._last_shown, line = now, f"{visible(task)}: {done:,}" + (f" of {total:,}" if total else "")
        if total and done > self._done_then:
            left = round((now - self._began) / (done - self._done_then) * (total - done))
            line += f", about {left // 60}:{left % 60:02} left"
        if self._is_terminal:
            self._is_showing = True
            bar = ("━" * (12 * done // total)).ljust(12, "┄") + " " if total else ""
            return print(f"\r\x1b[?7l{bar}{line}\x1b[K\x1b[?7h", end="", file=sys.stderr, flush=True)
        return print(line, file=sys.stderr)

    def clear(self) -> None:
        if self._is_showing:
            self._is_showing = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    reporter = _Reporter()
    try:
        yield reporter
    finally:
        reporter.clear()
