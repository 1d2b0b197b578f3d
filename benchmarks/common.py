"""What the benchmarks share: the data folder, scratch translators, and one process for each core."""

import argparse
import multiprocessing
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import sacrebleu

import engine.models.hub  # noqa: F401  (its cap on timeouts serves transformers too)
from engine import Settings, Translator, paths
from workbench.formats.files import languages_in_name
from workbench.formats.pairs import read_pairs

MODEL = "google-t5/t5-small"
EIGHT = [
    "legal-dgt-eu-japan-epa-procedures",
    "legal-firefox-privacy-notice",
    "manual-debian-handbook-installation",
    "medical-ema-elocta-smpc",
    "medical-ema-ovaleap-leaflet",
    "medical-tico19-pubmed7",
    "software-git-gui",
    "software-pg-dump",
]
THREE = ["medical-ema-elocta-smpc", "legal-dgt-eu-japan-epa-procedures", "software-pg-dump"]


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds documents/, domains/, general/, postedits/")
    arguments.add_argument("--model", default=MODEL)
    return arguments


def documents(data, which="all"):
    every = sorted((data / "documents").glob("*.tsv"))
    by_name = {path.name.split(".")[0]: path for path in every}
    names = {"eight": EIGHT, "three": THREE, "twelve": [name for name in by_name if name not in EIGHT], "all": by_name}
    return [by_name[name] for name in names[which]]


def domain(path):
    return path.name.replace(".", "-").split("-")[0].replace("law", "legal")


def held_out_gate(name):
    """Written by `python -m benchmarks.gates`."""
    return paths.cache() / "benchmarks" / f"without-{name}.npz"


def pairs(path, limit=None):
    return read_pairs(path, is_log=True).pairs[:limit]


def bleu(drafts, rows):
    return sacrebleu.corpus_bleu(drafts, [[row.target for row in rows]], force=True).score


def drafted(translator, rows):
    return [draft.text for draft in translator.translate_many(row.source for row in rows)]


@contextmanager
def scratch(path, model=MODEL, threads=1, held_out=True, **options):
    """An empty memory for a file's languages, with a gate that never saw the file's domain."""
    source, target = languages_in_name(path)
    settings = Settings(gate=held_out_gate(domain(path)) if held_out else None)
    with (
        tempfile.TemporaryDirectory() as folder,
        Translator.open(
            Path(folder, "m.db"),
            source=source,
            target=target,
            model=model,
            threads=threads,
            settings=settings,
            **options,
        ) as translator,
    ):
        yield translator


def in_parallel(work, tasks):
    """Results in order, as they come."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with multiprocessing.get_context("spawn").Pool() as pool:
        yield from pool.imap(work, tasks)


def timed(systems, rounds=3):
    """Median seconds of each, taking turns so that all meet the same machine."""
    seconds = {name: [] for name in systems}
    for _ in range(rounds):
        for name, work in systems.items():
            time.sleep(0.2)  # lets the last one's threads stop spinning
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in seconds.items()}


def show(*cells):
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
