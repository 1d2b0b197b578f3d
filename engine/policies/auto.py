"""The default policy: the gate is the prior, and the policy store corrects its λ from this translator's feedback."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, pick
from engine.memory.policy_store import Feedback
from engine.policies.base import TINY, Policy, Proposal, Query, Settings
from engine.policies.evidence import CANDIDATES, FROM_MODEL, Witness
from engine.policies.gate import SHIPPED, judge, read_weights
from engine.policies.numerals import with_bare_numbers
from engine.policies.restraint import Prior, is_heard

_SITUATIONS = 48
_PRIOR_STRENGTH = 2.0
_BOLDNESS = 0.5
"""Added to the log-odds of λ. A token from the memory leads on to more, which the gate's next-token loss cannot see."""
_ONLY_FROM_MEMORY = np.arange(CANDIDATES) >= FROM_MODEL


class Auto(Policy):
    uses_datastore = True
    uses_text = True
    store_width = 6

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.weights = read_weights(settings.gate or SHIPPED)

    def _prior(self, query: Query) -> Prior:
        evidence = query.batch.once(Witness).gather(query)
        verdict = judge(self.weights, evidence)
        memory = verdict.memory.sum(1) + TINY
        weight, favourite = memory / verdict.total, verdict.memory.argmax(1)[:, None]
        backers = evidence.holds[np.arange(len(weight)), favourite[:, 0]]
        situations = np.column_stack(
            [
                2 * weight,
                2 * (favourite == 0),
                pick(verdict.memory, favourite) / memory[:, None],
                np.exp(evidence.log_probs[:, 0]),
                2 * evidence.neighbours.distances[:, 0] / query.spreads,
                2 * (backers & evidence.neighbours.records["confirmed"]).any(1),
            ]
        )
        return Prior(evidence, verdict, weight, situations.astype(np.float32))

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
        evidence, verdict = prior.evidence, prior.verdict
        shift = self.correction(prior.situations) + _BOLDNESS * prior.is_familiar
        memory = verdict.memory * np.exp(shift)[:, None]
        total = replace(verdict, memory=memory).total
        mixed, weight = verdict.model + memory + TINY, memory.sum(1) / total
        heard = is_heard(query, prior, mixed / total[:, None], weight)[:, None]
        log_probs = np.where(heard, np.log(mixed / total[:, None]), evidence.log_probs)
        log_probs[~evidence.distinct | (~heard & _ONLY_FROM_MEMORY)] = -np.inf
        tokens = with_bare_numbers(query, prior)
        return Proposal(tokens, log_probs, memory / mixed * heard, weight * heard[:, 0], evidence.neighbours)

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
