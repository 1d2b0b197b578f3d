"""What a model derives from entries, as it is stored: keys, policy rows and learnt terms, each under a keyset."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from engine.errors import StorageError
from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.entries import CURRENT, chunks, from_row
from engine.memory.entry import Entry, Kind
from engine.memory.passages import POSITION, Passage
from engine.memory.policy_store import OUTCOME, Feedback
from engine.memory.space import Space
from engine.memory.tables import encodings, entries, feedback, keysets, learnt_terms, memory, origins

_ACTIVE = select(keysets).join(memory)


@dataclass(frozen=True)
class Keyset:
    """The stamp on derived rows. Rows of two keysets never meet."""

    model: str
    fingerprint: str
    kind: str
    width: int
    compaction: str | None = None
    """The methods that made it smaller."""
    space: Space | None = field(default=None, repr=False)
    id: int = 0


@dataclass
class Derived:
    """All that one entry teaches."""

    confirmed: bool
    passages: list[Passage]
    feedback: dict[str, Feedback] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)


def active_keyset(connection: Connection) -> Keyset | None:
    row = connection.execute(_ACTIVE).first()
    return Keyset(**{**row._mapping, "space": row.space and Space(row.space)}) if row else None


def draft_keyset(connection: Connection, stamp: Keyset) -> Keyset:
    """An unpublished keyset: the one that an interrupted rebuild left, or a new one."""
    values = {name: value for name, value in vars(stamp).items() if name not in ("id", "space")}
    unpublished = select(keysets.c.id).filter_by(**values).where(~exists().where(memory.c.keyset_id == keysets.c.id))
    values["space"] = stamp.space and stamp.space.data
    number = (None if stamp.compaction else connection.scalar(unpublished)) or connection.scalar(
        insert(keysets).values(values).returning(keysets.c.id)
    )
    return replace(stamp, id=int(number or 0))


def publish(connection: Connection, keyset: Keyset) -> None:
    _require(connection, keyset)
    connection.execute(update(memory).values(keyset_id=keyset.id))
    connection.execute(delete(keysets).where(keysets.c.id != keyset.id))
    changes.record(connection, {Change.REBUILT: [keyset.id]})


def claim(connection: Connection, stamp: Keyset) -> Keyset:
    """The memory's keyset. One that has no keys yet takes this stamp, since nothing is lost by it."""
    held = active_keyset(connection)
    if held and (held.fingerprint == stamp.fingerprint or _has_keys(connection, held)):
        return held
    publish(connection, keyset := draft_keyset(connection, stamp))
    return keyset


def is_present(connection: Connection, keyset: Keyset) -> bool:
    return connection.scalar(select(keysets.c.id).where(keysets.c.id == keyset.id)) is not None


def _require(connection: Connection, keyset: Keyset) -> None:
    if not is_present(connection, keyset):
        raise StorageError("Another process rebuilt the memory meanwhile. Try again.")


def _has_keys(connection: Connection, keyset: Keyset) -> bool:
    return bool(connection.scalar(select(exists().where(encodings.c.keyset_id == keyset.id))))


def key_count(connection: Connection, keyset: Keyset) -> int:
    each = len(keyset.space.encode(np.zeros((1, keyset.width)))) if keyset.space else 2 * keyset.width
    return _bytes(connection, keyset, encodings.c.vectors) // each


def key_bytes(connection: Connection, keyset: Keyset) -> int:
    """Of the keys, and all that is stored with them."""
    stored = sum(_bytes(connection, keyset, each) for each in encodings.c["vectors", "positions", "sources"])
    return stored + (len(keyset.space.data) if keyset.space else 0)


def _bytes(connection: Connection, keyset: Keyset, column: ColumnElement[Any]) -> int:
    return connection.scalar(select(func.sum(func.length(column))).where(encodings.c.keyset_id == keyset.id)) or 0


def _lacking_keys(keyset: Keyset) -> Select[Any]:
    resident = entries.c.origin_id.in_(select(origins.c.id).where(origins.c.resident).correlate(None))
    return CURRENT.where(
        resident, ~exists().where(encodings.c.keyset_id == keyset.id, encodings.c.entry_id == entries.c.id)
    )


def pending_count(connection: Connection, keyset: Keyset) -> int:
    return connection.scalar(_lacking_keys(keyset).with_only_columns(func.count(entries.c.id))) or 0


def pending(connection: Connection, keyset: Keyset, after: int, limit: int | None) -> list[Entry]:
    """Entries that have no keys yet, in log order."""
    query = _lacking_keys(keyset).where(entries.c.id > after).order_by(entries.c.id).limit(limit)
    return list(map(from_row, connection.execute(query)))


