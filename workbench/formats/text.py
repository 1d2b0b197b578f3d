"""Plain text: each line that is not blank is a segment."""

from collections.abc import Sequence
from pathlib import Path

from workbench.formats.document import Document
from workbench.formats.files import lines, read_text
from workbench.formats.table import BOM


class TextDocument(Document):
    is_bilingual = False

    def __init__(self, path: Path, wanted: tuple[str | None, str | None]) -> None:
        super().__init__(path)
        text = read_text(path)
        self._mark = BOM * text.startswith(BOM)
        self._lines = lines(text.removeprefix(BOM))
        for number, (line, _) in enumerate(self._lines, 1):
            if line.strip():
                self._add(number, line.strip())

    def render(self, targets: Sequence[str]) -> str:
        remaining, written = iter(targets), [self._mark]
        for line, ending in self._lines:
            source = line.strip()
            written += [line.replace(source, next(remaining) or source, 1) if source else line, ending]
        return "".join(written)
