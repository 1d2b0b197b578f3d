"""From segments to drafts: sentence by sentence, tried again where doubtful, with terms and tags in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from engine.decoding.search import Prefix, search
from engine.draft import Draft
from engine.encoding import sentences_of
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.models.batching import in_streams, like_lengths
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy, Settings
from engine.progress import Progress
from engine.terms.steering import Steering
from engine.terms.termbase import Termbase
from engine.text.assembly import assemble
from engine.text.attempt import Attempt
from engine.text.doubts import GRAVITY, Doubt, doubts
from engine.text.pairing import fitted, halves
from engine.text.plain import Plain
from engine.text.sentence import Sentence
from engine.text.typed import Typed

_LONG = 160
"""Tokens. Models that were trained on single sentences drop clauses of longer ones."""
_BATCH_TOKENS, _MOST_ROWS = 1500, 48
_MANY = 20
"""Rows from which a batch for each core is quicker than one for all."""
_CAREFUL_BEAM = 4


@dataclass
class _Outcome:
    """A sentence's translation, in one piece or several."""

    attempts: list[Attempt]
    doubts: list[Doubt] = field(init=False)
    terms: list[str] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        self.doubts = [doubt for attempt in self.attempts for doubt in doubts(attempt)]

    @property
    def gravity(self) -> int:
        return sum(GRAVITY[doubt] for doubt in self.doubts)


@dataclass(frozen=True)
class Drafter:
    model: Model
    pair: LanguagePair
    policy: Policy
    datastore: Datastore
    termbase: Termbase
    beam: int

    @classmethod
    def unadapted(cls, model: Model, pair: LanguagePair, beam: int = 1) -> Drafter:
        return cls(model, pair, Policy(Settings()), Datastore(1), Termbase(pair, []), beam)

    def draft(self, sources: Sequence[str], progress: Progress) -> list[Draft]:
        segments = [Plain.of(source) for source in sources]
        grouped = [self.sentences(segment) for segment in segments]
        sentences = [sentence for group in grouped for sentence in group]
        model, streams = self.model.for_work(len(sentences) * self.beam >= _MANY)
        drafter, outcomes = replace(self, model=model), dict[int, _Outcome]()
        rows = min(_MOST_ROWS // self.beam, max(-(-len(sentences) // streams), 1))
        batches = like_lengths([len(each.source.tokens) for each in sentences], _BATCH_TOKENS // self.beam, rows)

        def work(batch: list[int]) -> list[_Outcome]:
            return [drafter._steer(drafter._settle(each)) for each in drafter._attempts([sentences[i] for i in batch])]

        for i, outcome in in_streams(work, list(batches), streams):
            outcomes[i] = outcome
            progress("Drafting sentences", len(outcomes), len(sentences))
        in_order = (outcomes.pop(i) for i in range(len(sentences)))
        return [
            self._assemble(segment, [next(in_order) for _ in group])
            for segment, group in zip(segments, grouped, strict=True)
        ]

    def complete(self, source: str, prefix: str, earlier: tuple[int, ...] = ()) -> Draft:
        """A draft that begins with exactly `prefix`, which may end in the middle of a word.

        The tokens of an `earlier` draft of the source make it quicker, since they serve as guesses.
        """
        segment = Plain.of(source)
        typed = Typed(prefix, segment, self.sentences(segment), self.pair)
        if typed.sentence is None:
            return Draft(typed.text)
        words, unspelt = typed.beginning
        tokens = tuple(self.model.vocabulary.write(words))[: self.model.spec.max_tokens - 2]
        (found,) = search(
            self.batch([typed.sentence]), self.policy, self.beam, Prefix(tokens, unspelt, earlier=earlier)
        )
        first = _Outcome([Attempt(typed.sentence, found, typed=len(words + unspelt) + bool(words))])
        later = [self._settle(attempt) for sentence in typed.later for attempt in self._attempts([sentence])]
        return self._assemble(segment, list(map(self._steer, [first, *later])), typed)

    def sentences(self, segment: Plain) -> list[Sentence]:
        most = min(_LONG, self.model.spec.max_tokens // 2)
        found = (part for sentence in sentences_of(self.model, self.pair, segment) for part in fitted(sentence, most))
        return [sentence for sentence in found if sentence.source.words.any()]

    def batch(self, sentences: Sequence[Sentence]) -> Batch:
        return self.policy.batch(self.model, self.datastore, [sentence.source for sentence in sentences])

    def _attempts(self, sentences: Sequence[Sentence], beam: int = 1) -> list[Attempt]:
        found = search(self.batch(sentences), self.policy, max(beam, self.beam))
        return [Attempt(*each) for each in zip(sentences, found, strict=True)]

    def _other_ways(self, first: Attempt, seen: set[Doubt]) -> Iterator[list[Attempt]]:
        sentence, tokens = first.sentence, first.hypothesis.tokens
        is_lacking = bool(seen & {Doubt.INCOMPLETE, Doubt.NUMBER, Doubt.CODE})
        if is_lacking and first.stopped_early:
            (longer,) = search(self.batch([sentence]), self.policy, self.beam, Prefix(tokens[:-1], " "))
            yield [Attempt(sentence, longer)]
        if Doubt.CODE in seen or (Doubt.UNTRANSLATED in seen and sentence.required):
            sentence = replace(sentence, cautious=True)
            yield self._attempts([sentence])
        if seen & {Doubt.UNRELATED, Doubt.UNTRANSLATED}:
            sentence = replace(sentence, quoted=True)
        if seen != {Doubt.CHARACTER}:
            yield self._attempts([sentence], _CAREFUL_BEAM)
        if is_lacking and len(parts := halves(sentence)) > 1:
            yield self._attempts(parts)

    def _settle(self, attempt: Attempt) -> _Outcome:
        """The first way without doubts, or else the least doubtful."""
        best = _Outcome([attempt])
        # A memory that left the first try alone stays out of the others, or it would change text that it does not know.
        is_adapted = any(choice.overrules_model for choice in attempt.hypothesis.choices)
        drafter = self if is_adapted or not best.doubts else replace(self, policy=Policy(self.policy.settings))
        for attempts in drafter._other_ways(attempt, set(best.doubts)) if best.doubts else ():
            best = min(best, _Outcome(attempts), key=lambda outcome: outcome.gravity)
            if not best.doubts:
                break
        return best

    def _steer(self, outcome: _Outcome) -> _Outcome:
        if self.termbase:
            steering = Steering(self.model, self.policy, self.datastore, self.termbase, self.beam, outcome.terms)
            outcome.attempts = list(map(steering.with_terms, outcome.attempts))
        return outcome

    def _assemble(self, segment: Plain, outcomes: list[_Outcome], typed: Typed | None = None) -> Draft:
        attempts = [attempt for outcome in outcomes for attempt in outcome.attempts]
        seen = [doubt.value for outcome in outcomes for doubt in outcome.doubts]
        terms = [term for outcome in outcomes for term in outcome.terms]
        return Draft.of(assemble(segment, attempts, typed), self.model.vocabulary, seen, terms)
