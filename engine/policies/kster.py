"""KSTER (Jiang et al. 2021): a kernel's bandwidth and λ, both from the query and its neighbours' keys."""

from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Weights
from engine.memory.datastore import Datastore
from engine.policies.base import PAPER_SCALE
from engine.policies.trained import Inputs, Sight, Trained, linear, shares, sigmoid, xavier

_REACH, _LEAST_WEIGHT = 0.24, 0.3


class Kster(Trained):
    needs_full_keys = True
    learning_rate = 1e-3
    steps = 1500

    @staticmethod
    def initial(width: int, chance: np.random.Generator) -> Weights:
        weights = xavier(chance, bandwidth=(2 * width, 1), hidden=(2 * width, width), weight=(width, 1))
        weights["bandwidth.weight"] *= 0
        return weights

    @staticmethod
    def inputs(sight: Sight, datastore: Datastore) -> Inputs:
        keys = datastore.index.vectors(sight.rows.ravel()).reshape(*sight.rows.shape, -1)
        return {"query": sight.keys.astype(np.float32), "keys": keys, "radii": np.sqrt(sight.distances)}

    @staticmethod
    def votes(weights: Inputs, inputs: Inputs, xp: Any) -> Array:
        query, keys, scale = inputs["query"], inputs["keys"], PAPER_SCALE**0.5
        bandwidth = xp.exp(linear(weights, "bandwidth", scale * xp.hstack([query, keys.mean(1)])).clip(-5, 5))
        kernel = shares(-inputs["radii"] / bandwidth, xp)
        both = scale * xp.hstack([query, (kernel[:, None] @ keys)[:, 0]])
        return sigmoid(linear(weights, "weight", linear(weights, "hidden", both).clip(min=0)), xp) * kernel

    @staticmethod
    def heard(votes: Floats, remoteness: Floats) -> Floats:
        """Its λ never sees a distance. Trained on one subject, it would go on trusting keys that are far away."""
        heard: Floats = votes * ((remoteness < _REACH) & (votes.sum(1) > _LEAST_WEIGHT))[:, None]
        return heard
