"""`emenda memory`: the commands that need no model, and the group itself."""

import shutil
import sys
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from engine.errors import EmendaError, InputError
from engine.memory.location import named_memories
from workbench.cli import importing
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.cli.label import label_memory
from workbench.display import counted, one_line

if TYPE_CHECKING:
    from engine import Entry, Selection
    from engine.memory.memory import Memory

app = typer.Typer(help="Look after memories.", no_args_is_help=True)
app.command()(importing.add)
app.command("import")(importing.import_)

LabelOption = Annotated[str | None, Option("--label", metavar="NAME", help="Only entries with this subject.")]
SinceOption = Annotated[str | None, Option("--since", metavar="DATE", help="Only entries from this day on.")]
UntilOption = Annotated[
    str | None, Option("--until", metavar="DATE", help="Only entries up to and including this day.")
]


def _instant(text: str | None, days_later: int = 0) -> datetime | None:
    """A day, in local time, or a time with it."""
    if text is None:
        return None
    try:
        instant = datetime.fromisoformat(text)
        return (instant + timedelta(days=days_later * (len(text) <= len(str(date.max))))).astimezone()
    except (ValueError, OverflowError) as error:
        raise InputError(f"'{text}' is not a date. Write it as 2026-12-31 or 2026-12-31T17:30.") from error


def _selection(
    job: str | None,
    label: str | None,
    since: str | None,
    until: str | None,
    text: str | None = None,
    ids: list[int] | None = None,
) -> Selection:
    from engine.memory.entry import Selection

    return Selection(
        tuple(ids) if ids else None, text, job and Path(job).name, _instant(since), _instant(until, 1), label
    )


def _show_entries(entries: Iterable[Entry], as_json: bool) -> None:
    from workbench.formats.log import to_json

    if as_json:
        return show_json([to_json(entry) for entry in entries])
    count = 0
    for entry in entries:
        day, count = (entry.date or entry.recorded).astimezone().date(), count + 1
        origin = (entry.job.name if entry.job else "-") + " (replaced)" * entry.replaced
        origin += " (monolingual)" * (entry.kind == "monolingual")
        show(
            "\t".join(map(one_line, (str(entry.id), entry.source, entry.target, str(day), origin, entry.author or "-")))
        )
    return None if count else say("No entries.")


