"""Which column of a table is which."""

import re
from dataclasses import dataclass
from functools import cache

from rapidfuzz import fuzz

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.text.lexicon import WORD, function_words
from workbench.formats.table import Row, Table

_ROLES = {
    "source": ("source", "src", "source text", "original", "source term", "term"),
    "target": (
        "target",
        "tgt",
        "trg",
        "target text",
        "translation",
        "target term",
        "reference",
        "post edit",
        "postedit",
        "pe",
    ),
    "draft": ("draft", "mt", "machine translation"),
    "state": ("state", "status", "usage"),
    "forbidden": ("forbidden",),
    "note": ("note", "notes", "comment", "comments", "description", "definition"),
    "key": ("context", "key", "msgctxt", "resource id", "string id"),
    "limit": ("max length", "maximum length", "length limit", "limit"),
}
_CONFIRMED = ("confirmed", "translated", "reviewed", "approved", "signed off", "signed-off", "final", "done", "locked")
_HEADER_WITHIN = 10


@dataclass(frozen=True)
class Columns:
    source: int = 0
    target: int = 1
    draft: int | None = None
    first_row: int = 0
    languages: tuple[str, str] | tuple[None, None] = (None, None)
    state: int | None = None
    forbidden: int | None = None
    note: int | None = None
    key: int | None = None
    limit: int | None = None

    def state_of(self, row: Row) -> str:
        return row[self.state].strip().lower()

    def is_confirmed(self, row: Row) -> bool:
        return self.state_of(row) in _CONFIRMED


@cache
def _language_names() -> dict[str, str]:
    from babel import Locale

    locales = [Locale(code) for code in ("de", "fr", "es", "en")]
    names = {name.lower(): code for each in locales for code, name in each.languages.items() if len(code) == 2}
    return names | {code: code for code in names.values()}


def _language(cell: str) -> str | None:
    found = re.fullmatch(r"(\w+?)(?:[-_]([A-Za-z]{2}))?", cell.strip())
    code = found and _language_names().get(found[1].lower())
    return f"{code}-{found[2]}" if found and code and found[2] else code or None


def _header(row: Row, index: int, wanted: tuple[str | None, str | None]) -> Columns | None:
    names = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in row.cells]
    roles = {role: i for i, name in reversed(list(enumerate(names))) for role in _ROLES if name in _ROLES[role]}
    if "source" in roles and "target" in roles:
        return Columns(**roles, first_row=index + 1)  # type: ignore[arg-type]
    tags = {i: tag for i, cell in enumerate(row.cells) if len(cell) < 20 and (tag := _language(cell))}
    places = {tag[:2]: i for i, tag in reversed(tags.items())}
    ours, theirs = ((tag or "").lower()[:2] for tag in wanted)
    if ours in places and theirs in places:
        source, target = places[ours], places[theirs]
    elif len(places) == 2 == row.width - len(roles) and not all(wanted):
        source, target = sorted(places.values())
    else:
        return None
    return Columns(
        **roles | {"source": source, "target": target}, first_row=index + 1, languages=(tags[source], tags[target])
    )


def _check_direction(rows: list[Row], name: str, wanted: tuple[str | None, str | None]) -> None:
    """Columns the wrong way round would fill a memory with nonsense. Function words give them away."""
    if not wanted[0] or not wanted[1] or not any(row[1] for row in rows):
        return
    pair = LanguagePair.of(wanted[0], wanted[1])
    ours, theirs = map(function_words, pair.bases)
    leanings = [
        sum((word in ours) - (word in theirs) for row in rows for word in WORD.findall(row[column].lower()))
        for column in (0, 1)
    ]
    if leanings[0] < -2 and leanings[1] > 2:
        raise InputError(
            f"{name}: the first column looks like {pair.target} and the second like {pair.source}. Swap them, or add "
            "a header row that names their languages."
        )


def find_columns(table: Table, name: str, wanted: tuple[str | None, str | None], third: str | None = None) -> Columns:
    """By a header, which a title may precede. Without one: source and target, then a `third`: draft or note."""
    filled = [(i, row) for i, row in enumerate(table.rows) if row.width]
    for index, row in filled[:_HEADER_WITHIN]:
        if header := _header(row, index, wanted):
            return header
        if row.width > 1:
            break
    rows = [row for _, row in filled]
    if len(rows) and all(not row[0].strip() for row in rows):
        raise InputError(f"{name}: the first column is empty. Remove it, or add a header row: source, target.")
    wide = [row for row in rows if row.width > 2]
    if not wide or (third == "note" and all(row.width == 3 for row in wide)):
        _check_direction(rows[:200], name, wanted)
        return Columns(note=2)
    alike = third != "note" and sum(fuzz.ratio(row[1], row[2]) for row in wide[:200]) > 50 * len(wide[:200])
    if 2 * len(wide) > len(rows) and all(row.width == 3 for row in wide) and (third == "draft" or alike):
        return Columns(0, 2, 1)
    widest = max(wide, key=lambda row: row.width)
    raise InputError(
        f"{name}, line {widest.line}: there are {widest.width} columns, and it is unclear which is the target. "
        "Remove the stray separator, or add a header row that names source and target."
    )
