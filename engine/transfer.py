"""A memory with all that a model drew from it, on its way to another memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from engine.adaptation import Adaptation
from engine.arrays import Ints, Weights
from engine.errors import InputError
from engine.memory import derived, entries, terms, weights
from engine.memory.derived import Derived, Keyset
from engine.memory.entry import Entry, Kind, Record, Selection
from engine.memory.importing import Importer, ImportReport
from engine.memory.memory import Memory
from engine.memory.policy_store import Feedback
from engine.memory.selecting import selected
from engine.memory.terms import Term
from engine.models.runtime import Model, Step
from engine.monolingual import copy_reader
from engine.progress import Progress


@dataclass(frozen=True)
class Parcel:
    """Without drafts or history. Entries are numbered from 1 in their order, and policy rows name them so."""

    stamp: Keyset
    records: list[Record]
    taught: Iterable[Derived]
    """One for each record; it may be gone through only once."""
    glossary: list[Term]
    weights: Mapping[str, Weights]


def _renumbered(taught: Derived, numbers: Mapping[int, int]) -> Derived:
    def moved(given: Feedback) -> Feedback:
        outcomes = given.outcomes.copy()
        relied = [numbers.get(number, 0) for number in outcomes["relied"].ravel().tolist()]
        outcomes["entry"], outcomes["relied"] = 0, np.reshape(relied, outcomes["relied"].shape)
        return Feedback(given.situations, outcomes)

    return replace(taught, feedback={name: moved(given) for name, given in taught.feedback.items()})


@contextmanager
def packed(memory: Memory, keyset: Keyset, selection: Selection) -> Iterator[Parcel]:
    """One view of the memory, whatever others write meanwhile. An entry that has no keys yet is left out."""
    if keyset.compaction:
        raise InputError(
            f"{memory.name} is compacted. For its full keys, first run: emenda memory rebuild --memory {memory.name}"
        )
    with memory.database.reading() as connection:
        encoded = set(derived.encoded(connection, keyset))
        waiting = {entry.id for entry in derived.pending(connection, keyset, 0, None)}
        chosen = [entry for entry in selected(connection, selection) if entry.id not in waiting]
        numbers, stored = {entry.id: i for i, entry in enumerate(chosen, 1)}, terms.stored(connection)
        learnt: dict[int | None, dict[str, str]] = {}
        for term in stored:
            learnt.setdefault(term.entry_id, {})[term.source] = term.target
        loaded = derived.load(connection, keyset, encoded.intersection(numbers))
        taught = (next(loaded) if number in encoded else (number, Derived(False, [])) for number in numbers)
        yield Parcel(
            keyset,
            [
                Record(replace(entry.pair, draft=None), entry.kind, entry.job, resident=entry.id in encoded)
                for entry in chosen
            ],
            (replace(_renumbered(each, numbers), terms=learnt.get(number, {})) for number, each in taught),
            [term for term in reversed(stored) if term.entry_id is None],
            {
                name: weights.load(connection, name, keyset.fingerprint)
                for name in weights.names(connection, keyset.fingerprint)
            },
        )


def unpack(
    parcel: Parcel, memory: Memory, adaptation: Adaptation | None, revive: bool, progress: Progress
) -> ImportReport:
    """The text goes in whole or not at all. Weights that the memory has already are kept."""
    ids: list[int | None] = []
    (importer := Importer(memory.database, revive, ids=ids)).run(parcel.records, progress)
    stamp, numbers = parcel.stamp, {i: number for i, number in enumerate(ids, 1) if number}
    with memory.database.writing() as connection:
        terms.add(connection, parcel.glossary)
        for name in parcel.weights.keys() - weights.names(connection, stamp.fingerprint):
            weights.store(connection, name, stamp.fingerprint, parcel.weights[name])
    if adaptation:
        fits = (stamp.fingerprint, stamp.kind) == (adaptation.keyset.fingerprint, adaptation.keyset.kind)
        reduced = adaptation.datastore.reduced
        new = (each for each in zip(ids, parcel.records, parcel.taught, strict=True) if each[0])
        known_terms: dict[int, dict[str, str]] = {}
        for chunk in entries.chunks(new):
            taught = {
                number or 0: replace(_renumbered(each, numbers), confirmed=record.kind is Kind.CONFIRMED)
                for number, record, each in chunk
            }
            known_terms |= {number: each.terms for number, each in taught.items()}
            if fits:
                adaptation.keep(
                    {n: replace(each, passages=[*map(reduced, each.passages)]) for n, each in taught.items()}
                )
            progress("Importing keys", len(known_terms), len(numbers))
        adaptation.encode_pending(progress, known_terms)
    return importer.report


def plain_states(
    memory: Memory, model: Model, chosen: Sequence[Entry], progress: Progress
) -> Iterator[tuple[Ints, Step]]:
    """Without Emenda's text layer, which other tools lack. What the model cannot hold of an entry is cut off."""
    vocabulary, most, done = model.vocabulary, model.spec.max_tokens, 0
    copies = copy_reader(memory, model) if not all(entry.source for entry in chosen) else model
    for has_source, run in groupby(chosen, lambda entry: bool(entry.source)):
        for chunk in entries.chunks(run, 4):
            sources = [np.array(vocabulary.read(entry.source or entry.target)[0][:most]) for entry in chunk]
            targets = [np.array([*vocabulary.target.split(entry.target)[0], vocabulary.end][:most]) for entry in chunk]
            yield from zip(targets, (model if has_source else copies).force(sources, targets), strict=True)
            progress("Reading entries", done := done + len(chunk), len(chosen))
