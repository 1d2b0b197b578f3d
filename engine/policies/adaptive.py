"""Adaptive kNN-MT (Zheng et al. 2021): the Meta-k network chooses how many neighbours to hear, or none."""

from typing import Any

import numpy as np

from engine.arrays import Array, Weights, distinct_counts
from engine.memory.datastore import Datastore
from engine.policies.base import NEAREST
from engine.policies.trained import Inputs, Sight, Trained, linear, shares, xavier

_SIZES = 2 ** np.arange(NEAREST.bit_length())
_BEYOND = np.where(np.arange(NEAREST) < _SIZES[:, None], 0, -1e9).astype(np.float32)  # [sizes, NEAREST]


def outline(sight: Sight) -> Array:
    """Distances and counts of distinct tokens, scaled so that tanh does not saturate."""
    return np.hstack([sight.distances / 50 - 1, distinct_counts(sight.tokens) / 5 - 1], dtype=np.float32)


class Adaptive(Trained):
    @staticmethod
    def initial(width: int, chance: np.random.Generator) -> Weights:
        """The temperature is one number for all positions; it is fitted, since it depends on the model."""
        return xavier(chance, hidden=(2 * NEAREST, 32), choice=(32, len(_SIZES) + 1)) | {"log_t": np.log([10.0])}

    @staticmethod
    def inputs(sight: Sight, datastore: Datastore) -> Inputs:
        return {"outline": outline(sight), "distances": sight.distances, "beyond": _BEYOND}

    @staticmethod
    def votes(weights: Inputs, inputs: Inputs, xp: Any) -> Array:
        choice = shares(linear(weights, "choice", xp.tanh(linear(weights, "hidden", inputs["outline"]))), xp)
        scores = -inputs["distances"] / xp.exp(weights["log_t"])
        return (choice[:, 1:, None] * shares(scores[:, None] + inputs["beyond"], xp)).sum(1)
