"""Policies whose small network is fitted to one memory. One forward pass serves numpy and, for training, torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints, Weights
from engine.memory.datastore import Datastore, Neighbours
from engine.policies.base import NEAREST, PAPER_SCALE, Policy, Proposal, Query, mix

type Inputs = Mapping[str, Array]
TOP = 8
_LEAST_LOG_PROB = -20


@dataclass
class Sight:
    """What there is to see at some target positions."""

    distances: Floats  # [rows, NEAREST], squared, on the papers' scale
    tokens: Ints  # [rows, NEAREST]
    usable: Bools  # [rows, NEAREST]
    here: Floats  # [rows, NEAREST], the model's log-probability of each neighbour's token at this position
    there: Floats  # [rows, NEAREST], and at its own
    rows: Ints  # [rows, NEAREST], in the datastore
    top: Floats  # [rows, TOP], the model's highest log-probabilities
    keys: Floats  # [rows, D]

    @classmethod
    def of(cls, query: Query, neighbours: Neighbours, usable: Bools) -> Sight:
        tokens = neighbours.records["token"]
        return cls(
            PAPER_SCALE * neighbours.distances.clip(min=0),
            tokens.copy(),
            usable,
            np.maximum(query.model_log_probs(tokens), _LEAST_LOG_PROB),
            np.maximum(neighbours.records["log_prob"], _LEAST_LOG_PROB),
            neighbours.rows,
            query.step.top_log_probs[:, :TOP].clip(min=_LEAST_LOG_PROB),
            query.step.keys,
        )

    def arrays(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]


def linear(weights: Inputs, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def sigmoid(x: Array, xp: Any) -> Array:
    return (1 + xp.tanh(x / 2)) / 2


def shares(scores: Array, xp: Any) -> Array:
    """A softmax over the last axis."""
    powers = xp.exp(scores - xp.amax(scores, -1)[..., None])
    return powers / powers.sum(-1)[..., None]


def xavier(chance: np.random.Generator, **shapes: tuple[int, int]) -> Weights:
    weights: Weights = {}
    for name, (inputs, outputs) in shapes.items():
        weights[f"{name}.weight"] = chance.normal(0, (2 / (inputs + outputs)) ** 0.5, (inputs, outputs))
        weights[f"{name}.bias"] = np.zeros(outputs)
    return weights


class Trained(Policy, ABC):
    uses_datastore = True
    needs_weights = True
    learning_rate: ClassVar[float] = 5e-3
    steps: ClassVar[int] = 3000

    @staticmethod
    @abstractmethod
    def initial(width: int, chance: np.random.Generator) -> Weights: ...

    @staticmethod
    @abstractmethod
    def inputs(sight: Sight, datastore: Datastore) -> Inputs: ...

    @staticmethod
    @abstractmethod
    def votes(weights: Inputs, inputs: Inputs, xp: Any) -> Array:
        """[rows, NEAREST]: λ times each neighbour's share. `xp` is numpy or torch."""

    @staticmethod
    def perturb(sight: Sight, target: Ints, log_probs: Floats, done: float, chance: np.random.Generator) -> None:
        """Distort a training batch, when this share of the training is done."""

    def propose(self, query: Query) -> Proposal:
        neighbours, usable = query.filled(query.nearest(NEAREST))
        inputs = self.inputs(Sight.of(query, neighbours, usable), query.batch.datastore)
        votes = self.votes(self.weights, inputs, np) * usable
        return mix(query, neighbours, self.heard(votes, neighbours.distances[:, 0] / query.spreads))

    @staticmethod
    def heard(votes: Floats, remoteness: Floats) -> Floats:
        """The votes that count in drafting, given the nearest key's distance in units of the datastore's spread."""
        return votes

    def describe(self) -> str:
        return f"k:{NEAREST}"
