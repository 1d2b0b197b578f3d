"""Opening and saving each format at two sizes, and the memory that reading a TMX takes."""

import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import samples

from benchmarks.common import in_parallel, show
from engine.progress import silent
from workbench.formats.document import Target
from workbench.formats.documents import open_document
from workbench.formats.tmx import TmxFile

SIZES = (5_000, 50_000)
FORMATS = {
    "1.xlf": lambda texts: samples.xliff1(*(f'<source><g id="1">{each}</g></source>' for each in texts)),
    "2.xlf": lambda texts: samples.xliff2(*(f'<pc id="1">{each}</pc>' for each in texts)),
    "a.sdlxliff": lambda texts: samples.sdlxliff(*([(each, "", "")] for each in texts)),
    "a.po": lambda texts: "".join(f'msgid "{each}"\nmsgstr ""\n\n' for each in texts),
    "a.tsv": lambda texts: "".join(f"{each}\t\n" for each in texts),
    "a.docx": lambda texts: samples.docx(*([each[:6], ("b", each[6:])] for each in texts)),
    "a.srt": lambda texts: "".join(f"{n}\n00:00:01,000 --> 00:00:02,000\n{each}\n\n" for n, each in enumerate(texts)),
    "a.txt": "\n".join,
}


def open_and_save(path, size):
    content = FORMATS[path.name]([f"Crate {n} is ready for the next ship." for n in range(size)])
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    start = time.process_time()
    document, opened = open_document(path), time.process_time()
    document.render({i: Target(each.source + "!", True) for i, each in enumerate(document.segments)}, "de")
    return opened - start, time.process_time() - opened


def read_tmx(folder, size):
    head, unit, tail = samples.tmx({"en": "Crate N is ready.", "de": "Kiste N ist bereit."}).splitlines()
    with (path := Path(folder, f"{size}.tmx")).open("w") as file:
        file.write(head)
        file.writelines(unit.replace("N", str(n)) + "\n" for n in range(size))
        file.write(tail)
    start = time.process_time()
    assert sum(1 for _ in TmxFile(path, (None, None), False, silent)) == size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"TMX, {size:,} pairs", f"{time.process_time() - start:.1f} s", f"{peak:.0f} MB at most"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for cells in in_parallel(partial(read_tmx, folder), (30_000, 300_000)):
            show(*cells)
        show("Seconds", *(f"{what} {size:,}" for size in SIZES for what in ("open", "save")))
        for name in FORMATS:
            show(name, *(each for size in SIZES for each in open_and_save(Path(folder, name), size)))
