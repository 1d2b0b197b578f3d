"""The interface of all the ways to find neighbours. This one, `full`, searches the whole datastore at each step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.memory.datastore import Datastore, Neighbours
from engine.memory.passages import Source
from engine.memory.view import View
from engine.models.runtime import Model


@dataclass(frozen=True)
class Request:
    keys: Floats  # [rows, width], in the datastore's space
    sentences: Ints  # [rows], which of the batch
    k: int


class Retriever:
    """Serves one batch of sentences."""

    allows_guesses: ClassVar[bool] = True
    """False if what it finds depends on the steps before, which guessed tokens would then change."""

    def __init__(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> None:
        self.model, self.datastore, self.sources = model, datastore, sources

    def search(self, request: Request) -> Neighbours:
        """Called only while the datastore has rows."""
        return self.datastore.search(request.keys, request.k)

    def with_visitors(self, request: Request, views: Sequence[View]) -> Neighbours:
        found = self.search(request) if len(self.datastore) else Neighbours.absent(len(request.keys), 0)
        if not any(view.visit for view in views):
            return found
        visiting = Neighbours.absent(len(request.keys), request.k)
        for sentence, own in by_sentence(request):
            if (visit := views[sentence].visit) and len(visit.visitors):
                near = visit.visitors.search(request.keys[own], request.k)
                near.rows[:] -= len(visit.visitors)
                near.records["passage"] -= visit.visitors.passage_count
                visiting.put(own, near)
        return found.merged(visiting, request.k)


def by_sentence(request: Request) -> list[tuple[int, Ints]]:
    """Each sentence that has rows in the request, and those rows."""
    return [(each, np.flatnonzero(request.sentences == each)) for each in set(request.sentences.tolist())]


class Shortlist:
    """Some rows of a datastore, searched exactly."""

    def __init__(self, datastore: Datastore, rows: Ints) -> None:
        self._records, self.rows = datastore.index.records, rows
        self._keys = datastore.index.vectors(rows)
        self._squares = np.einsum("ij,ij->i", self._keys, self._keys)

    def search(self, keys: Floats, k: int) -> Neighbours:
        distances = (keys**2).sum(1)[:, None] - 2 * keys @ self._keys.T + self._squares
        return nearest_of(distances.clip(min=0), self.rows, self._records, k)


def nearest_of(distances: Floats, rows: Ints, records: np.ndarray, k: int) -> Neighbours:
    """From the distances [queries, n] to some n rows."""
    order = distances.argsort(1)[:, :k]
    return Neighbours(np.take_along_axis(distances, order, 1), records[rows[order]], rows[order])
