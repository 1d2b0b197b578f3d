"""`emenda edit` and `emenda demo`"""

import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.location import display_name, locate
from workbench.cli import options as o
from workbench.cli.console import say

if TYPE_CHECKING:
    from workbench.job import OpenJob
    from workbench.tui.app import Sitting

DEMO = Path(__file__).parents[1] / "demo.en-de.tsv"
DEMO_MODEL = "google-t5/t5-small"


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def prepare(
    job: "OpenJob",
    engine: o.Engine,
    memory: str | None,
    given: tuple[str | None, str | None],
    output: Path | None,
    force: bool,
) -> "Sitting":
    """Settle all that can be settled before the screen opens."""
    from workbench.formats.files import check_free
    from workbench.tui.app import Sitting
    from workbench.tui.dialogs import check_choice

    document, bound = job.document, job.settings.get("memory")
    if not document.segments:
        raise InputError(f"{document.path} has no text to translate.")
    if bound and job.confirmed_count and not force:
        if memory is not None and locate(memory) != Path(bound):
            raise InputError(f"This job belongs to the memory {display_name(Path(bound))}. Add --force to change that.")
        if not Path(bound).exists() and any(work.learnt for work in job.work.values()):
            raise InputError(f"This job's memory, {bound}, is missing. Put it back, or add --memory NAME --force.")
    languages = o.languages(given, document.languages)
    if memory is None and bound:
        languages = o.languages(languages, (job.settings["source"], job.settings["target"]))
    named = memory if memory is not None else bound

    def output_for(pair: LanguagePair) -> Path:
        in_place = document.is_bilingual and document.path.suffix != ".gz"
        path = output or Path(
            job.settings.get("output") or (document.path if in_place else document.translated_path(pair.target))
        )
        check_free(path, force or job.has_written(path) or (in_place and job.is_in_place(path)))
        if force:
            job.adopt(path)
        return path

    return Sitting(
        job,
        languages,
        None if named is None else check_choice(named, *languages),
        output_for,
        lambda choice, progress: engine.open(choice.path, choice.pair.source, choice.pair.target, progress),
    )


def _run(sitting: "Sitting") -> None:
    import logging
    from logging.handlers import MemoryHandler

    from workbench.tui.app import EditorApp

    # A message written under the editor would tear the screen, so it waits for the end.
    log, held = logging.getLogger("emenda"), MemoryHandler(1000, logging.CRITICAL + 1)
    held.setTarget(log.handlers[0] if log.handlers else None)
    log.handlers, app = [held], EditorApp(sitting)
    last_word = app.run()
    held.flush()
    if last_word:
        say(last_word)
    raise Exit(app.return_code or 0)


def edit(
    file: Annotated[Path, Argument(help="Plain text or TSV.")],
    output: Annotated[Path | None, Option("-o", "--output", help="Default: a TSV itself, else NAME.LANG.EXT.")] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    policy: o.PolicyOption = "auto",
    beam: o.BeamOption = 1,
    precision: o.PrecisionOption = o.Precision.INT8,
    gate: o.GateOption = None,
    force: Annotated[bool, Option("--force", help="Replace an existing output, or change the job's memory.")] = False,
) -> None:
    """Post-edit a document. Enter confirms, Ctrl+S saves, Ctrl+Q quits."""
    from workbench.formats.documents import open_document
    from workbench.job import OpenJob

    document = open_document(file, source, target)
    if not _has_terminal():
        raise InputError("The editor needs a terminal. `emenda translate` drafts a file without one.")
    with closing(OpenJob(document)) as job:
        _run(prepare(job, o.Engine(model, policy, beam, precision, gate), memory, (source, target), output, force))


def demo(model: o.ModelOption = DEMO_MODEL) -> None:
    """Try Emenda on a short document, with a throwaway memory."""
    from workbench.cli.replay import replay
    from workbench.formats.documents import open_document
    from workbench.job import OpenJob

    if not _has_terminal():
        say("There is no terminal here, so a recorded translator corrects the demo document.")
        return replay([DEMO], model=model)
    document = open_document(DEMO)
    document.segments = [
        replace(each, target="", note=f"The client would write: {each.target}") for each in document.segments
    ]
    with tempfile.TemporaryDirectory(prefix="emenda-demo-") as name, closing(OpenJob(document, Path(name))) as job:
        sitting = prepare(job, o.Engine(model), str(Path(name, "demo.db")), (None, None), Path(name, "demo.tsv"), False)
        return _run(replace(sitting, is_throwaway=True))
