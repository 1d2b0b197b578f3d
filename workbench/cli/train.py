"""`emenda train`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.entry import Pair
from workbench.cli import options as o
from workbench.cli.console import progress_display, show

app = typer.Typer(help="Fit a policy's weights.", no_args_is_help=True)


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
