"""The lines of a gettext catalogue, grouped into entries."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError

_LINE = re.compile(
    r'(msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d{1,2}\s*\])?)?\s*((?:"(?:[^"\\]|\\.)*+"\s*)++)(?:#.*)?'
)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r"(?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}))+|\\(.)")
_NAMED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_SPELT = str.maketrans({character: f"\\{name}" for name, character in _NAMED.items()})


@dataclass
class Field:
    first: int
    last: int
    """Indices of lines."""
    parts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.parts)


@dataclass
class PoEntry:
    comments: dict[int, str] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)

    def text(self, keyword: str) -> str | None:
        return self.fields[keyword].text if keyword in self.fields else None

    @property
    def forms(self) -> list[str]:
        return [keyword for keyword in self.fields if keyword.startswith("msgstr")]

    @property
    def flags(self) -> list[str]:
        listed = (line[2:] for line in self.comments.values() if line.startswith("#,"))
        return [flag.strip() for line in listed for flag in line.split(",") if flag.strip()]

    @property
    def start(self) -> int:
        return next(iter(self.fields.values())).first


def _unescape(text: str, encoding: str) -> str:
    def character(found: re.Match[str]) -> str:
        return (
            _NAMED.get(found[1], found[0])
            if found[1]
            else codecs.escape_decode(found[0])[0].decode(encoding, "replace")
        )

    return _ESCAPE.sub(character, text)


def spelt(keyword: str, text: str) -> list[str]:
    """Never wrapped, but broken after each line break, as gettext does."""
    parts = [f'"{part.translate(_SPELT)}"' for part in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return [f"{keyword} {parts[0]}"] if len(parts) == 1 else [f'{keyword} ""', *parts]


def parse(lines: list[str], path: Path, encoding: str) -> Iterator[PoEntry]:
    """Obsolete entries are passed over."""
    entry, current = PoEntry(), None
    for index, line in enumerate(each.strip() for each in lines):
        found = None if line.startswith("#") else _LINE.fullmatch(line)
        keyword = re.sub(r"\s", "", found[1] or "") if found else ""
        if entry.forms and (line.startswith("#") or keyword in ("msgctxt", "msgid")):
            yield entry
            entry, current = PoEntry(), None
        if line.startswith("#~"):
            entry.comments.clear()
        elif line.startswith("#"):
            entry.comments[index] = line
        elif found and (_may_follow(keyword, entry) if keyword else current):
            current = entry.fields.setdefault(keyword, Field(index, index)) if keyword else current
            assert current
            current.parts += (_unescape(each, encoding) for each in _STRING.findall(found[2]))
            current.last = index
        elif line:
            raise InputError(f"{path}, line {index + 1}: this is cut off, or not what a PO file can have here.")
    if entry.forms:
        yield entry
    elif entry.fields:
        raise InputError(f"{path}, line {entry.start + 1}: the file ends before this entry's msgstr.")


def _may_follow(keyword: str, entry: PoEntry) -> bool:
    last = next(reversed(entry.fields), None)
    if last in (None, "msgctxt"):
        return keyword == "msgid" or (keyword == "msgctxt" and not last)
    if last == "msgid":
        return keyword in ("msgid_plural", "msgstr")
    return last != "msgstr" and keyword == f"msgstr[{len(entry.forms)}]"
