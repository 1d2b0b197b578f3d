"""`emenda check` and `emenda stats`"""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.location import locate
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted, one_line

if TYPE_CHECKING:
    from engine.memory.memory import Memory
    from workbench.job import JobState

FileArgument = Annotated[Path, Argument(help="Any document that `emenda edit` opens.")]


def _open(file: Path, memory: str | None, source: str | None, target: str | None) -> tuple[JobState, Memory | None]:
    """The document with what the editor has kept of it; and the memory named, or else the job's."""
    from workbench.job import JobState

    job = JobState.read(file, (source, target))
    bound = job.settings.get("memory")
    named = memory if memory is not None else bound if bound and locate(bound).exists() else None
    return job, None if named is None else o.open_memory(named, *job.languages)


def _pair_of(job: JobState) -> LanguagePair:
    """A PO file seldom states its source language, which is nearly always English."""
    from engine.text.lexicon import likeliest_language

    source, target = job.languages
    if not source:
        sources = " ".join(segment.source for segment in job.document.segments[:200])
        source = "en" if likeliest_language(sources, ["en"])[1] > 0.75 else None
    if not (source and target):
        raise InputError(f"{job.document.path} does not state both its languages. Give them with --from and --to.")
    return LanguagePair.of(source, target)


def check(
    file: FileArgument,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Check a translation: tags, placeholders, numbers, terms and more. Exits with 1 if there are errors."""
    from engine.terms.termbase import Termbase
    from workbench.checks.document import check_document

    job, held = _open(file, memory, source, target)
    document = job.document
    with held or nullcontext(), progress_display() as progress:
        pair = held.pair if held else _pair_of(job)
        if not document.is_bilingual and not job.work:
            raise InputError(f"{file} holds no translation. Check a bilingual file, or a source that you have edited.")
        # What the client gets is the file, so for a bilingual one that is what counts.
        targets = [own.target if document.is_bilingual else job.target(i) for i, own in enumerate(document.segments)]
        termbase = held.termbase() if held else Termbase(pair, [])
        findings = list(check_document(document.segments, targets, pair, termbase, progress))
    rows = [
        {
            "segment": index + 1,
            "line": document.segments[index].line,
            "severity": "error" if finding.is_error else "warning",
            "kind": finding.kind,
            "message": finding.message,
            "source": document.segments[index].source,
            "target": targets[index],
        }
        for index, finding in findings
    ]
    errors = sum(finding.is_error for _, finding in findings)
    if as_json:
        show_json({"file": str(file), "errors": errors, "warnings": len(rows) - errors, "findings": rows})
    for row in [] if as_json else rows:
        show(one_line("{}:{line}: segment {segment}: {severity} ({kind}): {message}".format(file, **row)))
    unsaved = " The editor holds unsaved work, which was not checked." * (
        document.is_bilingual and job.has_unsaved_work
    )
    say(f"{counted(errors, 'error')}, {counted(len(rows) - errors, 'warning')}.{unsaved}")
    raise Exit(int(errors > 0))


def stats(
    file: FileArgument,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Count words and segments by match band, and say how much was edited."""
    from workbench.stats import Count, analyse, count_words, editing

    job, held = _open(file, memory, source, target)
    with held or nullcontext(), progress_display() as progress:
        bands = analyse(job.document, held, progress, job.identity)
    total, confirmed = (
        Count(*(sum(each) for each in zip(*(asdict(n).values() for n in bands.values()), strict=True))),
        Count(),
    )
    for index, segment in enumerate(job.document.segments):
        if job.is_confirmed(index) and not segment.is_structure:
            confirmed.add(count_words(segment.source))
    counts, edited = bands | {"total": total, "confirmed": confirmed}, editing(job.work.values())
    if as_json:
        facts = {"file": str(file), "memory": held and held.name, "bands": {k: asdict(v) for k, v in bands.items()}}
        return show_json(facts | asdict(total) | {"confirmed": asdict(confirmed), "editing": edited and asdict(edited)})
    show(one_line(f"{file}, against {f'the memory {held.name}' if held else 'no memory (name one with --memory)'}"))
    show(f"{'':14}{'segments':>10}{'words':>10}{'%':>7}")
    for name, count in counts.items():
        show(f"{name:14}{count.segments:>10,}{count.words:>10,}{100 * count.words / max(total.words, 1):>7.1f}")
    if edited:
        drafts = counted(edited.segments, "confirmed draft")
        show(f"Of {drafts}, {edited.unchanged:,} stood unchanged. {edited.edit_rate:.1f}% of characters were edited.")
    return None
