"""The SQLite file in which a job's work outlives the program."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from engine import paths
from engine.errors import StorageError
from engine.memory.entry import Context

_VERSION = 1
_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS work (segment TEXT PRIMARY KEY, state TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS errands (name TEXT UNIQUE NOT NULL, errand TEXT NOT NULL);
    PRAGMA user_version = {_VERSION};
"""


@dataclass(frozen=True)
class Work:
    """What the translator has made of a segment."""

    text: str
    draft: str | None = None
    """The draft that it began as; kept until it is confirmed."""
    confirmed: bool = False
    is_repetition: bool = False
    """Filled in from another segment, and not yet touched."""
    saved: bool = False
    comment: str = ""
    edits: int = 0
    compared: int = 0
    """The edit distance between draft and target, and the length of the longer; 0 without a draft."""
    seconds: float = 0.0


def now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass(frozen=True)
class Errand:
    """Something that the memory must be told about a segment. To do it twice does no harm."""

    action: Literal["learn", "retract"]
    segment: str
    source: str
    context: Context
    target: str = ""
    draft: str | None = None
    since: str = ""
    """To retract: the segment's confirmations from this time on, or all."""
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


def journal_path(document: Path, folder: Path | None = None) -> Path:
    return (folder or paths.home() / "jobs") / f"{hashlib.sha256(bytes(document.resolve())).hexdigest()[:20]}.db"


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explaining():
            self._connection = sqlite3.connect(path)
            if (version := self._connection.execute("PRAGMA user_version").fetchone()[0]) > _VERSION:
                raise StorageError(f"A newer Emenda wrote {path}. Upgrade Emenda to go on with this job.")
            self._connection.executescript(_TABLES * (not version) + "PRAGMA secure_delete = ON;")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"Your work cannot be kept in {self._path}: {error}.") from error

    def _rows(self, query: str) -> list[tuple[str, str]]:
        with self._explaining():
            return self._connection.execute(query).fetchall()

    def settings(self) -> dict[str, str]:
        return dict(self._rows("SELECT name, value FROM settings"))

    def work(self) -> dict[str, Work]:
        return {key: Work(**json.loads(state)) for key, state in self._rows("SELECT segment, state FROM work")}

    def errands(self) -> list[Errand]:
        stored = (json.loads(errand) for _, errand in self._rows("SELECT name, errand FROM errands ORDER BY rowid"))
        return [Errand(**each | {"context": Context(**each["context"])}) for each in stored]

    def write(
        self,
        settings: Mapping[str, str] | None = None,
        work: Mapping[str, Work] | None = None,
        errands: Iterable[Errand] = (),
        afresh: bool = False,
    ) -> None:
        """In one transaction. Any write outlives the program; one with errands outlives a power cut too."""
        told, run = [(each.name, json.dumps(asdict(each))) for each in errands], self._connection.executemany
        with self._explaining():
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if told else 'NORMAL'}")
            with self._connection:
                run("DELETE FROM work", [()] * afresh)
                run("REPLACE INTO settings VALUES (?, ?)", (settings or {}).items())
                run("REPLACE INTO work VALUES (?, ?)", ((key, json.dumps(vars(w))) for key, w in (work or {}).items()))
                run("INSERT INTO errands VALUES (?, ?)", told)

    def drop(self, errands: Iterable[Errand]) -> None:
        with self._explaining():
            self._connection.execute("PRAGMA synchronous = NORMAL")
            with self._connection:
                self._connection.executemany("DELETE FROM errands WHERE name = ?", ([each.name] for each in errands))


def recent_jobs(limit: int = 20) -> list[dict[str, str]]:
    """The settings of those whose documents are still there, latest first."""
    found = []
    for path in sorted((paths.home() / "jobs").glob("*.db"), key=lambda each: -each.stat().st_mtime):
        with suppress(StorageError), Journal(path) as journal:
            if Path((settings := journal.settings()).get("document", "")).is_file():
                found.append(settings)
        if len(found) == limit:
            break
    return sorted(found, key=lambda settings: settings.get("opened", ""), reverse=True)
