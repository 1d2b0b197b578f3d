"""Accepting tracked changes."""

from workbench.formats.xml import Element, Patch, child, name_of

DELETED, INSERTED = ("del", "moveFrom"), ("ins", "moveTo")
MOVES = ("moveFromRangeStart", "moveFromRangeEnd", "moveToRangeStart", "moveToRangeEnd")
_FORMATTING = ("rPrChange", "pPrChange", "tblPrChange", "trPrChange", "tcPrChange", "sectPrChange", "tblGridChange")
REVISIONS = [f"{{*}}{name}" for name in (*DELETED, *INSERTED, *MOVES, *_FORMATTING)]


def accept_all(root: Element, patch: Patch) -> None:
    """Inner ones first. A paragraph whose mark is deleted goes only if nothing is left in it."""
    for element in reversed(list(root.iter(*REVISIONS))):
        name, parent, content = name_of(element), element.getparent(), patch.inner(element)
        patch.remove(element)
        if name in INSERTED and content:
            patch.insert(element, before=content)
        elif name in DELETED and parent is not None and name_of(parent) in ("trPr", "rPr"):
            owner = next(element.iterancestors("{*}tr" if name_of(parent) == "trPr" else "{*}p"), None)
            if owner is not None and (name_of(owner) == "tr" or _is_emptied(owner)):
                patch.remove(owner)


def _is_emptied(paragraph: Element) -> bool:
    following = paragraph.getnext()
    is_followed = (
        following is not None and name_of(following) == "p" and next(paragraph.iter("{*}sectPr"), None) is None
    )
    return is_followed and all(child(paragraph, name) is None for name in ("r", "hyperlink", "sdt", *INSERTED))
