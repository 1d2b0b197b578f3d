"""Chunk-based kNN-MT (Martins et al. 2022): search now and then, and in between follow the chunks that were found."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.memory.datastore import Datastore, Neighbours
from engine.memory.passages import Source
from engine.models.runtime import Model
from engine.retrieval.base import Request, Retriever, Shortlist, by_sentence

_CHUNK = 16
_SHORTEST_GAP, _LONGEST_GAP = 2, 16


class Chunks(Retriever):
    allows_guesses = False

    def __init__(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> None:
        super().__init__(model, datastore, sources)
        self._steps, self._next_search = Counter[int](), Counter[int]()
        self._cached: dict[int, Shortlist] = {}

    def search(self, request: Request) -> Neighbours:
        found = Neighbours.absent(len(request.keys), request.k)
        for sentence, own in by_sentence(request):
            if (step := self._steps[sentence]) < self._next_search[sentence]:
                found.put(own, self._cached[sentence].search(request.keys[own], request.k))
            else:
                found.put(own, near := self.datastore.search(request.keys[own], request.k))
                self._keep(sentence, near)
                growth = min(_LONGEST_GAP * step / (2 * len(self.sources[sentence].tokens)), 8)
                self._next_search[sentence] = step + min(_LONGEST_GAP, int(_SHORTEST_GAP * 2**growth))
            self._steps[sentence] += 1
        return found

    def _keep(self, sentence: int, near: Neighbours) -> None:
        """A chunk ends with its sentence."""
        rows = np.minimum(near.rows[..., None] + np.arange(_CHUNK), len(self.datastore) - 1)
        rows = rows[self.datastore.index.records["passage"][rows] == near.records["passage"][..., None]]
        earlier = self._cached[sentence].rows if sentence in self._cached else rows
        self._cached[sentence] = Shortlist(self.datastore, np.union1d(earlier, rows))
