"""The options that several commands share, and opening what they name."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.location import default_memory, locate
from engine.progress import Progress

if TYPE_CHECKING:
    from engine import Translator
    from engine.memory.memory import Memory


class Precision(StrEnum):
    INT8 = "int8"
    FP32 = "fp32"


MemoryOption = Annotated[str | None, Option("--memory", metavar="NAME|PATH", help="The memory to use.")]
FromOption = Annotated[str | None, Option("--from", metavar="LANG", help="The source language.")]
ToOption = Annotated[str | None, Option("--to", metavar="LANG", help="The target language.")]
ModelOption = Annotated[str | None, Option("--model", metavar="ID|FOLDER", help="A model, or none for matches alone.")]
PolicyOption = Annotated[str, Option("--policy", metavar="NAME", help="auto, none, vanilla or kok.")]
BeamOption = Annotated[int, Option("--beam", metavar="N", help="The beam width, 1 to 8.")]
PrecisionOption = Annotated[Precision, Option("--precision", case_sensitive=False, help="The model's arithmetic.")]
GateOption = Annotated[Path | None, Option("--gate", metavar="FILE", help="Weights from `train auto`.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
ForceOption = Annotated[bool, Option("--force", help="Replace an existing output file.")]


def languages(
    given: tuple[str | None, str | None], own: tuple[str | None, str | None]
) -> tuple[str | None, str | None]:
    """The options, then what the file says of itself."""
    return given[0] or own[0], given[1] or own[1]


def memory_path(memory: str | None, source: str | None, target: str | None) -> Path:
    return default_memory(source, target) if memory is None else locate(memory)


def open_memory(memory: str | None, source: str | None, target: str | None, create: bool = False) -> "Memory":
    """For commands that need no model."""
    from engine.memory.memory import Memory

    path = memory_path(memory, source, target)
    if create and not (source and target) and not path.exists():
        raise InputError(f"There is no memory {memory}. To create it, give its languages with --from and --to.")
    opened = Memory(path, LanguagePair.of(source, target) if create and source and target else None)
    try:
        opened.pair_for(source, target)
    except InputError:
        opened.close()
        raise
    return opened


def known_languages(memory: str | None, source: str | None, target: str | None) -> tuple[str | None, str | None]:
    """Those of the memory if it exists, so that they can choose a table's columns."""
    if memory is None or not locate(memory).exists():
        return source, target
    with open_memory(memory, source, target, create=True) as held:
        return held.pair.source, held.pair.target


@dataclass(frozen=True)
class Engine:
    model: str | None = None
    policy: str = "auto"
    beam: int = 1
    precision: Precision = Precision.INT8
    gate: Path | None = None

    def open(
        self, memory: Path | None, source: str | None, target: str | None, progress: Progress, rebuild: bool = False
    ) -> "Translator":
        from engine import Settings, Translator

        return Translator.open(
            memory,
            source=source,
            target=target,
            model=self.model,
            policy=self.policy,
            beam=self.beam,
            precision="fp32" if self.precision is Precision.FP32 else "int8",
            settings=Settings(gate=self.gate),
            progress=progress,
            rebuild=rebuild,
        )
