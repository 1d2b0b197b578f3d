"""The one thread that owns the Translator. The screen sends it work, and awaits the results."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from engine.errors import Cancelled, EmendaError
from engine.progress import Progress
from workbench.desk.opening import Sitting

if TYPE_CHECKING:
    from engine import Translator

_PAUSE, _KEYS_AT_ONCE = 0.1, 16


class Lane(IntEnum):
    """In order of urgency. Changes to the memory come first, so that each draft follows all those before it."""

    WRITE = 0
    DRAFT = 1
    ASK = 2
    AHEAD = 3


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) if isinstance(error, EmendaError | OSError) else f"Unexpected failure: {error!r}"


class Worker:
    def __init__(self, sitting: Sitting, report: Progress) -> None:
        self._sitting, self._report = sitting, report
        self._lanes: list[deque[tuple[Callable[[Translator], Any], Future[Any]]]] = [deque() for _ in Lane]
        self._wake, self._cancel, self._stopping = threading.Event(), threading.Event(), False
        self._opening: Future[None] = Future()
        self._opening.set_running_or_notify_cancel()
        self._thread = threading.Thread(target=self._run, name="translator", daemon=True)
        self._thread.start()

    def submit[T](self, task: Callable[[Translator], T], lane: Lane) -> Future[T]:
        self._lanes[lane].append((task, future := Future[T]()))
        self._wake.set()
        return future

    async def call[T](self, task: Callable[[Translator], T], lane: Lane = Lane.ASK) -> T:
        """If the caller is cancelled, a task that has not begun never will, unless it changes the memory."""
        result = asyncio.wrap_future(self.submit(task, lane))
        return await (asyncio.shield(result) if lane is Lane.WRITE else result)

    async def opened(self) -> None:
        await asyncio.wrap_future(self._opening)

    def cancel(self) -> None:
        """Stop the long work in hand, at its next report."""
        self._cancel.set()

    def stop(self) -> None:
        """Waits for the changes in hand. If the model is still loading, they are made next time."""
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def progress(self, task: str, done: int, total: int | None) -> None:
        if self._stopping or self._cancel.is_set():
            raise Cancelled("Cancelled.")
        self._report(task, done, total)

    def _run(self) -> None:
        sitting, pair = self._sitting, self._sitting.pair
        with ExitStack() as stack:
            try:
                translator = stack.enter_context(
                    sitting.engine.open(sitting.memory, pair.source, pair.target, self.progress)
                )
                for path in sitting.consulted:
                    translator.consult(path)
            except Exception as error:  # a thread that died in silence would leave the screen waiting for ever
                return self._opening.set_exception(error)
            self._opening.set_result(None)
            return self._serve(translator)

    def _serve(self, translator: Translator) -> None:
        while self._lanes[Lane.WRITE] or not self._stopping:
            self._wake.clear()
            if lane := next(filter(None, self._lanes), None):
                task, future = lane.popleft()
                self._cancel.clear()
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(task(translator))
                    except Exception as error:  # one segment's trouble must not end the sitting
                        future.set_exception(error)
            elif not self._stopping and not self._wake.wait(_PAUSE if translator.lacks_keys else None):
                self._build_keys(translator)

    def _build_keys(self, translator: Translator) -> None:
        """What an import left undone, a little at a time. A failure shows with the next draft."""
        with suppress(Exception):
            translator.build_missing_keys(_KEYS_AT_ONCE)
