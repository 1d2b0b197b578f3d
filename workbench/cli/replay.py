"""`emenda replay`"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.errors import InputError
from engine.memory.location import Place, place_of
from engine.progress import Progress
from workbench.cli import options as o
from workbench.cli.console import progress_display, show, show_json

if TYPE_CHECKING:
    from engine import Translator


def replay(
    logs: Annotated[list[Path], Argument(help="source/target or source/draft/post-edit TSV, or Emenda's log.")],
    policies: Annotated[
        str, Option("--policy", metavar="A,B", help="The policies to compare. Default: none,auto.")
    ] = "",
    limit: Annotated[
        int | None, Option("--limit", min=1, metavar="N", help="Only the first N rows of each log.")
    ] = None,
    drafts: Annotated[Path | None, Option("--drafts", metavar="DIR", help="Write the drafts here.")] = None,
    keep: Annotated[bool, Option("--keep", help="Learn into --memory itself, not into a scratch copy.")] = False,
    ksmr: Annotated[bool, Option("--ksmr", help="Also simulate typing with completion. Slow.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    engine: o.Engine = o.Engine(),
    as_json: o.JsonOption = False,
    force: o.ForceOption = False,
) -> None:
    """Measure the policies: draft, score, then learn each row."""
    from engine.memory.entry import Kind
    from engine.policies.table import POLICIES, check_policy, untrained
    from workbench.cli.importing import mention_skipped
    from workbench.formats.files import check_free, write_text
    from workbench.formats.pairs import read_pairs
    from workbench.replay import run
    from workbench.replay.report import report
    from workbench.replay.scores import score

    names = list(dict.fromkeys(map(check_policy, (policies or ("auto" if keep else "none,auto")).split(","))))
    if keep and (memory is None or len(names) > 1):
        raise InputError("--keep needs --memory, and a single policy: a second would find the answers already learnt.")
    files = [read_pairs(log, source, target, is_log=True) for log in logs]
    if any(all(record.kind is Kind.MONOLINGUAL for record in file.records[:limit]) for file in files):
        raise InputError("A log holds only monolingual text, and so nothing to draft. Import it instead.")
    for name in (name for name in names if POLICIES[name].needs_weights):
        with o.open_memory(memory, source, target) if memory else nullcontext() as held:
            if not held or name not in held.trained():
                raise untrained(name, held.name if held else "NAME")
    outputs = {(i, name): drafts / f"{log.stem}.{name}.txt" for i, log in enumerate(logs) for name in names if drafts}
    if len(set(outputs.values())) < len(outputs):
        raise InputError("Two logs have the same name, so their drafts would overwrite each other.")
    for path in outputs.values():
        path.parent.mkdir(parents=True, exist_ok=True)
        check_free(path, force)
    everything = []
    for i, file in enumerate(files):
        mention_skipped(file.path, file.skipped)
        languages, results = o.languages((source, target), file.languages), []
        for name in names:
            with (
                progress_display() as progress,
                _start(replace(engine, policy=name), memory, languages, keep, progress) as translator,
            ):
                replayed = run.replay(translator, file.records[:limit], ksmr, progress)
                progress("Scoring", 0, None)
                results.append(score(replayed, name, translator.signature, translator.pair.bases[1]))
            if drafts:
                write_text(outputs[i, name], "".join(" ".join(draft.splitlines()) + "\n" for draft in replayed.drafts))
        scored = {each.policy: asdict(each) for each in results}
        everything.append({"log": str(file.path), "rows": len(replayed.drafts), "policies": scored})
        if not as_json:
            show("\n" * bool(i) + "\n".join(report(file.path.name, results)))
    if as_json:
        show_json(everything)


@contextmanager
def _start(
    engine: o.Engine, memory: str | None, languages: tuple[str | None, str | None], keep: bool, progress: Progress
) -> Iterator[Translator]:
    """A translator on the memory itself, on a scratch copy of it, or on an empty one."""
    with tempfile.TemporaryDirectory(prefix="emenda-") as scratch:
        path: Place = (copy := Path(scratch, "replay.db"))
        is_other_model = False
        if keep:
            path = place_of(memory, *languages)
        elif memory is not None:
            with o.open_memory(memory, *languages) as original:
                original.back_up(copy)
                is_other_model = engine.model not in (None, "none", original.model)
        elif not all(languages):
            raise InputError("Give the log's languages with --from and --to, or put them in its name: log.en-de.tsv.")
        with engine.open(path, *languages, progress, rebuild=is_other_model) as translator:
            translator.build_missing_keys()
            yield translator
