"""The screen on which a document is post-edited."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static, TextArea

from engine.errors import EmendaError
from engine.memory.entry import Pair
from engine.text.spans import codes
from workbench.display import counted, one_line, visible
from workbench.job import OpenJob, Work
from workbench.tui import insight, worker
from workbench.tui.dialogs import Question
from workbench.tui.segment_list import SegmentList
from workbench.tui.target_editor import TargetEditor

if TYPE_CHECKING:
    from engine import Term


class EditingScreen(Screen[None]):
    DEFAULT_CSS = """
    #heading { background: $panel; padding: 0 1; height: 1; text-overflow: ellipsis; text-wrap: nowrap; }
    #source-pane { height: auto; max-height: 30%; padding: 0 1; border: round $secondary; scrollbar-size-vertical: 1; }
    #source-pane, TargetEditor { border-title-color: $text; }
    TargetEditor, TargetEditor:focus { border: round $primary; }
    #insight { height: 3; padding: 0 2; color: $text-muted; text-overflow: ellipsis; text-wrap: nowrap; }
    #status { height: auto; min-height: 1; max-height: 3; padding: 0 2; }
    #status.-problem { color: $text-error; text-style: bold; }
    """
    BINDINGS = [
        Binding("up,pageup", "move(-1)", "Previous", show=False),
        Binding("down,pagedown", "move(1)", "Next", show=False),
        Binding("f2", "complete", "Complete"),
        Binding("f3", "insert_match", "Use match"),
        Binding("f8", "drop_terms", "Drop term"),
        Binding("ctrl+s", "save", "Save"),
    ]

    def __init__(self, job: OpenJob, output: Path, memory: str, opener: worker.Opener) -> None:
        super().__init__()
        self.job, self.output, self._memory, self._opener = job, output, memory, opener
        self.index, self._ticket, self._engine = 0, 0, "loading the model"
        self._draft: str | None = None
        self._prefix, self._match = "", ""
        self._new_terms: list[Term] = []
        self.editor, self._list = TargetEditor(self._confirm), SegmentList(job)

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        yield self._list
        with VerticalScroll(id="source-pane", can_focus=False):
            yield Static(id="source")
        yield self.editor
        yield Static(id="insight")
        yield Static(id="status")
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._worker = worker.Worker(self._opener, self.job, self.post_message)
        for index, work in self.job.work.items():
            if work.confirmed and not work.learnt:
                self._worker.learn(index, work)
        keys, last = self.job.document.keys, self.job.settings.get("segment")
        self._go_to(keys.index(last) if last in keys else 0)

    def on_unmount(self) -> None:
        self._worker.stop()

    def _show(self, widget: str, text: Text | str) -> None:
        self.query_one(f"#{widget}", Static).update(text if isinstance(text, Text) else Text(visible(text)))

    def _say(self, text: str, is_problem: bool = False) -> None:
        self.query_one("#status").set_class(is_problem, "-problem")
        self._show("status", text)

    def _show_heading(self) -> None:
        document = self.job.document
        progress = f"{self.job.confirmed_count}/{len(document.segments)} confirmed"
        self._show("heading", one_line(f"Memory: {self._memory} · {progress} · {document.path.name} · {self._engine}"))

    def _go_to(self, index: int) -> None:
        self._note_typing()
        self.index, self._ticket, self._prefix, self._match = index, self._ticket + 1, "", ""
        segment, work = self.job.document.segments[index], self.job.work.get(index)
        self._draft = work.draft if work else None
        source = Text(visible(segment.source))
        self._show("source", source.append(f"\n{visible(segment.note)}", "dim italic") if segment.note else source)
        self._show("insight", "")
        self.query_one("#source-pane").border_title = f"Source {index + 1}"
        self.editor.present(self.job.target(index), segment.source)
        self.editor.border_title = (
            "Confirmed" if self.job.is_confirmed(index) else "Target" if self.editor.text else "Drafting…"
        )
        self._list.show(index)
        self._show_heading()
        self._worker.draft(self._ticket, index)
        self._keep(None)

    def _keep(self, work: Work | None, index: int | None = None) -> None:
        """Write down a segment's state, or else the place in the document."""
        try:
            if work:
                self.job.record(self.index if index is None else index, work)
            else:
                self.job.remember(segment=self.job.document.keys[self.index])
        except EmendaError as error:
            self._say(str(error), is_problem=True)

    @on(TextArea.Changed)
    def _note_typing(self) -> None:
        """Also called before whatever depends on the text, since the message may still be on its way."""
        if not self.editor.take_change():
            return
        if self._prefix:
            self._ticket, self._prefix = self._ticket + 1, ""
        self._keep(Work(self.editor.target, self._draft))
        self.editor.border_title = "Edited, not confirmed"
        self._list.refresh()
        self._show_heading()

    def _confirm(self) -> None:
        self._note_typing()
        source, text = self.job.document.segments[self.index].source, self.editor.target
        if not text.strip():
            return self._say("The target is empty, so there is nothing to confirm.")
        try:
            Pair(source, text).check()
        except EmendaError as error:
            return self._say(str(error), is_problem=True)
        if lacking := Counter(codes(source)) - Counter(codes(text)):
            self.notify(
                one_line(f"Segment {self.index + 1} lacks {' '.join(lacking)}"), severity="warning", markup=False
            )
        work = self.job.work.get(self.index)
        if not (work and work.confirmed and work.learnt):
            self._keep(work := Work(text, self._draft, confirmed=True))
            self._worker.learn(self.index, work)
        onward = chain(range(self.index + 1, len(self.job.document.segments)), range(self.index))
        return self._go_to(next((i for i in onward if not self.job.is_confirmed(i)), self.index))

    @on(SegmentList.Chosen)
    def _choose(self, event: SegmentList.Chosen) -> None:
        self._go_to(event.index)

    def action_move(self, step: int) -> None:
        if 0 <= self.index + step < len(self.job.document.segments):
            self._go_to(self.index + step)

    def action_complete(self) -> None:
        self._ticket, self._prefix = self._ticket + 1, self.editor.before_cursor
        if self._prefix or not self.editor.text:
            self._worker.draft(self._ticket, self.index, self._prefix)
        else:
            self._say("F2 proposes the rest from the cursor on. Put the cursor after the words to keep.")

    def action_insert_match(self) -> None:
        if self._match:
            self.editor.replace(visible(self._match), (0, 0), self.editor.document.end)

    def action_drop_terms(self) -> None:
        self._worker.drop_terms(self._new_terms)
        self._new_terms = []
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"drop_terms": bool(self._new_terms), "insert_match": bool(self._match)}.get(action, True)

    def action_save(self, then_quit: bool = False) -> None:
        def write(answer: int | None = 0) -> None:
            try:
                if answer is None:
                    return None
                self.job.save(self.output)
            except (EmendaError, OSError) as error:
                return self._say(f"Not saved, but your work is kept. {error}", is_problem=True)
            left = len(self.job.document.segments) - self.job.confirmed_count
            saved = f"Saved {self.output}" + (f", with {counted(left, 'segment')} unconfirmed." if left else ".")
            return self.app.exit(saved) if then_quit else self._say(saved)

        self._note_typing()
        if self.job.would_overwrite(self.output):
            self.app.push_screen(Question(f"{self.output} was changed outside Emenda.", "Overwrite it"), write)
        else:
            write()

    def ask_to_quit(self) -> None:
        self._note_typing()

        def act(answer: int | None) -> None:
            if answer == 0:
                self.action_save(then_quit=True)
            elif answer == 1:
                self.app.exit()

        if self.job.has_unsaved_work:
            text = f"Save to {self.output}? Either way, your work will be here when you open this document again."
            self.app.push_screen(Question(text, "Save and quit", "Quit"), act)
        else:
            self.app.exit()

    def on_progressed(self, event: worker.Progressed) -> None:
        self._say(event.text)

    def on_opened(self, event: worker.Opened) -> None:
        self._engine = f"{Path(event.model).name}, {event.policy}"
        self._show_heading()
        self._say("Correct the draft and press Enter. ↑ and ↓ move between segments.")

    def on_drafted(self, event: worker.Drafted) -> None:
        """A draft fills only an empty editor, and a completion only one that is as it was when asked for."""
        if event.ticket != self._ticket:
            return
        draft, prefix = event.draft, self._prefix
        fits = prefix == self.editor.before_cursor and draft.text != prefix if prefix else not self.editor.text
        if fits:
            marked = [span for span in draft.memory_words() if span[1] > len(prefix)]
            self.editor.present(draft.text, self.job.document.segments[self.index].source, marked, keep=len(prefix))
            if prefix:
                self._note_typing()
            else:
                self._draft = draft.text
                self.editor.border_title = "Draft" if draft.text else "Target"
        self._match = event.matches[0].entry.target if event.matches else ""
        self._show("insight", insight.describe(draft if fits else None, event.matches))
        self.refresh_bindings()

    def on_learnt(self, event: worker.Learnt) -> None:
        work = self.job.work[event.index]
        if work.confirmed and work.text == event.text:
            self._keep(replace(work, draft=None, learnt=True), event.index)
        self._new_terms = event.terms
        self.refresh_bindings()
        told = [f"Segment {event.index + 1} is in the memory."]
        told += [f"New term: {term.source} → {term.target}." for term in event.terms]
        told += ["All are confirmed; Ctrl+S saves."] * (self.job.confirmed_count == len(self.job.document.segments))
        self._say(" ".join(told))

    def on_terms_dropped(self, event: worker.TermsDropped) -> None:
        self._say(f"Dropped the term for {', '.join(term.source for term in event.terms)}. The segment stays learnt.")
        if self.index not in self.job.work:
            self._go_to(self.index)

    def on_failed(self, event: worker.Failed) -> None:
        if event.is_fatal:
            self.app.exit(event.text, return_code=1)
        else:
            self._say(event.text, is_problem=True)
