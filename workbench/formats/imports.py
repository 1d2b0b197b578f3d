"""The forms in which text enters a memory. Each is read, and so checked, before the memory is touched."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.memory.entry import Job, Record
from engine.memory.importing import ImportReport
from engine.progress import Progress, silent
from workbench.formats.documents import open_document
from workbench.formats.files import Languages, either, extension, languages_in_name
from workbench.formats.pairs import read_pairs
from workbench.formats.skipped import Skipped

if TYPE_CHECKING:
    from engine import Translator


@dataclass(frozen=True)
class Import:
    languages: Languages
    run: Callable[[Translator, bool], ImportReport]
    """The flag revives pairs that were forgotten."""
    skipped: Skipped = field(default_factory=Skipped)
    model: str | None = None
    """The model that it has keys for, if that can be had here."""


def _datastore(folder: Path) -> Import:
    from workbench.formats import datastore

    parcel, pair = datastore.read(folder)
    model = None if Path(name := parcel.stamp.model).is_absolute() and not Path(name).is_dir() else name
    return Import(
        (pair.source, pair.target), lambda translator, revive: translator.import_parcel(parcel, revive), model=model
    )


def read_monolingual(path: Path, known: Languages, reverse_model: str | None) -> Import:
    document = open_document(path, known[1], known[1])  # divided by the target language's rules
    if any(segment.target for segment in document.segments):
        raise InputError(f"{path} holds translated pairs, which are worth more. Import it without --monolingual.")
    if not (texts := [segment.source for segment in document.segments]):
        raise InputError(f"{path} holds no text.")
    return Import(
        document.languages,
        lambda translator, revive: translator.import_monolingual(texts, Job(path.name), revive, reverse_model),
    )


def _tmx(path: Path, known: Languages, any_region: bool, progress: Progress) -> Import:
    from workbench.formats.tmx import TmxFile

    file = TmxFile(path, either(known, languages_in_name(path)), any_region, progress)
    return Import(file.languages, _of_records(file), file.skipped)


def _of_records(records: Iterable[Record]) -> Callable[[Translator, bool], ImportReport]:
    return lambda translator, revive: translator.memory.import_records(records, revive, translator.progress)


def read_import(path: Path, known: Languages, any_region: bool = False, progress: Progress = silent) -> Import:
    if path.is_dir():
        return _datastore(path)
    if extension(path) == ".tmx":
        return _tmx(path, known, any_region, progress)
    file = read_pairs(path, *known)
    source, target = file.languages
    return Import(
        (source, re.split("[-_]", target)[0] if target and any_region else target),
        _of_records(file.imports),
        file.skipped,
    )
