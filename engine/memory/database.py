"""A memory's database, of either kind: migrating it, and transactions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from sqlalchemy import Connection, Engine, insert

from engine.errors import StorageError
from engine.languages import LanguagePair
from engine.memory import tables
from engine.memory.location import Place, display_name

if TYPE_CHECKING:
    from alembic.config import Config

PATIENCE = 60
"""Seconds that a writer waits for its turn."""


def now() -> datetime:
    return datetime.now(UTC)


def migrations_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"


def _migrations() -> Config:
    from alembic.config import Config  # slow to import, and seldom needed

    (settings := Config()).set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    return settings


def migrate(connection: Connection, version: str = "head") -> None:
    from alembic.command import upgrade

    (settings := _migrations()).attributes["connection"] = connection
    upgrade(settings, version)


def version_of(connection: Connection) -> str:
    return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())


class Database(ABC):
    """Writers take turns, so ids and the change log are in commit order, whichever transaction began first."""

    begin_reading: ClassVar[str]
    begin_writing: ClassVar[str]

    def __init__(self, place: Place, engine: Engine) -> None:
        self.name, self._engine = display_name(place), engine

    def open(self, create_for: LanguagePair | None) -> None:
        """Open a memory, or make it for a language pair. A database that is something else is never written to."""
        try:
            self._bring_up_to_date(create_for)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explaining(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view, whatever others commit meanwhile."""
        return self._transaction(self.begin_reading)

    def writing(self) -> AbstractContextManager[Connection]:
        """Takes the write lock at once."""
        return self._transaction(self.begin_writing)

    def _version(self, connection: Connection) -> str | None:
        """None for a database with nothing in it."""
        if self._is_memory(connection):
            return version_of(connection)
        if not self._is_empty(connection):
            raise StorageError(f"{self.name} is not an Emenda memory.")
        return None

    def _bring_up_to_date(self, create_for: LanguagePair | None) -> None:
        with self.reading() as connection:
            version = self._version(connection)
        if version == tables.SCHEMA_VERSION:
            return
        if version is None and not create_for:
            raise StorageError(f"{self.name} is empty, and not yet an Emenda memory.")
        if version:
            from alembic.script import ScriptDirectory

            if version not in {each.revision for each in ScriptDirectory.from_config(_migrations()).walk_revisions()}:
                raise StorageError(f"{self.name} was written by a newer Emenda. Upgrade Emenda to open it.")
            self.back_up(self._backup_path(f"before-{tables.SCHEMA_VERSION}"))
        with self.migrating() as connection:
            is_new = self._version(connection) is None  # another process may have come first
            migrate(connection)
            if is_new and create_for:
                languages = {"source_language": create_for.source, "target_language": create_for.target}
                connection.execute(insert(tables.memory).values(**languages, created=now(), revision=0))

    def migrating(self) -> AbstractContextManager[Connection]:
        return self.writing()

    @abstractmethod
    def _explaining(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into a StorageError."""

    @abstractmethod
    def _is_memory(self, connection: Connection) -> bool: ...

    @abstractmethod
    def _is_empty(self, connection: Connection) -> bool: ...

    @abstractmethod
    def _backup_path(self, suffix: str) -> Path: ...

    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    @abstractmethod
    def back_up(self, out: Path) -> None:
        """A consistent copy in a SQLite file, even while others write."""

    @abstractmethod
    def shrink(self) -> None:
        """Free the space of deleted rows."""

    @abstractmethod
    def erase_old_pages(self) -> None:
        """Let go of the copies that the database still has of deleted text."""
