"""XLIFF 2."""

from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from workbench.formats.document import Document, Segment, Target
from workbench.formats.files import Languages, either
from workbench.formats.xliff.content import Content, inherited, number
from workbench.formats.xml import Element, Patch, XmlFile, child, name_of, prefixed, text_of

_LIMIT = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}sizeRestriction"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Xliff2(Document):
    is_bilingual = True

    def __init__(self, path: Path, wanted: Languages, file: XmlFile) -> None:
        super().__init__(path, wanted)
        self._file, self._places, patch = file, list[tuple[Element, Element, Content]](), Patch(file)
        self.languages = either((file.root.get("srcLang"), file.root.get("trgLang")), self.languages)
        for unit in file.root.iter("{*}unit"):
            self._read(unit, patch)

    def _read(self, unit: Element, patch: Patch) -> None:
        note = "\n".join(map(text_of, unit.iterfind("{*}notes/{*}note")))
        parts = list(unit.iterchildren("{*}segment", "{*}ignorable"))
        switches: dict[str | None, str | None] = {None: inherited(unit, "translate")}  # the innermost last
        for part in parts:
            if (source := child(part, "source")) is None:
                raise InputError(f"{self.path}, line {part.sourceline}: this <{name_of(part)}> has no <source>.")
            marks = list(source.iter("{*}sm", "{*}em"))
            is_closed = list(switches.values())[-1] == "no" and not marks
            for mark in marks:
                if mark.get("translate"):
                    switches[mark.get("id", "")] = mark.get("translate")
                switches.pop(mark.get("startRef", " "), None)
            if name_of(part) == "ignorable":
                continue
            content, state = Content(source, child(part, "target")), part.get("state")
            text, translation = content.texts(patch)
            self._places.append((unit, part, content))
            self._add(
                Segment(
                    text,
                    translation,
                    confirmed=bool(translation) and state in ("translated", "reviewed", "final"),
                    locked=is_closed or switches[None] == "no",
                    note=note,
                    key=unit.get("name"),
                    max_length=number(unit.get(_LIMIT)) if len(parts) == 1 else None,
                    is_stand_in=state == "initial" and translation == text,
                    line=source.sourceline or 0,
                )
            )

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        patch, comments = Patch(self._file), dict[Element, list[str]]()
        for index, target in targets.items():
            (unit, part, content), own = self._places[index], self.segments[index]
            is_repaired = target.text != own.target and self._write(content, target.text, patch)
            repaired += [index] * is_repaired
            if (target.text, target.confirmed) != (own.target, own.confirmed):
                state = "translated" if target.confirmed and not is_repaired else "initial"
                patch.set(part, {"state": state, "subState": None})
            comments.setdefault(unit, []).extend(filter(None, [target.comment]))
        for unit, texts in comments.items():
            self._comment(unit, texts, patch)
        if targets and not self._file.root.get("trgLang"):  # required once there is a target
            patch.set(self._file.root, {"trgLang": language})
        return patch.data()

    @staticmethod
    def _write(content: Content, text: str, patch: Patch) -> bool:
        markup, is_repaired = content.markup(text, patch, has_code_points=True)
        if content.target is None:
            name, space = prefixed(content.source, "target"), content.source.get(_SPACE) == "preserve"
            attribute = ' xml:space="preserve"' * space
            patch.insert(content.source, after=f"<{name}{attribute}>{markup}</{name}>")
        else:
            patch.fill(content.target, markup)
        return is_repaired

    @staticmethod
    def _comment(unit: Element, texts: list[str], patch: Patch) -> None:
        note, group, held = prefixed(unit, "note"), prefixed(unit, "notes"), child(unit, "notes")
        markup = "".join(f'<{note} appliesTo="target">{patch.text(text)}</{note}>' for text in texts)
        if markup and held is not None:
            patch.fill(held, patch.inner(held) + markup)
        elif markup:
            first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
            patch.insert(first, before=f"<{group}>{markup}</{group}>")
