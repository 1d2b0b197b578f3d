"""The application: from the start screen to a job, and back."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from textual import on
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from engine import paths
from engine.errors import EmendaError
from workbench.desk.opening import Request, Sitting, open_job, settle
from workbench.formats.files import write_text
from workbench.job import OpenJob
from workbench.tui.editing import EditingScreen
from workbench.tui.setup import SetupDialog
from workbench.tui.start import StartScreen
from workbench.tui.worker import explain


class Workbench(App[str]):
    """Its result is a last word for the terminal."""

    TITLE = "Emenda"
    BINDINGS = [Binding("ctrl+q", "quit", "Quit", priority=True)]

    def __init__(self, job: OpenJob | None = None, opening: Request | Sitting | None = None) -> None:
        """With a job comes its sitting, or else the request that a dialog must complete."""
        super().__init__()
        self.job, self._opening, self._has_start = job, opening, job is None
        self.animation_level = "none"

    def on_mount(self) -> None:
        with suppress(OSError, ValueError):
            if (theme := (paths.home() / "theme").read_text().strip()) in self.available_themes:
                self.theme = theme
        self.theme_changed_signal.subscribe(self, lambda theme: self._keep_theme())
        if self.job and self._opening:
            self._proceed(self.job, self._opening)
        else:
            self.push_screen(StartScreen())

    def _keep_theme(self) -> None:
        with suppress(OSError):
            write_text(paths.home() / "theme", self.theme)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Choose a theme", "", self.search_themes)

    def release(self) -> None:
        if self.job:
            self.job.close()
        self.job = None

    def _proceed(self, job: OpenJob, opening: Request | Sitting | None) -> None:
        if isinstance(opening, Sitting):
            self.push_screen(EditingScreen(opening))
        elif opening:
            self.push_screen(SetupDialog(job, opening), lambda sitting: self._proceed(job, sitting))
        elif self._has_start:
            self.release()
        else:
            self.exit()

    @on(StartScreen.Picked)
    def _open(self, event: StartScreen.Picked) -> None:
        if not isinstance(start := self.screen, StartScreen):
            return
        try:
            self.job = job = open_job(request := Request(event.path))
            self._proceed(job, settle(job, request) if "memory" in job.settings else request)
            start.say("")
        except (EmendaError, OSError) as error:
            self.release()
            start.say(explain(error))

    @on(EditingScreen.Closed)
    async def _close(self, event: EditingScreen.Closed) -> None:
        if not (event.wants_another or (event.is_failure and self._has_start)):
            return self.exit(event.last_word, return_code=int(event.is_failure))
        sitting = next(screen.sitting for screen in self.screen_stack if isinstance(screen, EditingScreen))
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        self._has_start = True
        await self.push_screen(start := StartScreen())
        start.say(event.last_word * event.is_failure)
        if event.is_failure and self.job:  # most likely the model, which the dialog can change
            dialog = SetupDialog(self.job, Request(self.job.document.path, sitting.engine))
            await self.push_screen(dialog, lambda chosen: self._proceed(sitting.job, chosen))
            return dialog.say(event.last_word, is_problem=True)
        return self.release()

    async def action_quit(self) -> None:
        if isinstance(self.screen, EditingScreen):
            self.screen.action_run("quit")
        elif any(isinstance(screen, EditingScreen) for screen in self.screen_stack):
            self.screen.dismiss(None)
        else:
            self.exit()
