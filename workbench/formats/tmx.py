"""TMX, read and written as a stream."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from xml.sax.saxutils import quoteattr

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import MAX_CHARACTERS, Context, Entry, Job, Kind, Pair, Record
from engine.progress import Progress
from workbench.formats.files import Languages
from workbench.formats.inline import TOKEN, Code, Codes, Edge, Piece
from workbench.formats.multilingual import choose, fitting, language_of
from workbench.formats.skipped import Skipped
from workbench.formats.xml import ILLEGAL, Element, child, escaped, name_of, stream

_PROPERTIES = {"x-key": "key", "x-plural": "plural", "x-before": "before", "x-after": "after"}
_OMEGAT = {"id": "key", "prev": "before", "next": "after"}
_CHARACTER = "x-character"
"""The type of a <ph> that holds, in hexadecimal, a character that XML cannot."""


def _pieces(element: Element, pairs: dict[str | None, str | None]) -> Iterator[Piece]:
    """`x` ties a code to its like in another language, and `i` ties the two ends of a pair."""
    yield element.text or ""
    for each in element:
        name, link, kind = name_of(each), each.get("x"), each.get("type")
        if name == "hi":
            yield from (
                Code(Edge.OPEN, (name, link), None),
                *_pieces(each, pairs),
                Code(Edge.CLOSE, (name, link), None),
            )
        elif name == "bpt":
            yield Code(Edge.OPEN, pairs.setdefault(each.get("i"), link or each.get("i")), None)
        elif name == "ept":
            yield Code(Edge.CLOSE, pairs.get(each.get("i")), None)
        elif kind == _CHARACTER and re.fullmatch("(?!0000|D[89A-F])[0-9A-F]{4}", each.text or ""):
            yield chr(int(each.text or "", 16))
        elif name:
            yield Code(Edge.ALONE, link or each.text, None, kind in ("lb", "pb", "cb"))
        yield each.tail or ""


def _stated(name: str, *elements: Element) -> str | None:
    """The last change counts before the creation."""
    values = (element.get(f"{event}{name}") for event in ("change", "creation") for element in elements)
    return next(filter(None, values), None)


def _date(text: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        date = datetime.fromisoformat(text or "")
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
    return None


def _context(unit: Element) -> Context:
    stated = {(_OMEGAT | _PROPERTIES).get(each.get("type", "")): each.text for each in unit.iterchildren("{*}prop")}
    plural = int(number) if (number := stated.get("plural") or "").isdecimal() and len(number) < 3 else None
    key, before, after = ((stated.get(name) or "")[:MAX_CHARACTERS] or None for name in ("key", "before", "after"))
    return Context(key, plural, before, after)


class TmxFile:
    """The first pass checks the whole file and finds its languages. Each later one gives its pairs."""

    def __init__(self, path: Path, wanted: Languages, any_region: bool, progress: Progress) -> None:
        self._path, self.units, self.skipped = path, 0, Skipped()
        present, stated = Counter[str](), None
        for element in stream(path, "header", "tu"):
            if name_of(element) == "header":
                stated = element.get("srclang")
                continue
            present.update(map(language_of, element.iterchildren("{*}tuv")))
            self.units += 1
            if self.units % 2000 == 0:
                progress("Checking the file", self.units, None)
        if not self.units:
            raise InputError(f"{path} holds no translation units, or is not TMX.")
        self.languages = source, target = choose(path, wanted, stated, present)
        self._theirs = fitting(target, present, any_region)
        self._ours = fitting(source, present, any_region=True)
        if set(self._ours) & set(self._theirs):  # two regions of one language
            self._ours, self._theirs = self._ours[:1], [tag for tag in self._theirs if tag != self._ours[0]]
        self._foreign = set(fitting(target, present, any_region=True)) - {*self._theirs, *self._ours}

    def __len__(self) -> int:
        return self.units

    def __iter__(self) -> Iterator[Record]:
        job = Job(self._path.name)
        for unit in stream(self._path, "tu"):
            variants: dict[str, list[Element]] = {}
            for variant in unit.iterchildren("{*}tuv"):
                variants.setdefault(language_of(variant), []).append(variant)
            ours, theirs = (next(filter(None, map(variants.get, each)), []) for each in (self._ours, self._theirs))
            if not ours or not theirs:
                self.skipped.add(self._lack(bool(ours), variants), unit.sourceline)
            # Of two targets the first is preferred, and the later entry wins.
            pairs = (self._pair(unit, ours[0], variant) for variant in reversed(theirs if ours else []))
            yield from (Record(pair, Kind.IMPORTED, job) for pair in pairs if pair)

    def _lack(self, has_source: bool, present: Iterable[str]) -> str:
        if has_source and (other := sorted(self._foreign.intersection(present))):
            return f"in {other[0]} rather than {self.languages[1]}, which --any-region takes"
        return f"without text in {self.languages[has_source]}"

    def _pair(self, unit: Element, ours: Element, theirs: Element) -> Pair | None:
        segments = (child(each, "seg") for each in (ours, theirs))
        first, second = ([] if each is None else list(_pieces(each, {})) for each in segments)
        codes = Codes(first, second)
        source, target = codes.source.strip(), codes.target.strip()
        if not source or not target:
            self.skipped.add("with an empty source or target", unit.sourceline)
        elif max(len(source), len(target)) > MAX_CHARACTERS:
            self.skipped.add(f"of more than {MAX_CHARACTERS:,} characters", unit.sourceline)
        else:
            date, author = (_stated(name, theirs, unit) for name in ("date", "id"))
            return Pair(source, target, context=_context(unit), date=_date(date), author=author)
        return None


def _text(text: str) -> str:
    parts = re.split(f"({ILLEGAL.pattern})", text)
    return "".join(f'<ph type="{_CHARACTER}">{ord(p):04X}</ph>' if i % 2 else escaped(p) for i, p in enumerate(parts))


def _segment(text: str) -> str:
    """Numbered tokens become codes. Other tags are text to Emenda, and stay so."""
    parts, written = TOKEN.split(text), []
    for i, part in enumerate(parts):
        number, kind = part.strip("</br>"), ' type="lb"' * part.startswith("<br")
        if i % 2 and part.endswith("/>"):
            written.append(f'<ph x="{number}"{kind}/>')
        elif i % 2 and [each for each in parts[1::2] if each.strip("</>") == number] == [f"<{number}>", f"</{number}>"]:
            written.append(f'<ept i="{number}"/>' if "/" in part else f'<bpt i="{number}" x="{number}"/>')
        else:
            written.append(_text(part))
    return "".join(written)


def lines(entries: Iterable[Entry], pair: LanguagePair) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
    yield (
        f'<header creationtool="Emenda" creationtoolversion="{version("emenda")}" segtype="sentence" o-tmf="Emenda" '
        f'adminlang="en" srclang="{pair.source}" datatype="plaintext"/>\n<body>\n'
    )
    for entry in entries:
        date = f' changedate="{entry.date.astimezone(UTC):%Y%m%dT%H%M%SZ}"' if entry.date else ""
        yield f"<tu{date}" + (f" changeid={quoteattr(ILLEGAL.sub('', entry.author))}>\n" if entry.author else ">\n")
        for name, field in _PROPERTIES.items():
            if (value := getattr(entry.context, field)) is not None:
                yield f'  <prop type="{name}">{escaped(str(value))}</prop>\n'
        for language, text in ((pair.source, entry.source), (pair.target, entry.target)):
            yield f'  <tuv xml:lang="{language}"><seg>{_segment(text)}</seg></tuv>\n'
        yield "</tu>\n"
    yield "</body>\n</tmx>\n"
