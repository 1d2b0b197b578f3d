"""Putting paired tags and line breaks back around the words that they belong to."""

from dataclasses import dataclass, field

from engine.models.vocabulary import Span
from engine.text.alignment import Alignment
from engine.text.lexicon import WORD, is_content
from engine.text.plain import Mark
from engine.text.sentence import Sentence
from engine.text.spans import Kind

Edit = tuple[int, int, str]


@dataclass
class _Pair:
    """Either tag is None when it stands in another sentence."""

    opening: Mark | None = None
    closing: Mark | None = None
    inner: list[_Pair] = field(default_factory=list)


def _nest(tags: list[Mark]) -> list[_Pair]:
    stack = [_Pair()]
    for tag in tags:
        if tag.kind is Kind.OPENING:
            stack[-1].inner.append(pair := _Pair(tag))
            stack.append(pair)
        elif len(stack) > 1:
            stack.pop().closing = tag
        else:
            stack[0].inner = [_Pair(None, tag, stack[0].inner)]
    return stack[0].inner


@dataclass
class _Placer:
    sentence: Sentence
    text: str
    alignment: Alignment

    def place(self, pairs: list[_Pair], room: Span) -> list[Edit]:
        """Pairs stay inside `room` and never overlap, so that the result is well formed."""
        free, placed = [room], []
        for pair in sorted(pairs, key=lambda pair: bool(pair.opening and pair.closing)):
            start, end = self._find(pair, free)
            low, high = next(span for span in free if span[0] <= start <= end <= span[1])
            free.remove((low, high))
            free += [(low, start), (end, high)]
            opening, closing = (tag.text if tag else "" for tag in (pair.opening, pair.closing))
            edits = [(start, start, opening), *self.place(pair.inner, (start, end)), (end, end, closing)]
            placed.append(((start, end, pair.opening is not None, pair.closing is None), edits))
        return [edit for _, edits in sorted(placed, key=lambda each: each[0]) for edit in edits]

    def _find(self, pair: _Pair, free: list[Span]) -> Span:
        shown = self.sentence.shown
        first = self.sentence.shown_offset(pair.opening.offset) if pair.opening else 0
        last = self.sentence.shown_offset(pair.closing.offset) if pair.closing else len(shown)
        if first == 0 and last == len(shown):
            return max(free, key=lambda span: span[1] - span[0])
        if not pair.opening or not pair.closing:
            free = [max(free) if pair.opening else min(free)]
        found = self.alignment.counterpart((first, max(last, first + 1)), [span for span in free if span[0] < span[1]])
        if found is None:
            return free[0][1], free[0][1]
        low, high = next(span for span in free if span[0] <= found[0] and found[1] <= span[1])
        start, end = self._like_source(first, last, *self._without_lead_in(found, shown[first:last]), low, high)
        return start if pair.opening else low, end if pair.closing else high

    def _without_lead_in(self, found: Span, tagged: str) -> Span:
        """A preposition attends to the noun that it needs, but is no part of it: auf <b>Speichern</b>."""
        source, target = self.sentence.pair.bases
        words = [word for word in self.alignment.target if found[0] <= word[0] < found[1]]
        content = [start for start, end in words if is_content(self.text[start:end], target)]
        first = WORD.search(tagged)
        return (content[0], found[1]) if content and first and is_content(first[0], source) else found

    def _like_source(self, first: int, last: int, start: int, end: int, low: int, high: int) -> Span:
        """Whole words, adjusted: a tag inside a word goes inside it, and enclosed punctuation stays enclosed."""
        shown, text = self.sentence.shown, self.text
        if first == last:
            return start, start
        for word_start, word_end in self.alignment.source:
            if word_start <= first and last <= word_end and last - first < word_end - word_start:
                if last == word_end:
                    return max(end - (last - first), start), end
                start = min(start + first - word_start, end - 1)
                return start, min(start + last - first, end)
        if not shown[first].isalnum():
            while start > low and not text[start - 1].isalnum() and not text[start - 1].isspace():
                start -= 1
        if not shown[last - 1].isalnum():
            while end < high and not text[end].isalnum() and not text[end].isspace():
                end += 1
        return start, end


def place_marks(sentence: Sentence, marks: list[Mark], text: str, alignment: Alignment) -> list[Edit]:
    tags = [mark for mark in marks if mark.kind is not Kind.BLOCK]
    edits = _Placer(sentence, text, alignment).place(_nest(tags), (0, len(text)))
    spaces = [offset for offset, character in enumerate(text) if character == " "]
    for wrap in (mark for mark in marks if mark.kind is Kind.BLOCK):
        wanted = len(text) * sentence.shown_offset(wrap.offset) / len(sentence.shown)
        if spaces:
            spaces.remove(space := min(spaces, key=lambda offset: abs(offset - wanted)))
            edits.append((space, space + 1, wrap.text))
        else:
            edits.append((len(text), len(text), wrap.text))
    return edits
