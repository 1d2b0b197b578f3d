"""Trained weights. They are stored data, which a rebuild keeps. They serve only the model that they were fitted to."""

import io
from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from engine.arrays import Weights
from engine.memory import changes
from engine.memory.changes import Change
from engine.memory.database import now
from engine.memory.entries import CURRENT
from engine.memory.tables import encodings, entries, weights

ADAPTERS = "uda"


def pack(arrays: Mapping[str, np.ndarray]) -> bytes:
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    return packed.getvalue()


def load(connection: Connection, name: str, fingerprint: str) -> Weights:
    """Empty if it has not been trained."""
    data = connection.scalar(select(weights.c.data).filter_by(name=name, fingerprint=fingerprint))
    return dict(np.load(io.BytesIO(data))) if data else {}


def names(connection: Connection, fingerprint: str) -> list[str]:
    return list(connection.scalars(select(weights.c.name).filter_by(fingerprint=fingerprint).order_by(weights.c.name)))


def store(connection: Connection, name: str, fingerprint: str, arrays: Weights) -> None:
    """New adapters take away the keys that were built without them, so that those are built again."""
    connection.execute(delete(weights).filter_by(name=name, fingerprint=fingerprint))
    connection.execute(insert(weights).values(name=name, fingerprint=fingerprint, trained=now(), data=pack(arrays)))
    stale: list[int] = []
    if name == ADAPTERS:
        sourceless = CURRENT.where(entries.c.source == "").with_only_columns(entries.c.id)
        stale = list(connection.scalars(sourceless))
        connection.execute(delete(encodings).where(encodings.c.entry_id.in_(sourceless)))
    changes.record(connection, {Change.TRAINED: [0], Change.REPLACED: stale})
