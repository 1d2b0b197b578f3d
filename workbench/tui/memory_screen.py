"""The memory: concordance search, corrections, import and export, and a plot of its keys."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, Static

from engine.errors import InputError
from engine.memory.entry import Selection
from engine.memory.location import short_name
from workbench.display import counted
from workbench.plots import key_plot
from workbench.tui.dialogs import Dialog, Form, Question, ask, field, label
from workbench.tui.entries import EntryList, Listed
from workbench.tui.worker import Lane

if TYPE_CHECKING:
    from engine import Translator
    from workbench.tui.editing import EditingScreen

_LISTED = 100
_PAUSE = 0.15


def _search(text: str, translator: Translator) -> list[Listed]:
    return [
        Listed(entry, memory=None if memory is translator.memory else memory.name)
        for memory in (translator.memory, *translator.consulted)
        for entry in memory.latest(Selection(text=text or None), _LISTED)
    ]


def _import(path: Path, is_glossary: bool, translator: Translator) -> str:
    from workbench.formats.glossary import read_glossary
    from workbench.formats.imports import read_import

    languages = translator.pair.source, translator.pair.target
    if is_glossary or path.suffix.lower() == ".tbx":
        glossary = read_glossary(path, languages)
        translator.memory.pair_for(*glossary.languages)
        return " ".join(
            [f"Added {counted(translator.memory.add_terms(glossary.terms), 'term')}.", *glossary.skipped.messages()]
        )
    read = read_import(path, languages, progress=translator.progress)
    translator.memory.pair_for(*read.languages)
    report = read.run(translator, False)
    translator.build_missing_keys()
    told = f"Imported {counted(report.added, 'pair')}; {report.duplicates:,} were there already."
    return " ".join([told, *read.skipped.messages()])


def _export(path: Path, kind: str, translator: Translator) -> str:
    from workbench.formats.exports import TextExport, export_for

    if isinstance(chosen := export_for(path, kind or None), TextExport):
        count = chosen.write(translator.memory, path, progress=translator.progress)
    else:
        count = chosen.write(translator, path, progress=translator.progress)
    return f"Wrote {counted(count, 'entry', 'entries')} to {path}."


class MemoryScreen(Dialog[None]):
    DEFAULT_CSS = """MemoryScreen > Vertical {
        width: 100%; height: 100%;
        EntryList, #plot { height: 1fr; max-height: 100%; }
        #plot { display: none; text-wrap: nowrap; }
    }"""
    BINDINGS = [
        Binding("escape", "leave"),
        Binding("down", "browse"),
        Binding("f2", "import(False)"),
        Binding("f3", "import(True)"),
        Binding("f4", "export"),
        Binding("f5", "plot"),
    ]

    def __init__(self, owner: EditingScreen) -> None:
        super().__init__()
        self._owner, self._is_busy = owner, False
        self._query = field("Concordance: search sources and targets", owner.editor.selected_text)
        self._entries, self._plot = EntryList(owner), Static(id="plot")

    def compose(self) -> ComposeResult:
        keys = "Enter edits · Del forgets · F2 import · F3 terms · F4 export · F5 plot"
        with self.frame(f"Memory {short_name(self._owner.sitting.memory)} (Esc closes)", keys):
            yield from (self._query, self._entries, self._plot, label("", "status"))

    def on_mount(self) -> None:
        self._look()

    @on(Input.Changed)
    def _look(self) -> None:
        self.start(self._show, "search")

    async def _show(self, told: str = "") -> None:
        await asyncio.sleep(_PAUSE)
        text = self._query.value.strip()
        if self._plot.display:
            points, size = await self._owner.worker.call(lambda translator: translator.key_map(text)), self._plot.size
            self._plot.update(Content("\n".join(key_plot(points, text, size.width, size.height))))
            return self.say(told or "Type a word to mark its keys. F5 goes back to the entries.")
        self._entries.show(listed := await self._owner.worker.call(partial(_search, text)), text)
        count = counted(len(listed), "entry", "entries") if len(listed) < _LISTED else f"The latest {len(listed)}"
        return self.say(told or f"{count}.")

    @on(EntryList.Changed)
    def _changed(self, event: EntryList.Changed) -> None:
        if event.is_problem:
            self.say(event.told, is_problem=True)
        else:
            self.start(partial(self._show, event.told), "search")

    @on(Input.Submitted)
    def action_browse(self) -> None:
        self._entries.focus()

    def action_plot(self) -> None:
        self._plot.display, self._entries.display = self._entries.display, self._plot.display
        self._query.focus()
        self._look()

    def action_leave(self) -> None:
        if self._is_busy:
            self._owner.worker.cancel()
        else:
            self.dismiss(None)

    async def _run(self, task: Callable[[Translator], str]) -> None:
        self._is_busy = True
        self.say("Working. Esc cancels.")
        try:
            await self._show(await self._owner.worker.call(task, Lane.WRITE))
        finally:
            self._is_busy = False
            self._owner.redraft()

    def action_import(self, is_glossary: bool) -> None:
        async def run() -> None:
            kinds = "TBX, TSV or CSV" if is_glossary else "TMX, XLIFF, PO, TSV, a log or a datastore"
            if answer := await ask(self.app, Form(f"Import {'terms' if is_glossary else 'translations'}", (kinds, ""))):
                await self._run(partial(_import, Path(answer[0]).expanduser(), is_glossary))

        if not self._is_busy:
            self.start(run, "transfer")

    def action_export(self) -> None:
        async def run() -> None:
            form = Form("Export", ("File: .tmx, .tsv, .csv or .jsonl; any other name makes a datastore folder", ""))
            if not (answer := await ask(self.app, form)) or not answer[0]:
                return
            path, sitting = Path(answer[0]).expanduser(), self._owner.sitting
            if path.resolve() in {
                each.resolve()
                for each in (sitting.memory, sitting.job.document.path, self._owner.output)
                if isinstance(each, Path)
            }:
                raise InputError(f"{path} is in use by this job. Choose another name.")
            if not path.exists() or await ask(self.app, Question(f"{path} exists.", "Replace it")) is not None:
                await self._run(partial(_export, path, "" if path.suffix else "datastore"))

        if not self._is_busy:
            self.start(run, "transfer")


async def show_memory(screen: EditingScreen) -> None:
    await ask(screen.app, MemoryScreen(screen))
