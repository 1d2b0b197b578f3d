"""Files in and out."""

import codecs
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import webencodings

from engine import paths
from engine.errors import InputError

type Languages = tuple[str | None, str | None]
MAX_BYTES = 500_000_000
BOM = "\ufeff"
_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")
_PAIR_IN_NAME = re.compile(r"(?:^|\.)([a-z]{2,3}(?:_[a-z]{2})?)-([a-z]{2,3}(?:[-_][a-z]{2})?)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Decoded:
    text: str
    """With its byte order mark, if it had one, so that it can be written back as it was."""
    encoding: str


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from error


def decode(data: bytes, name: str, first_line: int = 1, stated: str = "UTF-8") -> Decoded:
    """In the encoding that the file states, by a byte order mark or in its own text."""
    try:
        text, found = webencodings.decode(data, webencodings.Encoding(stated, codecs.lookup(stated)), "strict")
    except LookupError as error:
        raise InputError(f"{name} states the encoding {stated}, which is unknown. Save it as UTF-8.") from error
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: this is not {stated} text. Save it in that encoding.") from error
    if (position := text.find("\0")) >= 0:
        line = first_line + text.count("\n", 0, position)
        raise InputError(
            f"{name}, line {line}: it has a NUL byte, so it is not {stated} text. Save it in that encoding."
        )
    encoding = found.codec_info.name
    return Decoded(BOM * data.startswith(BOM.encode(encoding, "ignore") or b"\0") + text, encoding)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except (gzip.BadGzipFile, EOFError) as error:
        raise InputError(f"{path} is not a whole gzip file.") from error


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        if path.stat().st_size > MAX_BYTES or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")
    return data


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path)).text


def lines(text: str) -> list[tuple[str, str]]:
    """Each line and its ending. `str.splitlines` would also cut at characters that belong to a segment."""
    return [line for line in _LINE.findall(text) if line != ("", "")]


def line_ending(text: str) -> str:
    found = _LINE.match(text)
    return (found and found[2]) or "\n"


def extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def languages_in_name(path: Path) -> tuple[str, str] | tuple[None, None]:
    """`manual.en-de.tsv` is English to German; `my-doc.txt` names no languages."""
    from babel.localedata import exists

    for found in _PAIR_IN_NAME.finditer(path.name):
        if all(exists(re.split("[-_]", tag)[0].lower()) for tag in found.groups()):
            return found[1], found[2]
    return None, None


def either(first: Languages, second: Languages) -> Languages:
    return first[0] or second[0], first[1] or second[1]


def check_free(path: Path, force: bool, is_folder: bool = False) -> None:
    """Before the work is done, rather than after."""
    if (path.is_dir() and not is_folder) or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: {'it is a folder' if path.is_dir() else 'no such folder'}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Add --force to replace it, or choose another name.")


def write_bytes(path: Path, data: bytes) -> None:
    with paths.replacing(path) as partial:
        partial.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())
