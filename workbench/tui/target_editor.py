"""The editor that holds a draft, and then the translator's target."""

import time
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.actions import SkipAction
from textual.binding import Binding
from textual.widgets import TextArea

from workbench.display import restored, visible

_KEY_REPEAT = 0.1


class TargetEditor(TextArea):
    COMPONENT_CLASSES = TextArea.COMPONENT_CLASSES | {"target-editor--memory"}
    DEFAULT_CSS = """
    TargetEditor {
        height: auto; min-height: 4; max-height: 40%; scrollbar-size-vertical: 1;
        & > .target-editor--memory { color: $text-accent; text-style: bold underline; }
    }
    """
    BINDINGS = [Binding("enter", "noop", "Confirm")]

    def __init__(self, confirm: Callable[[], None]) -> None:
        """`confirm` is called, not posted: keys typed just after Enter must reach the next segment, not this one."""
        super().__init__(soft_wrap=True, highlight_cursor_line=False)
        self._confirm = confirm
        self._originals: tuple[str, ...] = ()
        self._loaded, self._marked = "", list[tuple[int, int]]()
        self._shown_at: float | None = None
        self._last_enter, self._taken = 0.0, ""

    @property
    def target(self) -> str:
        return restored(self.text, *self._originals)

    def take_change(self) -> bool:
        """Whether the text was edited since the last call, or since it was presented."""
        is_changed, self._taken = self.text != self._taken, self.text
        return is_changed

    @property
    def is_shown(self) -> bool:
        return self._shown_at is not None

    def present(self, text: str, source: str, marked: list[tuple[int, int]] | None = None, keep: int = 0) -> None:
        """Show a text, with the cursor at `keep`. If that is not 0, the change can be undone."""
        self._originals, self._loaded, self._marked = (text, source), visible(text), marked or []
        with self.prevent(TextArea.Changed):
            if keep:
                self.history.checkpoint()
                self.replace(
                    self._loaded[keep:], self.cursor_location, self.document.end, maintain_selection_offset=False
                )
                self.move_cursor((text.count("\n", 0, keep), keep - text.rfind("\n", 0, keep) - 1))
            else:
                self.load_text(self._loaded)
        self._shown_at, self._taken = None, self._taken if keep else self.text
        self.call_after_refresh(self._note_shown)

    def _note_shown(self) -> None:
        self._shown_at = time.monotonic()

    @property
    def before_cursor(self) -> str:
        return restored(self.get_text_range((0, 0), self.cursor_location), *self._originals)

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        if self._marked and self.text == self._loaded:
            start = sum(len(each) + 1 for each in self.document.lines[:line_index])
            style = self.get_component_rich_style("target-editor--memory", partial=True)
            for first, last in self._marked:
                if first >= start:
                    line.stylize(style, first - start, last - start)
        return line

    async def _on_key(self, event: events.Key) -> None:
        last_enter, self._last_enter = self._last_enter, event.time if event.key == "enter" else 0.0
        if event.key == "enter":
            event.stop().prevent_default()
            # Keys that were pressed before the text appeared, or that repeat because Enter is held, confirm nothing.
            is_seen = self.text != self._loaded or (self._shown_at is not None and event.time > self._shown_at)
            if is_seen and event.time - last_enter > _KEY_REPEAT:
                self._confirm()
        elif event.character and event.character > "\x9f" and not event.is_printable:
            event.stop().prevent_default()  # TextArea would drop no-break spaces and joiners
            self.replace(visible(event.character), *self.selection, maintain_selection_offset=False)

    async def _on_paste(self, event: events.Paste) -> None:
        self._originals += (event.text.replace("\r", ""),)
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", ""))

    def action_noop(self) -> None:
        """Enter is handled as a key, for its time; the binding puts it in the footer."""

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            raise SkipAction  # the screen takes the key, and moves to another segment
        super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            raise SkipAction
        super().action_cursor_down(select)

    def action_cursor_page_up(self) -> None:
        raise SkipAction

    action_cursor_page_down = action_cursor_page_up
