"""Adaptive retrieval (Martins et al. 2022): do not search where the model is expected to be right by itself."""

import numpy as np

from engine.arrays import Floats
from engine.memory.datastore import Neighbours
from engine.retrieval.base import Request, Retriever

_SAMPLE = 20_000
_SKIPPED = 0.4
"""The share of the datastore's own positions at which there would be no search."""


class Selective(Retriever):
    def _probe(self) -> tuple[Floats, float]:
        """A linear guess, from the key, at how far the model falls short; fitted to the datastore itself."""
        if "probe" not in (notes := self.datastore.notes):
            rows = np.arange(0, len(self.datastore), len(self.datastore) // _SAMPLE + 1)
            keys, need = self.datastore.index.vectors(rows), 1 - np.exp(self.datastore.index.records["log_prob"][rows])
            direction = np.linalg.solve(keys.T @ keys + np.eye(keys.shape[1]), keys.T @ need).astype(np.float32)
            notes["probe"] = direction, float(np.quantile(keys @ direction, _SKIPPED))
        probe: tuple[Floats, float] = notes["probe"]
        return probe

    def search(self, request: Request) -> Neighbours:
        (direction, least), found = self._probe(), Neighbours.absent(len(request.keys), request.k)
        if len(needy := np.flatnonzero(request.keys @ direction >= least)):
            found.put(needy, self.datastore.search(request.keys[needy], request.k))
        return found
