"""What the versions of XLIFF share: the text and inline codes of a source or target."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.formats.document import spaced_like
from workbench.formats.inline import Code, Codes, Edge, Piece
from workbench.formats.xml import ILLEGAL, Element, Patch, name_of, prefixed

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_INDENT = re.compile(r"[ \t]*\n(?: {2}|\t)\s*")
_EDGES = dict.fromkeys(["bpt", "bx", "sc", "sm"], Edge.OPEN) | dict.fromkeys(["ept", "ex", "ec", "em"], Edge.CLOSE)
_EDITS_GONE, _EDITS_KEPT = ("x-sdl-deleted", "x-sdl-location", "x-mq-tc-del"), ("x-sdl-added", "x-sdl-feedback-added")


def inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in (element, *element.iterancestors()))), None)


def number(text: str | None) -> int | None:
    found = re.fullmatch(r"(?:\d+,)?(\d{1,9})(?:\.\d*)?%?", text or "")
    return int(found[1]) or None if found else None


def _pieces(element: Element, patch: Patch) -> Iterator[Piece]:
    yield element.text or ""
    for each in element:
        name, kind = name_of(each), each.get("mtype")
        label = next(filter(None, map(each.get, ("startRef", "rid", "id", "mid"))), None)
        is_protected = kind == "protected" or each.get("translate") == "no"
        if name == "cp" and re.fullmatch(r"0*[0-9A-Fa-f]{1,4}", each.get("hex", "")):
            yield chr(int(each.get("hex", ""), 16))
        elif kind in _EDITS_KEPT:
            yield from _pieces(each, patch)
        elif name in ("g", "pc", "mrk") and kind not in _EDITS_GONE and not is_protected:
            start, end = patch.tags(each)
            yield Code(Edge.OPEN, (name, label, kind), start)
            yield from _pieces(each, patch)
            yield Code(Edge.CLOSE, (name, label, kind), end)
        elif name and kind not in _EDITS_GONE:
            is_break = each.get("ctype") in ("lb", "pb", "cb") or each.get("subType") in ("xlf:lb", "xlf:pb")
            yield Code(_EDGES.get(name, Edge.ALONE), (name not in _EDGES and name, label), patch.outer(each), is_break)
        yield each.tail or ""


@dataclass(slots=True)
class Content:
    """The elements that hold one segment."""

    source: Element
    target: Element | None

    def codes(self, patch: Patch) -> Codes:
        return Codes(
            list(_pieces(self.source, patch)), [] if self.target is None else list(_pieces(self.target, patch))
        )

    def texts(self, patch: Patch) -> tuple[str, str]:
        """Line breaks that only indent the file count as spaces."""
        codes = self.codes(patch)
        source, target = codes.source.strip(), codes.target.strip()
        if "\n" in source + target and inherited(self.source, _SPACE) != "preserve":
            return _INDENT.sub(" ", source), _INDENT.sub(" ", target)
        return source, target

    def markup(self, text: str, patch: Patch, has_code_points: bool = False) -> tuple[str, bool]:
        """For a target, and whether it had to be repaired."""
        codes = self.codes(patch)
        pieces, is_repaired = codes.pieces(spaced_like(codes.source, text))
        point = prefixed(self.source, "cp")

        def written(piece: str) -> str:
            parts = re.split(f"({ILLEGAL.pattern})", piece) if has_code_points else [piece]
            return "".join(f'<{point} hex="{ord(p):04X}"/>' if i % 2 else patch.text(p) for i, p in enumerate(parts))

        markup = "".join(written(piece) if isinstance(piece, str) else piece.markup for piece in pieces)
        return markup, is_repaired or bool(ILLEGAL.search(text) and not has_code_points)
