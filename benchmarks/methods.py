"""Each way to a smaller or faster datastore, on the first 8,000 software pairs and 300 test rows."""

import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.common import bleu, drafted, held_out_gate, in_parallel, pairs, parser, show
from benchmarks.modes import parts
from engine import Settings, Translator

VANILLA = Settings(8, 0.1, 0.5, held_out_gate("software"))
"""As `benchmarks.modes` tunes it on the dev set."""
COMPACTIONS = ["", "pca", "svd", "pck", "merge", "plac", "pca,plac"]
WAYS = ["none", "full", "fast", "faster", "chunks", "cache", "adaptive", "sk", "clknn"]


def measure(translator, rows):
    """One thread's time, so that two runs side by side do not disturb each other."""
    drafted(translator, rows[:20])  # builds whatever index the method needs
    start = time.process_time()
    score = bleu(drafted(translator, rows), rows)
    return score, round(1000 * (time.process_time() - start) / len(rows))


def run(arguments, original, name):
    _, dev, test = parts(arguments.data, "software")
    rows, path = pairs(test, 300), shutil.copy(original, original.with_name(f"with-{name}.db"))
    with Translator.open(path, threads=1, policy="vanilla", settings=VANILLA) as translator:
        if name in ("none", "sk", "clknn"):
            translator.policy = name
        elif name in WAYS:
            translator.settings = replace(VANILLA, retrieval=name)
        elif name:
            translator.compact(*name.split(","))
        if name == "clknn":
            translator.train(name)
        size, cells = translator.memory.summary().key_bytes * (name not in ("none", "sk")), measure(translator, rows)
        translator.policy = "auto"
        return (
            name or "not compacted",
            round(size / 1e6, 1),
            *cells,
            *(() if name in WAYS else measure(translator, rows)),
        )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", default=[*COMPACTIONS, *(way for way in WAYS if way != "full")])
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        original = Path(folder, "original.db")
        with Translator.open(original, source="en", target="de", model=arguments.model) as translator:
            translator.import_pairs(pairs(next(parts(arguments.data, "software")), 8000))
        show("Method", "MB", "BLEU", "ms a row", "BLEU, auto", "ms a row, auto")
        for cells in in_parallel(partial(run, arguments, original), arguments.only):
            show(*cells)
