"""The screen on which a document is post-edited."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static, TextArea

from engine.errors import EmendaError
from engine.memory.location import short_name
from engine.text.spans import find_protected
from workbench.desk.desk import Desk
from workbench.desk.opening import Sitting
from workbench.display import one_line, visible
from workbench.formats.document import Segment
from workbench.tui import commands
from workbench.tui.aids import Aids, Facts
from workbench.tui.checker import Checker
from workbench.tui.courier import Courier
from workbench.tui.drafts import Drafts, Prepared
from workbench.tui.ghost import Ghost
from workbench.tui.segment_list import Row, SegmentList
from workbench.tui.target_editor import TargetEditor
from workbench.tui.view import View
from workbench.tui.worker import Lane, Worker, explain

if TYPE_CHECKING:
    from engine import Draft


@dataclass
class Progressed(Message, bubble=False):
    text: str

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Progressed)


class EditingScreen(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    COMMANDS = {commands.Palette}
    DEFAULT_CSS = """
    EditingScreen {
        #heading { background: $panel; padding: 0 1; height: 1; text-overflow: ellipsis; text-wrap: nowrap; }
        #body, #work { height: 1fr; }
        &.-wide #body { layout: horizontal; }
        &.-wide Aids { height: 100%; width: 34%; padding: 0 1; border-left: solid $panel; text-wrap: wrap; }
        #source-pane { height: auto; max-height: 35%; padding: 0 1; border-top: solid $secondary; }
        #source-pane { scrollbar-size-vertical: 1; }
        #target-pane { height: auto; border-top: solid $primary; }
        #source-pane, #target-pane { border-title-color: $text; border-title-style: bold; }
        TargetEditor, TargetEditor:focus { border: none; max-height: 25vh; }
        Ghost { background: $surface; }
        #status { height: 1; padding: 0 1; text-overflow: ellipsis; text-wrap: nowrap; }
        #status.-long { height: auto; max-height: 4; text-wrap: wrap; }
    }
    """

    @dataclass
    class Closed(Message):
        last_word: str = ""
        is_failure: bool = False
        wants_another: bool = False

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self.sitting, self.job, self.desk, self.output = sitting, sitting.job, Desk(sitting.job), sitting.output
        self.view, self.drafts, self.checker = View(self.desk), Drafts(self), Checker(self)
        self.editor, self.list = TargetEditor(self._on_command_key), SegmentList(self._row)
        self.ghost: Ghost = Ghost(self)
        self.aids = Aids()
        self._heading, self._source, self._status = (Static(id=name) for name in ("heading", "source", "status"))
        self._source_pane = VerticalScroll(self._source, id="source-pane", can_focus=False)
        self._target_pane = Vertical(self.editor, self.ghost, id="target-pane")
        self.index, self.engine_name = self.desk.listed[0], "loading the model"
        self.draft: str | None = None
        self.courier: Courier = Courier(self)
        self._shows_an_answer = False
        self._background: set[asyncio.Task[None]] = set()

    def compose(self) -> ComposeResult:
        yield self._heading
        yield Container(Vertical(self.list, self._source_pane, self._target_pane, id="work"), self.aids, id="body")
        yield self._status
        yield commands.KeyBar()

    def on_mount(self) -> None:
        self.worker = Worker(self.sitting, self._report)
        self.start(self._await_opening())
        self.courier.send()
        keys, last = self.job.document.keys, self.job.settings.get("segment")
        self.go_to(keys.index(last) if last in keys else next(self.view.open_after(-1), self.index))
        for notice in self.job.document.notices:
            self.notify(visible(notice), timeout=12, markup=False)

    def on_unmount(self) -> None:
        self.stop(None)
        self.worker.stop()
        with suppress(EmendaError):  # the errands are then done again next time
            self.courier.settle()

    @property
    def segment(self) -> Segment:
        return self.desk.segments[self.index]

    def say(self, text: str, is_problem: bool = False) -> None:
        self._shows_an_answer = bool(text)
        if (is_long := len(text) > self.size.width - 2) != self._status.has_class("-long"):
            self._status.set_class(is_long, "-long")
        self._status.update(Content.styled(one_line(text), "bold $text-error" * is_problem), layout=is_long)

    def start(self, work: Coroutine[Any, Any, object], group: str | None = None) -> None:
        """In the background, in place of any other of its group. A failure becomes a message."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:  # nothing that goes wrong with one command may end the sitting
                self.say(explain(error), is_problem=True)

        self.stop(group or "")
        task = asyncio.create_task(guarded(), name=group or "other")
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        task.add_done_callback(lambda _: work.close())  # it may never have begun

    def stop(self, group: str | None) -> None:
        """None stops them all."""
        for task in self._background:
            if group in (None, task.get_name()):
                task.cancel()

    def _on_command_key(self, key: str) -> bool:
        self.desk.note_activity()
        if name := commands.BY_KEY.get(key):
            self.action_run(name)
        return bool(name)

    def action_run(self, name: str) -> None:
        self.note_typing()
        try:
            if asyncio.iscoroutine(result := commands.COMMANDS[name].run(self)):
                self.start(result, name)
        except (EmendaError, OSError) as error:
            self.say(explain(error), is_problem=True)

    def _report(self, task: str, done: int, total: int | None) -> None:
        self.post_message(Progressed(f"{task} ({done:,} of {total:,})" if total else task))

    def on_progressed(self, event: Progressed) -> None:
        getattr(self.app.screen, "say", self.say)(event.text)
        self._shows_an_answer = False

    async def _await_opening(self) -> None:
        try:
            await self.worker.opened()
        except Exception as error:
            self.post_message(self.Closed(explain(error), is_failure=True))
            return
        await self.name_engine()
        if not self._shows_an_answer:  # the translator may be at work already
            self.say("Correct the draft and press Enter. F1 lists the keys.")
        await self.checker.load_terms()
        await self.checker.load_speller()

    async def name_engine(self) -> None:
        model, policy = await self.worker.call(lambda t: (t.model and t.model.name, t.policy), Lane.WRITE)
        self.engine_name = f"{Path(model).name}, {policy}" if model else "no model"
        self.redraw()

    def _row(self, index: int) -> Row:
        segment, work, text = self.desk.segments[index], self.job.state(index), self.job.target(index)
        state = (
            "■" if segment.locked else "✓" if work.confirmed else "=" if work.is_repetition else "✎" if text else " "
        )
        findings = self.aids.facts.findings if index == self.index else self.checker.findings(index, text)
        flag = "✗" if findings and findings[0].is_error else "!" if findings else "¶" if work.comment else " "
        match = self.drafts.scores.get(index) or segment.match
        return Row(segment.source, text or self.drafts.texts.get(index, ""), state, flag, match, is_draft=not text)

    def redraw(self) -> None:
        desk, work = self.desk, self.job.state(self.index)
        parts = [
            f"Memory: {short_name(self.sitting.memory)} ({self.sitting.pair})",
            f"{desk.total - desk.left:,}/{desk.total:,} confirmed",
            self.view.name and f"Filter: {self.view.name} ({len(self.view.indices):,})",
            self.job.document.path.name,
            self.engine_name,
        ]
        if (heading := Content(one_line(" · ".join(filter(None, parts))))) != self._heading.content:
            self._heading.update(heading, layout=False)
        titles = {
            "Locked": self.segment.locked,
            "Confirmed": work.confirmed,
            "Repetition, not confirmed": work.is_repetition,
            "Not confirmed": self.job.target(self.index),
            "Draft": self.editor.text,
            "Drafting…": not self.drafts.ready(self.index),
        }
        if (
            title := next((name for name, holds in titles.items() if holds), "Target")
        ) != self._target_pane.border_title:
            self._target_pane.border_title = title
        self.list.show(self.view.indices, self.index)

    def show_source(self) -> None:
        segment, comment = self.segment, self.job.state(self.index).comment
        source = Content(visible(segment.source))
        for span in find_protected(segment.source):
            source = source.stylize("$text-primary", span.start, span.end)
        notes = [
            segment.key and f"Context: {segment.key}",
            segment.max_length and f"At most {segment.max_length} characters",
            segment.note,
            comment and f"¶ {comment}",
        ]
        if told := one_line(" · ".join(map(str, filter(None, notes)))):
            source += Content.styled(f"\n{told}", "italic $text-muted")
        self._source.update(source)
        self._source_pane.border_title = f"Source {self.index + 1}"

    def go_to(self, index: int) -> None:
        """Typing in the segment that is left must have been noted."""
        if index not in self.view:
            self.view.show(None)
        work = self.job.state(index)
        is_given = work.confirmed or index not in self.job.work  # then what stands here is the draft of any change
        self.index, self.draft = index, work.draft or (self.job.target(index) if is_given else "") or None
        self.editor.read_only = self.segment.locked
        self.editor.present(self.job.target(index), self.segment.source)
        self.ghost.forget()
        self.aids.facts = Facts(self.segment.source)
        self.show_source()
        if prepared := self.drafts.ready(index):
            self._receive(prepared)
        self.start(self._fetch(is_received=bool(prepared)), "draft")
        self.start(self.checker.review(), "review")
        self.redraw()
        with suppress(EmendaError):  # only the place is lost
            self.job.remember(segment=self.job.document.keys[index])

    async def _fetch(self, is_received: bool) -> None:
        if not is_received:
            self._receive(await self.drafts.prepare(self.index, Lane.DRAFT))
            self.redraw()
            self.start(self.checker.review(), "review")
        await self.drafts.work_ahead()

    def _receive(self, prepared: Prepared) -> None:
        """A draft fills only an editor that is empty, and has been so since the segment was opened."""
        self.aids.facts.matches = prepared.matches
        if prepared.draft and not self.editor.text.strip() and not self.editor.history.undo_stack:
            self.editor.present(prepared.draft.text, self.segment.source)
            self.adopt(prepared.draft)

    def adopt(self, draft: Draft) -> None:
        """It is what the editor now holds."""
        self.draft, self.aids.facts.draft = draft.text, draft
        self.editor.mark("origins", draft.text, ((*span, origin.value) for span, origin in draft.origins()))

    def redraft(self) -> None:
        """After the translator changed the memory or the policy. Their own text stays."""
        self.drafts.expire(with_list=True)
        self.start(self.checker.load_terms(), "terms")
        if self.job.target(self.index) != self.editor.target:
            self.go_to(self.index)
        else:
            self.ghost.forget()
            self.start(self._fetch(is_received=False), "draft")

    @on(TextArea.Changed)
    def note_typing(self) -> None:
        """Also called before whatever depends on the text, since the message may still be on its way."""
        if not self.editor.take_change():
            return
        try:
            self.desk.type(self.index, self.editor.target, self.draft)
        except EmendaError as error:  # the work is still in hand, and saving may work
            self.say(str(error), is_problem=True)
        self.ghost.follow_edit()
        self.start(self.checker.review(after_pause=True), "review")
        self.redraw()

    @on(TextArea.SelectionChanged)
    def _follow_cursor(self) -> None:
        self.ghost.redraw()

    @on(SegmentList.Chosen)
    def _choose(self, event: SegmentList.Chosen) -> None:
        self.note_typing()
        self.go_to(event.index)
