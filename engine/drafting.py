"""From segments to drafts: sentence by sentence, tried again where doubtful, with terms and tags in place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engine.decoding.retries import Retry, Way, other_ways
from engine.decoding.search import Prefix, search
from engine.draft import Draft
from engine.encoding import sentences_of
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.memory.view import OWN_SUBJECT
from engine.models.batching import in_streams, like_lengths
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy, Settings
from engine.progress import Progress
from engine.terms.steering import Steering
from engine.terms.termbase import Termbase
from engine.text.assembly import assemble
from engine.text.attempt import Attempt
from engine.text.doubts import GRAVITY, Doubt, doubts
from engine.text.pairing import fitted
from engine.text.plain import Plain
from engine.text.sentence import Sentence
from engine.text.typed import Typed
from engine.text.typography import Typography, has_marks

_LONG = 160
"""Tokens. Models that were trained on single sentences drop clauses of longer ones."""
_BATCH_TOKENS, _MOST_ROWS = 1500, 48
_MANY = 20
"""Rows from which a batch for each core is quicker than one for all."""
_LATEST = 4000
"""Tokens of the memory, from which its typography is read."""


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
            return list(map(drafter._steer, drafter._settle(drafter._attempts([sentences[i] for i in batch]))))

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
        later = [outcome for sentence in typed.later for outcome in self._settle(self._attempts([sentence]))]
        return self._assemble(segment, list(map(self._steer, [first, *later])), typed)

    def sentences(self, segment: Plain) -> list[Sentence]:
        most = min(self.model.vocabulary.cutoff or _LONG, self.model.spec.max_tokens // 2)
        found = (part for sentence in sentences_of(self.model, self.pair, segment) for part in fitted(sentence, most))
        return [sentence for sentence in found if sentence.source.words.any()]

    def batch(self, sentences: Sequence[Sentence]) -> Batch:
        return self.policy.batch(self.model, self.datastore, [sentence.source for sentence in sentences])

    def _attempts(self, sentences: Sequence[Sentence], beam: int = 1, prefix: Prefix = Prefix()) -> list[Attempt]:
        found = search(self.batch(sentences), self.policy, max(beam, self.beam), prefix)
        return [Attempt(*each) for each in zip(sentences, found, strict=True)]

    def _tried(self, ways: Sequence[Way]) -> list[list[Attempt]]:
        """Ways of one kind. Together they take little longer than the longest would alone."""
        if ways[0].prefix != Prefix():  # a search takes one prefix
            return [self._attempts(way.sentences, way.beam, way.prefix) for way in ways]
        attempts = iter(self._attempts([sentence for way in ways for sentence in way.sentences], ways[0].beam))
        return [[next(attempts) for _ in way.sentences] for way in ways]

    def _settle(self, attempts: Sequence[Attempt]) -> list[_Outcome]:
        """For each, the first way without doubts, or else the least doubtful."""
        best = [_Outcome([attempt]) for attempt in attempts]
        groups = defaultdict[tuple[Retry, bool], dict[int, Way]](dict)
        for i, attempt in enumerate(attempts):
            for retry, way in other_ways(attempt, set(best[i].doubts)).items():
                groups[retry, any(choice.overrules_model for choice in attempt.hypothesis.choices)][i] = way
        for (_, is_adapted), group in sorted(groups.items()):
            # A memory that left the first try alone stays out of the rest, or it would change text it does not know.
            drafter = self if is_adapted else replace(self, policy=Policy(self.policy.settings))
            if ways := {i: way for i, way in group.items() if best[i].doubts}:
                for i, tried in zip(ways, drafter._tried(list(ways.values())), strict=True):
                    best[i] = min(best[i], _Outcome(tried), key=lambda outcome: outcome.gravity)
        return best

    def _steer(self, outcome: _Outcome) -> _Outcome:
        """Bring it into line with the translator's terms and typography."""
        if self.termbase:
            steering = Steering(self.model, self.policy, self.datastore, self.termbase, self.beam, outcome.terms)
            outcome.attempts = list(map(steering.with_terms, outcome.attempts))
        for attempt in outcome.attempts if self.policy.uses_text else ():
            self._typeset(attempt)
        return outcome

    def _typeset(self, attempt: Attempt) -> None:
        """Quotation marks differ between kinds of text. They are set around codes, and on the memory's own subject."""
        if not has_marks(attempt.rendering.text):
            return
        if not (typography := self.datastore.notes.get("typography")):
            latest = self.datastore.index.records["token"][-_LATEST:].tolist()
            typography = self.datastore.notes["typography"] = Typography.of(self.model.vocabulary.text(latest))
        typography.set_apostrophes(attempt.rendering)
        if attempt.sentence.required or self.batch([attempt.sentence]).views[0].familiarity >= OWN_SUBJECT:
            typography.set_quotes(attempt.rendering)

    def _assemble(self, segment: Plain, outcomes: list[_Outcome], typed: Typed | None = None) -> Draft:
        attempts = [attempt for outcome in outcomes for attempt in outcome.attempts]
        seen = [doubt.value for outcome in outcomes for doubt in outcome.doubts]
        terms = [term for outcome in outcomes for term in outcome.terms]
        return Draft.of(assemble(segment, attempts, typed), self.model.vocabulary, seen, terms)
