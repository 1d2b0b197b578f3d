"""The editor as an application: it binds the job to a memory, then edits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import App
from textual.binding import Binding

from engine.errors import EmendaError
from engine.languages import LanguagePair
from engine.memory.location import display_name
from engine.progress import Progress
from workbench.job import OpenJob
from workbench.tui.dialogs import MemoryChoice, MemoryPicker
from workbench.tui.editing import EditingScreen

if TYPE_CHECKING:
    from engine import Translator


@dataclass(frozen=True)
class Sitting:
    job: OpenJob
    languages: tuple[str | None, str | None]
    memory: MemoryChoice | None
    """None makes the editor ask."""
    output_for: Callable[[LanguagePair], Path]
    open_translator: Callable[[MemoryChoice, Progress], "Translator"]
    is_throwaway: bool = False


class EditorApp(App[str]):
    """Its result is a last word for the terminal."""

    TITLE = "Emenda"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+q", "quit", "Quit", priority=True)]

    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self._sitting = sitting

    def on_mount(self) -> None:
        sitting = self._sitting
        if sitting.memory:
            self._begin(sitting.memory)
        else:
            self.push_screen(MemoryPicker(sitting.job.document.path.name, *sitting.languages), self._begin)

    def _begin(self, choice: MemoryChoice | None) -> None:
        if not choice:
            return self.exit()
        sitting = self._sitting
        try:
            output = sitting.output_for(choice.pair)
            sitting.job.remember(memory=str(choice.path), source=choice.pair.source, target=choice.pair.target)
        except EmendaError as error:
            return self.exit(str(error), return_code=1)
        name = f"{Path(display_name(choice.path)).name} ({choice.pair})"
        self.push_screen(EditingScreen(sitting.job, output, name, partial(sitting.open_translator, choice)))
        return None

    async def action_quit(self) -> None:
        if isinstance(self.screen, EditingScreen) and not self._sitting.is_throwaway:
            self.screen.ask_to_quit()
        else:
            self.exit()
