"""Entries, and the ways to speak of them."""

import unicodedata
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum

import regex

from engine.errors import InputError

MAX_CHARACTERS = 20_000
"""Of one segment: some ten pages."""
_UNSTORABLE = regex.compile(r"[\0\p{Cs}]")


class Kind(StrEnum):
    CONFIRMED = "confirmed"
    IMPORTED = "imported"
    MONOLINGUAL = "monolingual"
    """Target-language text alone. Its source is empty or back-translated, and it is never offered as a match."""


@dataclass(frozen=True)
class Context:
    """What tells two segments with one source apart."""

    key: str | None = None
    """A msgctxt or resource id."""
    plural: int | None = None
    before: str | None = None
    """The sources of the segments around it."""
    after: str | None = None

    def likeness(self, other: Context) -> tuple[int, bool]:
        """How far key and plural agree, where both sides state them; and whether the neighbours do."""
        stated = [(a, b) for a, b in ((self.key, other.key), (self.plural, other.plural)) if None not in (a, b)]
        neighbours = self.before, self.after
        surrounded = neighbours != (None, None) and neighbours == (other.before, other.after)
        return sum(1 if a == b else -2 for a, b in stated), surrounded


@dataclass(frozen=True)
class Job:
    name: str
    """What users call it: usually a file's name."""
    key: str | None = None
    """Tells jobs of one name apart."""


@dataclass(frozen=True)
class Pair:
    """What an entry is made from."""

    source: str
    target: str
    draft: str | None = None
    segment: str | None = None
    context: Context = Context()
    date: datetime | None = None
    """When it was translated. A confirmation without one is dated now; an import stays undated."""
    author: str | None = None

    def check(self, needs_source: bool = True) -> None:
        for side, text in (("source", self.source), ("target", self.target)):
            if not text.strip() and (needs_source or side == "target"):
                raise InputError(f"The {side} is empty, so there is nothing to learn.")
            check_text(text)
        for other in (self.draft, self.segment, self.author, self.context.key, self.context.before, self.context.after):
            check_text(other or "")


@dataclass(frozen=True, kw_only=True)
class Entry(Pair):
    id: int
    kind: Kind
    job: Job | None
    recorded: datetime
    replaced: bool = False
    """Its segment was confirmed again, so only the log still has it."""

    @property
    def pair(self) -> Pair:
        return Pair(**{field.name: getattr(self, field.name) for field in fields(Pair)})


@dataclass(frozen=True)
class Record:
    """A pair, and how it comes into a memory."""

    pair: Pair
    kind: Kind = Kind.CONFIRMED
    job: Job | None = None
    replaced: bool = False
    resident: bool | None = None
    """Whether it gets stored keys, or keys on demand. None leaves that to the memory's size."""

    def check(self) -> None:
        self.pair.check(needs_source=self.kind is not Kind.MONOLINGUAL)


@dataclass(frozen=True)
class Selection:
    """Entries that meet all the given conditions."""

    ids: tuple[int, ...] | None = None
    text: str | None = None
    job: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    label: str | None = None
    segment: str | None = None


def comparable(text: str) -> str:
    """Sources match whatever kind of space, or form of accent, they were typed with."""
    return unicodedata.normalize("NFC", text.strip()).replace("\u00a0", " ").replace("\u202f", " ")


def searchable(text: str) -> str:
    return comparable(text).casefold()


def check_text(*texts: str) -> None:
    for text in texts:
        _check_text(text)


def _check_text(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A segment has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Split it.")
    if found := _UNSTORABLE.search(text):
        raise InputError(f"A segment holds U+{ord(found[0]):04X}, which is not text. Is it in UTF-8?")
