"""A memory that a team shares, in a PostgreSQL database."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, MetaData, create_engine, exc, insert, inspect, select

from engine import paths
from engine.errors import StorageError
from engine.languages import LanguagePair
from engine.memory.database import PATIENCE, Database, migrate, version_of
from engine.memory.location import Address
from engine.memory.sqlite import Sqlite

try:
    import psycopg
except ImportError as error:
    raise StorageError(
        "A postgresql:// memory needs the extra `postgres`. In Emenda's folder, run: pip install '.[postgres]'"
    ) from error

_LOCK = 0x456D6E64  # "Emnd"
_RESTART_SECONDS = 15
"""How long a database that was there a moment ago is waited for."""
_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 20, "tcp_user_timeout": 30_000, "application_name": "emenda"}
_SIZE = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = current_schema()"


class Postgres(Database):
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    # A laptop that falls asleep with the lock loses it, before the others lose patience.
    begin_writing = f"""
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = '{PATIENCE}s';
        SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE - 15}s';
        SET LOCAL synchronous_commit = on;
        SELECT pg_advisory_xact_lock({_LOCK})
    """

    def __init__(self, address: Address) -> None:
        self._address, self._last_reached = address, False
        options = {"pool_pre_ping": True, "max_overflow": -1, "hide_parameters": True}
        super().__init__(address, create_engine("postgresql+psycopg://", creator=self._connect, **options))

    def _connect(self) -> psycopg.Connection[Any]:
        given: dict[str, Any] = _DEFAULTS | psycopg.conninfo.conninfo_to_dict(self._address.url) | self._address.secrets
        given["client_encoding"] = "utf8"
        deadline = time.monotonic() + _RESTART_SECONDS * self._last_reached
        while True:
            try:
                connection = psycopg.connect(**given, autocommit=True)
            except psycopg.OperationalError:
                self._last_reached = time.monotonic() < deadline
                if not self._last_reached:
                    raise
                time.sleep(0.1)
            else:
                self._last_reached = True
                return connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, psycopg.Error) as error:
            # Only the first line: the others may quote users' text.
            reason = re.sub(r"^.*FATAL: +", "", str(getattr(error, "orig", error)).strip().partition("\n")[0])
            hint = " Give it in PGPASSWORD or ~/.pgpass." * ("no password supplied" in reason)
            hint += " Make it with createdb." * bool(re.search(r"^database .* does not exist", reason))
            raise StorageError(f"{self.name} cannot be used: {reason}.{hint}") from None

    def _is_memory(self, connection: Connection) -> bool:
        return {"alembic_version", "memory", "keysets", "tombstones"} <= set(inspect(connection).get_table_names())

    def _is_empty(self, connection: Connection) -> bool:
        return not inspect(connection).get_table_names()

    def open(self, create_for: LanguagePair | None) -> None:
        with self.reading() as connection:
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            self.close()
            raise StorageError(
                f"{self.name} is in {encoding}, which lacks most letters. Make it with createdb -E UTF8."
            )
        super().open(create_for)

    def _backup_path(self, suffix: str) -> Path:
        (folder := paths.home() / "backups").mkdir(parents=True, exist_ok=True)
        name = re.sub(r"\W+", "-", self.name)[-120:]
        return folder / f"{name}.{suffix}"

    def size(self) -> int:
        with self.reading() as connection:
            return int(connection.exec_driver_sql(_SIZE).scalar() or 0)

    def back_up(self, out: Path) -> None:
        """The tables are taken as they are, since this also runs before a migration."""
        with (
            paths.replacing(out) as partial,
            self.reading() as own,
            closing(Sqlite(partial)) as copy,
            copy.migrating() as theirs,
        ):
            migrate(theirs, version_of(own))
            (ours := MetaData()).reflect(own)
            (copied := MetaData()).reflect(theirs, only=lambda name, _: name != "alembic_version")
            for table in copied.sorted_tables:
                rows = own.execute(select(ours.tables[table.name]), execution_options={"yield_per": 200})
                for part in rows.mappings().partitions():
                    theirs.execute(insert(table), list(map(dict, part)))

    def _vacuum(self, tables: str) -> None:
        with self._explaining(), self._engine.connect() as connection:
            connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {tables}")

    def shrink(self) -> None:
        self._vacuum("encodings, feedback")

    def erase_old_pages(self) -> None:
        self._vacuum("entries, encodings, learnt_terms, dropped_terms, pages")


def is_in_use(address: Address) -> bool:
    with closing(Postgres(address)) as database, database.reading() as connection:
        return not database._is_empty(connection)
