"""From what a user calls a memory to its place: a file, or a PostgreSQL database."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from engine import paths
from engine.errors import InputError
from engine.languages import LanguagePair

_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_DEFAULT = "default"
_SECRET_PARAMETER = re.compile(r"(?<=[?&])((?:ssl)?password)=([^&]*)&?", re.IGNORECASE)
# Up to the last @, since people type passwords without escaping them; but an @ after ?user= is no part of one.
_CREDENTIALS = re.compile(r"([^:/@]*):((?:(?!\?\w+=).)*)@", re.DOTALL)


@dataclass(frozen=True)
class Address:
    """A PostgreSQL database. Neither its text nor its `repr` has the password."""

    url: str
    secrets: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, rest: str) -> Address:
        """From what follows the scheme."""
        secrets = {name.lower(): unquote(value) for name, value in _SECRET_PARAMETER.findall(rest)}
        rest = _SECRET_PARAMETER.sub("", rest).rstrip("?&")
        if credentials := _CREDENTIALS.match(rest):
            secrets["password"], rest = unquote(credentials[2]), f"{credentials[1]}@{rest[credentials.end() :]}"
        elif re.match(r"[^/@]*:[^/@]*[^\d/@\],][^/@]*\?\w+=.*@", rest, re.DOTALL):
            raise InputError("The memory's address is ambiguous. Write a ? in its password as %3F.")
        return cls(f"postgresql://{rest}", secrets)

    def __str__(self) -> str:
        return self.url

    def exists(self) -> bool:
        """Whether the database holds anything yet."""
        from engine.memory.postgres import is_in_use

        return is_in_use(self)


type Place = Path | Address
type Naming = str | os.PathLike[str] | Address


def folder() -> Path:
    return paths.home() / "memories"


def named_memories() -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder().glob("*.db"), key=lambda path: path.stem)}


def locate(memory: Naming) -> Place:
    """A bare word names a memory in EMENDA_HOME; anything that looks like a path, or is one, is a file."""
    if not isinstance(memory, str):
        return memory if isinstance(memory, Address) else Path(memory).expanduser().absolute()
    if url := re.match(r"\s*([a-z][\w.-]+)(?:\+\w+)?://(.*?)\s*$", memory, re.IGNORECASE | re.DOTALL):
        if (scheme := url[1].lower()) == "sqlite":
            return Path(url[2].removeprefix("/")).absolute()
        if scheme in ("postgresql", "postgres"):
            return Address.of(url[2])
        raise InputError(f"A memory is a SQLite file or a postgresql:// address; {scheme}:// is not supported.")
    if re.match(r"\s*postgres(ql)?:|.*\bpassword=", memory, re.IGNORECASE):  # or the password would name a file
        raise InputError("Write a database's address as postgresql://USER@HOST/DATABASE.")
    if not memory.strip():
        raise InputError("The memory's name is empty.")
    if Path(memory).name != memory or memory.lower().endswith(_SUFFIXES) or os.path.isfile(memory):
        return Path(memory).expanduser().absolute()
    return folder() / f"{memory}.db"


def default_memories() -> dict[LanguagePair, Path]:
    return {LanguagePair(*path.name.split(".")[1:3]): path for path in sorted(folder().glob(f"{_DEFAULT}.*.*.db"))}


def default_memory(source: str | None, target: str | None) -> Path:
    """Each language pair has its own. Languages may be left out if only one default memory fits."""
    if source and target:
        pair = LanguagePair.of(source, target)
        return folder() / f"{_DEFAULT}.{pair.bases[0]}.{pair.target}.db"
    if len(fitting := list(default_memories().values())) != 1:
        raise InputError("Give the languages with --from and --to, or name a memory with --memory.")
    return fitting[0]


def place_of(memory: Naming | None, source: str | None, target: str | None) -> Place:
    return default_memory(source, target) if memory is None else locate(memory)


def display_name(place: Place) -> str:
    """It can be given to --memory."""
    return place.stem if isinstance(place, Path) and place.parent == folder() else str(place)


def short_name(place: Place) -> str:
    return Path(display_name(place).partition("?")[0] if isinstance(place, Address) else display_name(place)).name


def missing(place: Place) -> InputError:
    return InputError(
        f"There is no memory {display_name(place)}. To create it, give its languages with --from and --to."
    )
