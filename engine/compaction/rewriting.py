"""Compacting a memory: its keys are written again under a new keyset, which is published in one step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.compaction.base import Stock
from engine.compaction.table import METHODS
from engine.errors import InputError
from engine.memory import derived
from engine.memory.datastore import rows_of
from engine.memory.derived import Derived, Keyset
from engine.memory.entries import chunks
from engine.memory.memory import Memory
from engine.memory.space import Space
from engine.models.runtime import Model
from engine.progress import Progress

_LEAST_KEYS = 200


def compact(
    memory: Memory,
    model: Model,
    old: Keyset,
    methods: Sequence[str],
    width: int | None,
    share: float | None,
    progress: Progress,
) -> None:
    """`old` holds full keys. Entries that come meanwhile get theirs afterwards."""
    with memory.database.reading() as connection:
        taught = dict(derived.load(connection, old))
    passages = [(passage, each.confirmed) for each in taught.values() for passage in each.passages]
    if sum(len(passage.keys) for passage, _ in passages) < _LEAST_KEYS:
        raise InputError(f"{memory.name} has under {_LEAST_KEYS} stored keys, so there is nothing to gain.")
    sizes, records = (
        [len(passage.keys) for passage, _ in passages],
        np.concatenate([rows_of(each) for each, _ in passages]),
    )
    records["confirmed"] = np.repeat([confirmed for _, confirmed in passages], sizes)
    stock = Stock(
        model, np.concatenate([each.keys for each, _ in passages], dtype=np.float32), records, progress, width, share
    )
    for name in methods:
        METHODS[name](stock)
    keys = stock.projection(stock.keys) if stock.projection else stock.keys.astype("<f2")
    space = Space.fitted(stock.projection, keys) if stock.projection else None
    with memory.database.writing() as connection:
        new = derived.draft_keyset(
            connection, replace(old, width=keys.shape[1], compaction=",".join(methods), space=space)
        )
    parts = zip(*(np.split(each, np.cumsum(sizes)[:-1]) for each in (keys, records["weight"])), strict=True)

    def smaller(each: Derived) -> Derived:
        kept = []
        for passage, (own, weights) in zip(each.passages, parts, strict=False):
            (positions := passage.positions.copy())["weight"] = weights
            kept.append(replace(passage, positions=positions, keys=own[weights > 0]))
        return replace(each, passages=kept)

    for done, chunk in enumerate(chunks(taught)):
        progress("Writing the keys", done * len(chunk), len(taught))
        rewritten = {number: smaller(taught[number]) for number in chunk}
        with memory.database.writing() as connection:
            wanted = derived.still_pending(connection, new, chunk)
            derived.store(connection, new, {number: replace(rewritten[number], feedback={}) for number in wanted}, ())
    with memory.database.writing() as connection:
        derived.carry_over(connection, old, new)
        derived.publish(connection, new)
    memory.database.shrink()
