"""Imports: staged in short transactions, so that no confirmation waits, and shown all at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from engine.errors import StorageError
from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.database import Database, now
from engine.memory.entries import chunks, new_origin, to_row
from engine.memory.entry import Job, Kind, Pair
from engine.memory.tables import entries, origins, tombstones
from engine.progress import Progress

_ABANDONED = timedelta(minutes=10)
_IDENTITY = ("pair_digest", "context_key", "context_plural")


@dataclass
class ImportReport:
    added: int = 0
    duplicates: int = 0
    forgotten: int = 0
    """Pairs that were forgotten earlier, and stay so."""


def import_pairs(
    database: Database, pairs: Iterable[Pair], job: Job | None, revive: bool, progress: Progress
) -> ImportReport:
    report, done = ImportReport(), 0
    total = len(pairs) if isinstance(pairs, list) else None
    with database.writing() as connection:
        connection.execute(delete(origins).where(~origins.c.visible, origins.c.touched < now() - _ABANDONED))
        origin = new_origin(connection, Kind.IMPORTED, job, visible=False)
    try:
        for chunk in chunks(pairs, 2000):
            for pair in chunk:
                pair.check()
            rows = [to_row(pair) | {"origin_id": origin} for pair in chunk]
            with database.writing() as connection:
                _touch(connection, origin, visible=False)
                _stage(connection, origin, rows, revive, report)
            progress("Importing pairs", done := done + len(chunk), total)
        if report.added:
            with database.writing() as connection:
                _touch(connection, origin, visible=True)
                changes.record(connection, {Change.IMPORTED: [origin]})
    finally:
        with database.writing() as connection:
            connection.execute(delete(origins).where(origins.c.id == origin, ~origins.c.visible))
    return report


def _touch(connection: Connection, origin: int, visible: bool) -> None:
    if not connection.execute(
        update(origins).where(origins.c.id == origin).values(touched=now(), visible=visible)
    ).rowcount:
        raise StorageError("The import stood still for so long that another one cleared it away. Run it again.")


def _stage(connection: Connection, origin: int, rows: list[dict[str, Any]], revive: bool, report: ImportReport) -> None:
    digests = [row["pair_digest"] for row in rows]
    buried = (
        set()
        if revive
        else set(connection.scalars(select(tombstones.c.pair_digest).where(tombstones.c.pair_digest.in_(digests))))
    )
    held = select(*(entries.c[name] for name in _IDENTITY)).join(origins).where(entries.c.pair_digest.in_(digests))
    seen = set(map(tuple, connection.execute(held.where(origins.c.visible | (origins.c.id == origin)))))
    new = []
    for row in rows:
        identity = tuple(row[name] for name in _IDENTITY)
        if identity in seen:
            report.duplicates += 1
        elif row["pair_digest"] in buried:
            report.forgotten += 1
        else:
            seen.add(identity)
            new.append(row)
    if new:
        connection.execute(insert(entries), new)
    report.added += len(new)
