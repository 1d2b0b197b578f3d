"""The document formats, by extension."""

from collections.abc import Callable
from pathlib import Path

from engine.errors import InputError
from workbench.formats.document import Document
from workbench.formats.files import extension
from workbench.formats.text import TextDocument
from workbench.formats.tsv import TsvDocument

FORMATS: dict[str, Callable[[Path, tuple[str | None, str | None]], Document]] = {
    ".txt": TextDocument,
    ".text": TextDocument,
    ".md": TextDocument,
    "": TextDocument,
    ".tsv": TsvDocument,
    ".tab": TsvDocument,
    ".csv": TsvDocument,
}


def open_document(path: Path, source: str | None = None, target: str | None = None) -> Document:
    """The languages, where known, choose the columns of a table that has several."""
    path.stat()
    if extension(path) not in FORMATS:
        known = ", ".join(filter(None, FORMATS))
        raise InputError(f"{path}: Emenda does not open {extension(path)} files. It opens {known}.")
    return FORMATS[extension(path)](path, (source, target))