@app.command()
def search(
    text: Annotated[str | None, Argument(help="Found in sources and targets, whatever the letter case.")] = None,
    job: o.JobOption = None,
    label: LabelOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    history: Annotated[bool, Option("--history", help="Also entries that were confirmed again since.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Find entries. Prints id, source, target, date, job and author."""
    with o.open_memory(memory, source, target) as held:
        _show_entries(held.entries(_selection(job, label, since, until, text), history), as_json)


@app.command()
def forget(
    ids: Annotated[list[int] | None, Argument(metavar="ID...", help="From `memory search`.")] = None,
    job: o.JobOption = None,
    label: LabelOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before forgetting by job or date.")] = False,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Remove entries for good, with all that they taught."""
    if not (ids or job or label or since or until):
        raise InputError("Say what to forget: ids from `emenda memory search`, or --job, --label, --since or --until.")
    selection = _selection(job, label, since, until, ids=ids)
    with o.open_memory(memory, source, target) as held:
        if not ids and not yes and sys.stdin.isatty() and (count := sum(1 for _ in held.entries(selection))):
            typer.confirm(f"Forget {counted(count, 'entry', 'entries')} of {held.name} for good?", abort=True, err=True)
        if not (forgotten := held.forget(selection)):
            raise InputError(f"No entry of {held.name} fits, so nothing was forgotten. `memory info` lists its jobs.")
    if as_json:
        show_json({"forgotten": [entry.id for entry in forgotten]})
    else:
        show(f"Forgot {counted(len(forgotten), 'entry', 'entries')}.")


@app.command("list")
def list_(
    memory: o.MemoryOption = None, source: o.FromOption = None, target: o.ToOption = None, as_json: o.JsonOption = False
) -> None:
    """List the memories; or, with --memory, that one's entries."""
    if memory is not None:
        return search(memory=memory, source=source, target=target, as_json=as_json)
    summaries = []
    for path in named_memories().values():
        try:
            with o.open_memory(path, None, None) as held:
                summaries.append(held.summary())
        except EmendaError as error:
            say(str(error))
    if as_json:
        return show_json([asdict(summary) for summary in summaries])
    for each in summaries:
        cells = (
            each.name,
            f"{each.source} → {each.target}",
            counted(each.entries, "entry", "entries"),
            each.model or "-",
        )
        show("\t".join(map(one_line, cells)))
    return None if summaries else say("There are no memories yet.")


@app.command()
def info(
    memory: o.MemoryOption = None, source: o.FromOption = None, target: o.ToOption = None, as_json: o.JsonOption = False
) -> None:
    """Describe a memory: languages, model, size and jobs."""
    with o.open_memory(memory, source, target) as held:
        facts = asdict(held.summary())
    if as_json:
        return show_json(facts)
    parts = {"job:": facts.pop("jobs"), "label:": facts.pop("labels")}
    facts["trained"] = ", ".join(facts["trained"]) or None
    for name, value in facts.items():
        show(one_line(f"{name.replace('_', ' ') + ':':22}{'none' if value is None else value}"))
    for kind, counts in parts.items():
        for name, count in counts.items():
            show(one_line(f"{kind:22}{name} ({count:,})"))
    return None


def check_output(out: Path, held: Memory, force: bool) -> None:
    from workbench.formats.files import check_free

    if out.exists() and isinstance(held.place, Path) and out.samefile(held.place):
        raise InputError(f"{out} is the memory itself. Choose another name.")
    check_free(out, force)


@app.command()
def backup(
    out: Path,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    force: o.ForceOption = False,
) -> None:
    """Copy a memory safely, even while it is in use. The copy is a memory too."""
    with o.open_memory(memory, source, target) as held:
        check_output(out, held, force)
        held.back_up(out)
    show(f"Copied {held.name} to {out}.")


@app.command()
def export(
    out: Path,
    format_: Annotated[
        str | None,
        Option(
            "--format", metavar="F", help="tmx, tsv, csv, log, datastore, knn-box or fairseq. Default: by extension."
        ),
    ] = None,
    job: o.JobOption = None,
    label: LabelOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    device: o.DeviceOption = "cpu",
    force: o.ForceOption = False,
) -> None:
    """Write entries as text, or as a datastore in a folder. Only the log has drafts and history."""
    from workbench.formats.exports import TextExport, export_for
    from workbench.formats.files import check_free

    chosen, selection = export_for(out, format_), _selection(job, label, since, until)
    with o.open_memory(memory, source, target) as held, progress_display() as progress:
        if label is not None and label.casefold() not in map(str.casefold, known := held.summary().labels):
            raise InputError(f"No entry has the label '{label}'. {held.name} has: {', '.join(known) or 'none yet'}.")
        if isinstance(chosen, TextExport):
            check_output(out, held, force)
            count = chosen.write(held, out, selection, progress)
        else:
            chosen.check_replaceable(out)
            check_free(out, force, is_folder=True)
            engine = o.Engine(model, "none", device=device, precision=o.Precision.FP32 if chosen.is_exact else None)
            with engine.open(held.place, source, target, progress) as translator:
                count = chosen.write(translator, out, selection, progress)
    show(f"Wrote {counted(count, 'entry', 'entries')} to {out}.")


@app.command()
def plot(
    token: Annotated[str, Option("--token", metavar="TEXT", help="Mark the keys of this token.")] = "",
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Plot the keys in two dimensions."""
    from workbench.plots import key_plot

    with progress_display() as progress, o.Engine().on(memory, source, target, progress) as translator:
        points = translator.key_map(token)
    width, height = shutil.get_terminal_size()
    return (
        show_json(list(map(asdict, points)), None)
        if as_json
        else show("\n".join(key_plot(points, token, width, height - 2)))
    )


app.command()(importing.rebuild)
app.command()(importing.compact)
app.command("label")(label_memory)
