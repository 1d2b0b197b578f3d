"""Tables of text, as translators and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.errors import InputError
from workbench.formats.files import BOM, extension, lines

_FORMULA = re.compile(r"'*(?:=|[-+@].*(?:\w\(|\|.*!))")
_SEPARATOR_LINE = re.compile(r"sep=([,;\t])(?:\r\n|\n|\r)", re.IGNORECASE)
_TITLE_ROWS = 6


@dataclass
class Row:
    line: int
    cells: list[str]
    ending: str = "\n"
    raw: str | None = None
    """As it stood in a quoted table, until a cell changes."""

    def __getitem__(self, column: int | None) -> str:
        """A cell's text, without the apostrophe that kept a spreadsheet from running it."""
        cell = self.cells[column] if column is not None and column < len(self.cells) else ""
        return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

    def __setitem__(self, column: int, text: str) -> None:
        self.cells, self.raw = self.cells + [""] * (column + 1 - len(self.cells)), None
        self.cells[column] = "'" + text if _FORMULA.match(text) else text

    @classmethod
    def of(cls, *texts: str) -> Row:
        row = cls(0, [])
        for column, text in enumerate(texts):
            row[column] = text
        return row

    @property
    def width(self) -> int:
        return max((i + 1 for i, cell in enumerate(self.cells) if cell.strip()), default=0)


@dataclass
class Table:
    rows: list[Row]
    separator: str = "\t"
    quoted: bool = False
    preamble: str = ""

    @classmethod
    def parse(cls, text: str, name: str) -> Table:
        preamble = BOM if text.startswith(BOM) else ""
        stated = _SEPARATOR_LINE.match(text, len(preamble))
        preamble += stated[0] if stated else ""
        text = text[len(preamble) :]
        separator = stated[1] if stated else _separator(text, extension(Path(name)) == ".csv")
        plain = [Row(n, line.split(separator), ending) for n, (line, ending) in enumerate(lines(text), 1)]
        quoted = _quoted_rows(text, separator) if '"' in text else None
        if separator != "\t" and '"' in text and quoted is None:
            raise InputError(f"{name} has quotation marks that do not pair up as CSV needs. Save it tab-separated.")
        if quoted and (separator != "\t" or _was_quoted(text, plain, quoted)):
            return cls(quoted, separator, True, preamble)
        return cls(plain, separator, separator != "\t", preamble)

    def text(self) -> str:
        """Without quoting if that reads back the same: most tools take TSV as it stands."""
        if not self.quoted and self.separator == "\t":
            plain = "".join("\t".join(row.cells) + row.ending for row in self.rows)
            read = Table.parse(plain, "").rows if "\t" in plain else self.rows
            if [row.cells for row in read] == [row.cells for row in self.rows]:
                return self.preamble + plain
        return self.preamble + "".join(row.raw or self._quoted(row) for row in self.rows)

    def _quoted(self, row: Row) -> str:
        quoting = csv.QUOTE_ALL if self.separator == "\t" else csv.QUOTE_MINIMAL
        csv.writer(out := io.StringIO(), delimiter=self.separator, quoting=quoting).writerow(row.cells)  # type: ignore[arg-type]
        return out.getvalue().removesuffix("\r\n") + row.ending


def _quoted_rows(text: str, separator: str) -> list[Row] | None:
    """The rows by CSV's rules, or None if the text breaks them."""
    if not re.fullmatch(rf'(?:(?:"(?:[^"]++|"")*+"|[^"{separator}\r\n]*+)(?:[{separator}\r\n]|\Z))*+', text):
        return None
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader, rows = csv.reader(physical := io.StringIO(text, newline="").readlines(), delimiter=separator), list[Row]()
    for cells in reader:
        raw = "".join(physical[rows[-1].line if rows else 0 : reader.line_num])
        rows.append(Row(reader.line_num, cells, raw[len(raw.rstrip("\r\n")) :], raw))
    return rows


def _was_quoted(text: str, plain: Sequence[Row], quoted: Sequence[Row]) -> bool:
    """Whether quotation marks in a TSV are a writer's, and not direct speech."""
    if '""' in text or re.fullmatch(r'(?:"[^"]*+"[\t\r\n]*+)++', text):
        return True
    return len({row.width for row in plain} - {0}) > len({row.width for row in quoted} - {0})


def _separator(text: str, is_csv: bool) -> str:
    """A tab, unless it is a stray in a CSV. Or else a sign that gives all rows, bar a title, as many columns."""
    tabbed = ["\t" in line for line, _ in lines(text) if line.strip()] if is_csv else ["\t" in text]
    for separator in "" if 2 * sum(tabbed) > len(tabbed) else ";,":
        widths = [len(row.cells) for row in _quoted_rows(text, separator) or [] if row.width]
        body = widths[next((i for i, width in enumerate(widths[:_TITLE_ROWS]) if width > 1), 0) :]
        if len(set(body)) == 1 and body[0] > 1 and 2 * len(body) > len(widths):
            return separator
    return "\t"
