"""Which entries get stored keys. The rest are encoded on demand, and cost neither time nor space until then."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, exists, func, select, update

from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.entries import CURRENT
from engine.memory.entry import Kind
from engine.memory.tables import entries, origins

RESIDENT_IMPORTS = 10_000
"""Pairs. Imports have stored keys while they hold no more between them."""
RESIDENT_CONFIRMATIONS = 20_000
"""All have stored keys, but only the newest so many are held in RAM."""
_IS_IMPORT = origins.c.kind == Kind.IMPORTED


def _size(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(entries.join(origins)).where(*conditions)) or 0


def admit(connection: Connection, numbers: Collection[int]) -> None:
    """For the origins of one import. Confirmations teach terms, and monolingual text has no source to be found by."""
    own = origins.c.id.in_(numbers)
    fits = _size(connection, _IS_IMPORT, origins.c.resident | own) <= RESIDENT_IMPORTS
    connection.execute(update(origins).where(own).values(resident=~_IS_IMPORT | fits))


def deal(connection: Connection, all_keys: bool) -> None:
    """Anew for the whole memory."""
    connection.execute(update(origins).where(origins.c.visible).values(resident=all_keys))
    for number in (
        []
        if all_keys
        else connection.scalars(select(origins.c.id).where(origins.c.visible).order_by(origins.c.id)).all()
    ):
        admit(connection, [number])
    changes.record(connection, {Change.IMPORTED: [0]})


def has_on_demand(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(origins.c.visible, ~origins.c.resident))))


def on_demand_count(connection: Connection) -> int:
    return connection.scalar(CURRENT.where(~origins.c.resident).with_only_columns(func.count(entries.c.id))) or 0
