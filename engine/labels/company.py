"""Texts that are labelled together inform each other: each takes on the scores of those most like it."""

import numpy as np

from engine.arrays import Floats, unit
from engine.memory.index import Index

_NEIGHBOURS, _ROUNDS = 16, 6
_VOICE = 0.35
"""A neighbour's mean weight, beside 1 for the text itself. It falls with distance, so a lone text keeps its label."""
_TEXTS_PER_NEIGHBOUR = 3
"""For each label. Among fewer texts, the nearest ones would be of other subjects."""


def in_company(scores: Floats, states: Floats) -> Floats:
    """Nothing is assumed of how common each label is, so text that is all of one subject stays so."""
    count = min(_NEIGHBOURS, len(scores) // (_TEXTS_PER_NEIGHBOUR * scores.shape[1]) - 1)
    if count < 1:
        return scores
    keys, index = unit(states - states.mean(0)), Index(states.shape[1], np.dtype(bool))
    index.add(keys, np.zeros(len(keys), bool))
    distances, rows = index.search(keys, count + 1)
    weights, nearest, spread = (1 - distances[:, 1:] / 2).clip(min=0) ** 3, rows[:, 1:], scores
    weights *= _VOICE / (weights.mean() + 1e-9)
    for _ in range(_ROUNDS):
        spread = (scores + np.einsum("tn,tnl->tl", weights, spread[nearest])) / (1 + weights.sum(1, keepdims=True))
    return spread
