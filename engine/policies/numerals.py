"""Tokens such as "7," join a number to its punctuation. The memory cannot vote on those, since its numbers differ."""

import numpy as np
import regex

from engine.arrays import Ints
from engine.policies.base import Query
from engine.policies.restraint import Prior


def with_bare_numbers(query: Query, prior: Prior) -> Ints:
    """The candidates. Where the nearest entry's number lacks the mark, the model's number comes without it too.

    The next step then decides what follows.
    """
    bare, candidates = query.batch.model.vocabulary.bare_numbers, prior.evidence.candidates
    for row, token in enumerate(candidates[:, 0].tolist()):
        if token in bare and prior.is_familiar[row] and _goes_on_otherwise(query, prior, row, token):
            candidates = candidates.copy()
            candidates[row, 0] = bare[token]
    return candidates


def _goes_on_otherwise(query: Query, prior: Prior, row: int, token: int) -> bool:
    sentence, spelling = query.sentences[row], query.batch.model.vocabulary.spelling
    own = spelling(token).strip()
    if regex.search(rf"{regex.escape(own)}\d", query.batch.sources[sentence].text):  # the mark is inside the number
        return False
    following = query.batch.views[sentence].records(prior.evidence.neighbours.rows[row, 0] + np.arange(4))
    stored = regex.match(r" ?\d++(?![.,]\d)(.)", "".join(map(spelling, following["token"].tolist())))
    return bool(stored and stored[1] != own[-1])
