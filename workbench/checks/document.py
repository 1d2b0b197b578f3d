"""Checking a whole document."""

from collections.abc import Hashable, Iterator, Sequence

from engine.languages import LanguagePair
from engine.memory.entry import comparable
from engine.progress import Progress, silent
from engine.terms.termbase import Termbase
from workbench.checks.rules import Finding, check_segment
from workbench.formats.document import Segment


def likeness(segment: Segment) -> Hashable:
    """Segments that share it are repetitions of each other."""
    return comparable(segment.source), segment.key, segment.plural


def inconsistency(other: int) -> Finding:
    return Finding("inconsistent", f"Segment {other + 1} has the same source and another target")


def check_document(
    segments: Sequence[Segment],
    targets: Sequence[str],
    pair: LanguagePair,
    termbase: Termbase,
    progress: Progress = silent,
) -> Iterator[tuple[int, Finding]]:
    """Locked segments are not the translator's to mend, but they do set an example."""
    firsts: dict[Hashable, int] = {}
    for index, (segment, target) in enumerate(zip(segments, targets, strict=True)):
        # A name that each segment has of its own is no reason to translate a sentence in two ways.
        is_sentence = len(segment.source.split()) > 3
        key = (comparable(segment.source), segment.plural) if is_sentence else likeness(segment)
        first = firsts.setdefault(key, index) if target.strip() else index
        if segment.source and not segment.locked:
            yield from ((index, finding) for finding in check_segment(segment, target, pair, termbase))
            if comparable(targets[first]) != comparable(target):
                yield index, inconsistency(first)
        progress("Checking segments", index + 1, len(segments))
