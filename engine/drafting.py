"""From segments to drafts: sentence by sentence, tried again where doubtful, with terms and tags in place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import regex

from engine.decoding.search import Prefix, follow, search
from engine.draft import Draft
from engine.encoding import force, lessons_of, like_lengths, sentences_of
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.models.runtime import Model
from engine.policies.base import Batch, Policy, Settings
from engine.progress import Progress
from engine.terms.grammar import is_in_name
from engine.terms.placement import Placer
from engine.terms.termbase import Occurrence, Termbase
from engine.text.alignment import Alignment
from engine.text.assembly import assemble
from engine.text.attempt import Attempt
from engine.text.doubts import GRAVITY, Doubt, doubts
from engine.text.lexicon import per_million
from engine.text.pairing import fitted, halves
from engine.text.plain import Plain
from engine.text.sentence import Sentence
from engine.text.typed import Typed

_LONG = 160
"""Tokens. Models that were trained on single sentences drop clauses of longer ones."""
_BATCH_TOKENS = 1200
_CAREFUL_BEAM = 4
_DETOURS = 5
_FIRST_WORD = regex.compile(r"\w+(?:[-'’]\w+)*")
_EVERYDAY = 30
"""Per million words."""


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

    @classmethod
    def unadapted(cls, model: Model, pair: LanguagePair, beam: int = 1) -> "Drafter":
        return cls(model, pair, Policy(Settings()), Datastore(1), Termbase(pair, []), beam)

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

    def impose(self, source: str, target: str) -> Draft:
        """A given translation as if it had been drafted: with its evidence, and the source's tags in place."""
        attempts = [
            Attempt(each.sentence, follow(self._batch([each.sentence]), self.policy, tuple(each.target.tolist())))
            for each in lessons_of(self.model, self.pair, source, target)
            if len(each.target) < self.model.spec.max_tokens
        ]
        return Draft.of(assemble(Plain.of(source), attempts, None), self.model.vocabulary, [], [])

    def alternatives(self, source: str, prefix: str, count: int) -> list[tuple[str, str]]:
        """Different words that may follow `prefix`, likeliest first, each with the rest of its sentence."""
        segment, vocabulary = Plain.of(source), self.model.vocabulary
        typed, found = Typed(prefix, segment, self._sentences(segment), self.pair), dict[str, str]()
        if typed.sentence is None or typed.text != prefix:
            return []
        written = "".join(typed.beginning).strip()
        tokens, barred = tuple(vocabulary.write(written))[: self.model.spec.max_tokens - 2], {vocabulary.end}
        for _ in range(count):
            (best,) = search(self._batch([typed.sentence]), self.policy, 1, Prefix(tokens, barred=frozenset(barred)))
            barred |= set(best.tokens[len(tokens) : len(tokens) + 1])
            attempt = Attempt(typed.sentence, best, typed=len(written) + bool(written))
            text = self._assemble(segment, [_Outcome([attempt])], typed, with_terms=False).text[len(prefix) :]
            is_apart = text[:1] == " " or not prefix[-1:].isspace()
            if (is_apart or not written) and (word := _FIRST_WORD.match(text.lstrip())):
                found.setdefault(word[0], "" if typed.later else text.lstrip()[word.end() :])
        return list(found.items())

    def source_of(self, source: str, target: str, words: str) -> str:
        """The words of a source that these words of its target translate."""
        for lesson in lessons_of(self.model, self.pair, source, target):
            if (start := lesson.text.find(words)) >= 0:
                attention, shown = force(self.model, [lesson])[0].attention, lesson.sentence.shown
                alignment = Alignment.of(lesson.sentence, lesson.text, lesson.owners, attention)
                inside = [first < start + len(words) and start < last for first, last in alignment.target]
                if any(inside):
                    linked = alignment.links[inside].max(0)
                    first, *others = np.flatnonzero(linked >= 0.5 * linked.max()).tolist()
                    return shown[alignment.source[first][0] : alignment.source[max([first, *others])][1]]
        return ""

    def predicts(self, source: str, target: str) -> list[bool]:
        """A word is predicted if each of its tokens is the policy's first choice, and no more letters would follow."""
        lessons, vocabulary, verdicts = lessons_of(self.model, self.pair, source, target), self.model.vocabulary, []
        for lesson in lessons:
            best = self.policy.answer(lesson.query(self.model, self.datastore, *force(self.model, [lesson]))).best
            for word in regex.finditer(r"[^ ]+", lesson.text):
                tokens = lesson.tokens_of(word.span())
                runs_on = word[0][-1].isalnum() and not vocabulary.opens_word(best[tokens.stop], best[tokens][-1])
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
        # A memory that left the first try alone stays out of the others, or it would change text that it does not know.
        is_adapted = any(choice.overrules_model for choice in attempt.hypothesis.choices)
        drafter = self if is_adapted or not best.doubts else replace(self, policy=Policy(self.policy.settings))
        for attempts in drafter._other_ways(attempt, set(best.doubts)) if best.doubts else ():
            best = min(best, _Outcome(attempts), key=lambda outcome: outcome.gravity)
            if not best.doubts:
                break
        return best

    def _is_out_of_place(self, sentence: Sentence, occurrence: Occurrence) -> bool:
        """A learnt term stays out of names. An everyday word has other senses in text on another subject."""
        source = occurrence.term.source
        if source.islower() and is_in_name(sentence.shown, occurrence.span):
            return True
        is_everyday = per_million(source, self.pair.bases[0]) > _EVERYDAY
        return is_everyday and self.datastore.is_foreign(sentence.source.text_tokens)

    def _with_terms(self, attempt: Attempt, placed: list[str]) -> Attempt:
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
                    sentence, follow(self._batch([sentence]), self.policy, tokens), typed and typed + 1, edited=True
                )
                placed.append(placement.words)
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
            (other,) = search(self._batch([sentence]), self.policy, self.beam, Prefix(before, barred=barred[before]))
            attempt = replace(attempt, hypothesis=other)
        return attempt

    def _assemble(
        self, segment: Plain, outcomes: list[_Outcome], typed: Typed | None = None, with_terms: bool = True
    ) -> Draft:
        placed: list[str] = []
        attempts = [attempt for outcome in outcomes for attempt in outcome.attempts]
        if self.termbase and with_terms:
            attempts = [self._with_terms(attempt, placed) for attempt in attempts]
        seen = [doubt.value for outcome in outcomes for doubt in outcome.doubts]
        return Draft.of(assemble(segment, attempts, typed), self.model.vocabulary, seen, placed)
