"""The cache (Martins et al. 2022): a query that is near an earlier one of its batch takes that one's neighbours."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.memory.datastore import Datastore, Neighbours
from engine.memory.passages import Source
from engine.models.runtime import Model
from engine.retrieval.base import Request, Retriever

_NEAR = 0.1
"""A squared distance, in units of the datastore's spread."""


class Cache(Retriever):
    allows_guesses = False

    def __init__(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> None:
        super().__init__(model, datastore, sources)
        self._queries: Floats = np.zeros((0, datastore.index.width), np.float32)
        self._answers: list[Neighbours] = []
        """One for each query."""

    def search(self, request: Request) -> Neighbours:
        keys, found = request.keys, Neighbours.absent(len(request.keys), request.k)
        distances = (keys**2).sum(1)[:, None] - 2 * keys @ self._queries.T + (self._queries**2).sum(1)
        is_hit = distances.min(1, initial=np.inf) < _NEAR * self.datastore.spread
        for row in np.flatnonzero(is_hit).tolist():
            found.put(np.array([row]), self._answers[distances[row].argmin()])
        if len(missed := np.flatnonzero(~is_hit)):
            found.put(missed, near := self.datastore.search(keys[missed], request.k))
            self._answers += [
                Neighbours(near.distances[[i]], near.records[[i]], near.rows[[i]]) for i in range(len(missed))
            ]
            self._queries = np.concatenate([self._queries, keys[missed]])
        return found
