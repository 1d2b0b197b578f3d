"""Text in to text out on two threads, interleaved with CTranslate2 int8; and learning, beside online tuning."""

import tempfile
import time
from contextlib import ExitStack
from functools import partial
from statistics import median

import ctranslate2
import sentencepiece
import torch
from huggingface_hub import hf_hub_download

from benchmarks.common import pairs, parser, scratch, show
from benchmarks.online_tuning import OnlineTuner

ENTRIES, ROUNDS = 300, 3


class Peer:
    def __init__(self, name, folder, **threads):
        self.pieces = sentencepiece.SentencePieceProcessor(model_file=hf_hub_download(name, "spiece.model"))
        self.engine = ctranslate2.Translator(folder, compute_type="int8", **threads)

    def translate_many(self, sources):
        inputs = [
            [*self.pieces.encode(f"translate English to German: {each}", out_type=str), "</s>"] for each in sources
        ]
        results = self.engine.translate_batch(inputs, beam_size=1, max_batch_size=32)
        return [self.pieces.decode(result.hypotheses[0]) for result in results]


def timed(systems, rounds=ROUNDS):
    """Median seconds of each, taking turns so that all meet the same machine."""
    seconds = {name: [] for name in systems}
    for _ in range(rounds):
        for name, work in systems.items():
            time.sleep(0.3)  # lets the last one's threads stop spinning
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in seconds.items()}


def compare(title, systems, count):
    seconds = timed(systems)
    peer = min(each for name, each in seconds.items() if name.startswith("CTranslate2"))
    show(title, *(f"{name} {1000 * each / count:.1f} ms ({peer / each:.2f}×)" for name, each in seconds.items()))


def singly(system, sources):
    for source in sources:
        system.translate_many([source])


def main(arguments):
    torch.set_num_threads(2)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        ctranslate2.converters.TransformersConverter(arguments.model).convert(folder, force=True)
        peers = {
            "CTranslate2": Peer(arguments.model, folder, intra_threads=2),
            "CTranslate2, 2 × 1 thread": Peer(arguments.model, folder, inter_threads=2, intra_threads=1),
        }
        for name in arguments.documents:
            path = arguments.data / "documents" / f"{name}.en-de.tsv"
            rows, ours = pairs(path), {}
            for policy in ("none", "kok", "auto"):
                ours[policy] = stack.enter_context(scratch(path, arguments.model, 2, held_out=False, policy=policy))
                for number, row in enumerate(rows[:ENTRIES] if policy != "none" else []):
                    ours[policy].learn(row.source, row.target, segment=number)
            known = {row.source for row in rows[:ENTRIES]}
            new = list({row.source: row for row in rows if row.source not in known}.values())
            sources = [row.source for row in new]
            systems = peers | ours
            compare(f"{name}, one at a time", {k: partial(singly, v, sources[:40]) for k, v in systems.items()}, 40)
            compare(
                f"{name}, as a file", {k: partial(v.translate_many, sources) for k, v in systems.items()}, len(sources)
            )
            learning(ours["auto"], OnlineTuner(arguments.model, "de"), new[:45], name)


def learning(translator, tuner, rows, name):
    drafts = {row: translator.translate(row.source) for row in rows}
    size = len(rows) // ROUNDS

    def in_turns(learn):
        turns = (rows[start : start + size] for start in range(0, len(rows), size))
        return lambda: [learn(row) for row in next(turns)]

    seconds = timed(
        {
            "ours": in_turns(lambda row: translator.learn(row.source, row.target, draft=drafts[row])),
            "tuning": in_turns(lambda row: tuner.learn(row.source, row.target)),
        }
    )
    ours, tuning = (1000 * each / size for each in seconds.values())
    show(f"{name}, learning", f"auto {ours:.1f} ms", f"online tuning {tuning:.1f} ms ({tuning / ours:.1f}× as long)")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument(
        "--documents", nargs="+", default=["manual-debian-reference-package-management", "audit-sao-vat-administration"]
    )
    main(options.parse_args())
