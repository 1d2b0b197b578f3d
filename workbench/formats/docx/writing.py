"""Writing a paragraph anew, with its translated sentences."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from xml.sax.saxutils import quoteattr

from engine.languages import base
from engine.models.vocabulary import Span
from workbench.formats.docx.paragraph import WordParagraph
from workbench.formats.docx.runs import CHARACTERS, Atom, Holder, Style
from workbench.formats.inline import Edge
from workbench.formats.xml import ILLEGAL, Patch, child, name_of, prefixed

_ELEMENTS = {character: name for name, character in reversed(CHARACTERS.items())}
_SPECIAL = re.compile(f"([{''.join(_ELEMENTS)}])")
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath")
_RIGHT_TO_LEFT, _EAST_ASIAN = ("ar", "fa", "he", "ur", "yi"), ("ja", "ko", "zh")


def _proofing_language(language: str) -> str:
    """Word's dictionaries go by region."""
    import langcodes

    tag = langcodes.get(language)
    return f"{tag.language}-{region}" if (region := tag.maximize().territory) and not tag.territory else language


def _translated(paragraph: WordParagraph, span: Span, text: str) -> tuple[list[Atom], bool]:
    """Bookmarks and comments inside the sentence come to hold all of it."""
    codes, usual = paragraph.codes(span)
    (pieces, is_repaired), styles, atoms = codes.pieces(text.replace("\r\n", "\n").replace("\r", "\n")), [usual], []
    for piece in pieces:
        if isinstance(piece, str):
            atoms.append(Atom(piece, styles[-1]))
        elif isinstance(piece.markup, Style):
            styles = [*styles, piece.markup] if piece.edge is Edge.OPEN else styles[:-1]
        else:
            atoms += piece.markup
    anchors = [(name_of(e.element), e) for e in paragraph.between(*span, False) if not e.text and e.element is not None]
    starts, ends = (
        [Atom("", usual, e.element, False) for name, e in anchors if name.endswith(end)] for end in ("Start", "End")
    )
    return [*starts, *atoms, *ends], is_repaired or bool(ILLEGAL.search(text))


class _Writer:
    def __init__(self, paragraph: WordParagraph, patch: Patch, language: str) -> None:
        self._patch, self._language, self._w = patch, language, prefixed(paragraph.element, "")

    def _properties(self, style: Style, is_translated: bool) -> str:
        w, dropped = self._w, ("", "rPrChange", "ins", *["lang"] * is_translated)
        own = [each for each in (() if style.properties is None else style.properties) if name_of(each) not in dropped]
        parts = [self._patch.outer(each) for each in own]
        if is_translated:
            language, tag = base(self._language), quoteattr(_proofing_language(self._language))
            script = "bidi" if language in _RIGHT_TO_LEFT else "eastAsia" if language in _EAST_ASIAN else "val"
            is_turned = script == "bidi" and not any(name_of(each) == "rtl" for each in own)
            # The schema fixes the order, and extensions come last.
            place = sum(name_of(each) not in _AFTER_LANGUAGE and each.prefix == w[:-1] for each in own)
            parts.insert(place, f"<{w}rtl/>" * is_turned + f"<{w}lang {w}{script}={tag}/>")
        return f"<{w}rPr>{''.join(parts)}</{w}rPr>" if parts else ""

    def _content(self, atom: Atom) -> Iterator[str]:
        if atom.element is not None:
            yield self._patch.outer(atom.element)
            return
        for part in filter(None, _SPECIAL.split(atom.text)):
            text = f'<{self._w}t xml:space="preserve">{self._patch.text(part)}</{self._w}t>'
            yield f"<{self._w}{_ELEMENTS[part]}/>" if part in _ELEMENTS else text

    def markup(self, atoms: list[tuple[Atom, bool]]) -> Iterator[str]:
        held: tuple[Holder, ...] = ()
        # Word wants each part of a field in a run of its own.
        for (style, is_translated, _), run in groupby(atoms, lambda each: (each[0].style, each[1], each[0].element)):
            group = [atom for atom, _ in run]
            while held != style.holders[: len(held)]:
                yield held[-1].end
                held = held[:-1]
            yield from (holder.start for holder in style.holders[len(held) :])
            held, content = style.holders, "".join(part for atom in group for part in self._content(atom))
            properties = self._properties(style, is_translated and group[0].element is None)
            yield f"<{self._w}r>{properties}{content}</{self._w}r>" if group[0].is_in_run else content
        yield from (holder.end for holder in reversed(held))


def write_paragraph(
    paragraph: WordParagraph, texts: Mapping[Span, tuple[int, str]], patch: Patch, language: str
) -> list[int]:
    """Returns the segments that needed a repair."""
    atoms, done, repaired = list[tuple[Atom, bool]](), 0, list[int]()
    for span, (index, text) in texts.items():
        own, is_repaired = _translated(paragraph, span, text)
        atoms += [(atom, False) for atom in paragraph.between(done, span[0], True)] + [(atom, True) for atom in own]
        done, repaired = span[1], repaired + [index] * is_repaired
    atoms += [(atom, False) for atom in paragraph.between(done, len(paragraph.text), True)]
    properties = child(paragraph.element, "pPr")
    opening = "" if properties is None else patch.outer(properties)
    patch.fill(paragraph.element, opening + "".join(_Writer(paragraph, patch, language).markup(atoms)))
    return repaired
