"""kNN-MT with a fixed λ (Khandelwal et al. 2021)."""

import numpy as np

from engine.arrays import softmax
from engine.policies.base import Policy, Proposal, Query, mix


class Vanilla(Policy):
    uses_datastore = True
    has_dials = True

    def propose(self, query: Query) -> Proposal:
        neighbours = query.nearest(self.settings.k)
        scores = (
            np.log(neighbours.records["weight"], dtype=np.float32) - neighbours.distances / self.settings.temperature
        )
        return mix(query, neighbours, self.settings.weight * softmax(scores))

    def describe(self) -> str:
        return f"k:{self.settings.k}|T:{self.settings.temperature}|lambda:{self.settings.weight}"
