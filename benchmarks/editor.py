"""The editor in a real terminal: from a key press to its effect on the screen, in a short document and a long one."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pexpect

from benchmarks.common import pairs, parser, show

SIZES, ROUNDS = (500, 50_000), 15
MARKS = "ØÅÆ"
"""Letters that nothing else on the screen has, and that no draft foresees, so that each sets the model to work."""


def rest(editor, quiet):
    with suppress(pexpect.TIMEOUT):
        while True:
            editor.read_nonblocking(65536, quiet)


def timed(editor, keys, wanted):
    editor.buffer, start = "", time.perf_counter()
    editor.send(keys)
    editor.expect(wanted)
    return 1000 * (time.perf_counter() - start)


def measure(arguments, folder, size):
    rows = pairs(arguments.data / "documents/manual-debian-reference-package-management.en-de.tsv")
    sources = (f"{row.source} ({n})\t\n" for n, row in enumerate(islice(cycle(rows), size)))
    (path := Path(folder, f"{size}.en-de.tsv")).write_text("".join(sources))
    command = ["-m", "workbench", "edit", str(path), "--memory", str(size), "--model", arguments.model]
    times = {name: [] for name in ("Opening", "A key, while the model works", "A completion", "Confirming", "Moving")}
    editor = pexpect.spawn(sys.executable, command, encoding="utf-8", dimensions=(30, 100), timeout=120)
    editor.delaybeforesend = editor.delayafterread = None
    times["Opening"].append(timed(editor, "", "Source 1"))
    rest(editor, 3)
    for number in range(1, 2 * ROUNDS, 2):
        editor.send("\x01\x7f")
        rest(editor, 0.2)
        times["A completion"].append(timed(editor, "Z", r"\x1b\[3;[\d;]+m\w+"))  # ghost text is in italics
        for letter in MARKS:
            times["A key, while the model works"].append(timed(editor, letter, letter))
            rest(editor, 0.005)
        rest(editor, 0.15)
        times["Confirming"].append(timed(editor, "\r", f"Source {number + 1}\\D"))
        rest(editor, 0.3)
        times["Moving"].append(timed(editor, "\x1b[6~", f"Source {number + 11}\\D"))
        editor.send("\x1b[5~\x0e")
        rest(editor, 0.3)
    editor.close(force=True)
    return times


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EMENDA_HOME"] = folder
        results = [measure(arguments, folder, size) for size in SIZES]
    show("Median (p95), in ms", *(f"{size:,} segments" for size in SIZES))
    for name in results[0]:
        show(name, *("{:.0f} ({:.0f})".format(*np.percentile(each[name], [50, 95])) for each in results))
