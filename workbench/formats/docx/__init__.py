"""Word documents. Only the paragraphs that have a translation are written anew."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from copy import copy
from typing import cast

from engine.errors import InputError
from workbench.formats.document import Target
from workbench.formats.docx.paragraph import WordParagraph
from workbench.formats.docx.revisions import REVISIONS, accept_all
from workbench.formats.docx.runs import atoms_of
from workbench.formats.docx.writing import write_paragraph
from workbench.formats.files import read_bytes
from workbench.formats.prose import Paragraph, Prose
from workbench.formats.xml import Element, Patch, XmlFile

MAX_UNPACKED, MAX_TEXT_PARTS = 2_000_000_000, 300_000_000
_KINDS = {"main": "", "footnotes": "Footnote", "endnotes": "Endnote", "header": "Header", "footer": "Footer"}
_KINDS |= {"comments": "Comment"}
_TYPE = re.compile(rf"wordprocessingml\.(?:document\.|template\.)?({'|'.join(_KINDS)})\+xml$")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, RuntimeError, ValueError)


class DocxDocument(Prose):
    def _read(self) -> Iterator[Paragraph]:
        self._data = read_bytes(self.path)
        self._parts: dict[str, XmlFile] = {}
        self._copies: dict[Paragraph, list[WordParagraph]] = {}
        try:
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                kinds = self._load(archive)
        except _UNREADABLE as error:
            raise InputError(f"{self.path} is not a whole DOCX file, or it is locked with a password.") from error
        if any(next(part.root.iter(*REVISIONS), None) is not None for part in self._parts.values()):
            self.notices.append("It has tracked changes, and is read as if they were all accepted.")
        for name, part in self._parts.items():
            yield from self._paragraphs_of(name, part, _KINDS[kinds[name]])

    def _load(self, archive: zipfile.ZipFile) -> dict[str, str]:
        def check(names: list[str], limit: int) -> None:
            if sum(archive.getinfo(name).file_size for name in names) > limit:
                raise InputError(f"{self.path} unpacks to more than the limit of {limit // 10**6:,} MB.")

        check(archive.namelist(), MAX_UNPACKED)
        check([listing := "[Content_Types].xml"], MAX_TEXT_PARTS)
        kinds = {
            name: found[1]
            for each in XmlFile(archive.read(listing), f"{self.path}, {listing}").root
            if (found := _TYPE.search(each.get("ContentType", "")))
            and (name := each.get("PartName", "").lstrip("/")) in archive.NameToInfo
        }
        if "main" not in kinds.values():
            raise InputError(f"{self.path} holds no Word document.")
        check(list(kinds), MAX_TEXT_PARTS)
        for name in sorted(kinds, key=lambda name: (list(_KINDS).index(kinds[name]), name)):
            self._parts[name] = XmlFile(archive.read(name), f"{self.path}, {name}")
        return kinds

    def _paragraphs_of(self, name: str, part: XmlFile, note: str) -> Iterator[WordParagraph]:
        """A text box is stored twice, for new readers and for old. The second copy follows the first."""
        patch, originals = Patch(part), dict[tuple[Element | None, str], list[WordParagraph]]()
        for element in part.root.iter(f"{{{part.root.nsmap.get(part.root.prefix)}}}p"):
            if next(element.iterancestors("{*}del", "{*}moveFrom"), None) is not None:
                continue
            paragraph = WordParagraph.of(list(atoms_of(element, patch)), element, name, note)
            choice = next(element.iterancestors("{*}Choice", "{*}Fallback"), None)
            twins = originals.setdefault((None if choice is None else choice.getparent(), paragraph.text), [])
            if choice is None or choice.tag.endswith("Choice"):
                twins += [paragraph] * (choice is not None)
                yield paragraph
            elif twins:
                self._copies.setdefault(twins.pop(0), []).append(paragraph)

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        if not (translated := self._by_paragraph(targets)):
            return self._data
        patches = {name: Patch(part) for name, part in self._parts.items()}
        if sum(map(len, translated.values())) == len(self.segments):
            for name, part in self._parts.items():
                accept_all(part.root, patches[name])
        work = [
            (each, texts)
            for own, texts in translated.items()
            for each in (cast(WordParagraph, own), *self._copies.get(own, ()))
        ]
        # Text boxes first, since the paragraph that holds one copies it.
        for paragraph, texts in sorted(work, key=lambda each: -len(list(each[0].element.iterancestors("{*}p")))):
            repaired += set(write_paragraph(paragraph, texts, patches[paragraph.part], language)) - set(repaired)
        out = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._data)) as old, zipfile.ZipFile(out, "w") as new:
            for member in old.infolist():
                name = member.filename
                new.writestr(copy(member), patches[name].data() if name in patches else old.read(member))
        return out.getvalue()
