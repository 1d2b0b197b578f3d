"""TSV and CSV as a bilingual document: a source and perhaps a target in each row."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path

from engine.errors import InputError
from workbench.formats.columns import find_columns
from workbench.formats.document import Document, Segment, Target, spaced_like
from workbench.formats.files import Languages, decode, extension, read_bytes
from workbench.formats.table import Table


class TsvDocument(Document):
    is_bilingual = True

    def __init__(self, path: Path, wanted: Languages) -> None:
        super().__init__(path, wanted)
        self._decoded = decode(read_bytes(path), str(path))
        self._table = table = Table.parse(self._decoded.text, str(path))
        self._columns = columns = find_columns(table, str(path), self._languages)
        if table.separator != "\t" and extension(path) != ".csv" and not columns.first_row:
            raise InputError(
                f"{path} has no tabs, but a '{table.separator}' in each row. If that separates columns, name the file "
                ".csv; if these are sentences, name it .txt."
            )
        self.languages = columns.languages if all(columns.languages) else self.languages
        self.marks_drafts = columns.state is not None
        self._rows = [i for i, row in enumerate(table.rows) if i >= columns.first_row and row[columns.source].strip()]
        for row in (table.rows[i] for i in self._rows):
            target, limit = row[columns.target].strip(), row[columns.limit].strip()
            self._add(
                Segment(
                    row[columns.source].strip(),
                    target,
                    confirmed=bool(target) and columns.is_confirmed(row),
                    locked=columns.state_of(row) == "locked",
                    note=row[columns.note].strip(),
                    key=row[columns.key].strip() or None,
                    max_length=int(limit) if limit.isdecimal() and len(limit) < 9 else None,
                    line=row.line,
                )
            )

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        rows, columns = list(self._table.rows), self._columns
        for index, target in targets.items():
            row, own = copy(rows[self._rows[index]]), self.segments[index]
            if target.text != own.target:
                row[columns.target] = spaced_like(row[columns.source], target.text)
            if columns.state is not None and not own.locked:
                row[columns.state] = "confirmed" if target.confirmed else "draft" * bool(target.text)
            if columns.note is not None and target.comment:
                row[columns.note] = f"{own.note} {target.comment}".strip()
            rows[self._rows[index]] = row
        text = self._decoded.text if rows == self._table.rows else replace(self._table, rows=rows).text()
        return text.encode(self._decoded.encoding)
