"""Files from other tools, in the folder EMENDA_SAMPLES with an expected.tsv. Without it, these are skipped."""

import csv
import difflib
import io
import os
import re
import shutil
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from conftest import ROOT

from engine.text.spans import CUE
from workbench.formats.document import Target
from workbench.formats.documents import open_document
from workbench.formats.glossary import read_glossary
from workbench.formats.inline import TOKEN
from workbench.formats.pairs import read_pairs

FOLDER = Path(os.environ.get("EMENDA_SAMPLES") or ROOT.parent / "shared/formats")
LISTED = (FOLDER / "expected.tsv").read_text().splitlines() if FOLDER.exists() else []
SAMPLES = {row["file"]: row for row in csv.DictReader(LISTED, delimiter="\t")}
DOCUMENTS = [name for name in SAMPLES if not name.startswith(("tmx", "tbx"))]


@pytest.mark.parametrize("name", SAMPLES)
def test_counts(name):
    path, row = FOLDER / name, SAMPLES[name]
    languages, wanted = (
        (row["source_language"], row["target_language"]),
        (int(row["segments"]), int(row["segments_with_target"])),
    )
    if name.startswith("tmx"):
        file = read_pairs(path, *languages)
        assert (len(file.records) + file.skipped.counts.total(), len(file.records)) == wanted
    elif name.startswith("tbx"):
        assert len({(term.source, term.note) for term in read_glossary(path, languages).terms}) == wanted[1]
    else:
        document = open_document(path)
        count = sum(1 + each.source.count(CUE) for each in document.segments)
        count = sum(bool(each.spans) for each in document._paragraphs) if name.startswith("docx") else count
        assert (count, sum(bool(each.target) for each in document.segments)) == wanted


def chunks(name, data):
    """Cut where a unit begins."""
    if name.startswith("docx"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(archive.read, archive.namelist()))
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "latin-1")
    return re.split(r"<(?:\w+:)?(?:trans-)?unit |<w:p[ >]|\n\r*\n", text)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_one_edit_changes_one_unit(name):
    document, original = open_document(FOLDER / name), (FOLDER / name).read_bytes()
    assert document.render({}, "de").data == original
    index = next(i for i, each in enumerate(document.segments) if each.source and not each.locked)
    edited = document.render({index: Target(document.segments[index].source + " x", True)}, "de").data
    blocks = difflib.SequenceMatcher(None, chunks(name, original), chunks(name, edited), False).get_opcodes()
    copies = name.endswith(("text-box.docx", ".pot"))  # its second copy; its header
    assert sum(end - start for kind, start, end, _, _ in blocks if kind != "equal") == 1 + copies


@pytest.mark.parametrize("name", DOCUMENTS)
def test_fully_drafted_it_opens_with_the_same_codes(name):
    document, out = open_document(FOLDER / name), Path(Path(name).name)
    drafts = {
        i: Target(each.source, is_machine=True)
        for i, each in enumerate(document.segments)
        if each.source and not each.locked
    }
    out.write_bytes((written := document.render(drafts, "de")).data)
    again = open_document(out).segments
    texts = [each.target if document.is_bilingual else each.source for each in again]
    assert written.repaired == []
    assert not any(again[i].confirmed for i in drafts)
    assert all(Counter(TOKEN.findall(texts[i])) == Counter(TOKEN.findall(each.text)) for i, each in drafts.items())
    if name.startswith("po") and shutil.which("msgfmt"):
        before, after = (
            subprocess.run(["msgfmt", "-c", "-o", "a.mo", path], check=False) for path in (FOLDER / name, out)
        )
        assert before.returncode or not after.returncode
