"""Learning terms from what the translator changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats
from engine.encoding import Lesson
from engine.models.vocabulary import Span
from engine.terms.grammar import is_noun_phrase
from engine.terms.slips import is_slip
from engine.terms.termbase import Termbase, count_term
from engine.text.alignment import Alignment
from engine.text.lexicon import WORD, fold, is_content, stem

_MOST_WORDS = 4
_LEAST_KEPT = 0.5
"""Of a sentence's other content words. Below that the translator rewrote it, and a new word proves nothing."""


@dataclass
class Correction:
    """A confirmed sentence beside what the machine had: a draft, or else which tokens it would have guessed."""

    lesson: Lesson
    attention: Floats
    draft: str | None
    guessed: Bools

    @cached_property
    def _words(self) -> list[tuple[Span, str]]:
        return [(word.span(), word[0]) for word in WORD.finditer(self.lesson.text)]

    @cached_property
    def _changed(self) -> list[bool]:
        """For each word: whether it is new, and not just an inflection of a drafted one."""
        language = self.lesson.sentence.pair.bases[1]
        if self.draft is None:
            return [self._was_unforeseen(span, language) for span, _ in self._words]
        drafted = {fold(stem(word, language)) for word in WORD.findall(self.draft)}
        return [fold(stem(word, language)) not in drafted for _, word in self._words]

    def _was_unforeseen(self, span: Span, language: str) -> bool:
        root = len(stem(self.lesson.text[slice(*span)], language))
        return not self.guessed[self.lesson.tokens_of((span[0], min(span[0] + root, span[1])))].all()

    @cached_property
    def _alignment(self) -> Alignment:
        return Alignment.of(self.lesson.sentence, self.lesson.text, self.lesson.owners, self.attention)

    def terms(self, termbase: Termbase) -> dict[str, str]:
        """Source to target. An empty target withdraws a learnt term that the translator did not use."""
        sentence, text = self.lesson.sentence, self.lesson.text
        language = sentence.pair.bases[1]
        found = {
            each.term.source: ""
            for each in termbase.find(sentence.shown)
            if each.term.entry_id and not termbase.uses(each, text)
        }
        content = [i for i, (_, word) in enumerate(self._words) if is_content(word, language)]
        changed = [i for i in content if self._changed[i]]
        for i in changed if len(changed) <= _MOST_WORDS + (1 - _LEAST_KEPT) * len(content) else []:
            if (phrases := self._phrases(i)) and self._is_term(*phrases, content):
                source, target = sentence.shown[slice(*phrases[0])], text[slice(*phrases[1])]
                known = termbase.all_for(source)
                found = {each: value for each, value in found.items() if all(each != term.source for term in known)}
                if (
                    not known
                    or not count_term(known[0].target or "\0", target, language)
                    or len(target) > len(known[0].target) + 3
                ):
                    found[source] = target
        return found

    def _phrases(self, word: int) -> tuple[Span, Span] | None:
        """The source words that a target word translates, and all the target words that translate those."""
        alignment, sentence = self._alignment, self.lesson.sentence
        source_language, language = sentence.pair.bases
        content = np.array([is_content(sentence.shown[slice(*span)], source_language) for span in alignment.source])
        if not content.any():
            return None
        links = alignment.links * content
        best = links.argmax(1)
        if links[word, best[word]] < 0.25:
            return None
        is_word = np.array([is_content(text, language) for _, text in self._words])

        def adjacent(spans: list[Span], text: str, i: int, j: int) -> bool:
            return 0 <= j < len(spans) and text[spans[min(i, j)][1] : spans[max(i, j)][0]] in (" ", "-", "'", "’")

        ours, theirs = [int(best[word])] * 2, [word] * 2
        for side, step in ((0, -1), (1, 1)):
            # A compound: the source word next door has no other translation than this word.
            while adjacent(alignment.source, sentence.shown, ours[side], j := ours[side] + step):
                if links[word, j] < 0.12 or (links[:, j] * is_word).argmax() != word:
                    break
                ours[side] = j
        for side, step in ((0, -1), (1, 1)):
            j = theirs[side]
            while (
                adjacent(alignment.target, self.lesson.text, j, j + step) and abs((j := j + step) - theirs[side]) <= 3
            ):
                if is_word[j] or self.lesson.text[alignment.target[j][1 if step < 0 else 0] - (step > 0) :][:1] == "-":
                    if links[j, ours[0] : ours[1] + 1].sum() < 0.5:
                        break
                    theirs[side] = j
        if max(ours[1] - ours[0], theirs[1] - theirs[0]) >= _MOST_WORDS:
            return None
        return (
            (alignment.source[ours[0]][0], alignment.source[ours[1]][1]),
            (alignment.target[theirs[0]][0], alignment.target[theirs[1]][1]),
        )

    def _is_term(self, ours: Span, theirs: Span, content: list[int]) -> bool:
        """A noun, well spelt, put in place of other words in a sentence that otherwise largely stood."""
        sentence, text = self.lesson.sentence, self.lesson.text
        source_language, language = sentence.pair.bases
        others = [self._changed[i] for i in content if not theirs[0] <= self._words[i][0][0] < theirs[1]]
        if sum(others) > max((1 - _LEAST_KEPT) * len(others), 1):
            return False
        is_ours_noun = is_noun_phrase(sentence.shown, ours, source_language)
        if language == "de" and WORD.search(text, 0, theirs[0]):
            is_noun = is_noun_phrase(text, theirs, language) and text[theirs[0]].isupper()
        else:
            is_noun = is_ours_noun or is_noun_phrase(text, theirs, language)
        drafted, words = WORD.findall(self.draft or ""), WORD.findall(text[slice(*theirs)])
        if not is_noun or any(character.isdigit() for word in words for character in word):
            return False
        own = set(WORD.findall(sentence.shown.lower()))
        return not any(word.lower() not in own and is_slip(word, language, drafted) for word in words)
