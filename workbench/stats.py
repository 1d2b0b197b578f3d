"""Counting a document's words by match band, for a quote; and afterwards, how much was edited."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import regex

from engine.memory.entry import Job
from engine.memory.memory import Memory
from engine.progress import Progress, silent
from engine.text.spans import CUE, retagged
from workbench.checks.document import likeness
from workbench.formats.document import Document
from workbench.journal import Work

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]*?[^\W{_UNSPACED}][^\s{_UNSPACED}]*")
_FUZZY = {"100%": 100, "95–99%": 95, "85–94%": 85, "75–84%": 75, "50–74%": 50, "new": 0}
BANDS = ("locked", "context match", "repetitions", *_FUZZY)


@dataclass
class Count:
    segments: int = 0
    words: int = 0

    def add(self, words: int) -> None:
        self.segments, self.words = self.segments + 1, self.words + words


@dataclass(frozen=True)
class Editing:
    """Of the confirmed segments that began as a draft."""

    segments: int
    unchanged: int
    edit_rate: float
    """Characters inserted, deleted or replaced, in percent of the longer of draft and target."""


def count_words(source: str) -> int:
    """What stands between spaces and has a letter or digit; in scripts without spaces, each character."""
    return len(_WORD.findall(retagged(source, lambda tag: " " * tag.text.endswith("/>")).replace(CUE, "")))


def _band(document: Document, index: int, memory: Memory | None, own: Job | None) -> str:
    source, context = document.segments[index].source, document.context(index)
    matches = memory.matches(source, limit=1, context=context, without=own) if memory else []
    score = matches[0].score if matches else 0
    if score == 100 and (agreement := context.likeness(matches[0].entry.context))[0] >= 0:
        is_keyed = context.key is not None and context.key == matches[0].entry.context.key
        return "context match" if agreement[1] or is_keyed else "100%"
    return next(band for band, least in _FUZZY.items() if score >= least)


def analyse(
    document: Document, memory: Memory | None, progress: Progress = silent, own: Job | None = None
) -> dict[str, Count]:
    """A repetition counts as such unless the memory has it already. The job's `own` entries are left out."""
    bands, seen = {band: Count() for band in BANDS}, dict[Hashable, str]()
    for index, segment in enumerate(document.segments):
        if segment.is_structure:
            continue
        if segment.locked:
            band = "locked"
        elif seen.get(key := likeness(segment), "100%") in ("100%", "context match"):
            band = seen[key] = _band(document, index, memory, own)
        else:
            band = "repetitions"
        bands[band].add(count_words(segment.source))
        progress("Counting segments", index + 1, len(document.segments))
    return bands


def editing(work: Iterable[Work]) -> Editing | None:
    measured = [each for each in work if each.confirmed and each.compared]
    if not measured:
        return None
    rate = 100 * sum(each.edits for each in measured) / sum(each.compared for each in measured)
    return Editing(len(measured), sum(not each.edits for each in measured), rate)
