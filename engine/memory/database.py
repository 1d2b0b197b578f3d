"""A memory's SQLite file: opening, migrating, transactions and backups."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, create_engine, exc, insert, inspect
from sqlalchemy.pool import QueuePool

from engine import paths
from engine.errors import StorageError
from engine.languages import LanguagePair
from engine.memory import tables
from engine.memory.location import display_name

_APPLICATION_ID = 0x456D6E64  # "Emnd"
_PATIENCE = 60
_PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")


def now() -> datetime:
    return datetime.now(UTC)


def migrations_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"


class Database:
    def __init__(self, path: Path, create_for: LanguagePair | None = None) -> None:
        """Open a memory, or make it for a language pair. A file that is something else is never written to."""
        self.path, self.name = path, display_name(path)
        if not create_for and not path.exists():
            raise StorageError(f"There is no memory {self.name}. `emenda memory list` shows those that exist.")
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, hide_parameters=True)
        try:
            with self._explaining():
                path.parent.mkdir(parents=True, exist_ok=True)
            self._bring_up_to_date(create_for)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", error)
            reasons = {
                sqlite3.SQLITE_NOTADB: "is not an Emenda memory",
                sqlite3.SQLITE_CORRUPT: "is damaged; put a backup in its place",
                sqlite3.SQLITE_FULL: "cannot be written to: the disk is full. Nothing was changed",
                sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing. Nothing was changed",
                sqlite3.SQLITE_READONLY: "cannot be written to: it is read-only",
                sqlite3.SQLITE_BUSY: "is held by another program. Try again",
            }
            reason = reasons.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF, f"cannot be used: {cause}")
            raise StorageError(f"{self.name} {reason}.") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explaining(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view, whatever others commit meanwhile."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock at once: SQLite would not wait for it in the middle of a transaction."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def _version(self, connection: Connection) -> str | None:
        """None for a file with nothing in it."""
        if connection.exec_driver_sql("PRAGMA application_id").scalar() == _APPLICATION_ID:
            return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        if inspect(connection).get_table_names() or self.path.stat().st_size == 1:  # SQLite reads one byte as none
            raise StorageError(f"{self.name} is not an Emenda memory.")
        return None

    def _bring_up_to_date(self, create_for: LanguagePair | None) -> None:
        with self.reading() as connection:
            version = self._version(connection)
        if version == tables.SCHEMA_VERSION:
            return
        if version is None and not create_for:
            raise StorageError(f"{self.name} is empty, and not yet an Emenda memory.")
        from alembic import command, config, script  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
        if version:
            if version not in {each.revision for each in script.ScriptDirectory.from_config(settings).walk_revisions()}:
                raise StorageError(f"{self.name} was written by a newer Emenda. Upgrade Emenda to open it.")
            self.back_up(self.path.with_name(f"{self.path.name}.before-{tables.SCHEMA_VERSION}"))
        self._use_write_ahead_log()
        with self.writing() as connection:
            is_new = self._version(connection) is None  # another process may have come first
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")
            if is_new and create_for:
                connection.exec_driver_sql(f"PRAGMA application_id = {_APPLICATION_ID}")
                languages = {"source_language": create_for.source, "target_language": create_for.target}
                connection.execute(insert(tables.memory).values(**languages, created=now(), revision=0))

    def _use_write_ahead_log(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        with self._explaining(), closing(self._connect()) as connection:
            while True:
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:  # this one statement does not wait for locks by itself
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def back_up(self, out: Path) -> None:
        """A consistent copy, even while others write."""
        with paths.replacing(out) as partial:
            partial.touch()
            with self._explaining(), closing(self._connect()) as own, closing(sqlite3.connect(partial)) as copy:
                own.backup(copy)

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self._explaining(), closing(self._connect()) as connection:
            connection.execute("VACUUM")
        self.erase_old_pages()

    def erase_old_pages(self) -> None:
        """Empty the write-ahead log, which still holds pages as they were before a deletion."""
        with self._explaining(), closing(self._connect()) as connection:
            connection.execute("PRAGMA busy_timeout = 5000")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
