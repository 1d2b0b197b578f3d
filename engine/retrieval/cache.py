"""The cache (Martins et al. 2022): a query that is near an earlier one of its batch takes that one's neighbours."""

from collections.abc import Sequence

import numpy as np

from engine.memory.datastore import ROW, Datastore, Neighbours
from engine.memory.passages import Source
from engine.models.runtime import Model
from engine.retrieval.base import Request, Retriever

_NEAR = 0.1
"""A squared distance, in units of the datastore's spread."""


class Cache(Retriever):
    allows_guesses = False

    def __init__(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> None:
        super().__init__(model, datastore, sources)
        self._queries = np.zeros((0, datastore.index.width), np.float32)
        self._answers = np.zeros((0, 0), ROW), np.zeros((0, 0), np.float32), np.zeros((0, 0), np.int64)

    def search(self, request: Request) -> Neighbours:
        keys, found = request.keys, Neighbours.absent(len(request.keys), request.k)
        is_hit = np.zeros(len(keys), bool)
        if len(self._queries):
            distances = (keys**2).sum(1)[:, None] - 2 * keys @ self._queries.T + (self._queries**2).sum(1)
            is_hit = distances.min(1) < _NEAR * self.datastore.spread
            records, lengths, rows = (each[distances.argmin(1)[is_hit]] for each in self._answers)
            found.put(np.flatnonzero(is_hit), Neighbours(lengths, records, rows))
        if len(missed := np.flatnonzero(~is_hit)):
            found.put(missed, near := self.datastore.search(keys[missed], request.k))
            new = near.records, near.distances, near.rows
            if len(self._queries):
                new = tuple(map(np.concatenate, zip(self._answers, new, strict=True)))  # type: ignore[assignment]
            self._queries, self._answers = np.concatenate([self._queries, keys[missed]]), new
        return found
