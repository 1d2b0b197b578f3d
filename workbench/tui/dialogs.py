"""The questions that the editor asks."""

from dataclasses import dataclass
from pathlib import Path

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, OptionList

from engine.errors import EmendaError, InputError
from engine.languages import LanguagePair
from engine.memory.location import locate, named_memories
from workbench.display import one_line, visible

_FRAME = """
    align: center middle;
    & > Vertical {
        width: 72; max-width: 100%; height: auto; padding: 0 2; border: round $primary; background: $surface;
    }
    Label { width: 100%; margin-top: 1; }
    Horizontal { height: auto; }
"""


class Question(ModalScreen[int | None]):
    """Answers with the index of a button, or None for Escape."""

    DEFAULT_CSS = f"Question {{ {_FRAME} Button {{ margin: 1 2 0 0; }} }}"
    BINDINGS = [
        Binding("escape", "dismiss(None)", "Cancel"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
    ]

    def __init__(self, text: str, *answers: str) -> None:
        super().__init__()
        self._text, self._answers = text, answers

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Label(Text(visible(self._text)))
            with Horizontal():
                yield from (Button(answer, name=str(i)) for i, answer in enumerate(self._answers))
                yield Button("Cancel (Esc)")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(int(event.button.name) if event.button.name else None)


@dataclass(frozen=True)
class MemoryChoice:
    path: Path
    pair: LanguagePair


def check_choice(memory: str | Path, source: str | None, target: str | None) -> MemoryChoice:
    """An existing memory must suit the languages; a new one needs them."""
    from engine.memory.memory import Memory

    path = locate(memory)
    if path.exists():
        with Memory(path) as held:
            return MemoryChoice(path, held.pair_for(source, target))
    if not source or not target:
        raise InputError(f"There is no memory {memory}. To create it, give both languages (--from and --to).")
    return MemoryChoice(path, LanguagePair.of(source, target))


class MemoryPicker(ModalScreen[MemoryChoice | None]):
    """Binds a new job to a memory. No existing one is preselected: that is how clients get mixed."""

    DEFAULT_CSS = f"""MemoryPicker {{ {_FRAME}
        OptionList {{ max-height: 7; }} Horizontal Input {{ width: 1fr; }} #problem {{ color: $text-error; margin: 0; }}
    }}"""
    BINDINGS = [Binding("escape", "dismiss(None)", "Cancel"), Binding("down", "app.focus_next")]

    def __init__(self, document: str, source: str | None, target: str | None) -> None:
        super().__init__()
        self._document, self._languages, self._names = document, (source, target), named_memories()

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Label(Text(f"Which memory is {one_line(self._document)} for? Keep one for each client."))
            yield self._field("name", "Name of a memory, new or existing", "")
            if self._names:
                yield OptionList(*(Text(one_line(name)) for name in self._names))
            with Horizontal():
                yield self._field("source", "From (such as en)", self._languages[0])
                yield self._field("target", "To (such as de)", self._languages[1])
            yield Label(id="problem")
            yield Label("Enter opens · Tab moves on · Esc quits")

    @staticmethod
    def _field(name: str, title: str, value: str | None) -> Input:
        field = Input(value or "", id=name)
        field.border_title = title
        return field

    @on(OptionList.OptionSelected)
    def _choose_existing(self, event: OptionList.OptionSelected) -> None:
        self.query_one("#name", Input).value = self._names[event.option_index]
        self._submit()

    @on(Input.Submitted)
    def _submit(self) -> None:
        fields = list(self.query(Input))
        name, source, target = (field.value.strip() for field in fields)
        try:
            if not (source and target) and name and not locate(name).exists():
                fields[1 if not source else 2].focus()
                raise InputError("A new memory needs both languages.")
            self.dismiss(check_choice(name, source or None, target or None))
        except EmendaError as error:
            self.query_one("#problem", Label).update(Text(visible(str(error))))
