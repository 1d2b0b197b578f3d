"""All that a model has drawn from a memory, held in RAM and kept in step with the memory's file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy import Connection

from engine.archive import OnDemand
from engine.encoding import force, lessons_of, passages_of
from engine.errors import ModelError
from engine.memory import changes, derived, entries, terms, tiers, weights
from engine.memory.changes import Change
from engine.memory.datastore import Datastore
from engine.memory.derived import Derived, Keyset
from engine.memory.entry import Entry, Job, Kind, Pair
from engine.memory.memory import Memory
from engine.memory.terms import Term
from engine.models.runtime import Model
from engine.monolingual import copy_reader
from engine.policies.base import Batch, Proposal, Settings
from engine.policies.table import POLICIES
from engine.progress import Progress, silent
from engine.terms.discovery import Correction
from engine.terms.termbase import Termbase

_CHUNK = 512
_FEW = 256
"""Entries without keys that are encoded in passing. More are served on demand until their keys are built."""


class Superseded(ModelError):
    """The memory's keys were rebuilt, so this adaptation to them is of no more use."""


class Adaptation:
    def __init__(self, memory: Memory, model: Model, keyset: Keyset, settings: Settings) -> None:
        self._memory, self._database, self._model, self.keyset = memory, memory.database, model, keyset
        self.datastore = Datastore(keyset.width, keyset.space)
        self.policies = {name: kind(settings) for name, kind in POLICIES.items()}
        self._held: set[int] = set()
        self._on_demand = self.datastore.archive = OnDemand(memory, self.datastore, self._held)
        self._copy_reader: Model | None = None
        self._few = _FEW
        with self._database.reading() as connection:
            self._revision = changes.revision(connection)
            older = derived.older_confirmations(connection, keyset, tiers.RESIDENT_CONFIRMATIONS)
            self._load(connection, set(derived.encoded(connection, keyset)).difference(older))
            self._has_older, self.waiting = bool(older), 0
            """How many entries are still to get their stored keys."""
            self._survey(connection)
            self._load_weights(connection)
            self.termbase = Termbase(memory.pair, terms.stored(connection))
            self._is_published = derived.active_keyset(connection) == keyset
        if not self._is_published:
            self.termbase = Termbase(memory.pair, [])

    def _load(self, connection: Connection, numbers: Collection[int]) -> None:
        for number, taught in derived.load(connection, self.keyset, numbers):
            self._add(number, taught)

    def _survey(self, connection: Connection) -> None:
        self.waiting = derived.pending_count(connection, self.keyset)
        is_large = tiers.has_on_demand(connection)
        self.has_full_keys = not (is_large or self.keyset.space)
        self._on_demand.is_needed = bool(self.waiting) or self._has_older or is_large
        self._on_demand.expire(with_passages=False)

    def _load_weights(self, connection: Connection) -> None:
        self._copy_reader = None
        for name, policy in self.policies.items():
            if policy.needs_weights:
                policy.weights = weights.load(connection, name, self.keyset.fingerprint)

    def _add(self, number: int, taught: Derived) -> None:
        self._held.add(number)
        for passage in taught.passages:
            self.datastore.add(number, passage, taught.confirmed)
        for name, feedback in taught.feedback.items():
            self.policies[name].store.add(number, feedback)
        for source, target in taught.terms.items():
            self.termbase.add(Term(source, target, number))

    def _remove(self, numbers: set[int], forgotten: Collection[int] = ()) -> None:
        self._held.difference_update(numbers)
        self.datastore.remove(numbers)
        for policy in self.policies.values():
            policy.store.remove(numbers, forgotten)
        self.termbase.remove(numbers)

    def _follow(self, connection: Connection) -> changes.News:
        news = changes.since(connection, self._revision)
        subjects = news.subjects
        if subjects[Change.REBUILT] and not derived.is_present(connection, self.keyset):
            raise Superseded(f"The memory {self._memory.name} was rebuilt meanwhile. Try again.")
        if gone := subjects[Change.REPLACED] | subjects[Change.FORGOTTEN]:
            self._remove(gone, subjects[Change.FORGOTTEN])
            self._on_demand.expire(with_passages=True)
        if new := subjects[Change.ENCODED] - self._held:
            self._load(connection, new)
        if self._is_published and (new or subjects[Change.TERMS]):
            self.termbase = Termbase(self._memory.pair, terms.stored(connection))
        if subjects[Change.TRAINED]:
            self._load_weights(connection)
        are_new = subjects[Change.IMPORTED] or subjects[Change.TRAINED] or subjects[Change.CONFIRMED] - self._held
        if are_new or (self._on_demand.is_needed and (gone or (self.waiting and subjects[Change.ENCODED]))):
            self._survey(connection)
        self._revision = news.revision
        return news

    def catch_up(self, progress: Progress = silent) -> None:
        """Take in what this process and others have written since the last call."""
        with self._database.reading() as connection:
            self._follow(connection)
        if 0 < self.waiting <= self._few:
            self.encode_pending(progress)

    def learn(self, pair: Pair, job: Job | None) -> Entry:
        """Text and keys are committed together. After an error, this object no longer matches the file."""
        self.catch_up()
        with self._database.reading() as connection:
            # Left in, the segment's own old keys would be its nearest neighbours, and teach blind trust.
            if replaced := entries.predecessors(connection, pair, job):
                self._remove(set(replaced))
        taught = self._study(pair)
        with self._database.writing() as connection:
            forgotten = self._follow(connection).subjects[Change.FORGOTTEN]
            entry, replaced = entries.confirm(connection, pair, job)
            derived.store(connection, self.keyset, {entry.id: taught}, forgotten)
            self._revision = changes.record(
                connection, {Change.CONFIRMED: [entry.id], Change.ENCODED: [entry.id], Change.REPLACED: replaced}
            )
        if replaced:
            self._remove(set(replaced))
        self._add(entry.id, taught)
        return entry

    def _study(self, pair: Pair, known_terms: dict[str, str] | None = None) -> Derived:
        """Keys, each policy's feedback and terms, judged against the datastore as it is before this pair."""
        model, taught = self._model, Derived(confirmed=True, passages=[])
        for lesson in lessons_of(model, self._memory.pair, pair.source, pair.target):
            (step,) = force(model, [lesson])
            sources = [lesson.sentence.source]  # its draft's visitors are at hand; new ones would hold learning up
            query = lesson.query(Batch(model, self.datastore, sources, self._on_demand.known(sources)), step)
            expected = Proposal.plain(step)
            for name, policy in self.policies.items() if query.batch.has_keys else ():
                if feedback := policy.review(query, lesson.target):
                    taught.feedback[name] = feedback.after(taught.feedback.get(name))
                if policy.uses_text and pair.draft is None:
                    expected = policy.propose(query)
            correction = Correction(lesson, step.attention, pair.draft, expected.best == lesson.target)
            taught.passages.append(self.datastore.reduced(correction.annotate(lesson.passage(model, step))))
            taught.terms |= correction.terms(self.termbase)
        return taught if known_terms is None else replace(taught, terms=known_terms)

    def encode_pending(
        self, progress: Progress, known_terms: Mapping[int, dict[str, str]] | None = None, limit: int | None = None
    ) -> None:
        """Derive what is missing, in log order. What is done stays done if this is cancelled."""
        self._few = min(self._few, limit or _FEW)  # whoever builds keys in small steps wants no long pause
        with self._database.reading() as connection:
            self._survey(connection)
        total, done, last, size = min(self.waiting, limit or self.waiting), 0, 0, _CHUNK
        while total and (not limit or done < limit):
            progress("Building keys", done, max(total, done))
            with self._database.reading() as connection:
                self._follow(connection)
                chunk = derived.pending(connection, self.keyset, last, min(size, limit or size))
            if not chunk:
                break
            run = next(list(run) for _, run in groupby(chunk, lambda entry: (entry.kind, not entry.source)))
            if run[0].kind is Kind.CONFIRMED:  # each confirmation is judged against those before it
                taught = {run[0].id: self._study(run[0], (known_terms or {}).get(run[0].id))}
            else:
                taught = self._encode(run)
            size = 1 if run[0].kind is Kind.CONFIRMED else _CHUNK
            self.keep(taught)
            done, last = done + len(taught), max(taught)
        with self._database.reading() as connection:
            self._follow(connection)
            self._survey(connection)

    def _encode(self, imported: Sequence[Entry]) -> dict[int, Derived]:
        model = self._model
        if not imported[0].source:
            model = self._copy_reader = self._copy_reader or copy_reader(self._memory, model)
        lessons = {entry.id: lessons_of(model, self._memory.pair, entry.source, entry.target) for entry in imported}
        passages = map(
            self.datastore.reduced, passages_of(model, [each for group in lessons.values() for each in group])
        )
        return {number: Derived(False, [next(passages) for _ in group]) for number, group in lessons.items()}

    def keep(self, by_id: Mapping[int, Derived]) -> None:
        """Store what was derived from these entries, unless another process came first."""
        with self._database.writing() as connection:
            forgotten = self._follow(connection).subjects[Change.FORGOTTEN]
            kept = {number: by_id[number] for number in sorted(derived.still_pending(connection, self.keyset, by_id))}
            derived.store(connection, self.keyset, kept, forgotten)
            if kept:
                self._revision = changes.record(connection, {Change.ENCODED: kept})
        for number, each in kept.items():
            self._add(number, each)
        if self._is_published and any(each.terms for each in kept.values()):
            with self._database.reading() as connection:
                self.termbase = Termbase(self._memory.pair, terms.stored(connection))

    def publish(self) -> None:
        """Make these keys the memory's, in one step."""
        with self._database.writing() as connection:
            derived.publish(connection, self.keyset)
            self.termbase = Termbase(self._memory.pair, terms.stored(connection))
        self._is_published = True
