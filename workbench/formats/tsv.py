"""TSV as a bilingual document: a source and perhaps a target in each row."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import InputError
from workbench.formats.columns import find_columns
from workbench.formats.document import Document
from workbench.formats.files import extension, read_text
from workbench.formats.table import Table


class TsvDocument(Document):
    is_bilingual = True

    def __init__(self, path: Path, wanted: tuple[str | None, str | None]) -> None:
        super().__init__(path)
        self._table = table = Table.parse(read_text(path), str(path))
        columns = find_columns(table, str(path), (wanted[0] or self.languages[0], wanted[1] or self.languages[1]))
        if table.separator != "\t" and extension(path) != ".csv" and not columns.first_row:
            raise InputError(
                f"{path} has no tabs, but a '{table.separator}' in each row. If that separates columns, name the file "
                ".csv; if these are sentences, name it .txt."
            )
        self.languages = columns.languages if all(columns.languages) else self.languages
        self._column = columns.target
        self._rows = [row for row in table.rows[columns.first_row :] if row[columns.source].strip()]
        for row in self._rows:
            self._add(row.line, row[columns.source], row[columns.target])

    def render(self, targets: Sequence[str]) -> str:
        for row, target in zip(self._rows, targets, strict=True):
            if target != row[self._column]:
                row[self._column] = target
        return self._table.text()
