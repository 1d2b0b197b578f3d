"""Text files in and out."""

import gzip
import re
from pathlib import Path

from engine import paths
from engine.errors import InputError

MAX_BYTES = 500_000_000
_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")
_PAIR_IN_NAME = re.compile(r"(?:^|\.)([a-z]{2,3}(?:_[a-z]{2})?)-([a-z]{2,3}(?:[-_][a-z]{2})?)\.", re.IGNORECASE)


def decode(data: bytes, name: str, first_line: int = 1) -> str:
    """A byte order mark stays, so that a document can be written back with it."""
    try:
        position, fault = data.find(b"\0"), "it has a NUL byte, so it is not UTF-8 text"
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        position, fault = error.start, "this is not UTF-8 text"
    if position >= 0:
        line = first_line + data.count(b"\n", 0, position)
        raise InputError(f"{name}, line {line}: {fault}. Save it with the encoding UTF-8.")
    return text


def read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    except (gzip.BadGzipFile, EOFError) as error:
        raise InputError(f"{path} is not a whole gzip file.") from error
    if data is None or len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")
    return decode(data, str(path))


def lines(text: str) -> list[tuple[str, str]]:
    """Each line and its ending. `str.splitlines` would also cut at characters that belong to a segment."""
    return [line for line in _LINE.findall(text) if line != ("", "")]


def extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def languages_in_name(path: Path) -> tuple[str, str] | tuple[None, None]:
    """`manual.en-de.tsv` is English to German; `my-doc.txt` names no languages."""
    from babel.localedata import exists

    for found in _PAIR_IN_NAME.finditer(path.name):
        if all(exists(re.split("[-_]", tag)[0].lower()) for tag in found.groups()):
            return found[1], found[2]
    return None, None


def check_free(path: Path, force: bool) -> None:
    """Before the work is done, rather than after."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: {'it is a folder' if path.is_dir() else 'no such folder'}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Add --force to replace it, or choose another name.")


def write_text(path: Path, text: str) -> None:
    with paths.replacing(path) as partial:
        partial.write_text(text, "utf-8", newline="")
