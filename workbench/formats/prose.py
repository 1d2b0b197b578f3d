"""Documents of paragraphs, which Emenda divides into sentences and the translator may divide anew."""

import hashlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError
from engine.languages import base
from engine.memory.entry import MAX_CHARACTERS
from engine.models.vocabulary import Span
from engine.text.plain import OBJECT
from engine.text.sentences import sentence_spans
from workbench.formats.document import Document, Segment, Target
from workbench.formats.files import Languages

_LONGEST_PARAGRAPH = 100 * MAX_CHARACTERS


@dataclass(eq=False)
class Paragraph:
    text: str
    """With one OBJECT character for each thing that is not text."""
    line: int
    note: str = ""
    spans: list[Span] = field(default_factory=list)

    def source(self, span: Span) -> str:
        return self.text[slice(*span)]

    def offset_in(self, span: Span, beginning: str) -> int:
        """Where in `text` the beginning of a span's source leaves off."""
        return span[0] + len(beginning)


class Prose(Document):
    is_bilingual = False

    def __init__(self, path: Path, wanted: Languages) -> None:
        super().__init__(path, wanted)
        self._paragraphs = list(self._read())
        for each in self._paragraphs:
            if len(each.text) > _LONGEST_PARAGRAPH:
                raise InputError(f"{path}, line {each.line}: a paragraph has over {_LONGEST_PARAGRAPH:,} characters.")
            each.spans = sentence_spans(each.text, base((self._languages[0] or "en").lower().replace("_", "-")))
        self.divisions: dict[str, list[Span]] = {}
        """The translator's own, by paragraph."""
        self._list()

    @abstractmethod
    def _read(self) -> Iterator[Paragraph]: ...

    def _list(self) -> None:
        self._places = [(paragraph, span) for paragraph in self._paragraphs for span in paragraph.spans]
        self.segments = []
        self.__dict__.pop("keys", None)
        for paragraph, span in self._places:
            self._add(Segment(paragraph.source(span), note=paragraph.note, line=paragraph.line))

    def _by_paragraph(self, targets: Mapping[int, Target]) -> dict[Paragraph, dict[Span, tuple[int, str]]]:
        grouped: dict[Paragraph, dict[Span, tuple[int, str]]] = {}
        for index in sorted(index for index, target in targets.items() if target.text):
            paragraph, span = self._places[index]
            grouped.setdefault(paragraph, {})[span] = index, targets[index].text
        return grouped

    def _names(self) -> Iterator[tuple[str, Paragraph]]:
        seen = Counter[str]()
        for each in self._paragraphs:
            seen[each.text] += 1
            yield f"{hashlib.sha256(each.text.encode()).hexdigest()[:20]}.{seen[each.text]}", each

    def divide(self, divisions: Mapping[str, list[Span]]) -> None:
        self.divisions |= divisions
        for name, paragraph in self._names():
            paragraph.spans = [(start, end) for start, end in self.divisions.get(name, paragraph.spans)]
        self._list()

    def _redivide(self, paragraph: Paragraph, old: list[Span], new: list[Span]) -> None:
        name = next(name for name, each in self._names() if each is paragraph)
        self.divide({name: sorted({*paragraph.spans, *new} - set(old))})

    def split(self, index: int, offset: int) -> None:
        paragraph, (start, end) = self._places[index]
        cut = paragraph.offset_in((start, end), self.segments[index].source[:offset])
        first, second = paragraph.text[start:cut].rstrip(), paragraph.text[cut:end].lstrip()
        if not (first.strip(OBJECT) and second.strip(OBJECT)):
            raise InputError("A segment can only be split between two stretches of text.")
        self._redivide(paragraph, [(start, end)], [(start, start + len(first)), (end - len(second), end)])

    def merge(self, index: int) -> None:
        """With the next segment."""
        paragraph, first = self._places[index]
        if first == paragraph.spans[-1]:
            raise InputError("This segment ends its paragraph, and paragraphs cannot be merged.")
        second = self._places[index + 1][1]
        if len(paragraph.source((first[0], second[1]))) > MAX_CHARACTERS:
            raise InputError(f"A segment may have {MAX_CHARACTERS:,} characters at most.")
        self._redivide(paragraph, [first, second], [(first[0], second[1])])
