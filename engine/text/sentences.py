"""Dividing a document's paragraph into the segments that a translator works on."""

from bisect import bisect_right
from itertools import pairwise

import regex

from engine.models.vocabulary import Span
from engine.text.plain import OBJECT, Plain
from engine.text.spans import Kind, find_protected

_BLOCK = regex.compile(r"[^\t\n]+")
_AFTER_STOP = regex.compile(rf"(?<=[.!?]{OBJECT}*){OBJECT}")
"""Such as a footnote's mark, which would hide the end of its sentence."""
_CORE = regex.compile(rf"[^\s{OBJECT}](?:.*[^\s{OBJECT}])?", regex.DOTALL)


def _unbreakable(text: str) -> list[Span]:
    """Protected spans, and all that a pair of tags encloses."""
    spans, starts = [], []
    for span in find_protected(text):
        if span.kind is Kind.OPENING:
            starts.append(span.start)
        elif (start := starts.pop() if span.kind is Kind.CLOSING else span.start) >= 0 and not starts:
            spans.append((start, span.end))
    return spans


def sentence_spans(text: str, language: str) -> list[Span]:
    """All the text but white space and objects at the edges. Tabs and line breaks always divide."""
    spans = []
    for block in _BLOCK.finditer(text):
        own = block[0]
        cuts = [start for start, _ in Plain(_AFTER_STOP.sub(" ", own)).sentences(language)[1:]]
        held = _unbreakable(own) if cuts else []
        cuts = [cut for cut in cuts if not (i := bisect_right(held, (cut, 0))) or held[i - 1][1] <= cut]
        found = (_CORE.search(text, block.start() + a, block.start() + b) for a, b in pairwise([0, *cuts, len(own)]))
        spans += [each.span() for each in found if each]
    return spans
