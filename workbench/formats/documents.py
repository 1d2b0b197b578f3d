"""The document formats, by extension."""

from importlib import import_module
from pathlib import Path

from engine.errors import InputError
from workbench.formats.document import Document
from workbench.formats.files import extension

FORMATS = {
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], "xliff.open_xliff"),
    **dict.fromkeys([".po", ".pot"], "po.PoDocument"),
    **dict.fromkeys([".tsv", ".tab", ".csv"], "tsv.TsvDocument"),
    ".docx": "docx.DocxDocument",
    ".srt": "srt.SrtDocument",
    **dict.fromkeys([".txt", ".text", ".md", ""], "text.TextDocument"),
}
"""Named, not imported, so that a command loads only the reader that it needs."""


def open_document(path: Path, source: str | None = None, target: str | None = None) -> Document:
    """The languages, where known, choose a table's columns, the sentence rules and a template's plural forms."""
    path.stat()
    if extension(path) not in FORMATS:
        known = ", ".join(filter(None, FORMATS))
        raise InputError(f"{path}: Emenda does not open {extension(path)} files. It opens {known}.")
    module, name = FORMATS[extension(path)].split(".")
    document: Document = getattr(import_module(f"workbench.formats.{module}"), name)(path, (source, target))
    return document
