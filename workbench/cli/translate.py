"""`emenda translate`"""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from engine.errors import InputError
from engine.languages import normalise
from engine.memory.location import place_of
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted, segments

if TYPE_CHECKING:
    from engine import Draft, Translator
    from workbench.formats.document import Document

_CHUNK = 1 << 16
_LONGEST_LINE = 1 << 20


@o.with_engine()
def translate(
    file: Annotated[Path | None, Argument(help="A document. Without it, stdin to stdout.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Default: NAME.LANG.EXT; - for stdout.")] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    engine: o.Engine = o.Engine(),
    as_json: o.JsonOption = False,
    explain: Annotated[bool, Option("--explain", help="Print JSON with the evidence for each token.")] = False,
    force: o.ForceOption = False,
) -> None:
    """Draft a file, or each line of stdin. Nothing is learnt."""
    from workbench.formats.documents import open_document
    from workbench.formats.files import check_free, write_text

    known = o.known_languages(memory, source, target)
    document = open_document(file, *known) if file and str(file) != "-" else None
    source, target = o.languages((source, target), document.languages if document else (None, None))
    path, as_json, to_stdout = place_of(memory, source, target), as_json or explain, str(output) == "-"
    if memory is not None:
        o.open_memory(memory, source, target).close()  # a misspelt name must not become a new memory
    if output and not to_stdout:
        check_free(output, force)
    with progress_display() as progress, engine.open(path, source, target, progress) as translator:
        language = normalise(target or translator.pair.target)
        if not document:
            lines = _translate_stdin(translator, as_json, explain, echo=to_stdout or not output)
            if output and not to_stdout:
                write_text(output, "".join(f"{line}\n" for line in lines))
            return
        if not output and not as_json:
            check_free(output := document.translated_path(language), force)
        wanted = [i for i, segment in enumerate(document.segments) if segment.wants_draft]
        sources, contexts = [document.segments[i].source for i in wanted], list(map(document.context, wanted))
        drafts = dict(zip(wanted, translator.translate_many(sources, contexts, progress), strict=True))
    for i, draft in drafts.items() if as_json else ():
        show_json({"segment": i + 1} | _described(document.segments[i].source, draft, explain), indent=None)
    _write(document, drafts, language, output)


def _write(document: Document, drafts: dict[int, Draft], language: str, output: Path | None) -> None:
    from workbench.formats.document import Target
    from workbench.formats.files import write_bytes

    targets = {i: Target(draft.text, is_machine=True) for i, draft in drafts.items() if draft.text}
    written, is_file = document.render(targets, language), output and str(output) != "-"
    if output and is_file:
        write_bytes(output, written.data)
    elif output:
        sys.stdout.buffer.write(written.data)
    told = [f"{document.path}: {notice}" for notice in document.notices]
    told += [f"Drafted {counted(len(targets), 'segment')}" + (f" into {output}." if is_file else ".")]
    told += [f"The file cannot show that these {len(targets):,} are unconfirmed."] * bool(
        targets and not document.marks_drafts
    )
    kept = sum(bool(segment.target) for i, segment in enumerate(document.segments) if i not in targets)
    told += [f"Kept {counted(kept, 'existing target')}."] * bool(kept)
    for what, numbers in (
        ("No match", [i for i in drafts if i not in targets]),
        ("Doubtful", sorted({*written.repaired, *(i for i, draft in drafts.items() if draft.doubts)})),
    ):
        told += [f"{what}: {segments(numbers)}."] * bool(numbers)
    say(" ".join(told))


def _described(source: str, draft: Draft, explain: bool) -> dict[str, Any]:
    return {
        "source": source,
        "text": draft.text,
        "match": draft.match and draft.match.id,
        "lambda": round(draft.weight, 4),
        "from_memory": [draft.text[start:end] for start, end in draft.memory_words()],
        "terms": draft.terms,
        "doubts": draft.doubts,
    } | ({"tokens": [asdict(token) for token in draft.explain()]} if explain else {})


def _arriving_lines() -> Iterator[list[str]]:
    """The whole lines that are there: a batch from a file, and at once one line from a person or a program."""
    from workbench.formats.files import decode, lines

    rest, number = b"", 1
    while True:
        chunk = sys.stdin.buffer.read1(_CHUNK)  # type: ignore[union-attr]
        data = rest + chunk
        cut = data.rfind(b"\n") + 1 if chunk else len(data)
        if len(rest := data[cut:]) > _LONGEST_LINE:
            raise InputError(f"stdin, line {number}: the line is over a megabyte long. Give one segment to a line.")
        text = decode(data[:cut], "stdin", number).text
        if found := [line for line, _ in lines(text.removeprefix("\ufeff") if number == 1 else text)]:
            number += len(found)
            yield found
        if not chunk:
            return


def _translate_stdin(translator: Translator, as_json: bool, explain: bool, echo: bool) -> list[str]:
    """Returns the drafts that it did not print."""
    kept, number = [], 0
    for sources in _arriving_lines():
        for source, draft in zip(sources, translator.translate_many(sources), strict=True):
            line, number = draft.text.replace("\r", "").replace("\n", " "), number + 1
            if not echo:
                kept.append(line)
            if as_json:
                show_json(_described(source, draft, explain), indent=None)
            elif echo:
                show(line)
            if draft.doubts and not as_json:
                say(f"Line {number}: {'; '.join(draft.doubts)}.")
    return kept
