"""The pane of checks, matches and terms: a few lines under the editor, or a column beside it on a wide screen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rapidfuzz.distance import Indel
from textual.content import Content
from textual.widgets import Static

from workbench.checks.rules import Finding
from workbench.display import one_line

if TYPE_CHECKING:
    from engine import Draft
    from engine.memory.fuzzy import Match
    from engine.terms.termbase import Occurrence

_PARTS = re.compile(r"\w+|.", re.DOTALL)
_NARROW_LINES = 4


def differences(old: str, new: str) -> Content:
    """[-gone-]{+come+}, as wdiff writes it, so that it reads without colour."""
    ours, theirs, parts = _PARTS.findall(one_line(old)), _PARTS.findall(one_line(new)), list[str | tuple[str, str]]()
    gone = come = ""
    edits = Indel.opcodes(ours, theirs).as_list()
    for i, (kind, start, end, first, last) in enumerate([*edits, ("equal", 0, 0, 0, 0)]):
        # A lone space between two changes would cut a phrase into crumbs.
        if kind != "equal" or (ours[start:end] == [" "] and 0 < i < len(edits) - 1):
            gone, come = gone + "".join(ours[start:end]), come + "".join(theirs[first:last])
        else:
            parts += [(gone and f"[-{gone}-]", "$text-error"), (come and f"{{+{come}+}}", "$text-success")]
            parts.append("".join(ours[start:end]))
            gone = come = ""
    return Content.assemble(*parts)


@dataclass
class Facts:
    """About the segment in the editor."""

    source: str = ""
    draft: Draft | None = None
    matches: Sequence[Match] = ()
    terms: Sequence[Occurrence] = ()
    findings: Sequence[Finding] = ()
    misspelt: list[str] = field(default_factory=list)


def _origin(draft: Draft) -> Content:
    if draft.match:
        return Content.assemble(("Exact match", "bold"), f" from the memory (entry {draft.match.id}) · λ 1.00")
    starts = [start for start, _ in draft.memory_words()]
    # As the eye divides them, so that I.E. is not listed as I and E.
    words = [w[0] for w in re.finditer(r"\S+", draft.text) if any(w.start() <= each < w.end() for each in starts)]
    told = (
        Content.assemble("From the memory: ", (one_line(" ".join(words)), "bold"))
        if words
        else Content("From the model")
    )
    return Content.assemble(f"λ {draft.weight:.2f} · ", told)


def _problems(facts: Facts) -> list[Content]:
    told = [("✗ " if each.is_error else "! ") + each.message for each in facts.findings]
    told += [f"? Spelling: {', '.join(dict.fromkeys(facts.misspelt))}"] * bool(facts.misspelt)
    told += [f"! Check: {doubt}" for doubt in (facts.draft.doubts if facts.draft else ())]
    return [Content.styled(one_line(text), "$text-error" if text[0] == "✗" else "$text-warning") for text in told]


def _term(occurrence: Occurrence, source: str, with_note: bool) -> Content:
    choices = " | ".join(term.target for term in occurrence.choices)
    barred = f" (not {', '.join(term.target for term in occurrence.forbidden)})" * bool(occurrence.forbidden)
    note = f" {occurrence.term.note or '(learnt)' * bool(occurrence.term.entry_id)}" if with_note and choices else ""
    name = one_line(source[slice(*occurrence.span)])
    return Content.assemble(
        f"{name} → ", (one_line(choices), "bold"), one_line(barred), (one_line(note), "$text-muted")
    )


def _match(match: Match, source: str) -> list[Content]:
    origin = f" {Path(match.memory).name}" if match.memory else ""
    head = Content.styled(one_line(f"{match.score}%{origin} "), "bold")
    return [head + differences(match.entry.source, source), Content(one_line(f"  → {match.entry.target}"))]


class Aids(Static):
    DEFAULT_CSS = f"Aids {{ height: {_NARROW_LINES}; padding: 0 2; text-overflow: ellipsis; text-wrap: nowrap; }}"

    def __init__(self) -> None:
        super().__init__()
        self.facts, self._shown = Facts(), Content()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        content = Content("\n").join(self._column() if self.screen.has_class("-wide") else self._lines())
        if not content.is_same(self._shown):
            self._shown = content
            self.update(content, layout=False)

    def _lines(self) -> list[Content]:
        facts, dot = self.facts, Content(" · ")
        problems, terms = _problems(facts), [_term(each, facts.source, False) for each in facts.terms]
        lines = [dot.join(problems)] * bool(problems)
        lines += [_origin(facts.draft)] if facts.draft and facts.draft.text else []
        lines += [Content("Terms: ") + dot.join(terms)] * bool(terms)
        for match in () if facts.draft and facts.draft.match else facts.matches[:1]:
            both = _match(match, facts.source)
            lines += both if len(lines) < _NARROW_LINES - 1 else [Content(" ").join(both)]
        return lines

    def _column(self) -> list[Content]:
        facts = self.facts
        sections = {
            "Draft (F6 says why)": [_origin(facts.draft)] if facts.draft and facts.draft.text else [],
            "Checks": _problems(facts),
            "Terms (F8 inserts)": [_term(each, facts.source, True) for each in facts.terms],
            "Matches (F3 inserts)": [line for match in facts.matches for line in _match(match, facts.source)],
        }
        nothing = [Content.styled("None", "$text-muted")]
        return [
            line
            for title, lines in sections.items()
            for line in (Content.styled(title, "bold underline"), *(lines or nothing), Content())
        ]
