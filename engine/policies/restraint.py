"""When `auto` may overrule the model. The gate knows what is likely; these rules keep it from doing harm."""

from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

import numpy as np

from engine.arrays import Bools, Floats, Records
from engine.memory.passages import Standing
from engine.memory.view import OWN_SUBJECT
from engine.policies.base import Query
from engine.policies.evidence import Evidence
from engine.policies.gate import Verdict
from engine.text.lexicon import fold

_LEAST_WEIGHT = 0.1
_CLEAR_WEIGHT, _CLEAR_LEAD = 0.3, 0.3
"""What it takes to overrule the model, unless the text is familiar and the translator has refused its token before."""
_ALIKE = 0.62
"""The similarity from which a source is a variant of the same sentence."""
_SAME_PHRASE = 0.95
_LONE_VOICE = 0.7
"""The share of a token's votes from which one entry counts as its only witness."""
_DECISIVE_LEAD = 0.5
"""From which any wording counts, in text on the memory's own subject."""
_ENOUGH_RIVALS = 1000
"""Keys. Among fewer, a neighbour may be the nearest only because no other wording has been seen."""


@dataclass(frozen=True)
class Prior:
    evidence: Evidence
    verdict: Verdict
    weight: Floats  # [rows], the gate's λ
    situations: Floats  # [rows, store_width]

    @cached_property
    def is_familiar(self) -> Bools:
        familiar: Bools = (self.evidence.familiarity > 1) | (self.evidence.similarity.max(1) > _ALIKE)
        return familiar


def is_heard(query: Query, prior: Prior, probabilities: Floats, weight: Floats) -> Bools:
    """Where the mixture stands. Elsewhere the model decides alone, so that unrelated text is left as it is."""
    heard, best = weight > _LEAST_WEIGHT, probabilities.argmax(1)
    for row in np.flatnonzero(heard & (best > 0)).tolist():
        lead = probabilities[row, best[row]] - probabilities[row, 0]
        # A faint nudge only flips a near-tie, after which a draft may wander off, or skip a word.
        is_clear = weight[row] > _CLEAR_WEIGHT and lead > _CLEAR_LEAD
        is_known_error = prior.is_familiar[row] and prior.evidence.refused[row, 0].any()
        heard[row] = _ends_word(query, prior, row, best[row]) or (
            (is_clear or is_known_error) and _is_backed(query, prior, row, best[row], lead)
        )
    return heard


def _ends_word(query: Query, prior: Prior, row: int, candidate: int) -> bool:
    """A word that the translator chose, once begun, is finished: half of it would be no word at all."""
    records = prior.evidence.neighbours.records[row][prior.evidence.holds[row, candidate]]
    is_begun = (records["history"][:, :2] == query.history[row, :2]).all(1) & (records["standing"] == Standing.LEXICAL)
    vocabulary, source = query.batch.model.vocabulary, query.batch.sources[query.sentences[row]].text_tokens
    is_begun &= prior.is_familiar[row] | (records["anchor"][:, None] == source).any(1)
    return bool(is_begun.any() and not vocabulary.opens_word(records["token"][0], query.history[row, 0]))


def _is_backed(query: Query, prior: Prior, row: int, candidate: int, lead: float) -> bool:
    """Whether entries may overrule the model. Several make a habit; one alone speaks as far as its standing goes."""
    evidence, votes = prior.evidence, prior.verdict.votes[row, candidate]
    records, similarity, fit = evidence.neighbours.records[row], evidence.similarity[row], evidence.fit[row]
    if not (total := votes.sum()):
        return bool((evidence.refused[row, 0] & (similarity > _ALIKE)).any())  # a remembered error, and no more
    view, is_sound = query.batch.views[query.sentences[row]], records["standing"] != Standing.SLIP
    is_anchored = (records["anchor"][:, None] == view.source).any(1) & is_sound
    if _fills_a_slot(records, similarity, is_anchored, votes):
        return False
    if votes[is_anchored & ((similarity > _ALIKE) | (fit > _SAME_PHRASE))].sum() > 0.3 * total:
        return True
    is_at_home = view.familiarity >= OWN_SUBJECT and (len(view) >= _ENOUGH_RIVALS or view.visit)
    if is_at_home and lead > _DECISIVE_LEAD and is_sound[votes.argmax()]:
        return True
    if _is_habit(records, votes):
        return bool(prior.is_familiar[row] or votes[is_anchored].sum() > 0.7 * total)
    spell, previous = (
        query.batch.model.vocabulary.spell,
        [token for token in query.history[row, :1].tolist() if token >= 0],
    )
    own, stored = (spell([*previous, token])[-1] for token in evidence.candidates[row, [0, candidate]].tolist())
    is_lexical = is_anchored & (records["standing"] == Standing.LEXICAL)
    return bool(votes[is_lexical].sum() > 0.3 * total) and not _differ_in_ending(own, stored)


def _fills_a_slot(records: Records, similarity: Floats, is_anchored: Bools, votes: Floats) -> bool:
    """Variants of this sentence differ here with their sources, and the voter's is no closer than a rival's.

    Its word then stands for something that this source lacks, whatever attention tied it to.
    """
    voter = records[best := votes.argmax()]
    if voter["standing"] != Standing.LEXICAL or similarity[best] <= _ALIKE or _is_habit(records, votes):
        return False
    is_rival = (records["history"][:, :2] == voter["history"][:2]).all(1) & (records["token"] != voter["token"])
    is_rival &= (records["standing"] == Standing.LEXICAL) & ~is_anchored
    return bool((is_rival & (similarity >= similarity[best])).any())


def _is_habit(records: Records, votes: Floats) -> bool:
    return bool(votes[records["entry"] == records["entry"][votes.argmax()]].sum() < _LONE_VOICE * votes.sum())


def _differ_in_ending(one: str, other: str) -> bool:
    """Two whole words, such as Wand and Wände: the choice between them is this sentence's to make."""
    shared = len(commonprefix([fold(one), fold(other)]))
    return one.startswith(" ") and shared > 4 and max(len(one), len(other)) - shared <= 2
