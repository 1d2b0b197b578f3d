"""The one door to the engine: translate, learn, forget."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Self

from engine import inspection
from engine.adaptation import Superseded
from engine.arrays import one_blas_thread
from engine.draft import Draft
from engine.drafting import Drafter
from engine.errors import InputError, ModelError, StorageError
from engine.languages import LanguagePair
from engine.matches import exact_drafts
from engine.memory import changes, entries, forgetting, pages
from engine.memory.authors import current_author
from engine.memory.changes import Change
from engine.memory.entry import Context, Entry, Job, Kind, Pair, Selection, check_text
from engine.memory.fuzzy import Match
from engine.memory.location import Naming, locate, missing, place_of
from engine.memory.memory import Memory
from engine.memory.terms import Term
from engine.models.catalogue import default_model, load_model
from engine.models.runtime import Model
from engine.models.spec import TOP, Precision
from engine.models.vocabulary import Span
from engine.policies.base import Settings
from engine.policies.table import POLICIES, check_policy, untrained
from engine.progress import Progress, silent
from engine.terms.termbase import Termbase
from engine.upkeep import Upkeep

NO_MODEL = "none"
_SEALING_INTERVAL = 256


def choose_model(name: str | None, recorded: str | None, pair: LanguagePair) -> str:
    """A memory keeps its model unless another is asked for; going without one can do it no harm."""
    preset = os.environ.get("EMENDA_MODEL")
    return name or (preset if preset == NO_MODEL else recorded) or preset or default_model(pair)


class Translator(Upkeep):
    """A model and a memory. It may be used from any thread, but from one at a time."""

    def __init__(
        self,
        memory: Memory,
        model: Model | None,
        policy: str = "auto",
        beam: int = 1,
        settings: Settings = Settings(),
        progress: Progress = silent,
    ) -> None:
        super().__init__(memory, model, _check_beam(beam), settings, progress)
        self.policy, self.author = check_policy(policy), current_author()
        self.consulted: list[Memory] = []
        self._last_drafted: dict[str, Draft] = {}

    @classmethod
    def open(
        cls,
        memory: Naming | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        model: str | os.PathLike[str] | None = None,
        policy: str = "auto",
        beam: int = 1,
        precision: Precision | None = None,
        device: str = "cpu",
        threads: int | None = None,
        settings: Settings = Settings(),
        progress: Progress = silent,
        rebuild: bool = False,
    ) -> Self:
        """Open a memory, or create it once the model has loaded. With `rebuild`, its keys are made anew."""
        check_policy(policy), _check_beam(beam)
        place = place_of(memory, source, target)
        is_blank = isinstance(place, Path) and place.exists() and not place.stat().st_size
        with ExitStack() as undo:
            if place.exists() and not (is_blank and source and target):
                held = undo.enter_context(Memory(place, LanguagePair.of(source, target) if source and target else None))
                pair, recorded = held.pair_for(source, target), held.model
            elif source and target:
                held, pair, recorded = None, LanguagePair.of(source, target), None
            else:
                raise missing(place)
            name = choose_model(os.fspath(model) if model else None, recorded, pair)
            loaded = None if name == NO_MODEL else load_model(name, pair, precision, threads, progress, device)
            held = held or undo.enter_context(Memory(place, pair))
            translator = cls(held, loaded, policy, beam, settings, progress)
            if rebuild:
                translator.rebuild()
            elif loaded and POLICIES[translator.policy].uses_datastore:
                translator._drafter(loaded)
            undo.pop_all()
        return translator

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for memory in (self.memory, *self.consulted):
            memory.close()

    def consult(self, memory: Naming) -> None:
        """Also take matches and terms from this memory. Nothing is ever written to it."""
        with ExitStack() as undo:
            (other := undo.enter_context(Memory(locate(memory)))).pair_for(self.pair.source, self.pair.target)
            undo.pop_all()
        self.consulted.append(other)

    def tune(self, policy: str, beam: int, settings: Settings) -> None:
        self.policy, self.beam, self.settings = check_policy(policy), _check_beam(beam), settings

    @property
    def signature(self) -> str:
        """The settings behind a draft, so that two scores can be told comparable."""
        parts = [f"model:{self.model.name if self.model else NO_MODEL}", f"policy:{self.policy}", f"beam:{self.beam}"]
        parts += [f"retrieval:{self.settings.retrieval}"] * (self.settings.retrieval != Settings().retrieval)
        return "|".join(filter(None, [*parts, POLICIES[self.policy](self.settings).describe()]))

    def translate(self, source: str, *, prefix: str = "", context: Context = Context()) -> Draft:
        """The draft starts with `prefix`. Without a model, a source that has no exact match gets an empty one."""
        if not prefix:
            return self._note(source, self.translate_many([source], [context])[0])
        check_text(source, prefix)
        (match,) = self._exact_matches([source], [context])
        if match and match.text.startswith(prefix):
            return match
        if not self.model:
            return Draft(prefix)
        earlier = self._last_drafted.get(source, Draft("")).choices
        with one_blas_thread():
            draft = self._drafter(self.model).complete(source, prefix, tuple(choice.token for _, choice in earlier))
        return self._note(source, draft)

    def _note(self, source: str, draft: Draft) -> Draft:
        """An editor drafts a few segments ahead, and then completes one of them."""
        self._last_drafted = dict([*self._last_drafted.items(), (source, draft)][-8:])
        return draft

    def translate_many(
        self, sources: Iterable[str], contexts: Sequence[Context] | None = None, progress: Progress = silent
    ) -> list[Draft]:
        """Drafts in order, made in batches."""
        sources = list(sources)
        check_text(*sources)
        matches = self._exact_matches(sources, contexts or [Context()] * len(sources))
        new = list(dict.fromkeys(source for source, match in zip(sources, matches, strict=True) if not match))
        with one_blas_thread():
            made = self._drafter(self.model).draft(new, progress) if self.model and new else []
        drafts = dict(zip(new, made, strict=False))
        return [match or drafts.get(source, Draft("")) for source, match in zip(sources, matches, strict=True)]

    def alternatives(self, source: str, prefix: str, count: int = 5) -> list[tuple[str, str]]:
        """Different words that may follow `prefix`, each with the rest of the segment."""
        return inspection.alternatives(self._drafter(self.model), source, prefix, count) if self.model else []

    def explain(self, source: str, target: str) -> Draft:
        """Any translation as if it had been drafted, so that `Draft.explain` has the evidence for its words."""
        return inspection.impose(self._drafter(self._required_model()), source, target)

    def source_of(self, source: str, target: str, words: str) -> str:
        """What some words of a target stand for in its source."""
        return (
            inspection.source_of(Drafter.unadapted(self.model, self.pair), source, target, words) if self.model else ""
        )

    def align(self, source: str, target: str) -> list[tuple[Span, Span]]:
        """Words of a target, each after the word of the source that it most likely translates."""
        return inspection.align(self.model, self.pair, source, target) if self.model else []

    def matches(self, source: str, limit: int = 3, context: Context = Context()) -> list[Match]:
        """Exact and fuzzy, from the consulted memories too. Among equals, this memory's come first."""
        found = self.memory.matches(source, limit, context)
        found += [
            replace(m, memory=other.name) for other in self.consulted for m in other.matches(source, limit, context)
        ]
        return sorted(found, key=lambda match: -match.score)[:limit]

    def termbase(self) -> Termbase:
        """A copy of the terms in force. This memory's outrank those of the consulted ones."""
        listed = [term for memory in (self.memory, *self.consulted) for term in memory.terms()]
        return Termbase(self.pair, reversed(listed))

    def predicts(self, source: str, target: str, context: Context = Context()) -> list[bool]:
        """For each word of a target, whether it would be proposed after the true words before it."""
        (match,) = self._exact_matches([source], [context])
        if match and match.text == target:
            return [True] * len(target.split())
        return (
            inspection.predicts(self._drafter(self.model), source, target)
            if self.model
            else [False] * len(target.split())
        )

    def learn(
        self,
        source: str,
        target: str,
        *,
        draft: str | Draft | None = None,
        segment: str | int | None = None,
        job: Job | str | None = None,
        context: Context = Context(),
        date: datetime | None = None,
        author: str | None = None,
    ) -> Entry:
        """Confirm a target. It is on the disk when this returns, and replaces its segment's earlier entry."""
        drafted = draft.text if isinstance(draft, Draft) else draft
        author = author or (None if date else self.author)  # what has a date of its own was made elsewhere
        pair = Pair(source, target, drafted or None, None if segment is None else str(segment), context, date, author)
        pair.check()
        job = Job(job) if isinstance(job, str) else job
        check_text(job.name if job else "")
        entry = self._confirm(pair, job)
        if not entry.id % _SEALING_INTERVAL:
            with suppress(StorageError):  # the entry is safe, and the index does without
                pages.seal(self.memory.database)
        return entry

    def _confirm(self, pair: Pair, job: Job | None) -> Entry:
        if self.model:
            # If the memory has gone over to another model, the text is still kept; the next draft says what is wrong.
            with suppress(ModelError), one_blas_thread(), self._adapting(self.model) as adaptation:
                return adaptation.learn(pair, job)
        with self.memory.database.writing() as connection:
            entry, replaced = entries.confirm(connection, pair, job)
            changes.record(connection, {Change.CONFIRMED: [entry.id], Change.REPLACED: replaced})
        return entry

    def terms_from(self, entry: Entry) -> list[Term]:
        """The terms that a confirmation taught, and that are in force."""
        return self._adaptation.termbase.taught_by(entry.id) if self._adaptation else []

    def forget(self, *ids: int) -> None:
        """Remove entries, and all that they taught."""
        self.memory.forget(Selection(ids=ids))

    def retract(self, entry_id: int) -> None:
        """Take back a confirmation and all that it taught. The one that it replaced is in force again."""
        forgetting.forget(self.memory.database, Selection(ids=(entry_id,)), is_retraction=True)

    def correct(self, entry: Entry, target: str) -> Entry:
        """Confirm another target in an entry's place."""
        if entry.kind is Kind.MONOLINGUAL:
            raise InputError("Monolingual text has no true source, so it can be forgotten but not corrected.")
        new = self.learn(
            entry.source, target, draft=entry.target, segment=entry.segment, job=entry.job, context=entry.context
        )
        if entry.kind is Kind.IMPORTED:
            self.forget(entry.id)
        return new

    def _drafter(self, model: Model) -> Drafter:
        if not POLICIES[check_policy(self.policy)].uses_datastore:
            return Drafter.unadapted(model, self.pair, self.beam)
        with suppress(Superseded), self._adapting(model) as adaptation:
            adaptation.catch_up()
        adaptation = self._adapted(model)
        policy = adaptation.policies[self.policy]
        policy.settings = self.settings
        self._check_keys(self.policy, adaptation)
        if policy.needs_weights and not policy.weights:
            raise untrained(self.policy, self.memory.name)
        termbase = adaptation.termbase if policy.uses_text else Termbase(self.pair, [])
        return Drafter(model, self.pair, policy, adaptation.datastore, termbase, self.beam)

    def _exact_matches(self, sources: Sequence[str], contexts: Sequence[Context]) -> list[Draft | None]:
        if self.model and not POLICIES[self.policy].uses_text:
            return [None] * len(sources)
        return exact_drafts([self.memory, *self.consulted], list(zip(sources, contexts, strict=True)), self.model)


def _check_beam(beam: int) -> int:
    if not 1 <= beam < TOP:
        raise InputError(f"The beam must be from 1 to {TOP - 1}.")
    return beam
