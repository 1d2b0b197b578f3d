"""Learning terms from what the translator changed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from rapidfuzz.distance import Indel

from engine.arrays import Bools, Floats
from engine.encoding import Lesson
from engine.memory.passages import Passage, Standing
from engine.models.vocabulary import Span
from engine.terms.grammar import grammar, is_noun_phrase
from engine.terms.slips import is_slip
from engine.terms.termbase import Termbase, count_term
from engine.text.alignment import Alignment
from engine.text.lexicon import WORD, fold, is_content, stem

_MOST_WORDS = 4
_PHRASE = regex.compile(r"[\w '’-]+")
_JOINERS = (" ", "-", "'", "’")


def _root(word: str, language: str) -> str:
    return fold(stem(word, language))


@dataclass
class Correction:
    """A confirmed sentence beside what the machine had: a draft, or else which tokens it would have guessed."""

    lesson: Lesson
    attention: Floats
    draft: str | None
    guessed: Bools

    def __post_init__(self) -> None:
        self._shown, self._text = self.lesson.sentence.shown, self.lesson.text
        self._source_language, self._language = self.lesson.sentence.pair.bases
        self._words = list(WORD.finditer(self._text))
        self._content = [i for i, word in enumerate(self._words) if is_content(word[0], self._language)]
        self._drafted = WORD.findall(self.draft or "")

    def terms(self, termbase: Termbase) -> dict[str, str]:
        """Source to target. An empty target withdraws a learnt term that the translator did not use."""
        found = {
            each.term.source: ""
            for each in termbase.find(self._shown)
            if each.choices and each.term.entry_id and not termbase.uses(each, self._text)
        }
        if len(self._changed) > _MOST_WORDS + self._tolerated:
            return found
        for word in self._changed:
            if (phrases := self._phrases(word)) and self._is_term(*phrases):
                source, target = self._shown[slice(*phrases[0])], self._text[slice(*phrases[1])]
                known = termbase.all_for(source)
                for term in known:
                    found.pop(term.source, None)
                if not known or _root(known[0].target, self._language) != _root(target, self._language):
                    found[source] = target
        return found

    @property
    def _tolerated(self) -> int:
        """Other changed words. With more, the translator rewrote the sentence, and a new word proves nothing."""
        return 1 + (len(self._content) >= 4)

    @cached_property
    def _changed(self) -> list[int]:
        """The content words that are new, and not just inflections of drafted ones."""
        if self.draft is None:
            return [i for i in self._content if not self._was_foreseen(i)]
        drafted = {_root(word, self._language) for word in self._drafted}
        return [i for i in self._content if _root(self._words[i][0], self._language) not in drafted]

    @cached_property
    def _slips(self) -> set[int]:
        known = {*WORD.findall(self._shown.lower()), *map(str.lower, self._drafted)}
        novel = (i for i in self._content if self._words[i][0].lower() not in known)
        return {i for i in novel if is_slip(self._words[i][0], self._language, self._drafted)}

    def annotate(self, passage: Passage) -> Passage:
        """Mark slips, and tie chosen words to their source words. Keeping a word from the memory chooses it too."""
        for i in {*self._changed, *filter(self._is_adopted, self._content)}:
            if source_word := self._source_word(i):
                self.lesson.mark(passage, [(self._words[i].span(), Standing.LEXICAL)])
                self.lesson.anchor(passage, self._words[i].span(), source_word)
        return self.lesson.mark(passage, [(self._words[i].span(), Standing.SLIP) for i in self._slips])

    def _is_adopted(self, index: int) -> bool:
        return self._words[index][0] in self._drafted and not self._was_foreseen(index)

    def _source_word(self, index: int) -> Span | None:
        """The content word that it translates; None for digits or a function word."""
        if not self._alignment.source:
            return None
        span = self._alignment.source[int(self._alignment.links[index].argmax())]
        return span if is_content(self._shown[slice(*span)], self._source_language) else None

    def _was_foreseen(self, index: int) -> bool:
        word = self._words[index]
        end = min(word.start() + len(stem(word[0], self._language)), word.end())
        return bool(self.guessed[self.lesson.tokens_of((word.start(), end))].all())

    @cached_property
    def _alignment(self) -> Alignment:
        return Alignment.of(self.lesson.sentence, self._text, self.lesson.owners, self.attention)

    def _phrases(self, word: int) -> tuple[Span, Span] | None:
        """The source words that a target word translates, and all the target words that translate those."""
        alignment = self._alignment
        content = np.array([is_content(self._shown[slice(*span)], self._source_language) for span in alignment.source])
        if self._words[word][0].lower() in grammar(self._language).article_forms:
            return None
        if not content.any() or (links := alignment.links * content)[word].max() < 0.35:
            return None
        # A compound translates each source word that has no better translation: "solution for injection".
        is_claimed = np.array(self._content)[links[self._content].argmax(0)] == word
        sources = {int(links[word].argmax()), *np.flatnonzero(is_claimed & (links[word] > 0.1)).tolist()}
        first, last = self._run_around(word, links[:, min(sources) : max(sources) + 1].sum(1))
        # Each part of a hyphened word brings its own source: "USB-Stick" stands for "USB key", and not for any key.
        sources.update(int(links[i].argmax()) for i in self._content if first <= i <= last)
        theirs = alignment.target[first][0], alignment.target[last][1]
        if alignment.swallows_modifier(theirs, min(sources)) and content[min(sources) - 1]:
            sources.add(min(sources) - 1)
        low, high = min(sources), max(sources)
        ours = alignment.source[low][0], alignment.source[high][1]
        is_phrase = content[low : high + 1].sum() <= len(sources) and _PHRASE.fullmatch(self._shown, *ours)
        return (ours, theirs) if is_phrase and max(high - low, last - first) < _MOST_WORDS else None

    def _run_around(self, word: int, shares: Floats) -> list[int]:
        """The first and the last word of its phrase. `shares` tells how far each word has the same source."""
        rules, ends = grammar(self._language), [word] * 2
        for side, step in ((0, -1), (1, 1)):
            j = word
            while _are_joined(self._alignment.target, self._text, j, j + step):
                left, j = min(j, j + step), j + step
                is_hyphened, spelt = self._text[self._words[left].end()] == "-", self._words[j][0].lower()
                if is_hyphened or (j in self._content and spelt not in rules.article_forms and shares[j] > 0.6):
                    ends[side] = j
                elif spelt not in rules.linkers.split():
                    break
        return ends

    def _is_term(self, ours: Span, theirs: Span) -> bool:
        """A noun, well spelt, put in place of another in a sentence that otherwise largely stood."""
        inside = [i for i, word in enumerate(self._words) if theirs[0] <= word.start() < theirs[1]]
        words = [self._words[i][0] for i in inside]
        if len(set(self._changed) - set(inside)) > self._tolerated or any(map(str.isdigit, "".join(words))):
            return False
        if not is_noun_phrase(self._shown, ours, self._source_language):
            return False
        if not is_noun_phrase(self._text, theirs, self._language) or not self._replaces_a_noun(inside):
            return False
        return self._slips.isdisjoint(inside)

    def _replaces_a_noun(self, inside: list[int]) -> bool:
        """The draft had a word of its own at this place, which the target has not merely moved or compounded."""
        if self.draft is None:
            return True
        before, after = (
            [_root(word, self._language) for word in words] for words in (self._drafted, WORD.findall(self._text))
        )
        lost = [
            word
            for edit in Indel.opcodes(before, after)
            if edit.tag == "delete" and edit.dest_start - 3 <= inside[-1] and inside[0] <= edit.dest_start + 3
            for word in self._drafted[edit.src_start : edit.src_end]
            if is_content(word, self._language) and _root(word, self._language) not in after
        ]
        if grammar(self._language).capitalises_nouns:
            return any(word[0].isupper() for word in lost)
        # A word may also be added to the drafted noun: "joint" to "joint torique".
        return bool(lost) or any(
            count_term(self._words[i][0], self.draft, self._language) for i in inside if i in self._content
        )


def _are_joined(spans: list[Span], text: str, one: int, other: int) -> bool:
    first, second = sorted((one, other))
    return first >= 0 and second < len(spans) and text[spans[first][1] : spans[second][0]] in _JOINERS
