"""Where the dialects of XLIFF 1 keep a segment's state, lock and match value."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

from workbench.formats.document import Target
from workbench.formats.xliff.content import number
from workbench.formats.xml import Element, Patch, child

_SDL, _MEMOQ = "http://sdl.com/FileTypes/SdlXliff/1.0", "MQXliff"
_CONFIRMED = ("translated", "signed-off", "final", "x-reviewed")
_SDL_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_MEMOQ_CONFIRMED = ("ManuallyConfirmed", "Confirmed", "Reviewer1Confirmed", "Reviewer2Confirmed", "Proofread")
_SDL_MATCH = ("origin-system", "percent", "struct-match", "text-match")


@dataclass(frozen=True)
class State:
    confirmed: bool | None
    """None if the file does not say."""
    is_new: bool = False
    locked: bool = False
    match: int | None = None


class Standard:
    """One state for the unit's whole target, however many segments it has."""

    def __init__(self, unit: Element) -> None:
        self._unit = unit

    def read(self, mid: str | None) -> State:
        target, approved = child(self._unit, "target"), self._unit.get("approved")
        state, qualifier = (None, None) if target is None else (target.get("state"), target.get("state-qualifier"))
        if approved == "yes" or state:
            return State(approved == "yes" or state in _CONFIRMED, state in ("new", "needs-translation"))
        return State(False if approved or qualifier else None)

    def write(self, patch: Patch, segments: Sequence[tuple[str | None, Target, bool]]) -> dict[str, str | None]:
        """Takes each open segment's mid, target, and whether that changed. Returns the attributes for <target>."""
        targets = [target for _, target, _ in segments]
        if self._unit.get("approved") == "yes":
            patch.set(self._unit, {"approved": "no"})
        if all(target.confirmed for target in targets):
            return {"state": "translated", "state-qualifier": None}
        state = "needs-review-translation" if all(target.text for target in targets) else "needs-translation"
        return {"state": state, "state-qualifier": "mt-suggestion" if any(t.is_machine for t in targets) else None}


class Trados(Standard):
    def __init__(self, unit: Element, prefix: str) -> None:
        super().__init__(unit)
        self._prefix, self._list = prefix, child(unit, "seg-defs")
        # The ids of split segments have spaces, which a mid spells out.
        found = [] if self._list is None else self._list.iterchildren("{*}seg")
        self._definitions = {each.get("id", "").replace(" ", "_x0020_"): each for each in found}

    def read(self, mid: str | None) -> State:
        if (own := self._definitions.get(mid or "")) is None:
            return State(False)
        level = own.get("conf")
        return State(level in _SDL_CONFIRMED, not level, own.get("locked") == "true", number(own.get("percent")))

    def write(self, patch: Patch, segments: Sequence[tuple[str | None, Target, bool]]) -> dict[str, str | None]:
        added = ""
        for mid, target, _ in (each for each in segments if each[2]):
            level = "Translated" if target.confirmed else "Draft" if target.text else None
            state = {"conf": level, "origin": level and ("mt" if target.is_machine else "interactive")}
            if (own := self._definitions.get(mid or "")) is not None:
                patch.set(own, state | dict.fromkeys(_SDL_MATCH))
            elif level:
                identity = quoteattr((mid or "").replace("_x0020_", " "))
                added += f'<{self._prefix}:seg id={identity} conf="{level}" origin="{state["origin"]}"/>'
        if added and self._list is None:
            last = self._unit.findall("*")[-1]
            patch.insert(last, after=f"<{self._prefix}:seg-defs>{added}</{self._prefix}:seg-defs>")
        elif added and self._list is not None:
            patch.fill(self._list, patch.inner(self._list) + added)
        return {}


class MemoQ(Standard):
    def __init__(self, unit: Element, prefix: str) -> None:
        super().__init__(unit)
        self._prefix = prefix

    def read(self, mid: str | None) -> State:
        status, lock, percent = (self._unit.get(f"{{{_MEMOQ}}}{name}") for name in ("status", "locked", "percent"))
        return State(status in _MEMOQ_CONFIRMED, status == "NotStarted", lock in ("locked", "true"), number(percent))

    def write(self, patch: Patch, segments: Sequence[tuple[str | None, Target, bool]]) -> dict[str, str | None]:
        targets = [target for _, target, _ in segments]
        status = "PartiallyEdited" if any(target.text for target in targets) else "NotStarted"
        status = "ManuallyConfirmed" if all(target.confirmed for target in targets) else status
        patch.set(self._unit, {f"{self._prefix}:status": status})
        return {}


def states_of(unit: Element, is_segmented: bool) -> Standard:
    prefixes = {namespace: prefix for prefix, namespace in unit.nsmap.items() if prefix}
    if _MEMOQ in prefixes:
        return MemoQ(unit, prefixes[_MEMOQ])
    return Trados(unit, prefixes[_SDL]) if _SDL in prefixes and is_segmented else Standard(unit)
