"""`emenda train`"""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Pair
from engine.memory.location import place_of
from workbench.cli import options as o
from workbench.cli.console import progress_display, show, show_json

app = typer.Typer(help="Fit a policy's weights, or the UDA adapters.", no_args_is_help=True)


@app.command()
def auto(
    documents: Annotated[list[Path], Argument(help="Translated documents as TSV, each in its own order.")],
    output: Annotated[Path, Option("-o", "--output", help="Where the weights go; use them with --gate.")] = Path(
        "gate.npz"
    ),
    unrelated: Annotated[
        list[Path] | None, Option("--unrelated", metavar="FILE", help="Pairs on other subjects.")
    ] = None,
    steps: Annotated[int, Option("--steps", min=10)] = 5000,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: Annotated[str, Option("--model", metavar="ID|FOLDER")] = "google-t5/t5-small",
    force: o.ForceOption = False,
) -> None:
    """Fit the gate of the default policy. Emenda ships with one that serves any model."""
    from engine import paths
    from engine.models.catalogue import load_model
    from engine.training import gate
    from workbench.formats.files import check_free
    from workbench.formats.pairs import read_pairs

    def read(path: Path) -> tuple[LanguagePair, list[Pair]]:
        file = read_pairs(path, source, target, is_log=True)
        ours, theirs = o.languages((source, target), file.languages)
        if not ours or not theirs:
            raise InputError(f"Give the languages of {path} with --from and --to, or in its name: text.en-de.tsv.")
        return LanguagePair.of(ours, theirs), file.pairs

    check_free(output, force)
    texts, others = (
        [read(path) for path in sorted(documents, key=lambda path: path.name)],
        [*map(read, unrelated or [])],
    )
    with progress_display() as progress:
        models = {pair: load_model(model, pair, progress=progress) for pair in {pair for pair, _ in texts}}
        collected: list[gate.Examples] = []
        for pair, rows in texts:
            progress("Replaying documents", len(collected), len(texts))
            aside = [row for other, more in others if other == pair for row in more]
            collected.append(gate.collect(gate.Replay(models[pair], pair, rows, aside)))
        with paths.replacing(output) as partial:
            gate.fit(collected, partial, steps, progress)
    show(f"Wrote {output}.")


def _trainer(policy: str) -> Callable[..., None]:
    def train(
        pairs: Annotated[
            list[Path] | None,
            Option("--pairs", metavar="FILE", help="Pairs like the coming work. Default: the memory's, each held out."),
        ] = None,
        memory: o.MemoryOption = None,
        source: o.FromOption = None,
        target: o.ToOption = None,
        model: o.ModelOption = None,
        device: o.DeviceOption = "cpu",
        as_json: o.JsonOption = False,
    ) -> None:
        from workbench.formats.pairs import read_pairs

        with o.open_memory(memory, source, target) as held:
            files = [read_pairs(path, held.pair.source, held.pair.target, is_log=True) for path in pairs or []]
            for file in files:
                held.pair_for(*o.languages((source, target), file.languages))
        with (
            progress_display() as progress,
            o.Engine(model, device=device).open(held.place, source, target, progress) as translator,
        ):
            fit = translator.train(policy, [pair for file in files for pair in file.pairs] if files else None)
        if as_json:
            return show_json(asdict(fit))
        told = [f"Trained {policy} for {held.name} on {fit.pairs:,} pairs."]
        if fit.perplexity:
            told += [f"Perplexity on held-out text: {fit.perplexity:.2f}, from {fit.model_perplexity:.2f} without it."]
        return show(" ".join([*told, f"Use it with --policy {policy}."]))

    return train


for _name, _summary in {
    "adaptive": "Fit Meta-k, which chooses how many neighbours to hear.",
    "robust": "Fit robust kNN-MT, which also weighs the model's confidence.",
    "kster": "Fit KSTER, which learns its kernel and λ from the keys.",
    "clknn": "Fit CLKNN's retrieval vectors to the stored keys. It needs no pairs.",
}.items():
    app.command(_name, help=_summary)(_trainer(_name))


@app.command()
def uda(
    pairs: Annotated[
        list[Path], Option("--pairs", metavar="FILE", help="General pairs, or general source text alone.")
    ],
    minutes: Annotated[float, Option("--minutes", min=0.01, metavar="N", help="How long to train.")] = 20,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    device: o.DeviceOption = "cpu",
    as_json: o.JsonOption = False,
) -> None:
    """Fit the adapters through which `memory import --monolingual` builds its keys."""
    from workbench.formats.pairs import read_examples

    read = [read_examples(path, o.known_languages(memory, source, target)) for path in pairs]
    stated = [o.languages((source, target), languages) for _, languages in read]
    languages = next((each for each in stated if all(each)), stated[0])
    with (
        progress_display() as progress,
        o.Engine(model, device=device).open(place_of(memory, *languages), *languages, progress) as translator,
    ):
        for each in stated:
            translator.memory.pair_for(*each)
        fit = translator.train_adapters([example for examples, _ in read for example in examples], minutes)
    if as_json:
        return show_json(asdict(fit))
    return show(
        f"Trained the adapters of {translator.memory.name} on {fit.pairs:,} pairs. Squared distance from the true "
        f"keys, on held-out text: {fit.distance:.3f}, from {fit.copy_distance:.3f} without them."
    )
