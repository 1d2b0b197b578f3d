"""A memory's text: all that can be done with it without a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from sqlalchemy import func, select

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory import derived, entries, forgetting, fuzzy, labels, tables, terms, tiers, weights
from engine.memory.database import Database
from engine.memory.entry import Context, Entry, Job, Kind, Pair, Record, Selection
from engine.memory.fuzzy import Match
from engine.memory.importing import Importer, ImportReport
from engine.memory.location import Place
from engine.memory.selecting import selected
from engine.memory.sqlite import Sqlite
from engine.memory.terms import Term
from engine.memory.text_index import TextIndex
from engine.progress import Progress, silent
from engine.terms.termbase import Termbase


@dataclass(frozen=True)
class Summary:
    name: str
    path: str
    source: str
    target: str
    model: str | None
    entries: int
    monolingual_entries: int
    keys: int
    key_bytes: int
    compaction: str | None
    entries_on_demand: int
    entries_without_keys: int
    terms: int
    trained: list[str]
    jobs: dict[str, int]
    labels: dict[str, int]
    bytes: int


def _database(place: Place) -> Database:
    if isinstance(place, Path):
        return Sqlite(place)
    from engine.memory.postgres import Postgres  # its driver is an extra

    return Postgres(place)


class Memory:
    def __init__(self, place: Place, create_for: LanguagePair | None = None) -> None:
        self.database = _database(place)
        self.database.open(create_for)
        self.place, self.name = place, self.database.name
        self.text_index = TextIndex()
        with self.database.reading() as connection:
            row = connection.execute(select(tables.memory)).one()
        self.pair = LanguagePair(row.source_language, row.target_language)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def pair_for(self, source: str | None, target: str | None) -> LanguagePair:
        """The languages of a job on this memory, which must suit it."""
        wanted = LanguagePair.of(source or self.pair.source, target or self.pair.target)
        if not self.pair.accepts(wanted):
            raise InputError(f"The memory {self.name} holds {self.pair}, not {wanted}. Name another with --memory.")
        return self.pair

    @property
    def model(self) -> str | None:
        with self.database.reading() as connection:
            keyset = derived.active_keyset(connection)
        return keyset.model if keyset else None

    def trained(self) -> list[str]:
        """The policies, and `uda`, that have weights for the memory's model."""
        with self.database.reading() as connection:
            keyset = derived.active_keyset(connection)
            return weights.names(connection, keyset.fingerprint) if keyset else []

    def entries(self, selection: Selection = Selection(), history: bool = False) -> Iterator[Entry]:
        """In log order. With `history`, also those that a later confirmation replaced."""
        with self.database.reading() as connection:
            yield from selected(connection, selection, history)

    def latest(self, selection: Selection, limit: int) -> list[Entry]:
        """Newest first."""
        with (
            self.database.reading() as connection,
            closing(selected(connection, selection, newest_first=True)) as found,
        ):
            return list(islice(found, limit))

    def confirmation(self, pair: Pair, job: Job | None) -> Entry | None:
        """The entry that confirming this pair would replace."""
        with self.database.reading() as connection:
            found = entries.with_source(connection, pair.source, pair.context)
        return next((entry for entry in found if entries.same_segment(entry, pair, job)), None)

    def exact_matches(self, sources: Iterable[tuple[str, Context]]) -> list[Entry | None]:
        with self.database.reading() as connection:
            return [next(iter(entries.with_source(connection, *each)), None) for each in sources]

    def matches(
        self, source: str, limit: int = 3, context: Context = Context(), without: Job | None = None
    ) -> list[Match]:
        """Entries with this source or a similar one, best first; `without` leaves out a job's own."""
        with self.database.reading() as connection:
            return fuzzy.matches(connection, self.text_index, source, limit, context, without)

    def acquaintance(self, sources: Sequence[str]) -> float:
        """The share of these sources' phrases that the memory has."""
        with self.database.reading() as connection:
            self.text_index.catch_up(connection)
        return self.text_index.acquaintance(sources)

    def import_pairs(
        self, pairs: Iterable[Pair], job: Job | None = None, revive: bool = False, progress: Progress = silent
    ) -> ImportReport:
        """All or nothing. `revive` also takes pairs that were once forgotten."""
        records = (Record(pair, Kind.IMPORTED, job) for pair in pairs)
        return self.import_records(list(records) if isinstance(pairs, list) else records, revive, progress)

    def import_records(
        self, records: Iterable[Record], revive: bool = False, progress: Progress = silent
    ) -> ImportReport:
        (importer := Importer(self.database, revive)).run(records, progress)
        return importer.report

    def forget(self, selection: Selection) -> list[Entry]:
        return forgetting.forget(self.database, selection)

    def label(self, by_id: Mapping[int, str]) -> None:
        """Give entries a subject, in place of any that they had."""
        labels.store(self.database, by_id)

    def back_up(self, out: Path) -> None:
        self.database.back_up(out)

    def termbase(self) -> Termbase:
        with self.database.reading() as connection:
            return Termbase(self.pair, terms.stored(connection))

    def terms(self) -> list[Term]:
        """The glossary, and the learnt terms that are in force."""
        return self.termbase().listed()

    def add_terms(self, given: Iterable[Term]) -> int:
        given = [replace(term, source=term.source.strip(), target=term.target.strip(), entry_id=None) for term in given]
        for term in given:
            Pair(term.source, term.target, term.note).check()
        with self.database.writing() as connection:
            return terms.add(connection, given)

    def drop_term(self, source: str, learnt_only: bool = False) -> list[Term]:
        """Take out every term for this source, in any inflection. Entries stay."""
        with self.database.writing() as connection:
            found = Termbase(self.pair, terms.stored(connection)).all_for(source)
            if doomed := [term for term in found if term.entry_id or not learnt_only]:
                terms.drop(connection, doomed)
        return [term for term in doomed if term.target]

    def summary(self) -> Summary:
        by_job = entries.CURRENT.with_only_columns(tables.origins.c.job, func.count()).group_by(tables.origins.c.job)
        with self.database.reading() as connection:
            jobs = {job or "": count for job, count in connection.execute(by_job)}
            keyset, count = derived.active_keyset(connection), sum(jobs.values())
            keys = derived.key_count(connection, keyset) if keyset else 0
            key_bytes, on_demand = (
                derived.key_bytes(connection, keyset) if keyset else 0,
                tiers.on_demand_count(connection),
            )
            lacking = derived.pending_count(connection, keyset) if keyset else count - on_demand
            translations = connection.scalar(entries.TRANSLATIONS.with_only_columns(func.count(tables.entries.c.id)))
            subjects = labels.counts(connection)
        jobs.pop("", None)
        return Summary(
            self.name,
            str(self.place),
            self.pair.source,
            self.pair.target,
            keyset.model if keyset else None,
            count,
            count - (translations or 0),
            keys,
            key_bytes,
            keyset.compaction if keyset else None,
            on_demand,
            lacking,
            len(self.terms()),
            self.trained(),
            jobs,
            subjects,
            self.database.size(),
        )
