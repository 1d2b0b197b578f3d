"""Finding and replacing in targets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from engine.text.case import capitalise
from engine.text.spans import CUE, tags
from workbench.job import JobState


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    match_case: bool = False
    whole_words: bool = False

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        pattern = rf"(?<!\w){regex.escape(self.old)}(?!\w)" if self.whole_words else regex.escape(self.old)
        return regex.compile(f"{CUE}(*SKIP)(*FAIL)|{pattern}", 0 if self.match_case else regex.IGNORECASE)

    def _like(self, found: str) -> str:
        """What was found in another letter case is replaced in that case."""
        if found == self.old:
            return self.new
        if found.isupper() and len(found) > 1:
            return self.new.upper()
        if found[0].isupper() == self.old[0].isupper():
            return self.new
        return capitalise(self.new) if found[0].isupper() else self.new[:1].lower() + self.new[1:]

    def apply(self, text: str) -> str:
        """Never inside a tag."""
        if not self._pattern.search(text):
            return text
        held = tags(text)

        def replaced(found: regex.Match[str]) -> str:
            is_in_tag = any(tag.start < found.end() and found.start() < tag.end for tag in held)
            return found[0] if is_in_tag else self._like(found[0])

        return self._pattern.sub(replaced, text)

    def changes(self, job: JobState, indices: Iterable[int]) -> Iterator[tuple[int, str]]:
        for index in indices if self.old else ():
            text = job.target(index)
            if text and not job.document.segments[index].locked and (new := self.apply(text)) != text:
                yield index, new
