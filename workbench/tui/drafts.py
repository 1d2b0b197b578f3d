"""Asking for the current segment's draft and matches, and for those of the next ones."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from engine.memory.entry import Context
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from engine import Draft, Translator
    from engine.memory.fuzzy import Match
    from workbench.tui.editing import EditingScreen

_AHEAD = 3


@dataclass(frozen=True)
class Prepared:
    draft: Draft | None
    matches: list[Match]


def _prepare(source: str, context: Context, wants_draft: bool, translator: Translator) -> Prepared:
    draft = translator.translate(source, context=context) if wants_draft else None
    return Prepared(draft, translator.matches(source, context=context))


class Drafts:
    def __init__(self, screen: EditingScreen) -> None:
        self._screen = screen
        self._fresh: dict[int, Prepared] = {}
        self.texts: dict[int, str] = {}
        self.scores: dict[int, int | None] = {}
        """These two are for the list, and may be older than the last confirmation."""

    def expire(self, with_list: bool = False) -> None:
        """The memory or the policy has changed."""
        self._fresh = {}
        if with_list:
            self.texts, self.scores = {}, {}

    def ready(self, index: int) -> Prepared | None:
        prepared = self._fresh.get(index)
        return prepared if prepared and (prepared.draft or not self._wants_draft(index)) else None

    def _wants_draft(self, index: int) -> bool:
        return not self._screen.job.target(index).strip() and not self._screen.desk.segments[index].locked

    async def prepare(self, index: int, lane: Lane) -> Prepared:
        if prepared := self.ready(index):
            return prepared
        document, fresh = self._screen.job.document, self._fresh
        task = partial(_prepare, document.segments[index].source, document.context(index), self._wants_draft(index))
        prepared = fresh[index] = await self._screen.worker.call(task, lane)
        while len(fresh) > 4 * _AHEAD:
            del fresh[next(iter(fresh))]
        if prepared.draft:
            self.texts[index] = prepared.draft.text
            self.scores[index] = prepared.matches[0].score if prepared.matches else None
        return prepared

    async def work_ahead(self) -> None:
        for index in islice(self._screen.view.open_after(self._screen.index), _AHEAD):
            await self.prepare(index, Lane.AHEAD)
            self._screen.list.redraw()
