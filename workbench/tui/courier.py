"""Taking the job's errands to the memory, and telling the translator what came of them."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual.timer import Timer

from engine.errors import EmendaError
from workbench.desk.errands import run_errand
from workbench.journal import Errand
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from engine import Term, Translator
    from workbench.tui.editing import EditingScreen

_RETRY_SECONDS = 5


class Courier:
    def __init__(self, screen: EditingScreen) -> None:
        self._screen, self._job = screen, screen.job
        self.new_terms: list[Term] = []
        self._done: set[str] = set()
        self._retry: Timer | None = None

    def send(self) -> None:
        """After a failure the errands wait, in order, and are sent again."""
        if self._job.errands:
            screen, task = self._screen, partial(self._run, list(self._job.errands))
            screen.drafts.expire()
            screen.start(self._report(asyncio.wrap_future(screen.worker.submit(task, Lane.WRITE))))

    def settle(self) -> None:
        if self._done and "taught" not in self._job.settings:
            self._job.remember(taught="yes")
        self._job.settle(self._done)

    def _send_again(self) -> None:
        self._retry = None
        self.send()
        self._screen.start(self._announce_return(), "return")

    async def _announce_return(self) -> None:
        await self._screen.worker.call(lambda translator: translator.memory.model, Lane.DRAFT)
        if self._done >= {errand.name for errand in self._job.errands}:
            self._screen.say("The memory has now learnt all that you confirmed.")
            self._screen.redraft()

    def _run(self, errands: list[Errand], translator: Translator) -> list[Term]:
        terms = []
        for errand in errands:
            if errand.name not in self._done:
                terms += run_errand(translator, self._job.identity, errand)
                self._done.add(errand.name)
        return terms

    async def _report(self, result: asyncio.Future[list[Term]]) -> None:
        try:
            terms = await asyncio.shield(result)
        except EmendaError as error:
            self._retry = self._retry or self._screen.set_timer(_RETRY_SECONDS, self._send_again)
            raise EmendaError(f"Your work is kept, but the memory has yet to learn it: {error}") from error
        self.settle()
        if terms:
            self.new_terms = terms
            listed = ", ".join(f"{term.source} → {term.target}" for term in terms)
            self._screen.say(f"New term: {listed}. Shift+F8 drops it.")
            await self._screen.checker.load_terms()
