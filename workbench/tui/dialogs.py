"""The frame that all dialogs share, and the plain questions."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widgets import Button, Input, Label, OptionList

from workbench.display import one_line, restored, visible
from workbench.tui.target_editor import TargetEditor
from workbench.tui.worker import explain


async def ask[T](app: App[Any], screen: Screen[T]) -> T | None:
    answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
    app.push_screen(screen, lambda result: None if answer.done() else answer.set_result(result))
    return await answer


def field(title: str, value: str | None = "", name: str | None = None, **options: Any) -> Input:
    own = Input(one_line(value or ""), id=name, **options)
    own.border_title = title
    return own


def label(text: str, name: str | None = None) -> Label:
    return Label(Content(visible(text)), id=name)


class Dialog[T](ModalScreen[T | None]):
    """Escape answers None."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        & > Vertical {
            width: 100; max-width: 100%; height: auto; max-height: 100%; padding: 0 1; overflow-y: auto;
            border: round $primary; background: $surface; border-title-color: $text; border-title-style: bold;
            border-subtitle-color: $text;
        }
        Label { width: 100%; }
        Horizontal { height: auto; & > Input, & > Select { width: 1fr; } }
        Input { border-title-color: $text; }
        OptionList { height: auto; max-height: 45vh; }
        #status { color: $text-muted; }
    }
    """
    BINDINGS = [Binding("escape", "dismiss(None)", "Cancel")]

    @staticmethod
    def frame(title: str, keys: str) -> Vertical:
        frame = Vertical()
        frame.border_title, frame.border_subtitle = Content(one_line(title)), Content(keys)
        return frame

    def start(self, work: Callable[[], Awaitable[object]], group: str = "default") -> None:
        """In the background, in place of any other of its group. A failure is said, and the dialog stays."""

        async def guarded() -> None:
            try:
                await work()
            except Exception as error:
                self.say(explain(error), is_problem=True)

        self.run_worker(cast(Any, guarded), group=group, exclusive=True)

    def say(self, text: str, is_problem: bool = False) -> None:
        for status in self.query("#status").results(Label):
            status.update(Content.styled(visible(text), "bold $text-error" * is_problem))


class Question(Dialog[int]):
    """Answers with the index of a button."""

    DEFAULT_CSS = "Question > Vertical { width: 72; Label { margin: 1 0; } Button { margin-right: 2; } }"
    BINDINGS = [Binding("left", "app.focus_previous"), Binding("right", "app.focus_next")]

    def __init__(self, text: str, *answers: str) -> None:
        super().__init__()
        self._text, self._answers = text, answers

    def compose(self) -> ComposeResult:
        with self.frame("", "← → choose · Enter answers"):
            yield label(self._text)
            with Horizontal():
                yield from (Button(answer, name=str(i)) for i, answer in enumerate(self._answers))
                yield Button("Cancel (Esc)")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(int(event.button.name) if event.button.name else None)


class Form(Dialog[list[str]]):
    """A line of text for each field. Enter moves to the next empty one, or else answers."""

    def __init__(self, title: str, *fields: tuple[str, str], note: str = "") -> None:
        super().__init__()
        self._title, self._note, self._given = title, note, [value for _, value in fields]
        self._fields = [field(*each) for each in fields]

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "Enter accepts · " + "Tab moves on · " * (len(self._fields) > 1) + "Esc cancels"):
            yield from [label(self._note)] if self._note else []
            yield from self._fields

    @on(Input.Submitted)
    def _submit(self, event: Input.Submitted) -> None:
        if empty := [each for each in self._fields[self._fields.index(event.input) + 1 :] if not each.value]:
            empty[0].focus()
        else:
            self.dismiss([restored(each.value, *self._given).strip() for each in self._fields])


class Choice(Dialog[int]):
    def __init__(self, title: str, options: Sequence[Content]) -> None:
        super().__init__()
        self._title, self._options = title, options

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "↑ ↓ choose · Enter takes it · Esc cancels"):
            yield OptionList(*self._options)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class Passage(Dialog[tuple[str, int]]):
    """A text to correct, or only to put the cursor in. Answers with the text and the cursor's place."""

    def __init__(self, title: str, note: str, text: str, is_fixed: bool = False) -> None:
        super().__init__()
        self._title, self._note, self._text = title, note, text
        self._editor = TargetEditor(self._on_command_key)
        self._editor.read_only = is_fixed

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "Enter accepts · Esc cancels"):
            yield label(self._note)
            yield self._editor

    def on_mount(self) -> None:
        self._editor.present(self._text, self._note)

    def _on_command_key(self, key: str) -> bool:
        if key == "enter":
            self.dismiss((self._editor.target, self._editor.offset_in_text))
        return key == "enter"
