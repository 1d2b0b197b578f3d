"""The list of segments. It draws only the rows in sight, so a long document costs no more than a short one."""

from dataclasses import dataclass

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from workbench.display import one_line
from workbench.job import OpenJob


class SegmentList(ScrollView, can_focus=False):
    COMPONENT_CLASSES = {"segment-list--current", "segment-list--confirmed"}
    DEFAULT_CSS = """
    SegmentList {
        height: 1fr; min-height: 3; overflow-x: hidden; scrollbar-size-vertical: 1;
        & > .segment-list--current { background: $primary 45%; text-style: bold; }
        & > .segment-list--confirmed { color: $text-success; }
    }
    """

    @dataclass
    class Chosen(Message):
        index: int

    def __init__(self, job: OpenJob) -> None:
        super().__init__()
        self._job, self._current = job, 0
        self.virtual_size = Size(0, len(job.document.segments))

    def show(self, index: int) -> None:
        self._current = index
        self.scroll_to_region(Region(0, max(index - 1, 0), 1, 3), animate=False, immediate=True)
        self.refresh()

    def on_resize(self) -> None:
        self.show(self._current)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y + self.scroll_offset.y < self.virtual_size.height:
            self.post_message(self.Chosen(offset.y + self.scroll_offset.y))

    def render_line(self, y: int) -> Strip:
        job, index, width, style = (
            self._job,
            y + self.scroll_offset.y,
            self.scrollable_content_region.width,
            self.rich_style,
        )
        if index >= len(job.document.segments):
            return Strip.blank(width, style)
        if index == self._current:
            style += self.get_component_rich_style("segment-list--current")
        elif job.is_confirmed(index):
            style += self.get_component_rich_style("segment-list--confirmed")
        state = "✓" if job.is_confirmed(index) else "✎" if job.target(index) else " "
        lead = f"{'▶' if index == self._current else ' '}{index + 1:>{len(str(self.virtual_size.height))}} {state} "
        column = max((width - len(lead) - 3) // 2, 1)
        cells = [
            Text(one_line(text[: 4 * column])) for text in (job.document.segments[index].source, job.target(index))
        ]
        for cell in cells:
            cell.truncate(column, overflow="ellipsis", pad=True)
        return Strip([Segment(f"{lead}{cells[0].plain} │ {cells[1].plain}", style)]).adjust_cell_length(width, style)
