"""Changing the policy and its dials, with the plain model's draft beside the adapted one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label, OptionList

from engine.errors import EmendaError, InputError
from engine.memory.entry import Context
from workbench.display import visible
from workbench.tui.aids import differences
from workbench.tui.dialogs import Dialog, ask, field, label
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from engine import Settings, Translator
    from workbench.tui.editing import EditingScreen


@dataclass(frozen=True)
class Dials:
    policy: str
    beam: int
    settings: Settings

    @classmethod
    def of(cls, translator: Translator) -> Dials:
        return cls(translator.policy, translator.beam, translator.settings)

    def set(self, translator: Translator) -> None:
        translator.tune(self.policy, self.beam, self.settings)

    def drafts(self, source: str, context: Context, translator: Translator) -> list[str]:
        """The plain model's and this one's. The translator is left as it was."""
        own, texts = Dials.of(translator), []
        try:
            for dials in (replace(self, policy="none"), self):
                dials.set(translator)
                texts.append(translator.translate(source, context=context).text)
        finally:
            own.set(translator)
        return texts


class TuningDialog(Dialog[Dials]):
    DEFAULT_CSS = """TuningDialog {
        OptionList { width: 16; height: 9; } #dials { width: 1fr; height: auto; }
        .draft { width: 1fr; min-height: 5; padding: 0 1; border: round $panel; border-title-color: $text; }
    }"""
    BINDINGS = [Binding("enter", "accept", priority=True)]

    def __init__(self, owner: EditingScreen, dials: Dials) -> None:
        from engine.policies.table import POLICIES

        super().__init__()
        self._owner, self._dials, self._policies, settings = owner, dials, POLICIES, dials.settings
        self._names = OptionList(*POLICIES)
        self._names.highlighted = list(POLICIES).index(dials.policy)
        values = {"beam": dials.beam, "k": settings.k, "λ": settings.weight, "T": settings.temperature}
        self._fields = {title: field(title, str(value)) for title, value in values.items()}
        self._drafts = [Label(classes="draft"), Label(classes="draft")]
        self._drafts[0].border_title, self._drafts[1].border_title = "The model alone", "Adapted"

    def compose(self) -> ComposeResult:
        with self.frame("Policy", "↑ ↓ choose · Tab moves on · Enter keeps it for this sitting · Esc cancels"):
            yield Horizontal(self._names, *self._fields.values())
            yield Horizontal(*self._drafts)
            yield label("", "status")

    def _read(self) -> Dials:
        name, (beam, k, weight, temperature) = list(self._policies)[self._names.highlighted or 0], self._fields.values()
        for each in (k, weight, temperature):
            each.display = self._policies[name].has_dials
        try:
            numbers = [float(each.value.replace(",", ".")) for each in (weight, temperature)]
            settings = replace(self._dials.settings, k=int(k.value), weight=numbers[0], temperature=numbers[1])
            return Dials(name, int(beam.value), settings)
        except ValueError as error:
            raise InputError("The beam and k are whole numbers; λ and T are numbers such as 0.3.") from error

    @on(Input.Changed)
    @on(OptionList.OptionHighlighted)
    def _update(self) -> None:
        self.start(self._compare)

    async def _compare(self) -> Dials | None:
        owner = self._owner
        try:
            dials = self._read()
            plain, adapted = await owner.worker.call(
                partial(dials.drafts, owner.segment.source, owner.job.document.context(owner.index))
            )
        except EmendaError as error:
            self._drafts[1].update("")
            self.say(str(error), is_problem=True)
            return None
        self._drafts[0].update(Content(visible(plain)))
        self._drafts[1].update(differences(plain, adapted))
        self.say("The memory changes nothing here." * (plain == adapted))
        return dials

    async def action_accept(self) -> None:
        if dials := await self._compare():
            self.dismiss(dials)


async def tune(screen: EditingScreen) -> None:
    if dials := await ask(screen.app, TuningDialog(screen, await screen.worker.call(Dials.of))):
        await screen.worker.call(dials.set, Lane.WRITE)
        await screen.name_engine()
        screen.redraft()
