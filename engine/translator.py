"""The one door to the engine: translate, learn, forget."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Self

from engine.adaptation import Adaptation, Superseded
from engine.draft import Draft
from engine.drafting import Drafter
from engine.encoding import KEY_KIND
from engine.errors import InputError, ModelError
from engine.languages import LanguagePair
from engine.memory import changes, derived, entries
from engine.memory.changes import Change
from engine.memory.datastore import Datastore
from engine.memory.derived import Keyset
from engine.memory.entry import Context, Entry, Job, Pair, Selection, check_text
from engine.memory.importing import ImportReport
from engine.memory.location import default_memory, locate
from engine.memory.memory import Memory
from engine.memory.terms import Term
from engine.models.catalogue import default_model, load_model
from engine.models.runtime import Model
from engine.models.spec import TOP, Precision
from engine.policies.base import Settings
from engine.policies.table import POLICIES, check_policy
from engine.progress import Progress, silent
from engine.terms.termbase import Termbase

NO_MODEL = "none"


def choose_model(name: str | None, recorded: str | None, pair: LanguagePair) -> str:
    """A memory keeps its model unless another is asked for; going without one can do it no harm."""
    preset = os.environ.get("EMENDA_MODEL")
    return name or (preset if preset == NO_MODEL else recorded) or preset or default_model(pair)


class Translator:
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
        self.memory, self.model, self.progress = memory, model, progress
        self.policy, self.beam, self.settings = check_policy(policy), _check_beam(beam), settings
        self._adaptation: Adaptation | None = None

    @classmethod
    def open(
        cls,
        memory: str | os.PathLike[str] | None = None,
        *,
        source: str | None = None,
        target: str | None = None,
        model: str | os.PathLike[str] | None = None,
        policy: str = "auto",
        beam: int = 1,
        precision: Precision = "int8",
        threads: int | None = None,
        settings: Settings = Settings(),
        progress: Progress = silent,
        rebuild: bool = False,
    ) -> Self:
        """Open a memory, or create it once the model has loaded. With `rebuild`, its keys are made anew."""
        check_policy(policy), _check_beam(beam)
        path = default_memory(source, target) if memory is None else locate(memory)
        with ExitStack() as undo:
            if path.exists() and (path.stat().st_size or not (source and target)):
                held = undo.enter_context(Memory(path, LanguagePair.of(source, target) if source and target else None))
                pair, recorded = held.pair_for(source, target), held.model
            elif source and target:
                held, pair, recorded = None, LanguagePair.of(source, target), None
            else:
                raise InputError(f"There is no memory {memory}. To create it, give its languages with --from and --to.")
            name = choose_model(os.fspath(model) if model else None, recorded, pair)
            loaded = None if name == NO_MODEL else load_model(name, pair, precision, threads, progress)
            held = held or undo.enter_context(Memory(path, pair))
            translator = cls(held, loaded, policy, beam, settings, progress)
            if rebuild:
                translator.rebuild()
            elif loaded and POLICIES[translator.policy].uses_datastore:
                translator._adapted(loaded)
            undo.pop_all()
        return translator

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.memory.close()

    @property
    def pair(self) -> LanguagePair:
        return self.memory.pair

    @property
    def signature(self) -> str:
        """The settings behind a draft, so that two scores can be told comparable."""
        parts = [f"model:{self.model.name if self.model else NO_MODEL}", f"policy:{self.policy}", f"beam:{self.beam}"]
        return "|".join(filter(None, [*parts, POLICIES[self.policy](self.settings).describe()]))

    def translate(self, source: str, *, prefix: str = "", context: Context = Context()) -> Draft:
        """The draft starts with `prefix`. Without a model, a source that has no exact match gets an empty one."""
        if not prefix:
            return self.translate_many([source], [context])[0]
        check_text(source, prefix)
        (match,) = self._exact_matches([source], [context])
        if match and match.text.startswith(prefix):
            return match
        return self._drafter(self.model).complete(source, prefix) if self.model else Draft(prefix)

    def translate_many(
        self, sources: Iterable[str], contexts: Sequence[Context] | None = None, progress: Progress = silent
    ) -> list[Draft]:
        """Drafts in order, made in batches."""
        sources = list(sources)
        check_text(*sources)
        matches = self._exact_matches(sources, contexts or [Context()] * len(sources))
        new = list(dict.fromkeys(source for source, match in zip(sources, matches, strict=True) if not match))
        drafts = (
            dict(zip(new, self._drafter(self.model).draft(new, progress), strict=True)) if self.model and new else {}
        )
        return [match or drafts.get(source, Draft("")) for source, match in zip(sources, matches, strict=True)]

    def predicts(self, source: str, target: str, context: Context = Context()) -> list[bool]:
        """For each word of a target, whether it would be proposed after the true words before it."""
        (match,) = self._exact_matches([source], [context])
        if match and match.text == target:
            return [True] * len(target.split())
        return self._drafter(self.model).predicts(source, target) if self.model else [False] * len(target.split())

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
        pair = Pair(source, target, drafted or None, None if segment is None else str(segment), context, date, author)
        pair.check()
        job = Job(job) if isinstance(job, str) else job
        if self.model:
            # If the memory has gone over to another model, the text is still kept; the next draft says what is wrong.
            with suppress(ModelError), self._adapting(self.model) as adaptation:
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

    def import_pairs(self, pairs: Iterable[Pair], job: Job | None = None, revive: bool = False) -> ImportReport:
        """The text goes in whole or not at all. Its keys follow; if that is cut short, the next opening goes on."""
        report = self.memory.import_pairs(pairs, job, revive, self.progress)
        self.build_missing_keys()
        return report

    def build_missing_keys(self) -> None:
        if self.model:
            with self._adapting(self.model) as adaptation:
                adaptation.encode_pending(self.progress)

    def rebuild(self) -> None:
        """Derive keys, policy rows and terms again from the text. The old ones serve until the new are complete."""
        if not self.model:
            raise InputError("Keys need a model. Name one with --model.")
        with self.memory.database.writing() as connection:
            keyset = derived.draft_keyset(connection, _stamp(self.model))
        adaptation = Adaptation(self.memory, self.model, keyset, self.settings)
        adaptation.encode_pending(self.progress)
        adaptation.publish()
        self._adaptation = adaptation

    def _adapted(self, model: Model) -> Adaptation:
        if self._adaptation:
            return self._adaptation
        stamp = _stamp(model)
        with self.memory.database.reading() as connection:
            keyset = derived.active_keyset(connection)
        if not keyset or (keyset.fingerprint, keyset.kind) != (stamp.fingerprint, stamp.kind):
            with self.memory.database.writing() as connection:
                keyset = derived.claim(connection, stamp)
        if keyset.fingerprint != stamp.fingerprint:
            other = keyset.model if keyset.model != model.name else f"an earlier state of {keyset.model}"
            raise ModelError(
                f"The memory {self.memory.name} has keys from {other}, not from {model.name}. To change over, run: "
                f"emenda memory rebuild --memory {self.memory.name} --model {model.name}"
            )
        if keyset.kind != stamp.kind:
            self.rebuild()
            return self._adapted(model)
        adaptation = Adaptation(self.memory, model, keyset, self.settings)
        adaptation.encode_pending(self.progress)
        self._adaptation = adaptation
        return adaptation

    @contextmanager
    def _adapting(self, model: Model) -> Iterator[Adaptation]:
        """After any failure, what is in RAM is read again from the file."""
        try:
            yield self._adapted(model)
        except BaseException:
            self._adaptation = None
            raise

    def _drafter(self, model: Model) -> Drafter:
        kind, no_terms = POLICIES[check_policy(self.policy)], Termbase(self.pair, [])
        if not kind.uses_datastore:
            return Drafter(model, self.pair, kind(self.settings), Datastore(1), no_terms, self.beam)
        with suppress(Superseded), self._adapting(model) as adaptation:
            adaptation.catch_up()
        adaptation = self._adapted(model)
        termbase = adaptation.termbase if kind.uses_text else no_terms
        return Drafter(model, self.pair, adaptation.policies[self.policy], adaptation.datastore, termbase, self.beam)

    def _exact_matches(self, sources: Sequence[str], contexts: Sequence[Context]) -> list[Draft | None]:
        if self.model and not POLICIES[self.policy].uses_text:
            return [None] * len(sources)
        found = self.memory.exact_matches(zip(sources, contexts, strict=True))
        return [
            Draft(_spaced_like(source, entry), entry) if entry else None
            for source, entry in zip(sources, found, strict=True)
        ]


def _check_beam(beam: int) -> int:
    if not 1 <= beam < TOP:
        raise InputError(f"The beam must be from 1 to {TOP - 1}.")
    return beam


def _stamp(model: Model) -> Keyset:
    return Keyset(model.name, model.spec.fingerprint, KEY_KIND, model.spec.key_width)


def _spaced_like(source: str, entry: Entry) -> str:
    if source == entry.source:
        return entry.target
    return source[: len(source) - len(source.lstrip())] + entry.target.strip() + source[len(source.rstrip()) :]
