"""Train one gate for each domain, on the other domains alone. The quality benchmarks need these."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import documents, domain, held_out_gate, in_parallel, pairs, parser
from engine.languages import LanguagePair
from engine.models.catalogue import load_model
from engine.training import gate
from workbench.formats.files import languages_in_name


def collect(arguments, folder, path):
    pair = LanguagePair.of(*languages_in_name(path))
    unrelated = [
        row for each in arguments.data.glob(f"postedits/*.{pair.source}-{pair.target}.tsv") for row in pairs(each)
    ]
    examples = gate.collect(gate.Replay(load_model(arguments.model, pair, threads=1), pair, pairs(path), unrelated))
    Path(folder, path.name).write_bytes(pickle.dumps(examples))


def fit(folder, name):
    held_out_gate(name).parent.mkdir(parents=True, exist_ok=True)
    others = [path for path in sorted(Path(folder).iterdir()) if domain(path) != name]
    gate.fit([pickle.loads(path.read_bytes()) for path in others], held_out_gate(name))
    return name


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    memories = [
        path for name in ("law", "medical", "software") for path in arguments.data.glob(f"domains/{name}.*.dev.tsv")
    ]
    files = documents(arguments.data) + memories
    with tempfile.TemporaryDirectory() as folder:
        list(in_parallel(partial(collect, arguments, folder), files))
        for name in in_parallel(partial(fit, folder), sorted(set(map(domain, files)))):
            print(held_out_gate(name))
