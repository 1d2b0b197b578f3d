"""A memory in a SQLite file."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, create_engine, exc, inspect
from sqlalchemy.pool import QueuePool

from engine import paths
from engine.errors import StorageError
from engine.languages import LanguagePair
from engine.memory.database import PATIENCE, Database

_APPLICATION_ID = 0x456D6E64  # "Emnd"
_PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")
_REASONS = {
    sqlite3.SQLITE_NOTADB: "is not an Emenda memory",
    sqlite3.SQLITE_CORRUPT: "is damaged; put a backup in its place",
    sqlite3.SQLITE_FULL: "cannot be written to: the disk is full. Nothing was changed",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing. Nothing was changed",
    sqlite3.SQLITE_READONLY: "cannot be written to: it is read-only",
    sqlite3.SQLITE_BUSY: "is held by another program. Try again",
}


class Sqlite(Database):
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"  # SQLite would not wait for the lock in the middle of a transaction

    def __init__(self, path: Path) -> None:
        self._path = path
        super().__init__(
            path,
            create_engine(
                "sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True
            ),
        )

    def open(self, create_for: LanguagePair | None) -> None:
        if not create_for and not self._path.exists():
            raise StorageError(f"There is no memory {self.name}. `emenda memory list` shows those that exist.")
        with self._explaining():
            self._path.parent.mkdir(parents=True, exist_ok=True)
        super().open(create_for)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _run(self, *statements: str) -> None:
        """Outside any transaction."""
        with closing(self._connect()) as connection:
            for statement in statements:
                connection.execute(statement)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", error)
            reason = _REASONS.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF, f"cannot be used: {cause}")
            raise StorageError(f"{self.name} {reason}.") from error

    def _is_memory(self, connection: Connection) -> bool:
        return connection.exec_driver_sql("PRAGMA application_id").scalar() == _APPLICATION_ID

    def _is_empty(self, connection: Connection) -> bool:
        return not inspect(connection).get_table_names() and self.size() != 1  # SQLite reads one byte as none

    def _backup_path(self, suffix: str) -> Path:
        return self._path.with_name(f"{self._path.name}.{suffix}")

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self._explaining():
            self._use_write_ahead_log()
        with self.writing() as connection:
            yield connection
            connection.exec_driver_sql(f"PRAGMA application_id = {_APPLICATION_ID}")

    def _use_write_ahead_log(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return self._run("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:  # this one statement does not wait for locks by itself
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def size(self) -> int:
        return self._path.stat().st_size

    def back_up(self, out: Path) -> None:
        with paths.replacing(out) as partial:
            partial.touch()
            with self._explaining(), closing(self._connect()) as own, closing(sqlite3.connect(partial)) as copy:
                own.backup(copy)

    def shrink(self) -> None:
        with self._explaining():
            self._run("VACUUM")
        self.erase_old_pages()

    def erase_old_pages(self) -> None:
        """The write-ahead log holds pages as they were before a deletion."""
        with self._explaining():
            self._run("PRAGMA busy_timeout = 5000", "PRAGMA wal_checkpoint(TRUNCATE)")
