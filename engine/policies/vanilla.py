"""kNN-MT with a fixed λ (Khandelwal et al. 2021)."""

from engine.arrays import softmax
from engine.policies.base import Policy, Proposal, Query, mix


class Vanilla(Policy):
    uses_datastore = True
    has_dials = True

    def propose(self, query: Query) -> Proposal:
        neighbours = query.nearest(self.settings.k)
        return mix(query, neighbours, self.settings.weight * softmax(-neighbours.distances / self.settings.temperature))

    def describe(self) -> str:
        return f"k:{self.settings.k}|T:{self.settings.temperature}|lambda:{self.settings.weight}"
