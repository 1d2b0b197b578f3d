"""The default policy: the gate is the prior, and the policy store corrects its λ from this translator's feedback."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, pick
from engine.memory.policy_store import Feedback
from engine.policies.base import TINY, Policy, Proposal, Query, Settings
from engine.policies.evidence import CANDIDATES, FROM_MODEL, Evidence, Witness
from engine.policies.gate import SHIPPED, Verdict, judge, read_weights

_SITUATIONS = 48
_PRIOR_STRENGTH = 2.0
_LEAST_WEIGHT = 0.1
_LEAST_MARGIN = 0.1
_FAMILIAR = 0.4
_BOLDNESS = 0.5
"""Added to the log-odds of λ. A token from the memory leads on to more, which the gate's next-token loss cannot see."""
_ONLY_FROM_MEMORY = np.arange(CANDIDATES) >= FROM_MODEL


@dataclass(frozen=True)
class _Prior:
    evidence: Evidence
    verdict: Verdict
    weight: Floats  # [rows], the gate's λ
    situations: Floats  # [rows, store_width]


class Auto(Policy):
    uses_datastore = True
    uses_text = True
    store_width = 6

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._weights = read_weights(settings.gate or SHIPPED)

    def _prior(self, query: Query) -> _Prior:
        evidence = query.batch.once(Witness).gather(query)
        verdict = judge(self._weights, evidence)
        memory = verdict.memory.sum(1) + TINY
        weight, favourite = memory / verdict.total, verdict.memory.argmax(1)[:, None]
        backers = evidence.holds[np.arange(len(weight)), favourite[:, 0]]
        situations = np.column_stack(
            [
                2 * weight,
                2 * (favourite == 0),
                pick(verdict.memory, favourite) / memory[:, None],
                np.exp(evidence.log_probs[:, 0]),
                2 * evidence.neighbours.distances[:, 0] / query.batch.datastore.spread,
                2 * (backers & evidence.neighbours.records["confirmed"]).any(1),
            ]
        )
        return _Prior(evidence, verdict, weight, situations.astype(np.float32))

    def correction(self, situations: Floats) -> Floats:
        """What to add to the log-odds of λ: one Newton step on the likelihood of the most similar feedback."""
        if not len(self.store):
            return np.zeros(len(situations), np.float32)
        distances, outcomes = self.store.search(situations, _SITUATIONS)
        likeness, expected = np.exp(-distances), outcomes["expected"]
        surprise = (likeness * (outcomes["label"] - expected)).sum(1)
        shift: Floats = surprise / ((likeness * expected * (1 - expected)).sum(1) + _PRIOR_STRENGTH)
        return shift.clip(-4, 4)

    def propose(self, query: Query) -> Proposal:
        prior = query.once(self._prior)
        evidence, model = prior.evidence, prior.verdict.model
        is_familiar = evidence.familiarity > _FAMILIAR
        memory = prior.verdict.memory * np.exp(self.correction(prior.situations) + _BOLDNESS * is_familiar)[:, None]
        total = Verdict(model, memory, prior.verdict.rest).total
        mixed, weight = model + memory + TINY, memory.sum(1) / total
        # A faint nudge only flips near-ties, after which a draft may wander off. There the model stands alone.
        lead = (mixed.max(1) - mixed[:, 0]) / total
        heard = (weight > _LEAST_WEIGHT) & (is_familiar | (lead == 0) | (lead > _LEAST_MARGIN))
        log_probs = np.where(heard[:, None], np.log(mixed / total[:, None]), evidence.log_probs)
        log_probs[~evidence.distinct | (~heard[:, None] & _ONLY_FROM_MEMORY)] = -np.inf
        return Proposal(
            evidence.candidates, log_probs, memory / mixed * heard[:, None], weight * heard, evidence.neighbours
        )

    def review(self, query: Query, target: Ints) -> Feedback | None:
        """The label is the neighbours' share in the probability of the confirmed token."""
        prior = query.once(self._prior)
        right = prior.evidence.candidates == target[:, None]
        memory, model = (prior.verdict.memory * right).sum(1), (prior.verdict.model * right).sum(1)
        labels, telling = memory / (memory + model + TINY), prior.weight > 0.03
        neighbours = prior.evidence.neighbours.records
        return Feedback.of(prior.situations[telling], neighbours[telling], labels[telling], prior.weight[telling])

    def describe(self) -> str:
        return f"gate:{self.settings.gate.name if self.settings.gate else 'shipped'}"
