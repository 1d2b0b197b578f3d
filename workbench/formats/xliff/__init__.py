"""XLIFF in its versions and dialects, told apart by content: memoQ also names its files .xlf."""

from pathlib import Path

from engine.errors import InputError
from workbench.formats.document import Document
from workbench.formats.files import Languages, read_bytes
from workbench.formats.xliff.version1 import Xliff1
from workbench.formats.xliff.version2 import Xliff2
from workbench.formats.xml import XmlFile, name_of


def open_xliff(path: Path, wanted: Languages) -> Document:
    file = XmlFile(read_bytes(path), str(path))
    if name_of(file.root) != "xliff":
        raise InputError(f"{path} is not XLIFF: its root element is <{name_of(file.root)}>.")
    return (Xliff2 if file.root.get("version", "").startswith("2") else Xliff1)(path, wanted, file)
