"""UDA: a memory of a domain's German side alone, read through adapters, beside the copy baseline and the true pairs."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import in_parallel, pairs, parser, scratch, show
from benchmarks.modes import SIZES, measure, parts, tuned_vanilla
from engine.memory.entry import Selection
from workbench.formats import datastore
from workbench.formats.exports import EXPORTS

GENERAL = ("general/news-ntrex128.en-de.tsv", "postedits/wikipedia-mlqe-pe.en-de.tsv")


def train(arguments, out):
    """Once, for both domains. An exported datastore carries the adapters to each memory."""
    files = [arguments.data / name for name in GENERAL]
    with scratch(files[0], arguments.model, held_out=False) as translator:
        show(translator.train_adapters([row for path in files for row in pairs(path)], arguments.minutes))
        EXPORTS["datastore"].write(translator, out, Selection())


def run(arguments, adapters, name):
    train, dev, test = parts(arguments.data, name)
    rows, results = pairs(test, 300), []
    with scratch(train, arguments.model) as translator:
        results.append((name, "none", measure(translator, rows, "none"), "", ""))
        translator.import_monolingual(row.target for row in pairs(train, SIZES[name]))
        for kind in ("copy", "adapters"):
            if kind == "adapters":
                translator.import_parcel(datastore.read(adapters)[0])
            tuned = tuned_vanilla(translator, dev, (0.05,), (0.15, 0.3, 0.45))
            scores = [measure(translator, rows, policy, tuned) for policy in ("vanilla", "auto")]
            results.append((name, kind, *scores, f"λ {tuned.weight}, T {tuned.temperature}"))
    return results


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--minutes", type=float, default=18)
    options.add_argument("--adapters", type=Path, help="a folder that keeps them from one run to the next")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not (adapters := arguments.adapters or Path(folder, "adapters")).exists():
            train(arguments, adapters)
        show("Memory", "Keys", "vanilla", "auto", "vanilla's best")
        for results in in_parallel(partial(run, arguments, adapters), SIZES):
            for cells in results:
                show(*cells)
