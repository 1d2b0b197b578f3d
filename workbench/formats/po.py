"""gettext PO and POT. Only the lines that change are written anew."""

import gettext
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from engine.text.placeholders import format_problem
from workbench.formats.document import Document, Segment, Target, spaced_like
from workbench.formats.files import BOM, Languages, decode, either, extension, line_ending, lines, read_bytes
from workbench.formats.po_syntax import PoEntry, parse, spelt

_CHARSET = re.compile(rb'^\s*"Content-Type:[^"]*charset=\s*(?!CHARSET)([\w.:-]+)', re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;\n]+)")
_LIMIT = re.compile(r"max-length:(\d{1,6})")


def _usual_rule(language: str | None) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    with suppress(UnknownLocaleError, ValueError):
        return str(get_plural(language.replace("-", "_"))) if language else ""
    return ""


class PoDocument(Document):
    is_bilingual = True

    def __init__(self, path: Path, wanted: Languages) -> None:
        super().__init__(path, wanted)
        self._data = read_bytes(path)
        stated = _CHARSET.search(self._data)
        self._decoded = decoded = decode(self._data, str(path), stated=stated[1].decode() if stated else "UTF-8")
        self._lines = lines(decoded.text.removeprefix(BOM))
        entries = list(parse([line for line, _ in self._lines], path, decoded.encoding))
        self._header = next((each for each in entries if not each.text("msgid") and "msgctxt" not in each.fields), None)
        self._facts = (self._header and self._header.text("msgstr")) or ""
        self.languages = either((self._fact("X-Source-Language"), self._fact("Language")), self.languages)
        self._rule = _RULE.search(self._facts) or _RULE.search(_usual_rule(self._languages[1]))
        self._entries: list[tuple[PoEntry, range]] = []
        for entry in entries:
            if entry is not self._header:
                self._read(entry)

    def _fact(self, name: str) -> str | None:
        found = re.search(rf"^{name}: *([a-z]{{2,3}}(?:[_-][a-z0-9]+)*)(?:[.@].*)? *$", self._facts, re.I | re.M)
        return found[1] if found else None

    @cached_property
    def _counts(self) -> dict[int, list[int]]:
        """The smallest numbers that take each plural form."""
        counts: dict[int, list[int]] = {}
        with suppress(ValueError, ZeroDivisionError):
            form_of = gettext.c2py(self._rule[2].strip() if self._rule else "n != 1")
            for count in range(200):
                counts.setdefault(form_of(count), []).append(count)
        return counts or {0: [1]}

    def _source(self, entry: PoEntry, form: int) -> str:
        is_singular = 1 in self._counts.get(form, ()) and 2 not in self._counts[form]
        return (None if is_singular else entry.text("msgid_plural")) or entry.text("msgid") or ""

    def _read(self, entry: PoEntry) -> None:
        targets, is_plural = [entry.fields[form].text for form in entry.forms], "msgid_plural" in entry.fields
        if is_plural and self._rule and not any(targets):
            targets = [""] * int(self._rule[1])
        notes = [line[2:].strip() for line in entry.comments.values() if line[1:2] in (".", " ")]
        limit = _LIMIT.search(" ".join(entry.flags))
        self._entries.append((entry, range(len(self.segments), len(self.segments) + len(targets))))
        for form, target in enumerate(targets):
            counts = self._counts.get(form, []) if is_plural else []
            usage = [f"For n = {', '.join(map(str, counts[:4]))}{', …' * (len(counts) > 4)}"] * bool(counts)
            self._add(
                Segment(
                    self._source(entry, form).strip(),
                    target.strip(),
                    confirmed=bool(target.strip()) and "fuzzy" not in entry.flags,
                    note="\n".join([*usage, *notes]),
                    key=entry.text("msgctxt"),
                    plural=form if is_plural else None,
                    max_length=int(limit[1]) if limit else None,
                    line=entry.start + 1,
                )
            )

    @property
    def is_saved_in_place(self) -> bool:
        return super().is_saved_in_place and extension(self.path) != ".pot"

    def translated_path(self, language: str) -> Path:
        return super().translated_path(language).with_suffix(".po")

    def _render(self, targets: Mapping[int, Target], language: str, repaired: list[int]) -> bytes:
        if not targets:
            return self._data
        edits: dict[int, list[str]] = {}
        for entry, indices in self._entries:
            if not targets.keys().isdisjoint(indices):
                self._write(entry, indices, targets, edits, repaired)
        encoding, new = self._decoded.encoding, "".join(line for each in edits.values() for line in each)
        if new.encode(encoding, "replace").decode(encoding) != new:
            encoding = "utf-8"
        self._complete_header(language, encoding != self._decoded.encoding, edits)
        usual, written = line_ending(self._decoded.text), [BOM * self._decoded.text.startswith(BOM)]
        for index, (line, ending) in enumerate(self._lines):
            if own := edits.get(index, [line]):
                written += [(ending or usual).join(own), ending]
        return "".join(written).encode(encoding)

    def _put(self, entry: PoEntry, keyword: str, new: list[str], edits: dict[int, list[str]]) -> None:
        field = entry.fields[keyword]
        edits |= {index: [] for index in range(field.first, field.last + 1)} | {field.first: new}

    def _write(
        self,
        entry: PoEntry,
        indices: range,
        targets: Mapping[int, Target],
        edits: dict[int, list[str]],
        repaired: list[int],
    ) -> None:
        standing, forms = [self._standing(index, targets) for index in indices], entry.forms
        is_format = any(flag.endswith("-format") and not flag.startswith("no-") for flag in entry.flags)
        broken = []
        for form, (index, target) in enumerate(zip(indices, standing, strict=True)):
            source, keyword = self._source(entry, form), forms[0] if forms == ["msgstr"] else f"msgstr[{form}]"
            new = spelt(keyword, spaced_like(source, target.text))
            if form >= len(forms):  # the template had fewer forms than the language
                last = entry.fields[forms[-1]].last
                edits[last] = [*edits.get(last, [self._lines[last][0]]), *new]
            elif target.text != self.segments[index].target:
                self._put(entry, keyword, new, edits)
            whole = entry.text("msgid_plural") or source  # msgfmt checks each form against it
            may_omit = len(indices) > 1 and len(self._counts.get(form, ())) < 5
            broken += [index] * bool(is_format and target.text and format_problem(whole, target.text, may_omit))
        for keyword in forms[len(indices) :]:
            self._put(entry, keyword, [], edits)
        repaired += [index for index in broken if index in targets and targets[index].confirmed]
        is_done = all(target.confirmed for target in standing) and not broken
        self._flag(entry, not is_done and any(target.text for target in standing), edits)
        first = min([*entry.comments, entry.start])
        comments = [f"# {line}" for target in standing for line in target.comment.splitlines()]
        edits[first] = [*comments, *edits.get(first, [self._lines[first][0]])]

    def _flag(self, entry: PoEntry, is_fuzzy: bool, edits: dict[int, list[str]]) -> None:
        if is_fuzzy == ("fuzzy" in entry.flags):
            return
        flags = ["fuzzy"] * is_fuzzy + [flag for flag in entry.flags if flag != "fuzzy"]
        listed, previous = ([i for i, line in entry.comments.items() if line.startswith(mark)] for mark in ("#,", "#|"))
        edits |= {index: [] for index in [*listed, *([] if is_fuzzy else previous)]}
        place = [*listed, *previous, entry.start][0]
        edits[place] = [f"#, {', '.join(flags)}"] * bool(flags) + edits.get(place, [self._lines[place][0]])

    def _complete_header(self, language: str, is_recoded: bool, edits: dict[int, list[str]]) -> None:
        """A template gets its language; any file gets UTF-8 if its own charset lacks a character."""
        facts, is_template = self._facts, "charset=CHARSET" in self._facts or extension(self.path) == ".pot"
        stated = {"Content-Type": "text/plain; charset=UTF-8"} if is_recoded or "charset=CHARSET" in facts else {}
        if is_template:
            stated |= {"Language": language.replace("-", "_")}
            stated |= {"Plural-Forms": f"{self._rule[0]};"} if self._rule else {}
        for name, value in stated.items():
            own = re.search(rf"^{name}:.*\n?", facts, re.MULTILINE | re.IGNORECASE)
            start, end = own.span() if own else (len(facts), len(facts))
            facts = f"{facts[:start]}{name}: {value}\n{facts[end:]}"
        if self._header and facts != self._facts:
            self._put(self._header, "msgstr", spelt("msgstr", facts), edits)
            self._flag(self._header, False, edits)
