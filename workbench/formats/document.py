"""A document is segments, and a way to write their targets back into the original."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from engine.errors import InputError
from engine.memory.entry import Context, check_text
from workbench.formats.files import languages_in_name


@dataclass(frozen=True)
class Segment:
    source: str
    target: str = ""
    note: str = ""


class Document(ABC):
    is_bilingual: ClassVar[bool]
    """Whether the file holds sources and targets, so that the editor saves it in place."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.segments: list[Segment] = []
        self.languages: tuple[str | None, str | None] = languages_in_name(path)

    def _add(self, line: int, source: str, target: str = "") -> None:
        try:
            check_text(source, target)
        except InputError as error:
            raise InputError(f"{self.path}, line {line}: {error}") from error
        self.segments.append(Segment(source, target))

    @abstractmethod
    def render(self, targets: Sequence[str]) -> str:
        """The file with these targets, one for each segment. An empty one leaves its segment untranslated."""

    @cached_property
    def keys(self) -> list[str]:
        """A name for each segment that follows its text, not its place: the file may change between sittings."""
        seen, keys = Counter[str](), []
        for segment in self.segments:
            seen[segment.source] += 1
            keys.append(f"{hashlib.sha256(segment.source.encode()).hexdigest()[:20]}.{seen[segment.source]}")
        return keys

    def context(self, index: int) -> Context:
        before, after = self.segments[max(index - 1, 0) : index], self.segments[index + 1 : index + 2]
        return Context(before=before[0].source if before else None, after=after[0].source if after else None)

    def translated_path(self, language: str) -> Path:
        """`manual.txt` becomes `manual.de.txt`."""
        path = Path(str(self.path).removesuffix(".gz"))
        return path.with_name(f"{path.stem}.{language}{path.suffix}")
