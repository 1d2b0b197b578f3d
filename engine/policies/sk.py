"""SK-MT (Dai et al. 2023): keys are made for each source from its nearest entries, and λ falls with the distance."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import softmax
from engine.memory.datastore import Datastore
from engine.memory.passages import Source
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy, Proposal, Query, mix

ENTRIES, K = 16, 2
_REACH = 0.35
"""The paper's one T, which serves as the reach of λ and as the temperature. It depends on the keys, and was tuned."""


class Sk(Policy):
    uses_datastore = True

    def batch(self, model: Model, datastore: Datastore, sources: Sequence[Source]) -> Batch:
        visits = datastore.archive.nearest(model, sources, ENTRIES) if datastore.archive else None
        return Batch(model, Datastore(datastore.index.width, datastore.space), sources, visits)

    def propose(self, query: Query) -> Proposal:
        neighbours = query.nearest(K)
        weight = np.maximum(1 - neighbours.distances[:, :1] / _REACH, 0)
        return mix(query, neighbours, weight * softmax(-neighbours.distances / _REACH))

    def describe(self) -> str:
        return f"m:{ENTRIES}|k:{K}|T:{_REACH}"
