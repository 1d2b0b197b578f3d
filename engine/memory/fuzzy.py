"""Fuzzy matches: entries whose source is nearly the one at hand."""

from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sqlalchemy import Connection

from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.entries import TRANSLATIONS, chunks, from_row, selected, with_source
from engine.memory.entry import Context, Entry, Job, Selection, comparable
from engine.memory.tables import entries
from engine.text.spans import skeleton

_LEAST = 0.5


@dataclass(frozen=True)
class Match:
    entry: Entry
    score: int
    """Percent of characters in common, by edit distance. Only an equal source, with equal tags, has 100."""
    memory: str | None = None
    """The consulted memory that it is from."""


class FuzzyMatcher:
    """Keeps the sources in RAM from its first use, and follows the change log."""

    def __init__(self) -> None:
        self._sources: dict[int, str] = {}
        self._revision: int | None = None

    def _catch_up(self, connection: Connection) -> None:
        query = TRANSLATIONS.with_only_columns(entries.c.id, entries.c.source)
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
        self._sources.update((number, _form(source)) for number, source in connection.execute(query))

    def matches(
        self, connection: Connection, source: str, limit: int, context: Context, without: Job | None
    ) -> list[Match]:
        def match(entry: Entry, score: int) -> Match:
            return Match(entry, score if comparable(entry.source) == comparable(source) else min(score, 99))

        found = [
            match(entry, 100)
            for entry in with_source(connection, source, context)
            if not without or entry.job != without
        ]
        if len(found) >= limit:
            return found[:limit]
        self._catch_up(connection)
        scored = process.extract(
            _form(source), self._sources, scorer=Levenshtein.normalized_similarity, score_cutoff=_LEAST, limit=None
        )
        best = sorted(((int(100 * score), number) for _, score, number in scored if score < 1), reverse=True)
        for chunk in chunks(best, limit if without is None else 50):
            rows = connection.execute(selected(Selection(ids=tuple(number for _, number in chunk)), history=False))
            by_id = {row.id: from_row(row) for row in rows}
            found += [
                match(by_id[number], score) for score, number in chunk if not without or by_id[number].job != without
            ]
            if len(found) >= limit:
                break
        return found[:limit]


def _form(source: str) -> str:
    return comparable(skeleton(source))
