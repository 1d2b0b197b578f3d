"""Forgetting completely: the entry, its history, what relied on it, and its traces in later drafts."""

from contextlib import closing

from sqlalchemy import Connection, delete, exists, insert, select, update

from engine.errors import InputError
from engine.memory import changes, derived, pages
from engine.memory.changes import Change
from engine.memory.database import Database, now
from engine.memory.entries import EVERY, chunks, from_row, pair_digest, same_segment, source_digest
from engine.memory.entry import Entry, Selection
from engine.memory.selecting import selected
from engine.memory.tables import entries, origins, tombstones
from engine.text.lexicon import WORD


def forget(database: Database, selection: Selection, is_retraction: bool = False) -> list[Entry]:
    """Returns the entries that were selected; their earlier versions go too.

    A retraction is as if the entry had never been made: the version before it is current again, and no tombstone stays.
    """
    with database.writing() as connection:
        chosen = list(selected(connection, selection, history=True))
        if unknown := sorted(set(selection.ids or ()) - {entry.id for entry in chosen}):
            raise InputError(
                f"The memory {database.name} has no entry {', '.join(map(str, unknown))}. Nothing was forgotten."
            )
        if not chosen:
            return []
        earlier = _earlier_versions(connection, chosen)
        revived = sorted(entry.id for entry in earlier if is_retraction)[-1:]
        doomed = {entry.id: entry for entry in [*chosen, *([] if is_retraction else earlier)]}
        staged: list[int] = []
        for chunk in chunks(doomed.values()):
            connection.execute(delete(entries).where(entries.c.id.in_([entry.id for entry in chunk])))
            staged += [] if is_retraction else _bury(connection, chunk)
        pages.rewrite(connection, [*doomed, *staged])
        connection.execute(update(entries).where(entries.c.id.in_(revived)).values(replaced=False))
        connection.execute(
            delete(origins).where(origins.c.visible, ~exists().where(entries.c.origin_id == origins.c.id))
        )
        derived.drop_feedback_relying_on(connection, set(doomed))
        _erase_from_contexts(connection, {entry.source for entry in doomed.values() if not is_retraction})
        _erase_from_drafts(connection, list(doomed.values()))
        changes.record(connection, {Change.FORGOTTEN: doomed, Change.CONFIRMED: revived})
    database.erase_old_pages()
    return chosen


def _earlier_versions(connection: Connection, chosen: list[Entry]) -> list[Entry]:
    by_source: dict[int, list[Entry]] = {}
    for entry in chosen:
        if not entry.replaced:
            by_source.setdefault(source_digest(entry.source), []).append(entry)
    return [
        old
        for chunk in chunks(by_source)
        for old in map(
            from_row, connection.execute(EVERY.where(entries.c.replaced, entries.c.source_digest.in_(chunk)))
        )
        if any(same_segment(old, entry, entry.job) for entry in by_source[source_digest(old.source)])
    ]


def _bury(connection: Connection, doomed: list[Entry]) -> list[int]:
    """Returns the copies that it took out of imports in progress."""
    digests = {pair_digest(entry, entry.kind) for entry in doomed}
    staged = entries.c.origin_id.in_(select(origins.c.id).where(~origins.c.visible))
    connection.execute(delete(tombstones).where(tombstones.c.pair_digest.in_(digests)))
    connection.execute(insert(tombstones), [{"pair_digest": each, "forgotten": now()} for each in digests])
    return list(
        connection.scalars(delete(entries).where(entries.c.pair_digest.in_(digests), staged).returning(entries.c.id))
    )


def _erase_from_contexts(connection: Connection, sources: set[str]) -> None:
    """An entry records the sources around it."""
    for side in (entries.c.context_before, entries.c.context_after):
        rows = connection.execute(select(entries.c.id, side).where(side.is_not(None))).all()
        for chunk in chunks(number for number, text in rows if text in sources):
            connection.execute(update(entries).where(entries.c.id.in_(chunk)).values({side: None}))


def _erase_from_drafts(connection: Connection, doomed: list[Entry]) -> None:
    """A stored draft goes if it is a forgotten target, or has a word of one that no remaining entry has."""
    targets = {entry.target.strip() for entry in doomed}
    words = {word for target in targets for word in WORD.findall(target)}
    survives: dict[str, bool] = {}

    def is_gone(text: str) -> bool:
        if text not in survives:
            with closing(selected(connection, Selection(text=text), history=True)) as holders:
                survives[text] = any(text in entry.source or text in entry.target for entry in holders)
        return not survives[text]

    tainted = []
    for number, draft, target in connection.execute(
        select(entries.c.id, entries.c.draft, entries.c.target).where(entries.c.draft != entries.c.target)
    ).all():
        borrowed = words.intersection(WORD.findall(draft)).difference(WORD.findall(target))
        if draft.strip() in targets or any(map(is_gone, borrowed)):
            tainted.append(number)
    for chunk in chunks(tainted):
        connection.execute(update(entries).where(entries.c.id.in_(chunk)).values(draft=None))
