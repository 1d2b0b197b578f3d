"""From what a user calls a memory to its file."""

import os
from pathlib import Path

from engine import paths
from engine.errors import InputError
from engine.languages import LanguagePair

_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_DEFAULT = "default"


def folder() -> Path:
    return paths.home() / "memories"


def named_memories() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.db"))


def locate(memory: str | os.PathLike[str]) -> Path:
    """A bare word names a memory in EMENDA_HOME; anything that looks like a path, or is one, is a file."""
    if not isinstance(memory, str):
        return Path(memory).expanduser().absolute()
    scheme, is_url, rest = memory.partition("://")
    if is_url and scheme == "sqlite":
        return Path(rest.removeprefix("/")).absolute()
    if is_url:
        raise InputError(f"A memory is a SQLite file; {scheme}:// addresses are not supported.")
    if not memory.strip():
        raise InputError("The memory's name is empty.")
    if Path(memory).name != memory or memory.lower().endswith(_SUFFIXES) or os.path.isfile(memory):
        return Path(memory).expanduser().absolute()
    return folder() / f"{memory}.db"


def default_memory(source: str | None, target: str | None) -> Path:
    """Each language pair has its own. Languages may be left out if only one default memory fits."""
    if source and target:
        pair = LanguagePair.of(source, target)
        return folder() / f"{_DEFAULT}.{pair.bases[0]}.{pair.target}.db"
    fitting = sorted(folder().glob(f"{_DEFAULT}.*.*.db"))
    if len(fitting) != 1:
        raise InputError("Give the languages with --from and --to, or name a memory with --memory.")
    return fitting[0]


def display_name(path: Path) -> str:
    return path.stem if path.parent == folder() else str(path)
