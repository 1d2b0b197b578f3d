"""Robust kNN-MT (Jiang et al. 2022): the model's own confidence calibrates the neighbours and λ."""

from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints, Weights, pick
from engine.memory.datastore import Datastore
from engine.policies.adaptive import outline
from engine.policies.base import NEAREST
from engine.policies.trained import TOP, Inputs, Sight, Trained, linear, shares, sigmoid, xavier

_NOISE = 0.01
_DECAY = 15
"""Perturbations fade out early, so that most of the training sees retrieval as it is."""


class Robust(Trained):
    @staticmethod
    def initial(width: int, chance: np.random.Generator) -> Weights:
        return xavier(
            chance, hidden=(2 * NEAREST, 32), scales=(32, 2), pair=(2, 4), bonus=(4, 1), model=(TOP + 2 * NEAREST, 1)
        )

    @staticmethod
    def inputs(sight: Sight, datastore: Datastore) -> Inputs:
        return {
            "outline": outline(sight),
            "distances": sight.distances,
            "pairs": np.stack([sight.there, sight.here], 2) / 5,
            "confidence": np.hstack([sight.top, sight.there, sight.here]) / 5,
        }

    @staticmethod
    def votes(weights: Inputs, inputs: Inputs, xp: Any) -> Array:
        scales = linear(weights, "scales", xp.tanh(linear(weights, "hidden", inputs["outline"])))
        bonus = linear(weights, "bonus", xp.tanh(linear(weights, "pair", inputs["pairs"])))[..., 0]
        weight = sigmoid(scales[:, :1] - linear(weights, "model", inputs["confidence"]), xp)
        return weight * shares(bonus - inputs["distances"] * sigmoid(scales[:, 1:], xp), xp)

    @staticmethod
    def perturb(sight: Sight, target: Ints, log_probs: Floats, done: float, chance: np.random.Generator) -> None:
        """Noise on the keys, and a made-up neighbour where none is right. Noise matters only through distances."""
        (rows, width), likelihood = sight.keys.shape, np.exp(-_DECAY * done)
        if chance.random() < likelihood:
            along = np.sqrt(sight.distances) + chance.normal(0, _NOISE, (rows, NEAREST))
            sight.distances[:] = along**2 + _NOISE**2 * chance.chisquare(width - 1, (rows, NEAREST))
        missed = (chance.random(rows) < likelihood) & ~(sight.tokens == target[:, None]).any(1)
        sight.distances[missed, -1] = _NOISE**2 * chance.chisquare(width, missed.sum())
        sight.tokens[missed, -1], sight.usable[missed, -1] = target[missed], True
        sight.here[missed, -1] = sight.there[missed, -1] = log_probs[missed]
        order = sight.distances.argsort(1)
        for array in (sight.distances, sight.tokens, sight.usable, sight.here, sight.there, sight.rows):
            array[:] = pick(array, order)
