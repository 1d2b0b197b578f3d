"""The editor that holds a draft, and then the translator's target."""

import time
from collections.abc import Callable, Iterable
from os.path import commonprefix

import regex
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.widgets import TextArea

from engine.text.spans import find_protected
from workbench.display import restored, visible

Mark = tuple[int, int, str]
_KEY_REPEAT = 0.1
_WORD = regex.compile(r"\w+(?:[-'’]\w+)*")
_KINDS = ("supplied", "backed", "doubtful", "misspelt", "code")


class TargetEditor(TextArea):
    COMPONENT_CLASSES = TextArea.COMPONENT_CLASSES | {f"target-editor--{kind}" for kind in _KINDS}
    DEFAULT_CSS = """
    TargetEditor {
        height: auto; scrollbar-size-vertical: 1;
        & > .target-editor--supplied { color: $text-accent; text-style: bold underline; }
        & > .target-editor--backed { color: $text-success; text-style: bold; }
        & > .target-editor--doubtful { color: $text-warning; text-style: italic; }
        & > .target-editor--misspelt { color: $text-error; text-style: italic underline; }
        & > .target-editor--code { color: $text-primary; }
        & .text-area--suggestion { color: $text-muted; text-style: italic; }
    }
    """
    BINDINGS = [Binding("ctrl+a", "select_all", show=False), Binding("ctrl+k", "delete_rest", show=False)]

    def __init__(self, command: Callable[[str], bool]) -> None:
        """`command` is offered each key, and called rather than posted: what is typed next must find it done."""
        super().__init__(soft_wrap=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self._command = command
        self._originals: tuple[str, ...] = ()
        self._marks: dict[str, tuple[str, list[Mark]]] = {}
        self._shown_at: float | None = None
        self._loaded, self._taken, self._last_enter = "", "", 0.0

    @property
    def target(self) -> str:
        return restored(self.text, *self._originals)

    @property
    def offset_in_text(self) -> int:
        row, column = self.cursor_location
        return sum(len(line) + 1 for line in self.document.lines[:row]) + column

    @property
    def is_shown(self) -> bool:
        return self._shown_at is not None

    def word_at_cursor(self) -> tuple[int, int] | None:
        """Or else the next one."""
        return next((word.span() for word in _WORD.finditer(self.text) if word.end() >= self.offset_in_text), None)

    def take_change(self) -> bool:
        """Whether the text was edited since the last call, or since it was presented."""
        is_changed, self._taken = self.text != self._taken, self.text
        return is_changed

    def present(self, text: str, source: str) -> None:
        self._originals, self._marks, self.suggestion = (text, source), {}, ""
        self._loaded = self._taken = visible(text)
        with self.prevent(TextArea.Changed):
            self.load_text(self._loaded)
        self._shown_at = None
        self.call_after_refresh(self._note_shown)

    def _note_shown(self) -> None:
        self._shown_at = time.monotonic()

    def _location(self, offset: int) -> tuple[int, int]:
        return self.text.count("\n", 0, offset), offset - self.text.rfind("\n", 0, offset) - 1

    def put(self, text: str, span: tuple[int, int] | None = None) -> None:
        """In place of a stretch, or of the selection, as one step that Ctrl+Z takes back."""
        if not self.read_only:
            self._originals += (text,)
            start, end = map(self._location, span) if span else self.selection
            self.history.checkpoint()
            self.replace(visible(text), start, end, maintain_selection_offset=False)
            self.history.checkpoint()

    def mark(self, layer: str, text: str, marks: Iterable[Mark]) -> None:
        """Stretches of `text`. They stay for as long as edits leave them alone."""
        before, self._marks[layer] = self._marks.get(layer, ("", []))[1], (visible(text), list(marks))
        if before or self._marks[layer][1]:
            self.notify_style_update()
            self.refresh()

    def _current_marks(self) -> Iterable[Mark]:
        text = self.text
        yield from ((span.start, span.end, "code") for span in find_protected(text))
        for marked, marks in self._marks.values():
            head, tail = len(commonprefix([marked, text])), len(commonprefix([marked[::-1], text[::-1]]))
            for start, end, kind in marks:
                if end < head or marked == text:
                    yield start, end, kind
                elif start > len(marked) - tail:
                    yield start + len(text) - len(marked), end + len(text) - len(marked), kind

    def get_line(self, line_index: int) -> Text:
        line, start = super().get_line(line_index), sum(len(each) + 1 for each in self.document.lines[:line_index])
        for first, last, kind in self._current_marks():
            if last > start:
                style = self.get_component_rich_style(f"target-editor--{kind}", partial=True)
                line.stylize(style, max(first - start, 0), last - start)
        return line

    def _is_for_the_text(self, key: str) -> bool:
        """The arrows leave a segment only from its first or last line."""
        at = self.cursor_location
        return (key == "up" and not self.navigator.is_first_wrapped_line(at)) or (
            key == "down" and not self.navigator.is_last_wrapped_line(at)
        )

    async def _on_key(self, event: events.Key) -> None:
        last_enter, self._last_enter = self._last_enter, event.time if event.key == "enter" else 0.0
        if event.key == "enter":
            event.stop().prevent_default()
            # Keys that were pressed before the text appeared, or that repeat because Enter is held, confirm nothing.
            is_seen = self.text != self._loaded or (self._shown_at is not None and event.time > self._shown_at)
            if (is_seen or not self.text) and event.time - last_enter > _KEY_REPEAT:
                self._command(event.key)
        elif not self._is_for_the_text(event.key) and self._command(event.key):
            event.stop().prevent_default()
        elif event.character and event.character > "\x9f" and not event.is_printable:
            event.stop().prevent_default()  # TextArea would drop no-break spaces and joiners
            self.put(event.character)
        elif not event.is_printable and (bound := self._bindings.key_to_bindings.get(event.key)):
            event.stop().prevent_default()  # as a binding it would take effect after letters that were typed later
            await self.run_action(bound[0].action)

    async def _on_paste(self, event: events.Paste) -> None:
        self._originals += (event.text.replace("\r", ""),)
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", ""))

    def action_delete_rest(self) -> None:
        self.put("", (self.offset_in_text, len(self.text)))

    def action_cursor_right(self, select: bool = False) -> None:
        if self.suggestion:
            self._command("tab")
        else:
            super().action_cursor_right(select)
