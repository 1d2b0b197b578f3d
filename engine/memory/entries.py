"""Reading and writing entries, inside a transaction that the caller holds."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from engine.memory.database import now
from engine.memory.entry import Context, Entry, Job, Kind, Pair, comparable
from engine.memory.tables import encodings, entries, feedback, labels, learnt_terms, origins
from engine.text.spans import skeleton

_UNDATED = datetime.min.replace(tzinfo=UTC)

EVERY = select(entries, origins.c.kind, origins.c.job, origins.c.job_key).join(origins).where(origins.c.visible)
CURRENT = EVERY.where(~entries.c.replaced)
TRANSLATIONS = CURRENT.where(origins.c.kind != Kind.MONOLINGUAL)
_WITH_SOURCE = TRANSLATIONS.where(entries.c.source_digest == bindparam("digest"))
_JOB = select(origins.c.id).where(
    origins.c.visible,
    origins.c.resident,
    origins.c.kind == Kind.CONFIRMED,
    origins.c.job.is_not_distinct_from(bindparam("job")),
    origins.c.job_key.is_not_distinct_from(bindparam("job_key")),
)


def chunks[T](items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Few enough at a time for one statement, or one short transaction."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def digest(source: str, target: str = "") -> int:
    joined = f"{comparable(source)}\0{unicodedata.normalize('NFC', target.strip())}".encode()
    return int.from_bytes(hashlib.blake2b(joined, digest_size=8).digest(), signed=True)


def source_digest(source: str) -> int:
    return digest(skeleton(source))


def pair_digest(pair: Pair, kind: Kind) -> int:
    """Monolingual text is the same text however it was back-translated."""
    return digest("" if kind is Kind.MONOLINGUAL else pair.source, pair.target)


def to_row(pair: Pair, kind: Kind) -> dict[str, Any]:
    return {
        **{name: getattr(pair, name) for name in ("source", "target", "draft", "segment", "author", "date")},
        **{f"context_{name}": value for name, value in vars(pair.context).items()},
        "recorded": now(),
        "replaced": False,
        "source_digest": source_digest(pair.source),
        "pair_digest": pair_digest(pair, kind),
    }


def from_row(row: Row[Any]) -> Entry:
    return Entry(
        row.source,
        row.target,
        row.draft,
        row.segment,
        Context(row.context_key, row.context_plural, row.context_before, row.context_after),
        row.date,
        row.author,
        id=row.id,
        kind=Kind(row.kind),
        job=None if row.job is None else Job(row.job, row.job_key),
        recorded=row.recorded,
        replaced=row.replaced,
    )


def with_source(connection: Connection, source: str, context: Context) -> list[Entry]:
    """Whatever its tags. The same context first, then the newest; an undated import never outranks a confirmation."""

    def rank(entry: Entry) -> tuple[Any, ...]:
        identity, surrounded = context.likeness(entry.context)
        return identity, entry.kind is Kind.CONFIRMED or bool(entry.date), surrounded, entry.date or _UNDATED, entry.id

    found = map(from_row, connection.execute(_WITH_SOURCE, {"digest": source_digest(source)}))
    wanted = comparable(skeleton(source))
    return sorted((entry for entry in found if comparable(skeleton(entry.source)) == wanted), key=rank, reverse=True)


def same_segment(entry: Entry, pair: Pair, job: Job | None) -> bool:
    """Without a segment's name, its context stands for it."""
    named = (entry.kind, entry.job, entry.segment) == (Kind.CONFIRMED, job, pair.segment)
    named = named and comparable(entry.source) == comparable(pair.source)
    return named and (pair.segment is not None or entry.context == pair.context)


def predecessors(connection: Connection, pair: Pair, job: Job | None) -> list[int]:
    """The entries that confirming this pair would replace."""
    return [entry.id for entry in with_source(connection, pair.source, pair.context) if same_segment(entry, pair, job)]


def new_origin(connection: Connection, kind: Kind, job: Job | None, resident: bool, visible: bool) -> int:
    row: dict[str, Any] = {"kind": kind, "job": job and job.name, "job_key": job and job.key, "touched": now()}
    row |= {"resident": resident, "visible": visible}
    return int(connection.execute(insert(origins).returning(origins.c.id), row).scalar_one())


def confirm(connection: Connection, pair: Pair, job: Job | None) -> tuple[Entry, list[int]]:
    """The new entry, and those that it replaced."""
    if replaced := predecessors(connection, pair, job):
        connection.execute(update(entries).where(entries.c.id.in_(replaced)).values(replaced=True))
        for table in (encodings, feedback, learnt_terms):
            connection.execute(delete(table).where(table.c.entry_id.in_(replaced)))
    origin = connection.execute(_JOB, {"job": job and job.name, "job_key": job and job.key}).scalar()
    row = to_row(pair := replace(pair, date=pair.date or now()), Kind.CONFIRMED)
    row |= {"origin_id": origin or new_origin(connection, Kind.CONFIRMED, job, resident=True, visible=True)}
    number = connection.execute(insert(entries).returning(entries.c.id), row).scalar_one()
    if replaced:
        connection.execute(update(labels).where(labels.c.entry_id == max(replaced)).values(entry_id=number))
    given = {name: getattr(pair, name) for name in Pair.__dataclass_fields__}
    return Entry(**given, id=number, kind=Kind.CONFIRMED, job=job, recorded=row["recorded"]), replaced
