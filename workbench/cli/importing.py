"""The commands that put text into a memory, or derive its keys: `memory add`, `import` and `rebuild`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.errors import InputError
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted, one_line

if TYPE_CHECKING:
    from workbench.formats.pairs import PairFile


def add(
    source_text: Annotated[str, Argument(metavar="SOURCE")],
    target_text: Annotated[str, Argument(metavar="TARGET")],
    job: Annotated[str | None, Option("--job", metavar="NAME", help="File it under this job.")] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Confirm one pair."""
    from engine.memory.entry import Pair
    from workbench.formats.log import to_json

    Pair(source_text, target_text).check()
    path = o.memory_path(memory, source, target)
    with progress_display() as progress, o.Engine(model).open(path, source, target, progress) as translator:
        # Terms show against a draft, and here there is time to make one.
        entry = translator.learn(source_text, target_text, draft=translator.translate(source_text), job=job)
        terms = translator.terms_from(entry)
    if as_json:
        show_json(to_json(entry) | {"terms": [asdict(term) for term in terms]})
    else:
        show(f"Added entry {entry.id} to {translator.memory.name}.")
    for term in terms:
        say(one_line(f"New term: {term.source} → {term.target}. `emenda terms drop` takes it out."))


def mention_incomplete(file: "PairFile") -> None:
    if lines := file.incomplete:
        listed = ", ".join(map(str, lines[:10])) + ", …" * (len(lines) > 10)
        say(f"{file.path}: skipped {counted(len(lines), 'row')} without a source or a target (line {listed}).")


def import_(
    files: Annotated[list[Path], Argument(help="TSV or CSV (source, then target), or Emenda's log.")],
    revive: Annotated[bool, Option("--revive", help="Also take pairs that were forgotten.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Import translated pairs. Each file goes in whole or not at all, and never twice."""
    from engine.memory.entry import Job
    from workbench.formats.pairs import read_pairs

    known = o.known_languages(memory, source, target)
    read = [read_pairs(path, *known) for path in files]
    stated = [o.languages((source, target), file.languages) for file in read]
    languages = next((each for each in stated if all(each)), stated[0])
    results = []
    with (
        progress_display() as progress,
        o.Engine(model, "none").open(o.memory_path(memory, *languages), *languages, progress) as translator,
    ):
        for each in stated:
            translator.memory.pair_for(*each)
        for file in read:
            report = translator.memory.import_pairs(file.pairs, Job(file.path.name), revive, progress)
            results.append({"file": str(file.path), "incomplete": len(file.incomplete)} | asdict(report))
            mention_incomplete(file)
            told = [
                f"{one_line(file.path.name)}: imported {counted(report.added, 'pair')} into {translator.memory.name}"
            ]
            told += [f"{report.duplicates:,} already there"] * bool(report.duplicates)
            told += [f"{report.forgotten:,} forgotten earlier (--revive takes them)"] * bool(report.forgotten)
            if not as_json:
                show("; ".join(told) + ".")
        translator.build_missing_keys()
    if as_json:
        show_json(results)


def rebuild(
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
) -> None:
    """Derive keys and terms again, or change the model."""
    if model == "none":
        raise InputError("Keys need a model. Name one with --model.")
    with o.open_memory(memory, source, target) as held:
        path = held.path
    with (
        progress_display() as progress,
        o.Engine(model).open(path, source, target, progress, rebuild=True) as translator,
    ):
        summary = translator.memory.summary()
    show(f"Rebuilt {summary.name} with {summary.model}: {counted(summary.keys, 'key')}.")
