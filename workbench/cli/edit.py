"""`emenda edit`, `emenda demo`, and `emenda` alone."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from engine.errors import InputError
from workbench.cli import options as o
from workbench.cli.console import say, show

if TYPE_CHECKING:
    from workbench.desk.opening import Request
    from workbench.tui.app import Workbench

DEMO = Path(__file__).parents[1] / "demo.en-de.tsv"
DEMO_MODEL = "google-t5/t5-small"
_SWITCH_SECONDS = 0.0005


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def prepare(request: Request) -> Workbench:
    """Whatever is wrong with the request is said before the screen opens."""
    from workbench.desk.opening import open_job, settle
    from workbench.tui.app import Workbench

    job = open_job(request)
    try:
        return Workbench(
            job, request if request.memory is None and "memory" not in job.settings else settle(job, request)
        )
    except BaseException:
        job.close()
        raise


def run(app: Workbench) -> None:
    import logging
    from logging.handlers import MemoryHandler

    # A message written under the editor would tear the screen, so it waits for the end.
    log, held = logging.getLogger("emenda"), MemoryHandler(1000, logging.CRITICAL + 1)
    held.setTarget(log.handlers[0] if log.handlers else None)
    log.handlers = [held]
    sys.setswitchinterval(_SWITCH_SECONDS)  # or each key would wait many times for the model's thread to let go
    try:
        last_word = app.run()
    finally:
        app.release()
    held.flush()
    if last_word:
        say(last_word)
    raise Exit(app.return_code or 0)


def start(context: Context) -> None:
    if context.invoked_subcommand:
        return None
    if not _has_terminal():
        return show(context.get_help())
    from workbench.tui.app import Workbench

    return run(Workbench())


@o.with_engine()
def edit(
    file: Annotated[Path, Argument(help="XLIFF, SDLXLIFF, MQXLIFF, PO, TSV, CSV, DOCX, SRT or plain text.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Default: a bilingual file itself, else NAME.LANG.EXT.")
    ] = None,
    memory: o.MemoryOption = None,
    consult: Annotated[
        list[str] | None,
        Option("--consult", metavar="NAME|PATH", help="Another memory, never written to; '' for none."),
    ] = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    engine: o.Engine = o.Engine(),
    force: Annotated[bool, Option("--force", help="Replace an existing output, or change the job's memory.")] = False,
) -> None:
    """Post-edit a document. Enter confirms, Ctrl+S saves, Ctrl+Q quits."""
    from workbench.desk.opening import Request
    from workbench.formats.documents import open_document

    if not _has_terminal():
        open_document(file, source, target)
        raise InputError("The editor needs a terminal. `emenda translate` drafts a file without one.")
    consulted = tuple(filter(None, consult)) if consult else None
    run(prepare(Request(file, engine, memory, (source, target), consulted, output, force)))


def demo(model: o.ModelOption = DEMO_MODEL) -> None:
    """Try Emenda on a short document, with a throwaway memory."""
    from workbench.cli.replay import replay
    from workbench.desk.opening import Request, open_job, settle
    from workbench.formats.pairs import read_pairs
    from workbench.formats.table import Row, Table
    from workbench.tui.app import Workbench

    if not _has_terminal():
        say("There is no terminal here, so a recorded translator corrects the demo document.")
        return replay([DEMO], engine=o.Engine(model))
    rows = [Row.of(pair.source, "", f"The client would write: {pair.target}") for pair in read_pairs(DEMO).pairs]
    with tempfile.TemporaryDirectory(prefix="emenda-demo-") as name:
        (path := Path(name, DEMO.name)).write_text(Table([Row.of("source", "target", "note"), *rows]).text(), "utf-8")
        job = open_job(request := Request(path, o.Engine(model), str(Path(name, "demo.db"))), Path(name))
        return run(Workbench(job, replace(settle(job, request), is_throwaway=True)))
