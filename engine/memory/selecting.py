"""Reading the entries that a `Selection` names."""

from collections.abc import Generator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, select, true

from engine.memory import pages
from engine.memory.entries import CURRENT, EVERY, from_row
from engine.memory.entry import Entry, Selection, check_text, searchable
from engine.memory.tables import entries, labels, origins


def _named(connection: Connection, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """Whatever the letter case, which databases fold only for ASCII or by their locale."""
    names = connection.scalars(select(column).distinct())
    return column.in_([each for each in names if each is not None and searchable(each) == searchable(name)])


def _narrowed(connection: Connection, selection: Selection, history: bool) -> Select[Any]:
    """By all but the text. An undated import counts as of the day that it was imported."""
    conditions: list[ColumnElement[bool]] = []
    date = func.coalesce(entries.c.date, entries.c.recorded)
    if selection.ids is not None:
        conditions.append(entries.c.id.in_(bindparam("ids", list(selection.ids), literal_execute=True)))
    if selection.job is not None:
        conditions.append(_named(connection, origins.c.job, selection.job))
    if selection.segment is not None:
        conditions.append(entries.c.segment == selection.segment)
    if selection.label is not None:
        labelled = select(labels.c.entry_id).where(_named(connection, labels.c.label, selection.label))
        conditions.append(entries.c.id.in_(labelled))
    if selection.since:
        conditions.append(date >= selection.since)
    if selection.before:
        conditions.append(date < selection.before)
    return (EVERY if history else CURRENT).where(*conditions)


def selected(
    connection: Connection, selection: Selection, history: bool = False, newest_first: bool = False
) -> Generator[Entry]:
    """In log order, or its reverse. With `history`, also those that a later confirmation replaced."""
    check_text(selection.text or "", selection.job or "", selection.label or "", selection.segment or "")
    query = _narrowed(connection, selection, history).order_by(entries.c.id.desc() if newest_first else entries.c.id)
    wanted = searchable(selection.text or "")
    for place in pages.places_of(connection, wanted)[:: -1 if newest_first else 1] if wanted else [true()]:
        with connection.execute(query.where(place), execution_options={"yield_per": 500}) as rows:
            for row in rows:
                if not wanted or wanted in searchable(row.source) or wanted in searchable(row.target):
                    yield from_row(row)


def by_id(connection: Connection, ids: list[int]) -> dict[int, Entry]:
    """Those that are still current."""
    return {row.id: from_row(row) for row in connection.execute(_WITH_IDS, {"ids": ids})}


_WITH_IDS = CURRENT.where(entries.c.id.in_(bindparam("ids", expanding=True)))
