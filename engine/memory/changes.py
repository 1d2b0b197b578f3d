"""The change log, by which each process follows what the others did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, insert, select, update

from engine.memory.tables import changes, memory

_NEXT = update(memory).values(revision=memory.c.revision + 1).returning(memory.c.revision)
_SINCE = select(changes).where(changes.c.revision > bindparam("known"))


class Change(StrEnum):
    CONFIRMED = "confirmed"
    REPLACED = "replaced"
    FORGOTTEN = "forgotten"
    ENCODED = "encoded"
    """The subject of these four is an entry."""
    IMPORTED = "imported"
    REBUILT = "rebuilt"
    TERMS = "terms"
    TRAINED = "trained"


@dataclass(frozen=True)
class News:
    revision: int
    subjects: defaultdict[Change, set[int]]


def revision(connection: Connection) -> int:
    return int(connection.execute(select(memory.c.revision)).scalar_one())


def record(connection: Connection, happened: Mapping[Change, Iterable[int]]) -> int:
    """Numbered from a counter row inside the transaction, so that its order is the commit order on any database."""
    number = int(connection.execute(_NEXT).scalar_one())
    rows = [{"revision": number, "kind": kind, "subject": each} for kind, ids in happened.items() for each in ids]
    connection.execute(insert(changes), rows)
    return number


def since(connection: Connection, known: int) -> News:
    subjects: defaultdict[Change, set[int]] = defaultdict(set)
    for number, kind, subject in connection.execute(_SINCE, {"known": known}):
        subjects[Change(kind)].add(subject)
        known = max(known, number)
    return News(known, subjects)
