"""The forms in which entries leave a memory. Each appears whole or not at all."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine import paths
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Entry, Kind, Selection
from engine.memory.memory import Memory
from engine.progress import Progress, silent
from workbench.formats import log, tmx
from workbench.formats.table import Row, Table

if TYPE_CHECKING:
    from engine import Translator


@dataclass(frozen=True)
class TextExport:
    extensions: tuple[str, ...]
    render: Callable[[Iterable[Entry], LanguagePair], Iterable[str]]
    is_log: bool = False
    """Only the log has drafts, history and monolingual text."""

    def write(self, memory: Memory, out: Path, selection: Selection = Selection(), progress: Progress = silent) -> int:
        count = 0

        def entries() -> Iterator[Entry]:
            nonlocal count
            for entry in memory.entries(selection, history=self.is_log):
                if self.is_log or entry.kind is not Kind.MONOLINGUAL:
                    yield entry
                    if (count := count + 1) % 1000 == 0:
                        progress("Exporting entries", count, None)

        with paths.replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            file.writelines(self.render(entries(), memory.pair))
        return count


@dataclass(frozen=True)
class FolderExport:
    marker: str
    """A file that only such a folder has. No other folder is ever replaced."""
    fill: Callable[[Translator, Path, Selection, Progress], int]
    is_exact: bool = False
    """Its keys are made anew, and should come from fp32."""

    def check_replaceable(self, out: Path) -> None:
        if out.exists() and not (out.is_dir() and ((out / self.marker).exists() or not any(out.iterdir()))):
            raise InputError(f"{out} exists and is not an export of this kind. Choose another name.")

    def write(
        self, translator: Translator, out: Path, selection: Selection = Selection(), progress: Progress = silent
    ) -> int:
        self.check_replaceable(out)
        with paths.replacing_folder(out) as partial:
            return self.fill(translator, partial, selection, progress)


def _datastore(translator: Translator, folder: Path, selection: Selection, progress: Progress) -> int:
    from workbench.formats import datastore

    with translator.parcel(selection) as parcel:
        datastore.write(folder, parcel, translator.pair, progress)
    return len(parcel.records)


def _foreign(writer: str, translator: Translator, folder: Path, selection: Selection, progress: Progress) -> int:
    from workbench.formats import knn

    if not (entries := list(translator.memory.entries(selection))):
        raise InputError("There are no entries to export.")
    getattr(knn, writer)(folder, translator.states(entries), progress)
    return len(entries)


def _table(separator: str, entries: Iterable[Entry], pair: LanguagePair) -> list[str]:
    return [Table([Row.of(entry.source, entry.target) for entry in entries], separator).text()]


EXPORTS: dict[str, TextExport | FolderExport] = {
    "tmx": TextExport((".tmx",), tmx.lines),
    "tsv": TextExport((".tsv", ".tab"), partial(_table, "\t")),
    "csv": TextExport((".csv",), partial(_table, ",")),
    "log": TextExport(
        (".jsonl", ".log"), lambda entries, pair: (log.to_line(log.to_json(e), pair) for e in entries), True
    ),
    "datastore": FolderExport("datastore.json", _datastore),
    "knn-box": FolderExport("keys.faiss_index", partial(_foreign, "write_knn_box"), is_exact=True),
    "fairseq": FolderExport("dstore.json", partial(_foreign, "write_fairseq"), is_exact=True),
}


def export_for(out: Path, name: str | None) -> TextExport | FolderExport:
    for known, each in EXPORTS.items():
        if known == name.lower() if name else isinstance(each, TextExport) and out.suffix.lower() in each.extensions:
            return each
    raise InputError(f"Emenda does not export as '{name or out.suffix}'. Use --format with: {', '.join(EXPORTS)}.")
