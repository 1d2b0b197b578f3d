"""Typing, confirming, replacing, dividing and undoing. Each keeps the job, its counts and its errands in step."""

import time
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rapidfuzz.distance import Levenshtein

from engine.errors import InputError
from engine.memory.entry import Pair
from engine.text.spans import retagged, tags, without_tags
from workbench.checks.document import likeness
from workbench.formats.prose import Prose
from workbench.job import OpenJob
from workbench.journal import Errand, Work, now
from workbench.stats import count_words

_LONGEST_PAUSE = 120
"""Seconds. Any more between two keys is a break, and does not count as work."""


@dataclass(frozen=True)
class Step:
    """What it takes to undo something."""

    name: str
    index: int
    before: dict[int, Work]
    after: dict[int, Work]
    taught: list[int]
    since: str


class Desk:
    def __init__(self, job: OpenJob) -> None:
        self.job, self._last_key, self._seconds = job, time.monotonic(), 0.0
        self._survey()

    def _survey(self) -> None:
        self.segments = segments = self.job.document.segments
        self.listed = [index for index, segment in enumerate(segments) if not segment.is_structure]
        self._steps: list[Step] = []
        self._alike = defaultdict[Hashable, list[int]](list)
        self.is_open = bytearray(len(segments))
        """1 for each segment that is still to be confirmed."""
        self.words = [0 if each.locked else count_words(each.source) for each in segments]
        for index in self.listed:
            self._alike[likeness(segments[index])].append(index)
            self.is_open[index] = not (segments[index].locked or self.job.is_confirmed(index))
        self.total, self.total_words = sum(not segments[index].locked for index in self.listed), sum(self.words)
        self.left, self.words_left = sum(self.is_open), sum(n for i, n in enumerate(self.words) if self.is_open[i])

    def _errand(self, action: Literal["learn", "retract"], index: int, **details: str | None) -> Errand:
        document = self.job.document
        return Errand(action, document.keys[index], self.segments[index].source, document.context(index), **details)  # type: ignore[arg-type]

    def _apply(self, changes: Mapping[int, Work], errands: list[Errand]) -> None:
        for index, work in changes.items():
            is_open = not (work.confirmed or self.segments[index].locked)
            self.left += is_open - self.is_open[index]
            self.words_left += (is_open - self.is_open[index]) * self.words[index]
            self.is_open[index] = is_open
        self.job.record({index: replace(work, saved=False) for index, work in changes.items()}, errands)

    def _step(
        self, name: str, index: int, before: dict[int, Work], after: dict[int, Work], drafts: Mapping[int, str | None]
    ) -> None:
        self._steps.append(Step(name, index, before, after, list(drafts), now()))
        self._apply(after, [self._errand("learn", i, target=after[i].text.strip(), draft=d) for i, d in drafts.items()])

    def note_activity(self) -> None:
        last, self._last_key = self._last_key, time.monotonic()
        self._seconds += min(self._last_key - last, _LONGEST_PAUSE)

    def type(self, index: int, text: str, draft: str | None) -> None:
        self._apply(
            {index: replace(self.job.state(index), text=text, draft=draft, confirmed=False, is_repetition=False)}, []
        )

    def comment(self, index: int, text: str) -> None:
        self._apply({index: replace(self.job.state(index), comment=text)}, [])

    def repetitions(self, index: int) -> list[int]:
        return self._alike[likeness(self.segments[index])]

    def _is_fillable(self, index: int) -> bool:
        work = self.job.work.get(index)
        is_untouched = work.is_repetition or not work.text.strip() if work else self.segments[index].wants_draft
        return bool(self.is_open[index]) and is_untouched

    def confirm(self, index: int, text: str, draft: str | None) -> int:
        """Returns how many repetitions it filled."""
        Pair(self.segments[index].source, text, draft).check()
        old = self.job.state(index)
        before = {index: old if old.confirmed else replace(old, text=text, draft=draft)}
        new = replace(
            old, text=text, draft=None, confirmed=True, is_repetition=False, seconds=old.seconds + self._seconds
        )
        if draft and not (old.compared or old.seconds):
            new = replace(new, edits=Levenshtein.distance(draft, text), compared=max(len(draft), len(text)))
        after, self._seconds = {index: new}, 0.0
        for other in self.repetitions(index):
            if other != index and self._is_fillable(other) and self.job.target(other) != text:
                before[other] = self.job.state(other)
                after[other] = replace(before[other], text=text, draft=text, is_repetition=True)
        self._step(f"the confirmation of segment {index + 1}", index, before, after, {index: draft})
        return len(after) - 1

    def replace(self, texts: Mapping[int, str]) -> None:
        """A confirmed segment stays so, and its entry follows."""
        before = {index: self.job.state(index) for index in texts}
        after = {
            i: replace(work, text=texts[i], confirmed=work.confirmed and bool(texts[i].strip()))
            for i, work in before.items()
        }
        for index, work in after.items():
            Pair(self.segments[index].source, work.text or "-").check()
        drafts = {index: before[index].text for index, work in after.items() if work.confirmed}
        self._step("the replacement", min(texts), before, after, drafts)

    def follow_entry(self, segment: str | None, old: str, new: str) -> None:
        """This job's entry was corrected in the memory."""
        if segment in (keys := self.job.document.keys) and self.job.target(index := keys.index(segment)).strip() == old:
            self._apply({index: replace(self.job.state(index), text=new)}, [])

    def undo(self) -> Step:
        """A segment that was edited since keeps its text."""
        if not self._steps:
            raise InputError("There is no confirmation or replacement to take back.")
        step = self._steps.pop()
        states = {index: self.job.state(index) for index in step.before}
        restored = {
            index: replace(step.before[index], comment=state.comment)
            for index, state in states.items()
            if (state.text, state.confirmed) == (step.after[index].text, step.after[index].confirmed)
        }
        self._apply(restored, [self._errand("retract", index, since=step.since) for index in step.taught])
        return step

    def check_divisible(self) -> Prose:
        if not isinstance(self.job.document, Prose):
            raise InputError("This file fixes its segments. Only plain text and DOCX can be split and merged.")
        return self.job.document

    def split(self, index: int, offset: int) -> None:
        """The first part keeps the target."""
        document, errands, old = self.check_divisible(), [self._errand("retract", index)], self.job.state(index)
        document.split(index, offset)
        self._redivide(index, 1, Work(old.text, comment=old.comment), errands)

    def merge(self, index: int) -> None:
        """With the next segment."""
        document, both = self.check_divisible(), range(index, min(index + 2, len(self.segments)))
        errands, states = [self._errand("retract", i) for i in both], [self.job.state(i) for i in both]
        document.merge(index)
        old = [(i, tag.text) for i in both for tag in tags(self.segments[i].source)]
        new = [tag.text for tag in tags(document.segments[index].source)]
        names = dict(zip(old, new, strict=False))

        def renumbered(i: int, text: str) -> str:
            return (
                retagged(text, lambda tag: names.get((i, tag.text), tag.text))
                if len(old) == len(new)
                else without_tags(text)
            )

        text = " ".join(
            filter(None, (renumbered(i, state.text.strip()) for i, state in zip(both, states, strict=True)))
        )
        self._redivide(index, -1, Work(text, comment=" ".join(filter(None, (s.comment for s in states)))), errands)

    def _redivide(self, index: int, growth: int, work: Work, errands: list[Errand]) -> None:
        last = index + (growth < 0)
        moved = {i + growth * (i > last): each for i, each in self.job.work.items() if not index <= i <= last}
        try:
            self.job.rerecord(moved | {index: work}, errands)
        finally:
            self._survey()
