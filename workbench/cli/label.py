"""`emenda label` and `emenda memory label`"""

import sys
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.errors import InputError
from workbench.cli import options as o
from workbench.cli.console import progress_display, say, show, show_json
from workbench.display import counted, one_line

if TYPE_CHECKING:
    from engine.labels.prompt import Text


class Unit(StrEnum):
    LINE = "line"
    SEGMENT = "segment"
    DOCUMENT = "document"


LabelsOption = Annotated[
    str, Option("--labels", metavar="A,B,C", help="A label may have several names: law|court, or legal=law|court.")
]
MethodOption = Annotated[str, Option("--method", metavar="NAME", help="npprompt or knn-prompt.")]
ModelOption = Annotated[str | None, Option("--model", metavar="ID|FOLDER", help="A masked or causal language model.")]
PromptOption = Annotated[
    str | None, Option("--prompt", metavar="TEXT", help="With {text} and {mask}, and {text2} for a second column.")
]
KOption = Annotated[int | None, Option("--k", metavar="N", help="Neighbour words for each name.")]
CorpusOption = Annotated[Path | None, Option("--corpus", metavar="FILE", help="Unlabelled text, for knn-prompt.")]


def _read(file: Path | None, per: Unit | None, is_paired: bool, language: str | None) -> list[Text]:
    from workbench.formats.documents import open_document
    from workbench.formats.files import decode, extension, lines, read_text

    is_text = not file or extension(file) in ("", ".txt")
    if file and (per is Unit.SEGMENT or not (is_text or (per is Unit.LINE and extension(file) in (".tsv", ".csv")))):
        segments = [each for each in open_document(file, language, None).segments if not each.is_structure]
        return [(each.source, each.target) if is_paired else each.source for each in segments]
    text = read_text(file) if file else decode(sys.stdin.buffer.read(), "stdin").text
    rows = [line for line, _ in lines(text.removeprefix("\ufeff"))]
    if not is_paired:
        return list(rows)
    if lone := [number for number, row in enumerate(rows, 1) if row.strip() and "\t" not in row]:
        raise InputError(f"{file or 'stdin'}, line {lone[0]}: the prompt needs two columns, with a tab between them.")
    return [(first, second) for first, _, second in (row.partition("\t") for row in rows)]


def _corpus(file: Path | None) -> list[str] | None:
    return None if file is None else ["".join(text) for text in _read(file, None, False, None)]


def label(
    labels: LabelsOption,
    file: Annotated[Path | None, Argument(help="Text or a document. Without it, stdin.")] = None,
    per: Annotated[
        Unit | None, Option("--per", case_sensitive=False, help="Default: line for plain text, else segment.")
    ] = None,
    method: MethodOption = "npprompt",
    model: ModelOption = None,
    prompt: PromptOption = None,
    k: KOption = None,
    corpus: CorpusOption = None,
    memory: Annotated[
        str | None, Option("--memory", metavar="NAME|PATH|URL", help="Its sources as the corpus.")
    ] = None,
    source: o.FromOption = None,
    alone: Annotated[bool, Option("--alone", help="Judge each text without regard to the others.")] = False,
    words: Annotated[bool, Option("--words", help="Also show the neighbour words behind the label.")] = False,
    as_json: o.JsonOption = False,
) -> None:
    """Sort text by subject, with no training data. Prints one label per line."""
    from engine import Labeller

    if corpus and memory is not None:
        raise InputError("Give either --corpus or --memory.")
    file = None if str(file) == "-" else file
    texts = _read(file, per, "{text2}" in (prompt or "").lower(), source)
    with (
        progress_display() as progress,
        nullcontext() if memory is None else o.open_memory(memory, None, None) as held,
    ):
        given = held or _corpus(corpus)
        labeller = Labeller.open(
            labels, method=method, model=model, prompt=prompt, k=k, corpus=given, progress=progress
        )
        if labeller.method.takes_corpus and given is None:
            say("Without --corpus or --memory, the model has no neighbours to consult.")
        is_whole = per is Unit.DOCUMENT
        verdicts = [labeller.label_document(texts, words)] if is_whole else labeller.label_many(texts, words, alone)
    for text, verdict in zip([None] if is_whole else texts, verdicts, strict=True):
        if as_json:
            facts = {"text": text, "label": verdict.label or None, "scores": verdict.scores}
            show_json(facts | ({"words": verdict.words} if words else {}), indent=None)
        else:
            behind = [", ".join(verdict.words[verdict.label])] if verdict.words else []
            show("\t".join(map(one_line, [verdict.label, *behind])))


def label_memory(
    labels: LabelsOption,
    method: MethodOption = "npprompt",
    model: ModelOption = None,
    prompt: PromptOption = None,
    k: KOption = None,
    corpus: CorpusOption = None,
    job: o.JobOption = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    as_json: o.JsonOption = False,
) -> None:
    """Give each entry a subject, by which `search`, `export` and `forget` can then select."""
    from engine import Labeller, Selection

    with o.open_memory(memory, source, target) as held, progress_display() as progress:
        given = _corpus(corpus) or (held if method.strip().lower() == "knn-prompt" else None)
        labeller = Labeller.open(
            labels, method=method, model=model, prompt=prompt, k=k, corpus=given, progress=progress
        )
        count = labeller.label_memory(held, Selection(job=job and Path(job).name))
        counts = held.summary().labels
    if as_json:
        return show_json(counts)
    say(f"Labelled {counted(count, 'entry', 'entries')} of {held.name}.")
    return show("\n".join(f"{one_line(name)}\t{size}" for name, size in counts.items()))
