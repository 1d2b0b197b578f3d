"""kNN-over-kNN (Wang et al. 2022): λ is the vote of the most similar past situations."""

import numpy as np

from engine.arrays import Floats, Ints, distinct_counts, softmax
from engine.memory.datastore import Neighbours
from engine.memory.policy_store import Feedback
from engine.policies.base import PAPER_SCALE, Policy, Proposal, Query, mix

K = 8
_TEMPERATURE = 10
_FARTHEST = 100
_DECAY = 1 / np.array([4, 8, 16, 32, 64, 128, 256, 256], np.float32)


def situations(neighbours: Neighbours) -> Floats:
    counts = distinct_counts(neighbours.records["token"])
    return np.hstack([PAPER_SCALE * neighbours.distances * _DECAY, counts * _DECAY[::-1]], dtype=np.float32)


def _shares(neighbours: Neighbours) -> Floats:
    return softmax(-PAPER_SCALE * neighbours.distances / _TEMPERATURE)


def _has_enough(query: Query) -> bool:
    return bool(query.nearest(K).rows.shape[1] == K)


class KoK(Policy):
    uses_datastore = True
    store_width = 2 * K

    def propose(self, query: Query) -> Proposal:
        if len(self.store) < K or not _has_enough(query):
            return Proposal.plain(query.step)
        neighbours = query.nearest(K)
        return mix(query, neighbours, self.weight(neighbours)[:, None] * _shares(neighbours))

    def weight(self, neighbours: Neighbours) -> Floats:
        distances, outcomes = self.store.search(situations(neighbours), K)
        weight = (softmax(-distances / _TEMPERATURE) * outcomes["label"]).sum(1)
        near: Floats = np.where(weight > 0.99, 0.9999, weight) * (PAPER_SCALE * neighbours.distances[:, 0] <= _FARTHEST)
        return near

    def review(self, query: Query, target: Ints) -> Feedback | None:
        if not _has_enough(query):
            return None
        neighbours = query.nearest(K)
        right = (neighbours.records["token"] == target[:, None]) & query.usable(neighbours)
        helped = (_shares(neighbours) * right).sum(1) > np.exp(query.model_log_probs(target[:, None])[:, 0])
        return Feedback.of(situations(neighbours), neighbours.records, helped)

    def describe(self) -> str:
        return f"k:{K}|T:{_TEMPERATURE / PAPER_SCALE}"
