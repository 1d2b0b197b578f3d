"""XLIFF 1.0 to 1.2, with SDLXLIFF and MQXLIFF."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from engine.errors import InputError
from workbench.formats.document import Document, Segment, Target
from workbench.formats.files import Languages, either
from workbench.formats.xliff.content import Content, inherited, number
from workbench.formats.xliff.states import Standard, states_of
from workbench.formats.xml import Element, Patch, XmlFile, child, prefixed, text_of


@dataclass(slots=True)
class _Unit:
    element: Element
    source: Element
    """<seg-source> if it is segmented."""
    target: Element | None
    states: Standard
    contents: dict[int, Content]

    def mid(self, index: int) -> str | None:
        return self.contents[index].source.get("mid")


def _marks(element: Element | None) -> list[Element]:
    return [] if element is None else [each for each in element.iter("{*}mrk") if each.get("mtype") == "seg"]


def _stated_languages(file: Element) -> Languages:
    return file.get("source-language") or None, file.get("target-language") or None


def _bases(languages: Languages) -> list[str]:
    return [(tag or "").lower().replace("_", "-").partition("-")[0] for tag in languages]


class Xliff1(Document):
    is_bilingual = True

    def __init__(self, path: Path, wanted: Languages, file: XmlFile) -> None:
        super().__init__(path, wanted)
        self._file, self._units, patch = file, list[_Unit](), Patch(file)
        comments = {each.get("id"): text_of(each) for each in file.root.iter("{*}cmt-def")}
        parts = list(file.root.iterchildren("{*}file"))
        self.languages = either(_stated_languages(parts[0]), self.languages) if parts else self.languages
        for part in parts:
            is_foreign = _bases(either(_stated_languages(part), self.languages)) != _bases(self.languages)
            if is_foreign and self.languages[1]:
                self.notices.append(f"{part.get('original')} is in other languages than the first file, and is locked.")
            for unit in part.iter("{*}trans-unit"):
                self._read(unit, patch, comments, is_foreign and bool(self.languages[1]))

    def _read(self, element: Element, patch: Patch, comments: dict[str | None, str], is_foreign: bool) -> None:
        source, segmented, target = (child(element, name) for name in ("source", "seg-source", "target"))
        if source is None:
            raise InputError(f"{self.path}, line {element.sourceline}: this <trans-unit> has no <source>.")
        ours, theirs = _marks(segmented), {each.get("mid"): each for each in _marks(target)}
        if segmented is not None and ours and (theirs or not text_of(target)):
            source, contents = segmented, [Content(each, theirs.get(each.get("mid"))) for each in ours]
        else:  # a target that is not segmented can only be edited whole
            contents = [Content(source, target)]
        numbered = dict(enumerate(contents, len(self.segments)))
        unit = _Unit(element, source, target, states_of(element, source is segmented), numbered)
        self._units.append(unit)
        notes = [text_of(each) for each in element.iterchildren("{*}note")]
        notes += [text_of(each) for each in element.iterfind("{*}comments/{*}comment")]
        in_characters = inherited(element, "size-unit") == "char"
        limit = element.get("{MQXliff}maxlengthchars") or (inherited(element, "maxwidth") if in_characters else None)
        is_closed = is_foreign or inherited(element, "translate") == "no"
        for index, content in numbered.items():
            (text, translation), state = content.texts(patch), unit.states.read(unit.mid(index))
            marks = [] if content.target is None or not comments else content.target.iter("{*}mrk")
            own = [comments.get(value) for mark in marks for name, value in mark.items() if name.endswith("}cid")]
            self._add(
                Segment(
                    text,
                    translation,
                    confirmed=bool(translation)
                    and (translation != text if state.confirmed is None else state.confirmed),
                    locked=is_closed or state.locked,
                    note="\n".join(filter(None, [*notes, *own])),
                    key=element.get("resname"),
                    match=state.match,
                    max_length=number(limit) if len(contents) == 1 else None,
                    is_stand_in=state.is_new and not state.confirmed and translation == text,
                    line=content.source.sourceline or 0,
                )
            )

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        patch = Patch(self._file)
        for unit in self._units:
            if not targets.keys().isdisjoint(unit.contents):
                self._write(unit, patch, targets, repaired)
        return patch.data()

    def _write(self, unit: _Unit, patch: Patch, targets: Mapping[int, Target], repaired: list[int]) -> None:
        markups, segments = {}, []
        for index, content in unit.contents.items():
            own, target = self.segments[index], self._standing(index, targets)
            if target.text != own.target:
                markups[index], is_repaired = content.markup(target.text, patch)
                repaired += [index] * is_repaired
                target = replace(target, confirmed=target.confirmed and not is_repaired)
            if own.source and not own.locked:
                segments.append((unit.mid(index), target, index in markups or target.confirmed != own.confirmed))
        is_changed = any(is_changed for _, _, is_changed in segments)
        attributes = unit.states.write(patch, segments) if is_changed else {}
        last, (note, name) = (
            unit.source if unit.target is None else unit.target,
            (prefixed(unit.element, n) for n in ("note", "target")),
        )
        if comments := [
            targets[index].comment for index in unit.contents if index in targets and targets[index].comment
        ]:
            patch.insert(last, after="".join(f'<{note} from="translator">{patch.text(c)}</{note}>' for c in comments))
        if unit.target is None and is_changed:
            stated = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items() if value)
            patch.insert(last, after=f"<{name}{stated}>{self._whole(unit, patch, markups)}</{name}>")
        elif unit.target is not None and is_changed:
            patch.set(unit.target, attributes)
            self._fill(unit, unit.target, patch, markups)

    def _fill(self, unit: _Unit, target: Element, patch: Patch, markups: dict[int, str]) -> None:
        places = [unit.contents[index].target for index in markups]
        if None in places:
            patch.fill(target, self._whole(unit, patch, markups))
        for place, markup in zip(places, markups.values(), strict=True):
            if place is not None:
                patch.fill(place, markup)

    def _whole(self, unit: _Unit, patch: Patch, markups: dict[int, str]) -> str:
        """A target in the shape of the source, with all that stands between its segments."""
        shape = Patch(self._file)
        for index, content in unit.contents.items():
            kept = "" if content.target is None else patch.inner(content.target)
            is_blank = not self.segments[index].source
            shape.fill(content.source, markups.get(index, patch.inner(content.source) if is_blank else kept))
        return shape.inner(unit.source)
