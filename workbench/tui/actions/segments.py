"""Confirming, undoing, moving, and dividing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.content import Content

from engine.errors import InputError
from engine.memory.entry import searchable
from workbench.display import counted, one_line
from workbench.tui.dialogs import Choice, Form, Passage, ask

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen


def confirm(screen: EditingScreen) -> None:
    index, text, desk = screen.index, screen.editor.target, screen.desk
    if not screen.segment.locked:
        if not text.strip():
            return screen.say("The target is empty, so there is nothing to confirm.")
        try:
            filled = desk.confirm(index, text, screen.draft)
        finally:
            screen.courier.send()
        errors = [each.message for each in screen.checker.findings(index, text) if each.is_error]
        told = [f"Segment {index + 1} is confirmed" + (f", but: {'; '.join(errors)}." if errors else ".")]
        told += [f"Filled {counted(filled, 'repetition')}."] * bool(filled)
        told += ["All are confirmed; Ctrl+S saves."] * (not desk.left)
        screen.say(" ".join(told), is_problem=bool(errors))
    # Whoever reviews goes segment by segment; whoever translates skips what is done.
    is_reviewing = screen.view.name or not desk.left
    following = screen.view.moved(index, 1)
    return screen.go_to(following if is_reviewing else next(screen.view.open_after(index), index))


def undo(screen: EditingScreen) -> None:
    try:
        step = screen.desk.undo()
    finally:
        screen.courier.send()
    screen.drafts.expire(with_list=True)
    screen.go_to(step.index)
    screen.start(screen.checker.load_terms(), "terms")
    screen.say(f"Took back {step.name}, and what it taught.")


def move(steps: int, screen: EditingScreen) -> None:
    if (index := screen.view.moved(screen.index, steps)) != screen.index:
        screen.go_to(index)


def next_open(screen: EditingScreen) -> None:
    if (index := next(screen.view.open_after(screen.index), None)) is None:
        return screen.say("No other segment is unconfirmed.")
    return screen.go_to(index)


async def next_flagged(screen: EditingScreen) -> None:
    async for index in screen.checker.flagged(screen.view.after(screen.index)):
        screen.note_typing()
        return screen.go_to(index)
    return screen.say("No other segment has a warning or a comment.")


async def go_to_number(screen: EditingScreen) -> None:
    listed = screen.desk.listed
    if answer := await ask(screen.app, Form("Go to", (f"Segment, from {listed[0] + 1} to {listed[-1] + 1}", ""))):
        if not answer[0].isdecimal() or len(answer[0]) > 9:
            raise InputError(f"'{answer[0]}' is not a segment's number.")
        screen.go_to(next((index for index in listed if index + 1 >= int(answer[0])), listed[-1]))


def _show_only(screen: EditingScreen, indices: list[int], name: str) -> None:
    if not indices:
        return screen.say(f"No segment fits: {name}.")
    screen.note_typing()
    screen.view.show(indices, name)
    screen.go_to(screen.index if screen.index in screen.view else indices[0])
    return screen.say("Esc shows all segments again.")


async def find(screen: EditingScreen) -> None:
    form = Form("Find", ("Show the segments whose source, target or notes contain", screen.editor.selected_text))
    if (answer := await ask(screen.app, form)) and (wanted := searchable(answer[0])):
        job, segments = screen.job, screen.desk.segments

        def texts(index: int) -> str:
            return "\n".join(
                [segments[index].source, job.target(index), segments[index].note, job.state(index).comment]
            )

        _show_only(screen, [index for index in screen.desk.listed if wanted in searchable(texts(index))], answer[0])


async def filter_by_state(screen: EditingScreen) -> None:
    desk, job = screen.desk, screen.job
    tests: dict[str, Callable[[int], object]] = {
        "unconfirmed": desk.is_open.__getitem__,
        "confirmed": job.is_confirmed,
        "flagged": bool,
        "commented": lambda index: job.state(index).comment,
        "repeated": lambda index: len(desk.repetitions(index)) > 1,
        "locked": lambda index: desk.segments[index].locked,
    }
    if (answer := await ask(screen.app, Choice("Show only the segments that are", list(map(Content, tests))))) is None:
        return
    name = list(tests)[answer]
    indices = (
        [i async for i in screen.checker.flagged(desk.listed)]
        if name == "flagged"
        else filter(tests[name], desk.listed)
    )
    _show_only(screen, list(indices), name)


def escape(screen: EditingScreen) -> None:
    """One thing at a time: the ghost text, then the filter."""
    for command in ("flagged", "filter", "alternatives", "why", "rest"):
        screen.stop(command)
    if not screen.ghost.rest and screen.view.name:
        screen.view.show(None)
        screen.redraw()
    screen.ghost.forget()
    screen.say("")


async def comment(screen: EditingScreen) -> None:
    form = Form(f"Segment {screen.index + 1}", ("Comment", screen.job.state(screen.index).comment))
    if answer := await ask(screen.app, form):
        screen.desk.comment(screen.index, answer[0])
        screen.show_source()
        screen.redraw()


def _redivided(screen: EditingScreen, told: str) -> None:
    screen.courier.send()
    screen.view.show(None)
    screen.drafts.expire(with_list=True)
    screen.go_to(screen.index)
    screen.say(one_line(told))


async def split(screen: EditingScreen) -> None:
    screen.desk.check_divisible()
    note = "Move the cursor to where the second segment begins. Ctrl+→ moves by words."
    if answer := await ask(screen.app, Passage("Split the source", note, screen.segment.source, is_fixed=True)):
        screen.desk.split(screen.index, answer[1])
        _redivided(screen, "Split. Neither part is confirmed or in the memory.")


def merge(screen: EditingScreen) -> None:
    screen.desk.merge(screen.index)
    _redivided(screen, "Merged. It is not confirmed, and its parts have left the memory.")
