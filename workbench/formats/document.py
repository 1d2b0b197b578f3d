"""A document is segments, and a way to write their targets back into the original."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from engine.errors import InputError
from engine.memory.entry import Context, check_text
from engine.text.spans import without_tags
from workbench.formats.files import Languages, at_line, either, languages_in_name


@dataclass(frozen=True, slots=True)
class Segment:
    source: str
    """Without white space at its ends, and with numbered tokens for its inline codes."""
    target: str = ""
    confirmed: bool = False
    locked: bool = False
    note: str = ""
    key: str | None = None
    """A msgctxt or resource name."""
    plural: int | None = None
    match: int | None = None
    """The match value that the file states."""
    max_length: int | None = None
    is_stand_in: bool = False
    """The file says that its target is only a copy of the source, to be translated."""
    line: int = 0

    @property
    def is_structure(self) -> bool:
        """There is nothing in it to read or to translate."""
        return not (without_tags(self.source).strip() if self.locked else self.source)

    @property
    def wants_draft(self) -> bool:
        return bool(self.source) and not self.locked and (self.is_stand_in or not self.target.strip())


@dataclass(frozen=True, slots=True)
class Target:
    text: str
    confirmed: bool = False
    is_machine: bool = False
    comment: str = ""


@dataclass
class Written:
    data: bytes = b""
    repaired: list[int] = field(default_factory=list)
    """The segments whose targets would have broken the file as they stood. None of them is marked as translated."""


class Document(ABC):
    is_bilingual: ClassVar[bool]
    """Whether the file holds sources and targets, so that the editor saves it in place."""

    def __init__(self, path: Path, wanted: Languages) -> None:
        self.path = path
        self.segments: list[Segment] = []
        self.languages: Languages = languages_in_name(path)
        self.notices: list[str] = []
        """What the translator should be told on opening it."""
        self.marks_drafts = self.is_bilingual
        self._wanted = wanted

    @property
    def _languages(self) -> Languages:
        return either(self._wanted, self.languages)

    def was_read_for(self, languages: Languages) -> bool:
        return [(tag or "").lower() for tag in self._languages] == [(tag or "").lower() for tag in languages]

    def _add(self, segment: Segment) -> None:
        with at_line(self.path, segment.line):
            check_text(segment.source, segment.target)
        self.segments.append(segment)

    def render(self, targets: Mapping[int, Target], language: str) -> Written:
        """The file with these segments' targets, in `language`. All else stays as it was, byte for byte."""
        changed = {}
        for index, target in targets.items():
            own = self.segments[index]
            comment = "" if target.comment in own.note else target.comment
            text, confirmed = target.text.strip(), target.confirmed and bool(target.text.strip())
            if comment or (text, confirmed) != (own.target, own.confirmed):
                if own.locked and text != own.target:
                    raise InputError(f"Segment {index + 1} is locked.")
                changed[index] = Target(text, own.confirmed if own.locked else confirmed, target.is_machine, comment)
        written = Written()
        written.data = self._render(changed, language, written.repaired)
        written.repaired.sort()
        return written

    @abstractmethod
    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        """An empty target leaves its segment untranslated."""

    def _standing(self, index: int, targets: Mapping[int, Target]) -> Target:
        return targets.get(index) or Target(self.segments[index].target, self.segments[index].confirmed)

    @cached_property
    def keys(self) -> list[str]:
        """A name for each segment that follows its text, not its place: the file may change between sittings."""
        seen, keys = Counter[str](), []
        for segment in self.segments:
            seen[name := f"{segment.source}\0{segment.key}\0{segment.plural}"] += 1
            keys.append(f"{hashlib.sha256(name.encode()).hexdigest()[:20]}.{seen[name]}")
        return keys

    def context(self, index: int) -> Context:
        before, after = self.segments[max(index - 1, 0) : index], self.segments[index + 1 : index + 2]
        sources = (each[0].source if each else None for each in (before, after))
        return Context(self.segments[index].key, self.segments[index].plural, *sources)

    @property
    def is_saved_in_place(self) -> bool:
        return self.is_bilingual and self.path.suffix.lower() != ".gz"

    def translated_path(self, language: str) -> Path:
        """`manual.txt` becomes `manual.de.txt`."""
        path = Path(str(self.path).removesuffix(".gz"))
        return path.with_name(f"{path.stem}.{language}{path.suffix}")


def spaced_like(source: str, target: str) -> str:
    """A target with the white space that stands at the ends of its source."""
    return target and source[: len(source) - len(source.lstrip())] + target + source[len(source.rstrip()) :]
