"""From segments to drafts: sentence by sentence, tried again where doubtful, with terms and tags in place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import regex

from engine.decoding.search import Prefix, follow, search
from engine.draft import Draft
from engine.encoding import force, lessons_of, like_lengths, sentences_of
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy
from engine.progress import Progress
from engine.terms.placement import Placer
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
_BATCH_TOKENS = 1200
_CAREFUL_BEAM = 4


@dataclass
class _Outcome:
    """A sentence's translation, in one piece or several."""

    attempts: list[Attempt]
    doubts: list[Doubt] = field(init=False)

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

    def draft(self, sources: Sequence[str], progress: Progress) -> list[Draft]:
        segments = [Plain.of(source) for source in sources]
        grouped = [self._sentences(segment) for segment in segments]
        sentences = [sentence for group in grouped for sentence in group]
        outcomes: dict[int, _Outcome] = {}
        for batch in like_lengths([len(each.source.tokens) for each in sentences], _BATCH_TOKENS // self.beam):
            for i, attempt in zip(batch, self._attempts([sentences[i] for i in batch]), strict=True):
                outcomes[i] = self._settle(attempt)
            progress("Drafting sentences", len(outcomes), len(sentences))
        in_order = (outcomes.pop(i) for i in range(len(sentences)))
        return [
            self._assemble(segment, [next(in_order) for _ in group])
            for segment, group in zip(segments, grouped, strict=True)
        ]

    def complete(self, source: str, prefix: str) -> Draft:
        """A draft that begins with exactly `prefix`, which may end in the middle of a word."""
        segment = Plain.of(source)
        typed = Typed(prefix, segment, self._sentences(segment), self.pair)
        if typed.sentence is None:
            return Draft(typed.text)
        words, unspelt = typed.beginning
        tokens = tuple(self.model.vocabulary.write(words))[: self.model.spec.max_tokens - 2]
        (found,) = search(self._batch([typed.sentence]), self.policy, self.beam, Prefix(tokens, unspelt))
        first = _Outcome([Attempt(typed.sentence, found, typed=len(words + unspelt) + bool(words))])
        later = [self._settle(attempt) for sentence in typed.later for attempt in self._attempts([sentence])]
        return self._assemble(segment, [first, *later], typed)

    def predicts(self, source: str, target: str) -> list[bool]:
        """A word is predicted if each of its tokens is the policy's first choice, and no more letters would follow."""
        lessons, vocabulary, verdicts = lessons_of(self.model, self.pair, source, target), self.model.vocabulary, []
        for lesson in lessons:
            best = self.policy.answer(lesson.query(self.model, self.datastore, *force(self.model, [lesson]))).best
            for word in regex.finditer(r"[^ ]+", lesson.text):
                tokens = lesson.tokens_of(word.span())
                runs_on = word[0][-1].isalnum() and not vocabulary.opens_word(best[tokens.stop])
                verdicts.append(bool((best[tokens] == lesson.target[tokens]).all() and not runs_on))
        return verdicts if lessons else [source == target] * len(target.split())

    def _sentences(self, segment: Plain) -> list[Sentence]:
        most = min(_LONG, self.model.spec.max_tokens // 2)
        found = (part for sentence in sentences_of(self.model, self.pair, segment) for part in fitted(sentence, most))
        return [sentence for sentence in found if sentence.source.words.any()]

    def _batch(self, sentences: Sequence[Sentence]) -> Batch:
        return Batch(self.model, self.datastore, [sentence.source for sentence in sentences])

    def _attempts(self, sentences: Sequence[Sentence], beam: int = 1) -> list[Attempt]:
        found = search(self._batch(sentences), self.policy, max(beam, self.beam))
        return [Attempt(*each) for each in zip(sentences, found, strict=True)]

    def _other_ways(self, first: Attempt, seen: set[Doubt]) -> Iterator[list[Attempt]]:
        sentence, tokens = first.sentence, first.hypothesis.tokens
        is_lacking = bool(seen & {Doubt.INCOMPLETE, Doubt.NUMBER, Doubt.CODE})
        if is_lacking and first.stopped_early:
            (longer,) = search(self._batch([sentence]), self.policy, self.beam, Prefix(tokens[:-1], " "))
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
        for attempts in self._other_ways(attempt, set(best.doubts)) if best.doubts else ():
            best = min(best, _Outcome(attempts), key=lambda outcome: outcome.gravity)
            if not best.doubts:
                break
        return best

    def _with_terms(self, attempt: Attempt, placed: list[str]) -> Attempt:
        sentence, vocabulary, wanted = attempt.sentence, self.model.vocabulary, Counter[str]()
        for occurrence in self.termbase.find(sentence.shown):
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
                    sentence, follow(self._batch([sentence]), self.policy, tokens), typed and typed + 1, edited=True
                )
                placed.append(placement.words)
        return attempt

    def _assemble(self, segment: Plain, outcomes: list[_Outcome], typed: Typed | None = None) -> Draft:
        placed: list[str] = []
        attempts = [attempt for outcome in outcomes for attempt in outcome.attempts]
        if self.termbase:
            attempts = [self._with_terms(attempt, placed) for attempt in attempts]
        seen = [doubt.value for outcome in outcomes for doubt in outcome.doubts]
        return Draft.of(assemble(segment, attempts, typed), self.model.vocabulary, seen, placed)
