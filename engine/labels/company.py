"""Texts that are labelled together inform each other: each takes on the scores of those most like it."""

import numpy as np

from engine.arrays import Floats, unit
from engine.memory.index import Index

_NEIGHBOURS, _SHARE, _ROUNDS = 8, 0.75, 4
_TEXTS_PER_NEIGHBOUR = 3
"""For each label. Among fewer texts, the nearest ones would be of other subjects."""


def in_company(scores: Floats, states: Floats) -> Floats:
    """Nothing is assumed of how common each label is, so text that is all of one subject stays so."""
    count = min(_NEIGHBOURS, len(scores) // (_TEXTS_PER_NEIGHBOUR * scores.shape[1]) - 1)
    if count < 1:
        return scores
    keys, index = unit((states - states.mean(0)) / (states.std(0) + 1e-6)), Index(states.shape[1], np.dtype(bool))
    index.add(keys, np.zeros(len(keys), bool))
    nearest, share, spread = index.search(keys, count + 1)[1][:, 1:], _SHARE * (count / _NEIGHBOURS) ** 0.5, scores
    for _ in range(_ROUNDS):
        spread = (1 - share) * scores + share * spread[nearest].mean(1)
    return spread
