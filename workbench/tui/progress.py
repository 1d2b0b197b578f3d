"""How far the job has come, how fast, and how much the drafts needed."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from workbench.desk.desk import Desk
from workbench.plots import percent_bars
from workbench.stats import editing
from workbench.tui.dialogs import Dialog, ask, label

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_COLUMNS = 64


def report(desk: Desk) -> list[str]:
    work, done = desk.job.work, desk.total_words - desk.words_left
    timed = [index for index, each in work.items() if each.confirmed and each.seconds]
    hours = sum(work[index].seconds for index in timed) / 3600
    rate = sum(desk.words[index] for index in timed) / hours if hours else 0
    lines = [f"Words done: {done:,} of {desk.total_words:,} ({done / max(desk.total_words, 1):.0%})"]
    if rate:
        left = round(60 * desk.words_left / rate)
        lines.append(f"Words per hour: {rate:,.0f}, which leaves about {left // 60} h {left % 60:02} min")
    if not (whole := editing(work.values())):
        return [*lines, "No draft has been confirmed yet."]
    count, columns = len(desk.segments), min(len(desk.segments), _COLUMNS)
    stretches = [
        editing(work[i] for i in range(count * c // columns, count * (c + 1) // columns) if i in work)
        for c in range(columns)
    ]
    rates = [each.edit_rate if each else None for each in stretches for _ in range(_COLUMNS // columns)]
    return [
        *lines,
        f"Edit rate: {whole.edit_rate:.0f}% of characters; {whole.unchanged:,} of {whole.segments:,} drafts stood",
        "",
        *percent_bars(rates, 9),
        f"     └{'─' * len(rates)}",
        f"      1{f'segment {count:,}':>{len(rates) - 1}}",
    ]


class ProgressDialog(Dialog[None]):
    DEFAULT_CSS = "ProgressDialog > Vertical { width: 78; }"

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk

    def compose(self) -> ComposeResult:
        with self.frame("Progress", "Esc closes"):
            yield label("\n".join(report(self._desk)))


async def show_progress(screen: EditingScreen) -> None:
    await ask(screen.app, ProgressDialog(screen.desk))
