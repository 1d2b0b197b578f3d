"""Bringing a draft into line with the terms: each in its place, and no forbidden one."""

from collections import Counter
from dataclasses import dataclass, field, replace

from engine.decoding.search import Prefix, follow, search
from engine.memory.datastore import Datastore
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy
from engine.terms.grammar import is_in_name
from engine.terms.placement import Placer
from engine.terms.termbase import Occurrence, Termbase
from engine.text.attempt import Attempt
from engine.text.lexicon import per_million
from engine.text.sentence import Sentence

_DETOURS = 5
_EVERYDAY = 30
"""Per million words."""


@dataclass
class Steering:
    model: Model
    policy: Policy
    datastore: Datastore
    termbase: Termbase
    beam: int
    placed: list[str] = field(default_factory=list)

    def _batch(self, sentence: Sentence) -> Batch:
        return self.policy.batch(self.model, self.datastore, [sentence.source])

    def _is_out_of_place(self, sentence: Sentence, occurrence: Occurrence) -> bool:
        """A learnt term stays out of names. An everyday word has other senses in text on another subject."""
        source = occurrence.term.source
        if source.islower() and is_in_name(sentence.shown, occurrence.span):
            return True
        is_everyday = per_million(source, sentence.pair.bases[0]) > _EVERYDAY
        return is_everyday and self._batch(sentence).views[0].is_foreign

    def with_terms(self, attempt: Attempt) -> Attempt:
        sentence, vocabulary, wanted = attempt.sentence, self.model.vocabulary, Counter[str]()
        for occurrence in self.termbase.find(sentence.shown):
            if not occurrence.choices or (occurrence.term.entry_id and self._is_out_of_place(sentence, occurrence)):
                continue
            wanted[occurrence.term.target] += 1
            placer = Placer(self.model, attempt, occurrence)
            is_there = self.termbase.uses(occurrence, attempt.rendering.text) >= wanted[occurrence.term.target]
            placement = placer.agree() if is_there else placer.place()
            if not placement or not placement.before.startswith(attempt.rendering.text[: attempt.rendering.typed]):
                continue
            tokens = (*vocabulary.write(placement.text), vocabulary.end)
            if len(tokens) < self.model.spec.max_tokens:
                typed = attempt.rendering.typed
                attempt = Attempt(
                    sentence, follow(self._batch(sentence), self.policy, tokens), typed and typed + 1, edited=True
                )
                self.placed.append(placement.words)
        return self._without_forbidden(attempt)

    def _without_forbidden(self, attempt: Attempt) -> Attempt:
        """Where no term took a forbidden word's place, the draft goes on from there with the next best word."""
        sentence, barred = attempt.sentence, dict[tuple[int, ...], frozenset[int]]()
        occurrences = [each for each in self.termbase.find(sentence.shown) if each.forbidden]
        for _ in range(_DETOURS if occurrences else 0):
            rendering, choices = attempt.rendering, attempt.hypothesis.choices
            found = (span[0] for each in occurrences for span in self.termbase.forbidden_in(each, rendering.text))
            if (start := min((each for each in found if each >= rendering.typed), default=None)) is None:
                break
            at = next((i for i, choice in enumerate(choices) if choice is rendering.owners[start]), 0)
            before = attempt.hypothesis.tokens[:at]
            barred[before] = barred.get(before, frozenset()) | {choices[at].token}
            (other,) = search(self._batch(sentence), self.policy, self.beam, Prefix(before, barred=barred[before]))
            attempt = replace(attempt, hypothesis=other)
        return attempt
