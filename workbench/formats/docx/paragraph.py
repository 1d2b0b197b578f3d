"""A Word paragraph's sentences, with tokens for whatever differs from their usual formatting."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from engine.models.vocabulary import Span
from engine.text.plain import OBJECT
from workbench.formats.docx.runs import Atom, Style
from workbench.formats.inline import TOKEN, Code, Codes, Edge, Piece
from workbench.formats.prose import Paragraph
from workbench.formats.xml import Element


@dataclass(eq=False, kw_only=True)
class WordParagraph(Paragraph):
    atoms: list[Atom]
    ends: list[int]
    element: Element
    part: str

    @classmethod
    def of(cls, atoms: list[Atom], element: Element, part: str, note: str) -> WordParagraph:
        text, ends = "".join(atom.text for atom in atoms), list(accumulate(len(atom.text) for atom in atoms))
        return cls(text, element.sourceline or 0, note, atoms=atoms, ends=ends, element=element, part=part)

    def between(self, start: int, end: int, with_edges: bool) -> list[Atom]:
        """`with_edges` includes the anchors that stand right at either end."""
        found = []
        for i in range(bisect_left(self.ends, start), len(self.atoms)):
            atom = self.atoms[i]
            if (first := self.ends[i] - len(atom.text)) > end:
                break
            if text := atom.text[max(start - first, 0) : end - first]:
                found.append(replace(atom, text=text))
            elif not atom.text and (with_edges or start < first < end):
                found.append(atom)
        return found

    def codes(self, span: Span) -> tuple[Codes, Style]:
        """And the style of text that no tokens enclose."""
        atoms = [atom for atom in self.between(*span, with_edges=False) if atom.text]
        weights = Counter[Style]()
        for atom in atoms:
            weights[atom.style] += len(atom.text) * (atom.element is None)
        # The plainest, if a fair part of the text has it: new words should not come out bold, or linked.
        usual = min(
            weights, key=lambda style: (len(style.holders), 5 * weights[style] < weights.total(), len(style.look))
        )
        pieces: list[Piece] = []
        for style, run in groupby(atoms, lambda atom: atom.style if atom.element is None else None):
            group, identity = list(run), len(pieces)
            if style is None:
                marks = [atom.field_mark for atom in group]
                is_whole = marks.count("begin") == marks.count("end") and marks[0] not in ("separate", "end")
                pieces.append(Code(Edge.ALONE if is_whole else Edge.OPEN, identity, group))
            elif (text := "".join(atom.text for atom in group)).isspace() or style == usual:
                pieces.append(text)
            else:
                pieces += [Code(Edge.OPEN, identity, style), text, Code(Edge.CLOSE, identity, style)]
        return Codes(pieces, is_lenient=True), usual

    def source(self, span: Span) -> str:
        return self.codes(span)[0].source

    def offset_in(self, span: Span, beginning: str) -> int:
        offset = span[0]
        for part in TOKEN.split(beginning):
            if self.text.startswith(part, offset):
                offset += len(part)
            elif part.endswith("/>"):
                offset = len(self.text) - len(self.text[offset:].lstrip(OBJECT))
        return offset
