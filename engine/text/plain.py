"""A segment with its markup taken out, and its division into sentences."""

from dataclasses import dataclass, field
from itertools import pairwise

import regex
import sentencex

from engine.models.vocabulary import Span
from engine.text.spans import CUE, Kind, Protected, find_protected

OBJECT = "\ufffc"
_WRAPPED = regex.compile(rf"(?<=[\w,]) ?\r?\n(?=\p{{Ll}})| ?{CUE} ?")
_GAP = regex.compile(r"\s*[\n\r\t\u2028\u2029]\s*|\s{3,}")
INLINE_CODE = regex.compile(r"<\d+/>")
_LETTER = regex.compile(r"\p{L}")


@dataclass(frozen=True)
class Mark:
    """A paired tag, or a line break inside a sentence: the model never sees it, and alignment puts it back."""

    offset: int
    text: str
    kind: Kind


@dataclass
class Plain:
    text: str = ""
    """Without marks, and with one OBJECT character for each span that the model must not see."""
    marks: list[Mark] = field(default_factory=list)
    spans: list[Protected] = field(default_factory=list)
    """The other protected spans, by their place in `text`."""

    @classmethod
    def of(cls, segment: str) -> Plain:
        plain, done = cls(), 0
        for span in find_protected(segment):
            plain._append(segment[done : span.start])
            done, start = span.end, len(plain.text)
            if span.kind in (Kind.OPENING, Kind.CLOSING):
                plain.marks.append(Mark(start, span.text, span.kind))
            else:
                plain.text += span.text if span.kind in (Kind.PLACEHOLDER, Kind.NAME) else OBJECT
                plain.spans.append(Protected(start, len(plain.text), span.text, span.kind))
        plain._append(segment[done:])
        return plain

    def _append(self, text: str) -> None:
        done = 0
        for wrap in _WRAPPED.finditer(text):
            self.text += text[done : wrap.start()] + " "
            self.marks.append(Mark(len(self.text), wrap[0], Kind.BLOCK))
            done = wrap.end()
        self.text += text[done:]

    def within(self, start: int, end: int) -> list[Protected]:
        return [span for span in self.spans if start <= span.start < end]

    def has_words(self, start: int, end: int) -> bool:
        spans = self.within(start, end)
        letters = _LETTER.finditer(self.text, start, end)
        return any(not any(span.start <= letter.start() < span.end for span in spans) for letter in letters)

    def _divides(self, span: Protected) -> bool:
        """A block tag does, and so does an emoji, unless a sentence goes on after it."""
        if span.kind is not Kind.EMOJI:
            return span.kind is Kind.BLOCK
        after = self.text[span.end : span.end + 8].lstrip(" " + OBJECT)
        return not self.text[: span.start].strip() or not (after[:1].islower() or after[:1] in tuple(",.;:!?"))

    def sentences(self, language: str) -> list[Span]:
        """What there is to translate. All that lies between is copied."""
        gaps = [gap.span() for gap in _GAP.finditer(self.text)]
        gaps += [(span.start, span.end) for span in self.spans if self._divides(span)]
        found = []
        for (_, start), (end, _) in pairwise([(0, 0), *sorted(gaps), (len(self.text), 0)]):
            found += self._split(start, end, language)
        return found

    def _split(self, start: int, end: int, language: str) -> list[Span]:
        block, cuts = self.text[start:end].replace(OBJECT, "X"), [start]
        at = 0
        for sentence in sentencex.segment(language, block)[:-1]:
            at = block.find(sentence, at) + len(sentence)
            # A list number stays with its sentence, and no cut falls inside a word.
            ends_word = block[at - 1].isspace() or not block[at - 1].isascii()
            goes_on = self.has_words(start + at, end) or not self.text[start + at : end].strip(" " + OBJECT)
            if ends_word and goes_on and self.has_words(cuts[-1], start + at):
                cuts.append(start + at)
        return [self._within_codes(*self.trimmed(*span)) for span in pairwise([*cuts, end]) if self.has_words(*span)]

    def _within_codes(self, start: int, end: int) -> Span:
        """A document's code that clings to a sentence's first word or closing mark is no part of the sentence."""
        codes = {span.start for span in self.within(start, end) if INLINE_CODE.fullmatch(span.text)}
        while start in codes and (start + 1 in codes or self.text[start + 1].isalpha()):
            start += 1
        while end - 1 in codes and (end - 2 in codes or self.text[end - 2] in ".!?"):
            end -= 1
        return self.trimmed(start, end)

    def trimmed(self, start: int, end: int) -> Span:
        text = self.text[start:end]
        return end - len(text.lstrip()), start + len(text.rstrip())

    def original(self, start: int, end: int, marks: list[Mark]) -> str:
        """A stretch as it was written, with these marks."""
        characters = [*self.text[start:end], ""]
        for span in self.within(start, end):
            if self.text[span.start] == OBJECT:
                characters[span.start - start] = span.text
        for mark in reversed(marks):
            characters[mark.offset - start] = mark.text + characters[mark.offset - start]
        return "".join(characters)
