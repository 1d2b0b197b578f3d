"""A datastore's keys in two dimensions, to look at."""

from dataclasses import dataclass

import numpy as np

from engine.memory.datastore import Datastore
from engine.models.vocabulary import Vocabulary

_SAMPLE = 30_000


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    text: str
    entry_id: int
    is_chosen: bool


def project(datastore: Datastore, vocabulary: Vocabulary, token: str) -> list[Point]:
    """By PCA, scaled to run from 0 to 1. The keys of `token`, or of its first piece, are chosen and always drawn."""
    if len(datastore) < 2:
        return []
    records, token = datastore.index.records, token.strip()
    spellings = {each: vocabulary.spelling(each).strip().lower() for each in np.unique(records["token"]).tolist()}
    piece = max((text for text in spellings.values() if token.lower().startswith(text)), key=len, default="")
    kinds = [each for each, text in spellings.items() if piece and text == piece]
    is_chosen = np.isin(records["token"], kinds)
    sample = np.arange(0, len(records), len(records) // _SAMPLE + 1)
    rows = np.union1d(sample, np.flatnonzero(is_chosen)[:_SAMPLE])
    keys = datastore.index.vectors(rows)
    places = keys @ np.linalg.eigh(np.cov(keys[np.isin(rows, sample)].T, dtype=np.float32))[1][:, :-3:-1]
    places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
    facts = zip(places.tolist(), records[["token", "entry"]][rows].tolist(), is_chosen[rows].tolist(), strict=True)
    return [Point(x, y, vocabulary.spelling(own), entry, chosen) for (x, y), (own, entry), chosen in facts]
