"""Files of translated pairs: what `memory import`, `replay` and `train` read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.memory.entry import Context, Job, Kind, Pair, Record
from engine.progress import silent
from workbench.formats import log
from workbench.formats.columns import find_columns
from workbench.formats.document import Document
from workbench.formats.documents import FORMATS, open_document
from workbench.formats.files import BOM, Languages, at_line, either, extension, languages_in_name, read_text
from workbench.formats.skipped import Skipped
from workbench.formats.table import Table

LOGS = (".jsonl", ".ndjson", ".json")
TABLES = (".tsv", ".tab", ".csv", ".txt", ".log", "")
_INCOMPLETE, _UNCONFIRMED = "without a source or a target", "not confirmed"


@dataclass
class PairFile:
    path: Path
    languages: Languages
    records: list[Record] = field(default_factory=list)
    skipped: Skipped = field(default_factory=Skipped)

    @property
    def pairs(self) -> list[Pair]:
        """Without monolingual text, and those that a later confirmation replaced."""
        return [record.pair for record in self.records if not record.replaced and record.kind is not Kind.MONOLINGUAL]

    @property
    def imports(self) -> list[Record]:
        """As they enter a memory: under the file's name, and confirmed by nobody."""
        job = Job(self.path.name)
        return [
            Record(record.pair, Kind.IMPORTED if record.kind is Kind.CONFIRMED else record.kind, job)
            for record in self.records
            if not record.replaced
        ]


def read_pairs(path: Path, source: str | None = None, target: str | None = None, is_log: bool = False) -> PairFile:
    """`is_log` settles that three unnamed columns are source, draft and post-edit."""
    path.stat()
    file, kind = PairFile(path, languages_in_name(path)), extension(path)
    wanted = either((source, target), file.languages)
    if kind == ".tmx":
        from workbench.formats.tmx import TmxFile

        tmx = TmxFile(path, wanted, False, silent)
        records = [Record(each.pair, job=each.job) for each in tmx]
        file = PairFile(path, tmx.languages, records, tmx.skipped)
    elif kind in LOGS or (kind in TABLES and (text := read_text(path)).lstrip(BOM).startswith('{"version"')):
        file.records, stated = log.read(path)
        file.languages = stated if all(stated) else file.languages
    elif kind in TABLES:
        _read_table(file, text, wanted, is_log)
    elif kind in FORMATS:
        _read_document(file, open_document(path, source, target))
    else:
        raise InputError(
            f"{path}: Emenda reads pairs from TMX, XLIFF, PO, TSV, CSV and its log, not from {kind} files."
        )
    if not file.records:
        hint = "Each line needs a source, a tab and a target." if kind in TABLES else ""
        raise InputError(
            " ".join([f"{path} holds no pairs.", *(f"Emenda {m}" for m in file.skipped.messages()), hint]).strip()
        )
    return file


def read_examples(path: Path, known: Languages) -> tuple[Sequence[Pair | str], Languages]:
    """Pairs; or, from a file that has no translations, its sources."""
    if extension(path) in FORMATS and not (extension(path) in TABLES and "\t" in read_text(path)):
        document = open_document(path, *known)
        if not any(segment.target for segment in document.segments):
            return [segment.source for segment in document.segments], document.languages
    file = read_pairs(path, *known, is_log=True)
    return file.pairs, file.languages


def _read_document(file: PairFile, document: Document) -> None:
    if not document.is_bilingual:
        raise InputError(f"{file.path} has one language only. `emenda memory import --monolingual` takes such text.")
    file.languages, job = document.languages, Job(file.path.name)
    for index, segment in enumerate(document.segments):
        if segment.confirmed and not segment.is_structure:
            pair = Pair(segment.source, segment.target, None, document.keys[index], document.context(index))
            file.records.append(Record(pair, job=job))
        elif not segment.is_structure:
            file.skipped.add(_UNCONFIRMED if segment.target else _INCOMPLETE, segment.line)


def _read_table(file: PairFile, text: str, wanted: Languages, is_log: bool) -> None:
    table, job = Table.parse(text, str(file.path)), Job(file.path.name)
    columns = find_columns(table, str(file.path), wanted, "draft" if is_log else None)
    file.languages = columns.languages if all(columns.languages) else file.languages
    for row in table.rows[columns.first_row :]:
        source, target = row[columns.source].strip(), row[columns.target].strip()
        if source and target and (columns.state is None or columns.is_confirmed(row)):
            context = Context(row[columns.key].strip() or None)
            pair = Pair(source, target, row[columns.draft].strip() or None, str(len(file.records) + 1), context)
            with at_line(file.path, row.line):
                pair.check()
            file.records.append(Record(pair, job=job))
        elif row.width:
            file.skipped.add(_UNCONFIRMED if source and target else _INCOMPLETE, row.line)
