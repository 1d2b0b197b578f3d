"""Fuzzy matches: entries whose source is nearly the one at hand."""

from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sqlalchemy import Connection

from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.entries import CURRENT, from_row, selected
from engine.memory.entry import Entry, Selection, comparable
from engine.memory.tables import entries

_LEAST = 0.6


@dataclass(frozen=True)
class Match:
    entry: Entry
    score: int
    """Percent of characters in common, by edit distance. Only an equal source has 100."""


class FuzzyMatcher:
    """Keeps the sources in RAM from its first use, and follows the change log."""

    def __init__(self) -> None:
        self._sources: dict[int, str] = {}
        self._revision: int | None = None

    def _catch_up(self, connection: Connection) -> None:
        query = CURRENT.with_only_columns(entries.c.id, entries.c.source)
        if self._revision is None:
            self._revision = changes.revision(connection)
        else:
            news = changes.since(connection, self._revision)
            self._revision, subjects = news.revision, news.subjects
            for number in subjects[Change.FORGOTTEN] | subjects[Change.REPLACED]:
                self._sources.pop(number, None)
            if not subjects[Change.IMPORTED]:
                if not subjects[Change.CONFIRMED]:
                    return
                query = query.where(entries.c.id >= min(subjects[Change.CONFIRMED]))
        self._sources.update((number, comparable(source)) for number, source in connection.execute(query))

    def matches(self, connection: Connection, source: str, limit: int) -> list[Match]:
        self._catch_up(connection)
        found = process.extract(
            comparable(source), self._sources, scorer=Levenshtein.normalized_similarity, score_cutoff=_LEAST, limit=None
        )
        best = sorted(((int(100 * score), number) for _, score, number in found), reverse=True)[:limit]
        rows = connection.execute(selected(Selection(ids=tuple(number for _, number in best)), history=False))
        by_id = {row.id: from_row(row) for row in rows}
        return [Match(by_id[number], score) for score, number in best]
