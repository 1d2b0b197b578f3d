"""The subject that each entry was given. Labels are stored data, which a rebuild keeps."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, func, insert, select

from engine.memory.database import Database
from engine.memory.entries import CURRENT, chunks
from engine.memory.tables import entries, labels


def store(database: Database, by_id: Mapping[int, str]) -> None:
    """Entries that were forgotten meanwhile are passed over."""
    for chunk in chunks(by_id, 2000):
        with database.writing() as connection:
            connection.execute(delete(labels).where(labels.c.entry_id.in_(chunk)))
            if left := connection.scalars(select(entries.c.id).where(entries.c.id.in_(chunk))).all():
                connection.execute(insert(labels), [{"entry_id": each, "label": by_id[each]} for each in left])


def counts(connection: Connection) -> dict[str, int]:
    query = CURRENT.join(labels).with_only_columns(labels.c.label, func.count()).group_by(labels.c.label)
    return dict(connection.execute(query.order_by(func.count().desc(), labels.c.label)).all())
