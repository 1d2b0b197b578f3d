"""XML that is read by lxml and written by patching its text, so that what is not edited stays as it was."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from engine.errors import InputError
from workbench.formats.files import decode, line_ending, opened

type Element = etree._Element
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SAFE: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False, "huge_tree": True}
_DEEPEST = 200
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_MARKUP = re.compile(
    rf"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^\[>\"']++|{_QUOTED})*+[\[>]|<(/?)(?:[^>\"']++|{_QUOTED})*+>",
    re.S,
)
_ATTRIBUTE = re.compile(rf"\s+([^\s=]+)\s*=\s*({_QUOTED})")
_NAME = re.compile(r"<([^\s/>]+)")


def name_of(node: Element) -> str:
    """Without its namespace; empty for a comment or a processing instruction."""
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def child(element: Element, name: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{name}"), None)


def text_of(element: Element | None) -> str:
    """On one line."""
    return "" if element is None else " ".join("".join(map(str, element.itertext())).split())


def escaped(text: str) -> str:
    """Characters that XML cannot hold are left out."""
    return escape(ILLEGAL.sub("", text), {"\r": "&#13;"})


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        reason = re.sub(r",? line \d+, column \d+$", "", error.msg).strip()
        raise InputError(f"{name}, line {error.lineno or 1}: the XML is cut off or malformed ({reason}).") from error


def _refuse_entities(element: Element, name: str) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    used = next(element.iter(etree.Entity), None)
    if used is not None or (declarations and list(declarations.iterentities())):
        line = (used is not None and used.sourceline) or 1
        raise InputError(f"{name}, line {line}: it has XML entities of its own, which Emenda never follows.")


def stream(path: Path, *names: str) -> Iterator[Element]:
    """The elements of these names, in constant memory: each is gone when the next is asked for."""
    with opened(path) as file, _explaining(str(path)):
        for _, element in etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **_SAFE):
            _refuse_entities(element, str(path))
            yield element
            element.clear()
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]


class _Place(NamedTuple):
    start: int
    content_start: int
    content_end: int
    end: int


class XmlFile:
    def __init__(self, data: bytes, name: str) -> None:
        with _explaining(name):
            self.root = etree.fromstring(data, etree.XMLParser(**_SAFE))
        _refuse_entities(self.root, name)
        decoded = decode(data, name, stated=self.root.getroottree().docinfo.encoding or "UTF-8")
        self.data, self.text, self.encoding = data, decoded.text, decoded.encoding
        # lxml keeps no offsets. The text is known to be well formed, and its start tags come in the tree's order.
        self.places: dict[Element, _Place] = {}
        elements, unclosed = self.root.iter(etree.Element), list[tuple[Element, tuple[int, int]]]()
        for tag in _MARKUP.finditer(self.text):
            if tag[1]:
                element, opening = unclosed.pop()
                self.places[element] = _Place(*opening, *tag.span())
            elif tag[1] is not None and tag[0].endswith("/>"):
                self.places[next(elements)] = _Place(*tag.span(), tag.end(), tag.end())
            elif tag[1] is not None:
                unclosed.append((element := next(elements), tag.span()))
                if len(unclosed) > _DEEPEST:
                    raise InputError(f"{name}, line {element.sourceline}: elements nest more than {_DEEPEST} deep.")


class Patch:
    """Changes to a file, which stays as it is. Without any, its methods read the file's own markup."""

    def __init__(self, file: XmlFile) -> None:
        self._file, self._text, self._ending = file, file.text, line_ending(file.text)
        self._tags: dict[Element, str] = {}
        self._contents: dict[Element, str] = {}
        self._around: dict[Element, tuple[str, bool, str]] = {}
        self._touched: set[Element] = set()

    def _touch(self, element: Element | None) -> None:
        while element is not None and element not in self._touched:
            self._touched.add(element)
            element = element.getparent()

    def text(self, text: str) -> str:
        return escaped(text).replace("\n", self._ending)

    def tags(self, element: Element) -> tuple[str, str]:
        """The start and the end tag, also for one that closes itself."""
        place = self._file.places[element]
        start = self._tags.get(element) or self._text[place.start : place.content_start]
        if place.content_end < place.end:
            return start, self._text[place.content_end : place.end]
        return start.removesuffix("/>") + ">", f"</{_NAME.findall(start)[0]}>"

    def set(self, element: Element, attributes: dict[str, str | None]) -> None:
        """By their names as written, prefix included. None removes one."""
        place = self._file.places[element]
        tag = self._tags.get(element) or self._text[place.start : place.content_start]
        for name, value in attributes.items():
            end = len(tag.removesuffix(">").removesuffix("/").rstrip())
            start, end = next((each.span() for each in _ATTRIBUTE.finditer(tag) if each[1] == name), (end, end))
            tag = tag[:start] + ("" if value is None else f" {name}={quoteattr(value)}") + tag[end:]
        self._tags[element] = tag
        self._touch(element)

    def fill(self, element: Element, markup: str) -> None:
        self._contents[element] = markup
        self._touch(element)

    def insert(self, element: Element, before: str = "", after: str = "") -> None:
        """Right beside an element, and indented like it."""
        start = end = self._file.places[element].start
        while self._text[start - 1] in " \t\r\n":
            start -= 1
        indent = self._text[start:end] if "\n" in self._text[start:end] else ""
        earlier, is_kept, later = self._around.get(element, ("", True, ""))
        self._around[element] = earlier + (before and before + indent), is_kept, (after and indent + after) + later
        self._touch(element)

    def remove(self, element: Element) -> None:
        self._around[element] = "", False, ""
        self._touch(element)

    def inner(self, element: Element) -> str:
        if element in self._contents:
            return self._contents[element]
        places = self._file.places
        parts, done = [], places[element].content_start
        for each in element if element in self._touched else ():
            if each in self._touched:
                parts += [self._text[done : places[each].start], self.outer(each)]
                done = places[each].end
        return "".join(parts) + self._text[done : places[element].content_end]

    def outer(self, element: Element) -> str:
        place = self._file.places[element]
        whole = self._text[place.start : place.end]
        if element not in self._touched:
            return whole
        before, is_kept, after = self._around.get(element, ("", True, ""))
        if (content := self.inner(element)) or place.content_end < place.end:
            return before + content.join(self.tags(element)) * is_kept + after
        return before + self._tags.get(element, whole) * is_kept + after

    def data(self) -> bytes:
        if not self._touched:
            return self._file.data
        place = self._file.places[self._file.root]
        text = self._text[: place.start] + self.outer(self._file.root) + self._text[place.end :]
        return text.encode(self._file.encoding, "xmlcharrefreplace")


def prefixed(beside: Element, name: str) -> str:
    """The name of a new element in the namespace of another."""
    return f"{beside.prefix}:{name}" if beside.prefix else name