def store(connection: Connection, keyset: Keyset, taught: Mapping[int, Derived], forgotten: Collection[int]) -> None:
    """`forgotten` are the entries that went while this was being worked out."""
    rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
    for number, each in taught.items():
        owner = {"keyset_id": keyset.id, "entry_id": number}
        rows[encodings].append(owner | _packed(each.passages, keyset.space))
        for policy, given in each.feedback.items():
            kept = given.without(forgotten) if forgotten else given
            rows[feedback].append(owner | {"policy": policy} | _packed_feedback(kept))
        rows[learnt_terms] += [owner | {"source": source, "target": target} for source, target in each.terms.items()]
    for table, values in rows.items():
        if values:
            connection.execute(insert(table), values)


def still_pending(connection: Connection, keyset: Keyset, numbers: Collection[int]) -> list[int]:
    _require(connection, keyset)
    return list(
        connection.scalars(_lacking_keys(keyset).where(entries.c.id.in_(numbers)).with_only_columns(entries.c.id))
    )


def encoded(connection: Connection, keyset: Keyset) -> list[int]:
    return list(connection.scalars(select(encodings.c.entry_id).filter_by(keyset_id=keyset.id)))


def older_confirmations(connection: Connection, keyset: Keyset, kept: int) -> list[int]:
    """All that have keys, but the newest so many."""
    query = select(encodings.c.entry_id).select_from(encodings.join(entries).join(origins))
    query = query.where(encodings.c.keyset_id == keyset.id, origins.c.kind == Kind.CONFIRMED)
    return list(connection.scalars(query.order_by(encodings.c.entry_id.desc()).offset(kept)))


def carry_over(connection: Connection, old: Keyset, new: Keyset) -> None:
    """The terms and policy rows of the entries that have keys in the new set."""
    for table in (learnt_terms, feedback):
        has_keys = exists().where(encodings.c.keyset_id == new.id, encodings.c.entry_id == table.c.entry_id)
        columns = [literal(new.id) if column is table.c.keyset_id else column for column in table.c]
        connection.execute(
            insert(table).from_select(table.c.keys(), select(*columns).where(table.c.keyset_id == old.id, has_keys))
        )


def load(
    connection: Connection, keyset: Keyset, numbers: Collection[int] | None = None
) -> Iterator[tuple[int, Derived]]:
    """In log order. Terms are left out: `memory.terms` reads them together with the glossary."""
    for chunk in chunks(sorted(encoded(connection, keyset) if numbers is None else numbers)):
        given: defaultdict[int, dict[str, Feedback]] = defaultdict(dict)
        for row in connection.execute(
            select(feedback).filter_by(keyset_id=keyset.id).where(feedback.c.entry_id.in_(chunk))
        ):
            given[row.entry_id][row.policy] = _unpacked_feedback(row)
        query = select(encodings, origins.c.kind).select_from(encodings.join(entries).join(origins))
        query = query.where(encodings.c.keyset_id == keyset.id, encodings.c.entry_id.in_(chunk))
        for row in connection.execute(query.order_by(encodings.c.entry_id)):
            yield row.entry_id, Derived(row.kind == Kind.CONFIRMED, _unpacked(row, keyset), given[row.entry_id])


def drop_feedback_relying_on(connection: Connection, forgotten: set[int]) -> None:
    for row in connection.execute(select(feedback)).all():
        given = _unpacked_feedback(row)
        if not forgotten.isdisjoint(given.outcomes["relied"].ravel().tolist()):
            same = update(feedback).filter_by(keyset_id=row.keyset_id, entry_id=row.entry_id, policy=row.policy)
            connection.execute(same.values(_packed_feedback(given.without(forgotten))))


def _packed(passages: list[Passage], space: Space | None) -> dict[str, Any]:
    return {
        "lengths": [[len(each.source), len(each.positions)] for each in passages],
        "sources": b"".join(each.source.tobytes() for each in passages),
        "positions": b"".join(each.positions.tobytes() for each in passages),
        "vectors": b"".join(space.encode(each.keys) if space else each.keys.tobytes() for each in passages),
    }


def _unpacked(row: Row[Any], keyset: Keyset) -> list[Passage]:
    sources, positions = np.frombuffer(row.sources, "<i4"), np.frombuffer(row.positions, POSITION)
    keys = (
        keyset.space.decode(row.vectors)
        if keyset.space
        else np.frombuffer(row.vectors, "<f2").reshape(-1, keyset.width)
    )
    passages = []
    for source_length, length in row.lengths:
        count = np.count_nonzero(positions["weight"][:length])
        passages.append(Passage(sources[:source_length], positions[:length], keys[:count]))
        sources, positions, keys = sources[source_length:], positions[length:], keys[count:]
    return passages


def _packed_feedback(given: Feedback) -> dict[str, Any]:
    return {"situations": given.situations.tobytes(), "outcomes": given.outcomes.tobytes()}


def _unpacked_feedback(row: Row[Any]) -> Feedback:
    outcomes, situations = np.frombuffer(row.outcomes, OUTCOME), np.frombuffer(row.situations, "<f2")
    return Feedback(situations.reshape(len(outcomes), len(situations) // max(len(outcomes), 1)), outcomes)
