"""Imports: staged in short transactions, so that no confirmation waits, and shown all at once."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from engine.errors import StorageError
from engine.memory import changes, pages, tiers
from engine.memory.changes import Change
from engine.memory.database import Database, now
from engine.memory.entries import chunks, new_origin, to_row
from engine.memory.entry import Job, Kind, Record
from engine.memory.tables import entries, origins, tombstones
from engine.progress import Progress

_ABANDONED = timedelta(minutes=10)
_PAIR = ("pair_digest", "context_key", "context_plural")
_SEGMENT = (*_PAIR, "segment", "context_before", "context_after")
"""A confirmation repeats another only if it is of the same segment too."""


@dataclass
class ImportReport:
    added: int = 0
    duplicates: int = 0
    forgotten: int = 0
    """Pairs that were forgotten earlier, and stay so."""


def _discard(connection: Connection, which: ColumnElement[bool]) -> None:
    if numbers := list(connection.scalars(select(origins.c.id).where(which))):
        staged = list(connection.scalars(select(entries.c.id).where(entries.c.origin_id.in_(numbers))))
        connection.execute(delete(origins).where(origins.c.id.in_(numbers)))
        pages.rewrite(connection, staged)


@dataclass
class Importer:
    database: Database
    revive: bool
    report: ImportReport = field(default_factory=ImportReport)
    ids: list[int | None] | None = None
    """If a list is given: the entry that each record became, if it became one."""
    _origins: dict[tuple[Kind, Job | None, bool | None], int] = field(default_factory=dict)

    def run(self, records: Iterable[Record], progress: Progress) -> None:
        done, total = 0, len(records) if isinstance(records, Sized) else None
        with self.database.writing() as connection:
            _discard(connection, ~origins.c.visible & (origins.c.touched < now() - _ABANDONED))
        try:
            for chunk in chunks(records, 2000):
                for record in chunk:
                    record.check()
                rows = [to_row(record.pair, record.kind) for record in chunk]
                with self.database.writing() as connection:
                    self._touch(connection, visible=False)
                    self._stage(connection, chunk, rows)
                pages.seal(self.database, pages.FULL)
                progress("Importing pairs", done := done + len(chunk), total and max(total, done))
            if self.report.added:
                pages.seal(self.database)
                with self.database.writing() as connection:
                    tiers.admit(connection, [number for key, number in self._origins.items() if key[2] is None])
                    self._touch(connection, visible=True)
                    changes.record(connection, {Change.IMPORTED: self._origins.values()})
        finally:
            is_unused = ~origins.c.visible | ~exists().where(entries.c.origin_id == origins.c.id)
            with self.database.writing() as connection:
                _discard(connection, origins.c.id.in_(self._origins.values()) & is_unused)

    def _touch(self, connection: Connection, visible: bool) -> None:
        own = update(origins).where(origins.c.id.in_(self._origins.values()))
        if connection.execute(own.values(touched=now(), visible=visible)).rowcount < len(self._origins):
            raise StorageError("The import stood still for so long that another one cleared it away. Run it again.")

    def _origin(self, connection: Connection, record: Record) -> int:
        if (key := (record.kind, record.job, record.resident)) not in self._origins:
            self._origins[key] = new_origin(connection, record.kind, record.job, bool(record.resident), visible=False)
        return self._origins[key]

    def _stage(self, connection: Connection, records: list[Record], rows: list[dict[str, Any]]) -> None:
        digests = [row["pair_digest"] for row in rows]
        buried = select(tombstones.c.pair_digest).where(tombstones.c.pair_digest.in_(digests))
        forgotten = set() if self.revive else set(connection.scalars(buried))
        held = select(*(entries.c[name] for name in _SEGMENT), origins.c.job, origins.c.job_key).join(origins)
        held = held.where(
            entries.c.pair_digest.in_(digests), origins.c.visible | origins.c.id.in_(self._origins.values())
        )
        seen = {each for row in connection.execute(held) for each in (tuple(row), row[: len(_PAIR)])}
        new = {}
        for i, (record, row) in enumerate(zip(records, rows, strict=True)):
            job = (record.job.name, record.job.key) if record.job else (None, None)
            segment = (*(row[name] for name in _SEGMENT), *job)
            if (segment if record.kind is Kind.CONFIRMED else segment[: len(_PAIR)]) in seen:
                self.report.duplicates += 1
            elif row["pair_digest"] in forgotten:
                self.report.forgotten += 1
            else:
                seen |= {segment, segment[: len(_PAIR)]}
                new[i] = row | {"origin_id": self._origin(connection, record)}
        ids = sorted(connection.scalars(insert(entries).returning(entries.c.id), list(new.values()))) if new else []
        if self.ids is not None:
            self.ids += map(dict(zip(new, ids, strict=True)).get, range(len(rows)))
        self.report.added += len(new)
