"""`emenda translate`"""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from engine.errors import InputError
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted

if TYPE_CHECKING:
    from engine import Draft, Translator

_CHUNK = 1 << 16
_LONGEST_LINE = 1 << 20


def translate(
    file: Annotated[Path | None, Argument(help="Plain text or TSV. Without it, stdin to stdout.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Default: NAME.LANG.EXT; - for stdout.")] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    model: o.ModelOption = None,
    policy: o.PolicyOption = "auto",
    beam: o.BeamOption = 1,
    precision: o.PrecisionOption = o.Precision.INT8,
    gate: o.GateOption = None,
    as_json: o.JsonOption = False,
    explain: Annotated[bool, Option("--explain", help="Print JSON with the evidence for each token.")] = False,
    force: o.ForceOption = False,
) -> None:
    """Draft a file, or each line of stdin. Nothing is learnt."""
    from workbench.formats.documents import open_document
    from workbench.formats.files import check_free, write_text

    document = open_document(file, source, target) if file and str(file) != "-" else None
    source, target = o.languages((source, target), document.languages if document else (None, None))
    path, as_json, to_stdout = o.memory_path(memory, source, target), as_json or explain, str(output) == "-"
    if memory is not None:
        o.open_memory(memory, source, target).close()  # a misspelt name must not become a new memory
    if output and not to_stdout:
        check_free(output, force)
    with (
        progress_display() as progress,
        o.Engine(model, policy, beam, precision, gate).open(path, source, target, progress) as translator,
    ):
        if not document:
            lines = _translate_stdin(translator, as_json, explain, echo=to_stdout or not output)
            if output and not to_stdout:
                write_text(output, "".join(f"{line}\n" for line in lines))
            return
        if not output and not as_json:
            check_free(output := document.translated_path(translator.pair.target), force)
        targets = [segment.target for segment in document.segments]
        empty = [i for i, text in enumerate(targets) if not text.strip()]
        sources = [document.segments[i].source for i in empty]
        drafts = translator.translate_many(sources, [document.context(i) for i in empty], progress)
    for i, text, draft in zip(empty, sources, drafts, strict=True):
        targets[i] = draft.text
        if as_json:
            show_json({"segment": i + 1} | _described(text, draft, explain), indent=None)
    if to_stdout:
        sys.stdout.buffer.write(document.render(targets).encode())
    elif output:
        write_text(output, document.render(targets))
    told = [
        f"Drafted {counted(sum(bool(draft.text) for draft in drafts), 'segment')}"
        + (f" into {output}." if output and not to_stdout else ".")
    ]
    told += [f"Kept {counted(kept, 'existing target')}."] if (kept := len(targets) - len(empty)) else []
    for what, numbers in (
        ("No match", [i for i, draft in zip(empty, drafts, strict=True) if not draft.text]),
        ("Doubtful", [i for i, draft in zip(empty, drafts, strict=True) if draft.doubts]),
    ):
        listed = ", ".join(str(i + 1) for i in numbers[:20]) + ", …" * (len(numbers) > 20)
        told += [f"{what}: segment{'s' * (len(numbers) > 1)} {listed}."] if numbers else []
    say(" ".join(told))


def _described(source: str, draft: "Draft", explain: bool) -> dict[str, Any]:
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
        text = decode(data[:cut], "stdin", number)
        if found := [line for line, _ in lines(text.removeprefix("\ufeff") if number == 1 else text)]:
            number += len(found)
            yield found
        if not chunk:
            return


def _translate_stdin(translator: "Translator", as_json: bool, explain: bool, echo: bool) -> list[str]:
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
