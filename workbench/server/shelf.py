"""The memories that requests may name. A name is looked up in a list, and never made into a path."""

import json
import zlib
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import regex

from engine import paths
from engine.errors import InputError, StorageError
from engine.languages import LanguagePair, base, normalise
from engine.memory.entry import check_text
from engine.memory.location import Place, default_memories, default_memory, folder, named_memories, short_name
from engine.memory.memory import Memory
from workbench.formats.files import Languages, write_text
from workbench.server.limits import Refusal


@dataclass(frozen=True)
class Nameplate:
    """Of a memory that a tool has made. The memory itself begins with its first entry, which gives its languages."""

    name: str
    description: str | None
    created: str


def harmless(name: str) -> str:
    """A file name that is like this name."""
    return str(regex.sub(r"[^\w .,()+&-]+", "-", name))[:50].strip(" .-") or "memory"


def number_of(place: Place) -> int:
    """The same in each run, and small enough for any client."""
    return zlib.crc32(short_name(place).encode(errors="replace")) >> 1


def _plates() -> Path:
    return paths.home() / "nameplates"


class Shelf:
    def __init__(self, own: Memory | None) -> None:
        """Without a memory of its own, the server uses the default memory of each request's languages."""
        self._memory, self.own, self.pair = own, own.place if own else None, own.pair if own else None

    def is_readable(self) -> bool:
        with suppress(StorageError), self._memory.database.reading() if self._memory else nullcontext():
            return True
        return False

    def places(self) -> dict[str, Place]:
        begun = {plate.stem: folder() / f"{plate.stem}.db" for plate in sorted(_plates().glob("*.json"))}
        own = {short_name(self.own): self.own} if self.own else {}
        return {**own, **named_memories(), **begun, **own}

    def own_pairs(self) -> list[LanguagePair]:
        return [self.pair] if self.pair else list(default_memories())

    def own_for(self, languages: Languages) -> Place:
        if self.own:
            return self.own
        source, target = (tag and normalise(tag) for tag in languages)
        fitting = [
            path
            for pair, path in default_memories().items()
            if pair.accepts(LanguagePair(source or pair.source, target or pair.target))
        ]
        if source and target and (default_memory(source, target) in fitting or len(fitting) != 1):
            return default_memory(base(source), target)
        if len(fitting) != 1:
            raise InputError("Give both languages.")
        return fitting[0]

    def named(self, name: str | None, languages: Languages) -> Place:
        if not name:
            return self.own_for(languages)
        if name not in (places := self.places()):
            raise Refusal(404, f"There is no memory '{name[:100]}'.")
        return places[name]

    def numbered(self, number: object) -> Place:
        fitting = [place for place in self.places().values() if str(number_of(place)) == str(number).strip()]
        if len(fitting) != 1:
            raise Refusal(404, f"There is no memory {str(number)[:100]}.")
        return fitting[0]

    def create(self, name: str, description: str | None) -> Place:
        """Always a new one, whatever others are called: that is how clients stay apart."""
        check_text(name, description or "")
        taken, stem = self.places(), harmless(name).replace(".", "-")
        names, numbers = set(map(str.casefold, taken)), set(map(number_of, taken.values()))
        candidates = (folder() / (f"{stem} ({n}).db" if n > 1 else f"{stem}.db") for n in count(1))
        path = next(each for each in candidates if each.stem.casefold() not in names and number_of(each) not in numbers)
        _plates().mkdir(parents=True, exist_ok=True)
        plate = Nameplate(name, description, datetime.now(UTC).isoformat(timespec="seconds"))
        write_text(_plates() / f"{path.stem}.json", json.dumps(asdict(plate)))
        return path

    def nameplate(self, place: Place) -> Nameplate | None:
        path = _plates() / f"{short_name(place)}.json"
        is_named = isinstance(place, Path) and place.parent == folder()
        return Nameplate(**json.loads(path.read_bytes())) if is_named and path.exists() else None
