"""Joining translated sentences with all that stood between them."""

from engine.text.attempt import Attempt
from engine.text.plain import Mark, Plain
from engine.text.rendering import Rendering
from engine.text.spans import Kind
from engine.text.typed import Typed


def _take(marks: list[Mark], end: int) -> list[Mark]:
    """Remove and return the marks before `end`, and those right at it up to the last closing tag."""
    kinds = [mark.kind for mark in marks if mark.offset == end]
    count = sum(mark.offset < end for mark in marks)
    if Kind.CLOSING in kinds:
        count += len(kinds) - kinds[::-1].index(Kind.CLOSING)
    taken, marks[:count] = marks[:count], []
    return taken


def assemble(segment: Plain, attempts: list[Attempt], typed: Typed | None) -> Rendering:
    whole, done = Rendering(), 0
    marks = typed.untyped_marks if typed else list(segment.marks)
    for attempt in attempts:
        start, end = attempt.sentence.span
        if typed and attempt is attempts[0]:
            whole.append(typed.text)
            whole.extend(attempt.finish(_take(marks, end)).untyped())
        else:
            whole.append(segment.original(done, start, _take(marks, start)))
            whole.extend(attempt.finish(_take(marks, end)))
        done = end
    whole.append(segment.original(done, len(segment.text), marks))
    return whole
