"""CLKNN (Wang et al. 2022): retrieval by vectors that were trained to tell tokens apart, with λ scaled by likeness."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from engine.arrays import softmax
from engine.memory.datastore import Datastore, Neighbours
from engine.memory.index import Index
from engine.memory.passages import Source
from engine.memory.space import Projection
from engine.models.runtime import Model
from engine.policies.base import Batch, Proposal, Query, mix
from engine.policies.vanilla import Vanilla
from engine.retrieval.base import Request, Retriever

WIDTH = 128


class _Projected(Retriever):
    def __init__(self, project: Projection, model: Model, datastore: Datastore, sources: Sequence[Source]) -> None:
        super().__init__(model, datastore, sources)
        self._project = project

    @cached_property
    def _vectors(self) -> Index:
        stored, name = self.datastore.index, f"clknn {hash(self._project.layers[-1][1].tobytes())}"
        return self.datastore.shadow(name, lambda rows: self._project(stored.vectors(np.r_[rows])))

    def search(self, request: Request) -> Neighbours:
        distances, rows = self._vectors.search(self._project(request.keys), request.k)
        return Neighbours(distances, self.datastore.index.records[rows], rows)


class Clknn(Vanilla):
    needs_weights = True
    needs_full_keys = True

    def batch(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> Batch:
        return Batch(model, datastore, sources, retriever=partial(_Projected, Projection.of(self.weights)))

    def propose(self, query: Query) -> Proposal:
        neighbours, settings = query.nearest(self.settings.k), self.settings
        likeness = (1 - neighbours.distances.mean(1, keepdims=True) / 2).clip(min=0)  # the mean cosine
        return mix(
            query, neighbours, settings.weight * likeness * softmax(-neighbours.distances / settings.temperature)
        )
