"""A job: one document being edited, its memory, and every keystroke that is not yet in either."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from engine import paths
from engine.errors import InputError, StorageError
from engine.memory.entry import Job
from workbench.formats.document import Document
from workbench.formats.files import write_text

_VERSION = 1
_TABLES = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS work (
        segment TEXT PRIMARY KEY, text TEXT NOT NULL, draft TEXT,
        confirmed BOOLEAN NOT NULL, learnt BOOLEAN NOT NULL, saved BOOLEAN NOT NULL
    );
    PRAGMA user_version = {_VERSION};
"""


@dataclass
class Work:
    """What the translator has made of a segment."""

    text: str
    draft: str | None = None
    """The draft that it began as; kept until the memory has it."""
    confirmed: bool = False
    learnt: bool = False
    saved: bool = False


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


class OpenJob:
    def __init__(self, document: Document, folder: Path | None = None) -> None:
        self.document = document
        key = hashlib.sha256(bytes(document.path.resolve())).hexdigest()[:20]
        self.identity = Job(document.path.name, key)
        self.path = (folder or paths.home() / "jobs") / f"{key}.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"{document.path} is open in another Emenda. Close that one first.") from error
        self._opened_as = _digest(document.path)
        with self._explaining():
            self._connection = sqlite3.connect(self.path)
            if self._connection.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
                raise StorageError(f"A newer Emenda last had {document.path} open. Upgrade Emenda to go on with it.")
            self._connection.executescript(_TABLES + "PRAGMA secure_delete = ON;")
            self.settings: dict[str, str] = dict(self._connection.execute("SELECT name, value FROM settings"))
            stored = {key: Work(*rest) for key, *rest in self._connection.execute("SELECT * FROM work")}
        self.work = {i: stored[key] for i, key in enumerate(document.keys) if key in stored}
        if self.settings.get("output") == str(document.path.resolve()):
            # What was saved into the document, and changed there since, is the document's to say.
            self.work = {
                i: work for i, work in self.work.items() if not work.saved or work.text == document.segments[i].target
            }

    def close(self) -> None:
        self._connection.close()
        self._lock.release()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"Your work cannot be kept in {self.path}: {error}.") from error

    def _write(self, statement: str, *rows: tuple[object, ...], sync: bool = False) -> None:
        """Any write outlives the program. With `sync` it outlives a power cut too, and takes longer."""
        with self._explaining():
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            with self._connection:
                self._connection.executemany(statement, rows)

    def remember(self, **settings: str) -> None:
        self.settings |= settings
        self._write("REPLACE INTO settings VALUES (?, ?)", *settings.items())

    def record(self, index: int, work: Work) -> None:
        self.work[index] = work
        row = (self.document.keys[index], *astuple(work))
        self._write("REPLACE INTO work VALUES (?, ?, ?, ?, ?, ?)", row, sync=work.confirmed and not work.learnt)

    def target(self, index: int) -> str:
        return self.work[index].text if index in self.work else self.document.segments[index].target

    def is_confirmed(self, index: int) -> bool:
        return index in self.work and bool(self.work[index].confirmed)

    @property
    def confirmed_count(self) -> int:
        return sum(bool(work.confirmed) for work in self.work.values())

    @property
    def has_unsaved_work(self) -> bool:
        return not all(work.saved for work in self.work.values())

    def is_in_place(self, output: Path) -> bool:
        return output.resolve() == self.document.path.resolve()

    def has_written(self, output: Path) -> bool:
        return self.settings.get("output") == str(output.resolve())

    def adopt(self, output: Path) -> None:
        """Take `output`, as it now is, for this job's to replace."""
        self.remember(output=str(output.resolve()), written=_digest(output))

    def would_overwrite(self, output: Path) -> bool:
        """Whether `output` holds something that this job neither read nor wrote."""
        own = self._opened_as if self.is_in_place(output) else self.has_written(output) and self.settings["written"]
        return _digest(output) not in ("", own)

    def save(self, output: Path) -> None:
        """Drafts that were never touched or confirmed are not written."""
        original = output.with_name(output.name + ".orig")
        if self.is_in_place(output) and output.exists() and not original.exists():
            with paths.replacing(original) as partial:
                shutil.copy2(output, partial)
        write_text(output, self.document.render([self.target(i) for i in range(len(self.document.segments))]))
        self.adopt(output)
        if self.is_in_place(output):
            self._opened_as = self.settings["written"]
        for work in self.work.values():
            work.saved = True
        self._write("UPDATE work SET saved = TRUE WHERE segment = ?", *((self.document.keys[i],) for i in self.work))
