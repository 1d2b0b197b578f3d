"""Files of translated pairs: what `memory import`, `replay` and `terms import` read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.memory.entry import Job, Pair
from workbench.formats import log
from workbench.formats.columns import find_columns
from workbench.formats.files import extension, languages_in_name, lines, read_text
from workbench.formats.log import Record
from workbench.formats.table import BOM, Table

LOGS = (".jsonl", ".ndjson", ".json")
TABLES = (".tsv", ".tab", ".csv", ".txt", ".log", "")


@dataclass
class PairFile:
    path: Path
    languages: tuple[str | None, str | None]
    records: list[Record] = field(default_factory=list)
    incomplete: list[int] = field(default_factory=list)
    """The lines that were skipped for lack of a source or a target."""

    @property
    def pairs(self) -> list[Pair]:
        """Without those that a later confirmation replaced."""
        return [record.pair for record in self.records if not record.replaced]


@contextmanager
def _at(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def read_pairs(path: Path, source: str | None = None, target: str | None = None, is_log: bool = False) -> PairFile:
    """`is_log` settles that three unnamed columns are source, draft and post-edit."""
    path.stat()
    if extension(path) not in LOGS + TABLES:
        raise InputError(
            f"{path}: Emenda does not read pairs from {extension(path)} files. It reads TSV, CSV and its own log."
        )
    file, text = PairFile(path, languages_in_name(path)), read_text(path)
    if extension(path) in LOGS or text.lstrip(BOM).startswith('{"version"'):
        _read_log(file, text.removeprefix(BOM))
    else:
        _read_table(file, text, (source or file.languages[0], target or file.languages[1]), is_log)
    if not file.records:
        raise InputError(f"{path} holds no pairs. Each line needs a source, a tab and a target.")
    return file


def _read_log(file: PairFile, text: str) -> None:
    stated = set()
    for number, (line, _) in enumerate(lines(text), 1):
        if line.strip():
            with _at(file.path, number):
                record, languages = log.from_line(line)
                stated |= {languages} if all(languages) else set()
                if len(stated) > 1:
                    raise InputError("The languages change here. A log holds one language pair.")
            file.records.append(record)
    file.languages = next(iter(stated), file.languages)


def _read_table(file: PairFile, text: str, wanted: tuple[str | None, str | None], is_log: bool) -> None:
    table, job = Table.parse(text, str(file.path)), Job(file.path.name)
    columns = find_columns(table, str(file.path), wanted, is_log)
    file.languages = columns.languages if all(columns.languages) else file.languages
    for row in table.rows[columns.first_row :]:
        source, target = row[columns.source].strip(), row[columns.target].strip()
        if source and target:
            pair = Pair(source, target, row[columns.draft].strip() or None, str(len(file.records) + 1))
            with _at(file.path, row.line):
                pair.check()
            file.records.append(Record(pair, job=job))
        elif row.width:
            file.incomplete.append(row.line)
