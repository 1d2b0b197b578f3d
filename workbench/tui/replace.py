"""Find and replace, with a preview."""

from itertools import islice
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Checkbox, Input, OptionList

from workbench.desk.replacing import Replacement
from workbench.display import counted
from workbench.tui.aids import differences
from workbench.tui.dialogs import Dialog, ask, field, label

if TYPE_CHECKING:
    from workbench.tui.editing import EditingScreen

_PREVIEWED = 200


class ReplaceDialog(Dialog[dict[int, str]]):
    """Answers with the new targets."""

    def __init__(self, owner: EditingScreen) -> None:
        super().__init__()
        self._owner, self._spared = owner, set[int]()
        self._old, self._new = field("Find in targets", owner.editor.selected_text), field("Replace with")
        self._case, self._whole = Checkbox("Match case", compact=True), Checkbox("Whole words", compact=True)
        self._preview, self._shown = OptionList(), list[int]()

    def compose(self) -> ComposeResult:
        with self.frame("Replace", "Enter replaces · Enter on a row spares it · Esc cancels"):
            yield Horizontal(self._old, self._new)
            yield Horizontal(self._case, self._whole)
            yield self._preview
            yield label("", "status")

    def _changes(self, most: int | None = None) -> dict[int, str]:
        replacement = Replacement(self._old.value, self._new.value, self._case.value, self._whole.value)
        return dict(islice(replacement.changes(self._owner.job, self._owner.view.indices), most))

    @on(Input.Changed)
    @on(Checkbox.Changed)
    def _update(self) -> None:
        changes, job, place = self._changes(_PREVIEWED + 1), self._owner.job, self._preview.highlighted
        self._shown = list(changes)[:_PREVIEWED]
        self._preview.set_options(
            Content(f"{i + 1} spared")
            if i in self._spared
            else Content(f"{i + 1} ") + differences(job.target(i), changes[i])
            for i in self._shown
        )
        self._preview.highlighted = place
        count = (
            f"Over {_PREVIEWED} segments"
            if len(changes) > _PREVIEWED
            else counted(len(changes.keys() - self._spared), "segment")
        )
        self.say(
            f"{count} will change{' in this filter' * bool(self._owner.view.name)}. Confirmed ones stay confirmed."
        )

    @on(OptionList.OptionSelected)
    def _spare(self, event: OptionList.OptionSelected) -> None:
        self._spared ^= {self._shown[event.option_index]}
        self._update()

    @on(Input.Submitted)
    def _submit(self, event: Input.Submitted) -> None:
        if event.input is self._old:
            self._new.focus()
        else:
            self.dismiss({index: text for index, text in self._changes().items() if index not in self._spared})


async def replace(screen: EditingScreen) -> None:
    if changes := await ask(screen.app, ReplaceDialog(screen)):
        try:
            screen.desk.replace(changes)
        finally:
            screen.courier.send()
        screen.go_to(screen.index)
        screen.say(f"Replaced in {counted(len(changes), 'segment')}. F9 takes it back.")
