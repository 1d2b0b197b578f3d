"""The dialog that binds a new job to a memory, languages and a model."""

import asyncio
from dataclasses import replace

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label, OptionList

from engine.errors import EmendaError, InputError
from engine.memory.location import display_name, locate, named_memories
from workbench.desk.opening import Request, Sitting, settle
from workbench.desk.suggesting import fitting_memory
from workbench.display import one_line
from workbench.job import OpenJob
from workbench.tui.dialogs import Dialog, field, label
from workbench.tui.worker import explain


class SetupDialog(Dialog[Sitting]):
    """No existing memory is preselected: that is how clients get mixed."""

    DEFAULT_CSS = "SetupDialog { OptionList { max-height: 6; } #suggestion { display: none; color: $text-accent; } }"
    BINDINGS = [Binding("down", "app.focus_next"), Binding("up", "app.focus_previous")]

    def __init__(self, job: OpenJob, request: Request) -> None:
        super().__init__()
        self._job, self._request, self._names = job, request, list(named_memories())
        named = request.memory or job.settings.get("memory")
        self._memory = field("Memory, new or existing", named and display_name(locate(named)))
        self._source, self._target = (
            field("From (such as en)", job.languages[0]),
            field("To (such as de)", job.languages[1]),
        )
        self._model = field("Model", request.engine.model, placeholder="the memory's, or the default; or none")
        self._consulted = field(
            "Also consult", ", ".join(request.consulted or ()), placeholder="other memories, read only"
        )

    def compose(self) -> ComposeResult:
        with self.frame(self._job.document.path.name, "Enter opens · Tab moves on · Esc cancels"):
            yield label("Which memory is this job for? Keep one for each client.")
            yield label("", "suggestion")
            yield self._memory
            yield from [OptionList(*(Content(one_line(name)) for name in self._names))] if self._names else []
            yield Horizontal(self._source, self._target)
            yield Horizontal(self._model, self._consulted)
            yield label("", "status")

    def on_mount(self) -> None:
        self.start(self._suggest)

    async def _suggest(self) -> None:
        sources = [segment.source for segment in self._job.document.segments if not segment.is_structure]
        if found := await asyncio.to_thread(fitting_memory, sources, self._job.languages, named_memories()):
            name, share = found
            told = f"{name} may fit: it has {share:.0%} of this document's phrases."
            self.query_one("#suggestion", Label).update(Content(one_line(told)))
            self.query_one("#suggestion").display = True

    @on(OptionList.OptionSelected)
    def _choose_existing(self, event: OptionList.OptionSelected) -> None:
        self._memory.value = self._names[event.option_index]
        self._submit()

    @on(Input.Submitted)
    def _submit(self) -> None:
        name, source, target, model = (
            each.value.strip() for each in (self._memory, self._source, self._target, self._model)
        )
        request = replace(
            self._request,
            engine=replace(self._request.engine, model=model or None),
            memory=name,
            languages=(source or None, target or None),
            consulted=tuple(filter(None, map(str.strip, self._consulted.value.split(",")))),
        )
        try:
            if not (source and target) and not locate(name).exists():
                self.set_focus(self._target if source else self._source)
                raise InputError("A new memory needs both languages.")
            self.dismiss(settle(self._job, request))
        except (EmendaError, OSError) as error:
            self.say(explain(error), is_problem=True)
