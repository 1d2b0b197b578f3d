"""Fuzzy matches: entries whose source is nearly the one at hand."""

from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein
from sqlalchemy import Connection, bindparam

from engine.memory.entries import CURRENT, with_source
from engine.memory.entry import Context, Entry, Job, comparable
from engine.memory.selecting import by_id
from engine.memory.tables import entries, origins
from engine.memory.text_index import TextIndex
from engine.text.spans import skeleton

_LEAST = 0.5
_CANDIDATES = 64
_SOURCES = CURRENT.where(entries.c.id.in_(bindparam("ids", expanding=True))).with_only_columns(
    entries.c.id, entries.c.source, origins.c.job, origins.c.job_key
)


@dataclass(frozen=True)
class Match:
    entry: Entry
    score: int
    """Percent of characters in common, by edit distance. Only an equal source, with equal tags, has 100."""
    memory: str | None = None
    """The consulted memory that it is from."""


def similar(
    connection: Connection, index: TextIndex, source: str, without: Job | None = None
) -> list[tuple[float, int]]:
    """The likeness and id of the entries that the index proposes, best first, and among equals the newest."""
    index.catch_up(connection)
    ids = index.search(source, _CANDIDATES * (8 if without else 1), by_letters=True).ids.tolist()
    rows, form = connection.execute(_SOURCES, {"ids": ids}), _form(source)
    kept = (row for row in rows if not without or (row.job, row.job_key) != (without.name, without.key))
    return sorted(((Levenshtein.normalized_similarity(form, _form(row.source)), row.id) for row in kept), reverse=True)


def matches(
    connection: Connection, index: TextIndex, source: str, limit: int, context: Context, without: Job | None
) -> list[Match]:
    found = [
        Match(entry, 100 if comparable(entry.source) == comparable(source) else 99)
        for entry in with_source(connection, source, context)
        if not without or entry.job != without
    ][:limit]
    if len(found) < limit:
        scored = similar(connection, index, source, without)
        best = sorted(((int(100 * score), number) for score, number in scored if _LEAST <= score < 1), reverse=True)
        held = by_id(connection, [number for _, number in best[: limit - len(found)]])
        found += [Match(held[number], score) for score, number in best if number in held]
    return found


def _form(source: str) -> str:
    return comparable(skeleton(source))
