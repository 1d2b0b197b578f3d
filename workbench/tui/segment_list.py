"""The list of segments. It lays out only the rows in sight, so a long document costs no more than a short one."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from rich.cells import set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from workbench.display import one_line


@dataclass(frozen=True)
class Row:
    source: str
    target: str
    state: str
    """One sign; see `commands.LEGEND`."""
    flag: str = " "
    match: int | None = None
    is_draft: bool = False


@lru_cache(1024)
def _wrapped(text: str, width: int, most: int) -> list[str]:
    lines = [line.plain for line in Content(one_line(text[: 2 * most * width])).wrap(width)] or [""]
    if len(lines) > most:
        lines[most - 1 :] = [set_cell_size(lines[most - 1], width - 1).rstrip() + "…"]
    return [set_cell_size(line, width) for line in lines]


class SegmentList(Widget, can_focus=False):
    COMPONENT_CLASSES = {f"segment-list--{name}" for name in ("current", "confirmed", "faint", "flag", "stripe")}
    DEFAULT_CSS = """
    SegmentList {
        height: 1fr; min-height: 2;
        & > .segment-list--current { background: $primary 35%; text-style: bold; }
        & > .segment-list--stripe { background: $foreground 5%; }
        & > .segment-list--confirmed { color: $text-success; }
        & > .segment-list--faint { color: $text-muted; text-style: italic; }
        & > .segment-list--flag { color: $text-warning; text-style: bold; }
    }
    """

    @dataclass
    class Chosen(Message):
        index: int

    def __init__(self, row: Callable[[int], Row]) -> None:
        super().__init__()
        self._row, self._current = row, 0
        self._indices: Sequence[int] = ()
        self._lines: list[tuple[int, Strip]] = []

    def show(self, indices: Sequence[int], current: int) -> None:
        self._indices, self._current = indices, current
        self.redraw()

    def redraw(self) -> None:
        """Repaints only if something changed."""
        if self.size.width and (lines := self._lay_out()) != self._lines:
            self._lines = lines
            self.refresh()

    def on_resize(self) -> None:
        self.redraw()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.call_later(self.redraw)

    def _lay_out(self) -> list[tuple[int, Strip]]:
        """The current segment stands a third of the way down, unless the list ends in sight."""
        height, place = self.size.height, bisect_left(self._indices, self._current)
        above, below = list[tuple[int, Strip]](), list[tuple[int, Strip]]()
        for each in range(place, min(place + height, len(self._indices))):
            below += self._strips(each) if len(below) < height else []
        room = max(height // 3, height - len(below))
        for each in range(place - 1, max(place - 1 - room, -1), -1):
            above[:0] = self._strips(each) if len(above) < room else []
        return [*above[max(len(above) - room, 0) :], *below][:height]

    def _strips(self, place: int) -> list[tuple[int, Strip]]:
        index, plain = self._indices[place], self.rich_style
        row, digits = self._row(index), len(str(self._indices[-1] + 1))

        def styled(name: str) -> Style:
            return self.get_component_rich_style(f"segment-list--{name}", partial=name not in ("current", "stripe"))

        style = styled("current") if index == self._current else styled("stripe") if place % 2 else plain
        done = style + styled("confirmed") if row.state == "✓" else style
        match = f"{row.match:>3}%" if row.match else "    "
        lead = [
            Segment(f"{'▶' if index == self._current else ' '}{index + 1:>{digits}} ", style),
            Segment(row.state, done),
            Segment(row.flag, style + styled("flag")),
            Segment(f"{match} ", style),
        ]
        width, most = max((self.size.width - digits - 12) // 2, 4), 2 + self.size.height // 8
        cells = zip_longest(_wrapped(row.source, width, most), _wrapped(row.target, width, most), fillvalue=" " * width)
        strips = []
        for source, target in cells:
            own = [
                *lead,
                Segment(f"{source} │ ", style),
                Segment(target, style + styled("faint") if row.is_draft else done),
            ]
            strips.append((index, Strip(own).adjust_cell_length(self.size.width, style)))
            lead = [Segment(" " * (digits + 9), style)]
        return strips

    def render_line(self, y: int) -> Strip:
        return self._lines[y][1] if y < len(self._lines) else Strip.blank(self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._lines):
            self.post_message(self.Chosen(self._lines[event.y][0]))

    def on_mouse_scroll_down(self) -> None:
        self._scroll(1)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, step: int) -> None:
        if 0 <= (place := bisect_left(self._indices, self._current) + step) < len(self._indices):
            self.post_message(self.Chosen(self._indices[place]))
