"""Saving and leaving."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import EmendaError
from workbench.display import counted, segments
from workbench.tui.dialogs import Form, Question, ask
from workbench.tui.worker import explain

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen


async def save(screen: EditingScreen, output: Path | None = None) -> str | None:
    """Returns what it said, if it saved."""
    job, output = screen.job, output or screen.output
    try:
        if job.would_overwrite(output):
            question = f"{output} {'was changed outside this editor' if output == screen.output else 'exists'}."
            if await ask(screen.app, Question(question, "Overwrite it")) is None:
                return None
        written = job.save(output)
    except (EmendaError, OSError) as error:
        screen.say(f"Not saved, but your work is kept. {explain(error)}", is_problem=True)
        return None
    screen.output, left = output, screen.desk.left
    told = f"Saved {output}" + (f", with {counted(left, 'segment')} unconfirmed." if left else ".")
    if written.repaired:
        told += f" Check the tags and placeholders of {segments(written.repaired)}: they were not fit to deliver."
    screen.say(told, is_problem=bool(written.repaired))
    return told


async def save_as(screen: EditingScreen) -> None:
    if (answer := await ask(screen.app, Form("Save as", ("File", str(screen.output))))) and answer[0]:
        output = Path(answer[0]).expanduser()
        if screen.job.is_in_place(output) and not screen.job.document.is_bilingual:
            raise EmendaError(f"{output} is the source itself. Choose another name.")
        await save(screen, output)


async def leave(wants_another: bool, screen: EditingScreen) -> None:
    told: str | None = ""
    if screen.job.has_unsaved_work and not screen.sitting.is_throwaway:
        text = f"Save to {screen.output}? Either way, your work will be here when you open this document again."
        verb = "close" if wants_another else "quit"
        answer = await ask(screen.app, Question(text, f"Save and {verb}", verb.title()))
        told = await save(screen) if answer == 0 else None if answer is None else ""
    if told is not None:
        screen.post_message(screen.Closed(told, wants_another=wants_another))
