"""What the translator has typed of a target, and where in the source that leaves off."""

from collections import Counter
from dataclasses import dataclass, field

import regex

from engine.languages import LanguagePair
from engine.text.plain import Mark, Plain
from engine.text.sentence import Sentence
from engine.text.spans import Kind

_LAST_WORD = regex.compile(r"(?: [^ ]*|^[^ ]*)\Z")
_ENDED = regex.compile(r"[.!?:。][\p{Pe}\p{Pf}\"“]?\s+\Z|[\n\t\ufffc]\s*\Z")


@dataclass
class Typed:
    text: str
    segment: Plain
    sentences: list[Sentence]
    pair: LanguagePair
    sentence: Sentence | None = field(init=False, default=None)
    """The one that is being translated."""
    later: list[Sentence] = field(init=False, default_factory=list)
    beginning: tuple[str, str] = field(init=False, default=("", ""))
    """Its translation so far as the model would have written it: the whole words, and the rest with its space."""

    def __post_init__(self) -> None:
        self.text += self._rest_of_code()
        self._own = own = Plain.of(self.text + self._closings())
        if not self.sentences:
            whole = self.segment.original(0, len(self.segment.text), self.segment.marks)
            self.text = whole if whole.startswith(self.text) else self.text
            return
        starts = [start for start, _ in own.sentences(self.pair.bases[1])] or [len(own.text) - len(own.text.lstrip())]
        done = min(len(starts), len(self.sentences)) - 1
        if done + 1 < len(self.sentences) and own.has_words(0, len(own.text)) and self._has_ended(starts[done], done):
            starts[done + 1 :], done = [len(own.text)], done + 1
        self.sentence, self.later = self.sentences[done], self.sentences[done + 1 :]
        written = self.sentence.disguise(own, (starts[done], len(own.text)))
        if last := written and _LAST_WORD.search(written):
            self.beginning = written[: last.start()], " " + last[0].removeprefix(" ")

    def _has_ended(self, start: int, index: int) -> bool:
        """A full stop early in the sentence is more likely an abbreviation."""
        first, last = self.sentences[index].span
        return bool(_ENDED.search(self._own.text)) and len(self._own.text) - start > 0.6 * (last - first)

    def _rest_of_code(self) -> str:
        """A tag or address that is half typed can only go on in one way."""
        for code in [span.text for span in self.segment.spans] + [mark.text for mark in self.segment.marks]:
            for size in range(len(code) - 1, 0, -1):
                begins_here = not code[0].isalnum() or (size > 3 and not self.text[:-size][-1:].isalnum())
                if self.text.endswith(code[:size]) and begins_here and code not in self.text and code[0] not in "-/ ":
                    return code[size:]
        return ""

    def _closings(self) -> str:
        """The closing tags that the typed text still owes, so that its opening ones are known for what they are."""
        owed: list[Mark] = []
        stack = []
        for mark, is_typed in self._marks():
            if mark.kind is Kind.OPENING:
                stack.append(is_typed)
            elif mark.kind is Kind.CLOSING and stack.pop() and not is_typed:
                owed.append(mark)
        return "".join(mark.text for mark in owed)

    def _marks(self) -> list[tuple[Mark, bool]]:
        seen: Counter[str] = Counter()
        marks = []
        for mark in self.segment.marks:
            seen[mark.text] += 1
            marks.append((mark, seen[mark.text] <= self.text.count(mark.text)))
        return marks

    @property
    def untyped_marks(self) -> list[Mark]:
        return [mark for mark, is_typed in self._marks() if not is_typed]
