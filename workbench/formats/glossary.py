"""Glossaries in and out: TBX 2 and 3, TSV and CSV."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.terms import Term
from workbench.formats.columns import find_columns
from workbench.formats.files import Languages, either, extension, languages_in_name, read_text
from workbench.formats.multilingual import choose, fitting, language_of
from workbench.formats.pairs import TABLES
from workbench.formats.skipped import Skipped
from workbench.formats.table import Row, Table
from workbench.formats.xml import Element, escaped, name_of, stream, text_of

_CONCEPTS, _LANGUAGES, _TERMS = ("termEntry", "conceptEntry"), ("langSet", "langSec"), ("tig", "ntig", "termSec")
_STATUSES = ("administrativeStatus", "normativeAuthorization", "usageStatus", "status")
_PREFERRED, _UNMARKED, _ADMITTED, _FORBIDDEN = range(4)
_RANKS = {
    _PREFERRED: re.compile(r"preferred|standardized"),
    _ADMITTED: re.compile(r"admitted|allowed|accepted"),
    _FORBIDDEN: re.compile(r"deprecated|superseded|forbidden|not ?recommended|obsolete|prohibited|do not use|rejected"),
}


@dataclass
class Glossary:
    languages: Languages
    terms: list[Term] = field(default_factory=list)
    """Among synonyms, the preferred one first."""
    skipped: Skipped = field(default_factory=Skipped)


def _rank(status: str) -> int:
    return next((rank for rank, pattern in _RANKS.items() if pattern.match(status.strip().lower())), _UNMARKED)


def _children(element: Element, names: Sequence[str]) -> Iterator[Element]:
    return element.iterchildren(*(f"{{*}}{name}" for name in names))


def _categories(element: Element, *names: str) -> list[str]:
    """TBX writes a category as a type, or in its other style as an element's name."""
    found = (each for each in element.iter("{*}*") if (each.get("type") or name_of(each)) in names)
    return list(map(text_of, found))


def _terms_in(concept: Element, tags: list[str]) -> list[tuple[int, str]]:
    for tag in tags:
        sets = (each for each in _children(concept, _LANGUAGES) if language_of(each) == tag)
        found = [
            (max(map(_rank, _categories(group, *_STATUSES)), default=_UNMARKED), text_of(group.find(".//{*}term")))
            for each in sets
            for group in _children(each, _TERMS)
        ]
        if found := [each for each in found if each[1]]:
            return sorted(found, key=lambda each: each[0])
    return []


def _read_tbx(path: Path, wanted: Languages, any_region: bool) -> Glossary:
    present, stated = Counter[str](), None
    for concept in stream(path, *_CONCEPTS):
        present.update(map(language_of, _children(concept, _LANGUAGES)))
        stated = language_of(concept.getroottree().getroot())
    if not present:
        raise InputError(f"{path} holds no terms, or is not TBX.")
    glossary = Glossary(languages := choose(path, wanted, stated, present))
    tags = fitting(languages[0], present, any_region=True), fitting(languages[1], present, any_region)
    for concept in stream(path, *_CONCEPTS):
        ours, theirs, note = *(_terms_in(concept, each) for each in tags), _categories(concept, "definition")[:1]
        if not ours or not theirs:
            glossary.skipped.add(f"without a term in {languages[bool(ours)]}", concept.sourceline)
        glossary.terms += [
            Term(source, target, None, rank == _FORBIDDEN, "".join(note))
            for _, source in ours
            for rank, target in theirs
        ]
    return glossary


def _read_table(path: Path, wanted: Languages) -> Glossary:
    """Without a header, a third column is a status or else a note. Synonyms take a row each, or are parted by |."""
    table, ranked = Table.parse(read_text(path), str(path)), []
    columns = find_columns(table, str(path), wanted, third="note")
    glossary = Glossary(columns.languages if all(columns.languages) else languages_in_name(path))
    for row in table.rows[columns.first_row :]:
        sources, targets = (
            [*filter(None, map(str.strip, row[each].split("|")))] for each in (columns.source, columns.target)
        )
        note = row[columns.note].strip()
        is_status = columns.state is None and len(note.split()) < 4 and _rank(note) != _UNMARKED
        rank = _rank(note if is_status else row[columns.state])
        rank = _FORBIDDEN if row[columns.forbidden].strip().lower() in ("yes", "true", "x", "1", "y") else rank
        if row.width and not (sources and targets):
            glossary.skipped.add("without a source or a target", row.line)
        ranked += [
            (rank, Term(s, t, None, rank == _FORBIDDEN, note * (not is_status))) for s in sources for t in targets
        ]
    glossary.terms = [term for _, term in sorted(ranked, key=lambda each: each[0])]
    return glossary


def read_glossary(path: Path, wanted: Languages, any_region: bool = False) -> Glossary:
    path.stat()
    wanted = either(wanted, languages_in_name(path))
    if extension(path) not in (".tbx", ".xml", *TABLES):
        raise InputError(f"{path}: Emenda does not read terms from {extension(path)} files. It reads TBX, TSV and CSV.")
    glossary = _read_table(path, wanted) if extension(path) in TABLES else _read_tbx(path, wanted, any_region)
    if not glossary.terms:
        raise InputError(f"{path} holds no terms with both a source and a target in these languages.")
    return glossary


def as_table(terms: Sequence[Term], separator: str) -> str:
    """A header only where a status or a note needs it."""
    if any(term.forbidden or term.note for term in terms):
        rows = [Row.of(term.source, term.target, "forbidden" * term.forbidden, term.note) for term in terms]
        return Table([Row.of("source", "target", "status", "note"), *rows], separator).text()
    return Table([Row.of(term.source, term.target) for term in terms], separator).text()


def as_tbx(terms: Sequence[Term], pair: LanguagePair) -> str:
    def group(text: str, status: str) -> str:
        note = f'<termNote type="administrativeStatus">{status}Term-admn-sts</termNote>'
        return f"<tig><term>{escaped(text)}</term>{note}</tig>"

    lines = [
        f'<?xml version="1.0" encoding="UTF-8"?>\n<martif type="TBX" xml:lang="{pair.source}">',
        "<martifHeader><fileDesc><sourceDesc><p>Emenda</p></sourceDesc></fileDesc></martifHeader>\n<text><body>",
    ]
    for source, run in groupby(terms, lambda term: term.source):
        own = list(run)
        statuses = ("deprecated" if term.forbidden else "admitted" if i else "preferred" for i, term in enumerate(own))
        targets = "".join(map(group, (term.target for term in own), statuses, strict=True))
        lines += [
            "<termEntry>" + (f'<descrip type="definition">{escaped(own[0].note)}</descrip>' if own[0].note else ""),
            f'  <langSet xml:lang="{pair.source}">{group(source, "preferred")}</langSet>',
            f'  <langSet xml:lang="{pair.target}">{targets}</langSet>',
            "</termEntry>",
        ]
    return "\n".join([*lines, "</body></text>\n</martif>\n"])
