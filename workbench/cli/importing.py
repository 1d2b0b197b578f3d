"""The commands that put text into a memory, or derive its keys: `memory add`, `import` and `rebuild`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.errors import InputError
from engine.memory.location import place_of
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted, one_line

if TYPE_CHECKING:
    from workbench.formats.skipped import Skipped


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
    path = place_of(memory, source, target)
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


def mention_skipped(path: Path, skipped: Skipped) -> None:
    for message in skipped.messages():
        say(f"{path}: {message}")


def import_(
    files: Annotated[list[Path], Argument(help="TMX, a bilingual document, Emenda's log, or a datastore.")],
    monolingual: Annotated[bool, Option("--monolingual", help="The files hold target-language text alone.")] = False,
    reverse_model: Annotated[
        str | None, Option("--reverse-model", metavar="ID|FOLDER", help="Back-translate monolingual text with this.")
    ] = None,
    any_region: o.AnyRegionOption = False,
    revive: Annotated[bool, Option("--revive", help="Also take pairs that were forgotten.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    device: o.DeviceOption = "cpu",
    as_json: o.JsonOption = False,
) -> None:
    """Import translations. Each file goes in whole or not at all, and never twice."""
    from workbench.formats.imports import read_import, read_monolingual

    if reverse_model and not monolingual:
        raise InputError("--reverse-model is for --monolingual text.")
    known = o.known_languages(memory, source, target)
    with progress_display() as progress:
        read = [
            read_monolingual(path, known, reverse_model)
            if monolingual
            else read_import(path, known, any_region, progress)
            for path in files
        ]
    stated = [o.languages((source, target), each.languages) for each in read]
    languages = next((each for each in stated if all(each)), stated[0])
    path, results = place_of(memory, *languages), []
    if not (model or path.exists() or os.environ.get("EMENDA_MODEL")):
        model = next(filter(None, (each.model for each in read)), None)
    with (
        progress_display() as progress,
        o.Engine(model, "none", device=device).open(path, *languages, progress) as translator,
    ):
        name = translator.memory.name
        for own in stated:
            translator.memory.pair_for(*own)
        if monolingual and not reverse_model and "uda" not in translator.memory.trained():
            say(f"{name} has no adapters, so the text is its own source (the copy baseline), which helps little.")
            say(f"`emenda train uda --pairs FILE --memory {name}` fits them, and builds these keys again.")
        for file, each in zip(files, read, strict=True):
            report = each.run(translator, revive)
            results.append({"file": str(file), "skipped": each.skipped.counts} | asdict(report))
            what = counted(report.added, "sentence" if monolingual else "pair")
            told = [f"{one_line(file.name)}: imported {what} into {name}"]
            told += [f"{report.duplicates:,} already there"] * bool(report.duplicates)
            told += [f"{report.forgotten:,} forgotten earlier (--revive takes them)"] * bool(report.forgotten)
            told += [f"{each.skipped.counts.total():,} skipped"] * bool(each.skipped.counts)
            mention_skipped(file, each.skipped)
            if not as_json:
                show("; ".join(told) + ".")
        translator.build_missing_keys()
    if as_json:
        show_json(results)


def rebuild(
    all_keys: Annotated[bool, Option("--all-keys", help="Store keys for large imports too.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    device: o.DeviceOption = "cpu",
) -> None:
    """Derive keys and terms again, change the model, or undo a compaction."""
    if model == "none":
        raise InputError("Keys need a model. Name one with --model.")
    with (
        progress_display() as progress,
        o.Engine(model, "none", device=device).on(memory, source, target, progress) as translator,
    ):
        translator.rebuild(all_keys)
        summary = translator.memory.summary()
    show(f"Rebuilt {summary.name} with {summary.model}: {counted(summary.keys, 'key')}.")


def compact(
    method: Annotated[str, Option("--method", metavar="A,B", help="pca, svd, pck, merge or plac.")] = "pca",
    width: Annotated[int | None, Option("--width", metavar="N", help="Of a key, for pca, svd and pck.")] = None,
    share: Annotated[
        float | None, Option("--drop", metavar="X", help="The most of the keys to drop, for pck, merge and plac.")
    ] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Make the stored keys smaller or fewer. The text is not touched, and `rebuild` undoes it."""
    with progress_display() as progress, o.Engine(policy="none").on(memory, source, target, progress) as translator:
        before = translator.memory.summary()
        translator.compact(*method.split(","), width=width, share=share)
        after = translator.memory.summary()
    if as_json:
        return show_json({"before": asdict(before), "after": asdict(after)})
    return show(
        f"Compacted {after.name} with {after.compaction}: {counted(after.keys, 'key')} in "
        f"{after.key_bytes / 1e6:,.1f} MB, from {before.keys:,} in {before.key_bytes / 1e6:,.1f} MB."
    )
