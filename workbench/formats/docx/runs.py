"""A paragraph's content as a flat row of atoms, each with all the formatting that applies to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from engine.text.plain import OBJECT
from workbench.formats.docx.revisions import DELETED, INSERTED, MOVES
from workbench.formats.xml import Element, Patch, child, name_of

CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\u00ad"}
_NOISE = ("", "pPr", "rPr", "proofErr", "lastRenderedPageBreak", *DELETED, *MOVES)
_HOLDERS = ("hyperlink", "smartTag", "customXml", "fldSimple", "sdt", "sdtContent", "dir", "bdo")
_PROPERTIES = ("smartTagPr", "customXmlPr", "sdtPr", "sdtEndPr", "fldData")
_ANCHORS = ("bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd", "permStart", "permEnd")
_UNSEEN = ("lang", "noProof", "rPrChange", "ins", "")


@dataclass(frozen=True, eq=False)
class Holder:
    """A link, a content control or a field around some atoms."""

    start: str
    end: str


@dataclass(frozen=True)
class Style:
    holders: tuple[Holder, ...] = ()
    look: tuple[str, ...] = ()
    """The run's properties that a reader can see."""
    properties: Element | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Atom:
    text: str
    """OBJECT for a thing, and empty for an anchor, which has a place but no width."""
    style: Style
    element: Element | None = None
    is_in_run: bool = True

    @property
    def field_mark(self) -> str | None:
        """begin, separate or end."""
        if self.element is None or name_of(self.element) != "fldChar":
            return None
        return next((value for name, value in self.element.items() if name.endswith("fldCharType")), None)


def _is_seen(element: Element) -> bool:
    is_hint = name_of(element) == "rFonts" and all(name.endswith("hint") for name in element.attrib)
    return name_of(element) not in _UNSEEN and not is_hint


def _run(run: Element, holders: tuple[Holder, ...], patch: Patch) -> Iterator[Atom]:
    properties = child(run, "rPr")
    look = () if properties is None else tuple(patch.outer(each) for each in properties if _is_seen(each))
    style = Style(holders, look, properties)
    for each in run:
        if (name := name_of(each)) == "t":
            yield from [Atom(each.text.replace("\n", " "), style)] if each.text else []
        elif name in CHARACTERS and not each.attrib:
            yield Atom(CHARACTERS[name], style)
        elif name not in _NOISE:
            yield Atom(OBJECT, style, each)


def _content(element: Element, holders: tuple[Holder, ...], patch: Patch) -> Iterator[Atom]:
    for each in element:
        if (name := name_of(each)) == "r":
            yield from _run(each, holders, patch)
        elif name in INSERTED:
            yield from _content(each, holders, patch)
        elif name in _HOLDERS and next(each.iter("{*}t"), None) is not None:
            start, end = patch.tags(each)
            start += "".join(patch.outer(part) for part in each if name_of(part) in _PROPERTIES)
            yield from _content(each, (*holders, Holder(start, end)), patch)
        elif name not in _NOISE and name not in _PROPERTIES:
            yield Atom("" if name in _ANCHORS else OBJECT, Style(holders), each, is_in_run=False)


def _run_markup(atom: Atom, patch: Patch) -> str:
    assert atom.element is not None
    if not atom.is_in_run or (run := atom.element.getparent()) is None:
        return patch.outer(atom.element)
    properties = "" if atom.style.properties is None else patch.outer(atom.style.properties)
    return (properties + patch.outer(atom.element)).join(patch.tags(run))


def atoms_of(paragraph: Element, patch: Patch) -> list[Atom]:
    """A field that begins and ends here becomes a holder around its result, like a link."""
    atoms: list[Atom] = []
    unclosed: list[list[int]] = []
    for atom in _content(paragraph, (), patch):
        if atom.field_mark == "begin":
            unclosed.append([len(atoms)])
        elif atom.field_mark == "separate" and unclosed:
            unclosed[-1].append(len(atoms))
        elif atom.field_mark == "end" and unclosed and len(marks := unclosed.pop()) == 2:
            code, result, outer = atoms[marks[0] : marks[1] + 1], atoms[marks[1] + 1 :], atom.style.holders
            is_plain = all(each.element is not None and each.style.holders == outer for each in code)
            if is_plain and result and all(each.style.holders[: len(outer)] == outer for each in result):
                holder = Holder("".join(_run_markup(each, patch) for each in code), _run_markup(atom, patch))
                atoms[marks[0] :] = [
                    replace(
                        each, style=replace(each.style, holders=(*outer, holder, *each.style.holders[len(outer) :]))
                    )
                    for each in result
                ]
                continue
        atoms.append(atom)
    return atoms
