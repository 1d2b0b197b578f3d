"""Stored terms: the glossary, and those learnt from corrections."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, insert, select

from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.database import now
from engine.memory.entries import chunks
from engine.memory.tables import dropped_terms, glossary, learnt_terms, memory


@dataclass(frozen=True)
class Term:
    source: str
    target: str
    """Empty in a learnt term that says only that the translator has given up an earlier one."""
    entry_id: int | None = None
    """The confirmation that taught it; None for the glossary."""
    forbidden: bool = False
    note: str = ""


def stored(connection: Connection) -> list[Term]:
    """Weakest first: learnt terms from old to new, then the glossary likewise."""
    is_dropped = exists().where(
        dropped_terms.c.entry_id == learnt_terms.c.entry_id, dropped_terms.c.source == learnt_terms.c.source
    )
    learnt = select(learnt_terms.c.source, learnt_terms.c.target, learnt_terms.c.entry_id)
    learnt = learnt.where(learnt_terms.c.keyset_id == memory.c.keyset_id, ~is_dropped).order_by(learnt_terms.c.entry_id)
    listed = connection.execute(select(glossary).order_by(glossary.c.id)).all()
    return [
        *(Term(*row) for row in connection.execute(learnt)),
        *(Term(row.source, row.target, None, row.forbidden, row.note) for row in listed),
    ]


def add(connection: Connection, terms: Iterable[Term]) -> int:
    """Returns how many were new. One that is given again becomes the newest choice for its source."""
    given: dict[tuple[str, str], Term] = {}
    for term in terms:  # what one concept forbids and another allows is allowed
        if (key := (term.source, term.target)) not in given or given[key].forbidden:
            given[key] = term
    held = {(row.source, row.target): row.id for row in connection.execute(select(glossary))}
    for chunk in chunks(held[each] for each in given if each in held):
        connection.execute(delete(glossary).where(glossary.c.id.in_(chunk)))
    if given:
        # Among synonyms in one list, the first is the preferred one, so it goes in last.
        rows = [
            {"source": term.source, "target": term.target, "forbidden": term.forbidden, "note": term.note}
            for term in reversed(given.values())
        ]
        connection.execute(insert(glossary).values(recorded=now()), rows)
        changes.record(connection, {Change.TERMS: [0]})
    return len(given.keys() - held.keys())


def drop(connection: Connection, terms: Iterable[Term]) -> None:
    """A learnt term's entry stays, with a note that keeps a rebuild from learning the term again."""
    for term in terms:
        if term.entry_id is None:
            connection.execute(delete(glossary).filter_by(source=term.source, target=term.target))
        else:
            connection.execute(insert(dropped_terms).values(entry_id=term.entry_id, source=term.source))
    changes.record(connection, {Change.TERMS: [0]})
