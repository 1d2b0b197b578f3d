"""The forms in which entries leave a memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Entry
from workbench.formats import log
from workbench.formats.table import Row, Table


@dataclass(frozen=True)
class Exporter:
    extensions: tuple[str, ...]
    with_history: bool
    render: Callable[[Sequence[Entry], LanguagePair], str]


EXPORTERS = {
    "tsv": Exporter(
        (".tsv", ".tab"), False, lambda entries, _: Table([Row.of(e.source, e.target) for e in entries]).text()
    ),
    "log": Exporter((".jsonl", ".log"), True, lambda entries, pair: "".join(log.to_line(e, pair) for e in entries)),
}


def exporter(out: Path, name: str | None) -> Exporter:
    for known, each in EXPORTERS.items():
        if known == name.lower() if name else out.suffix.lower() in each.extensions:
            return each
    raise InputError(f"Emenda does not export as '{name or out.suffix}'. Use --format {' or '.join(EXPORTERS)}.")
