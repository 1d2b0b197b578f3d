"""A list of entries, each of which can be corrected or forgotten on the spot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import regex
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList

from engine.errors import InputError
from engine.memory.entry import Entry, Kind
from workbench.display import one_line
from workbench.tui.dialogs import Passage, Question, ask
from workbench.tui.worker import Lane, explain

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_LONGEST = 400


@dataclass(frozen=True)
class Listed:
    entry: Entry
    note: str = ""
    memory: str | None = None
    """The consulted memory that it is from."""


def _line(listed: Listed, sought: str) -> Content:
    entry = listed.entry
    facts = [
        f"{Path(listed.memory).name} (read only)" if listed.memory else f"entry {entry.id}",
        entry.job.name if entry.job else "",
        "monolingual" * (entry.kind is Kind.MONOLINGUAL),
        str((entry.date or entry.recorded).astimezone().date()),
        entry.author or "",
        listed.note,
    ]
    texts = (one_line(text[:_LONGEST]) for text in (entry.source, entry.target))
    line = Content("\n→ ".join(texts))
    for found in regex.finditer(regex.escape(sought), line.plain, regex.IGNORECASE) if sought else ():
        line = line.stylize("reverse", *found.span())
    return line + Content.styled("\n  " + one_line(" · ".join(filter(None, facts))), "italic")


class EntryList(OptionList):
    BINDINGS = [Binding("delete", "forget", "Forget")]

    @dataclass
    class Changed(Message):
        told: str
        is_problem: bool = False

    def __init__(self, owner: EditingScreen) -> None:
        super().__init__()
        self._owner, self._listed = owner, list[Listed]()

    def show(self, listed: Sequence[Listed], sought: str = "") -> None:
        self._listed = list(listed)
        self.set_options(_line(each, sought) for each in listed)
        self.highlighted = 0 if listed else None

    def action_select(self) -> None:
        self.run_worker(self._change(forgets=False))

    def action_forget(self) -> None:
        self.run_worker(self._change(forgets=True))

    async def _change(self, forgets: bool) -> None:
        if self.highlighted is None:
            return
        listed = self._listed[self.highlighted]
        try:
            if listed.memory:
                raise InputError(f"{listed.memory} is only consulted, and never changed.")
            if told := await (self._forget if forgets else self._correct)(listed.entry):
                self._owner.redraft()
                self.post_message(self.Changed(told))
        except Exception as error:  # the dialog says it, and stays
            self.post_message(self.Changed(explain(error), is_problem=True))

    async def _forget(self, entry: Entry) -> str | None:
        question = Question(
            f"Forget this entry for good, with all that it taught?\n\n{entry.target[:_LONGEST]}", "Forget it"
        )
        if await ask(self.app, question) is None:
            return None
        await self._owner.worker.call(lambda translator: translator.forget(entry.id), Lane.WRITE)
        return f"Forgot entry {entry.id}."

    async def _correct(self, entry: Entry) -> str | None:
        answer = await ask(self.app, Passage(f"Correct entry {entry.id}", entry.source, entry.target))
        if not answer or (target := answer[0].strip()) == entry.target:
            return None
        new = await self._owner.worker.call(lambda translator: translator.correct(entry, target), Lane.WRITE)
        if entry.job == self._owner.job.identity:
            self._owner.desk.follow_entry(entry.segment, entry.target, target)
        return f"Corrected; it is now entry {new.id}."
