"""The options that several commands share, and opening what they name."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from engine.errors import InputError
from engine.languages import LanguagePair
from engine.memory.location import Naming, Place, locate, missing, place_of
from engine.progress import Progress

if TYPE_CHECKING:
    from engine import Translator
    from engine.memory.memory import Memory


class Precision(StrEnum):
    INT8 = "int8"
    FP32 = "fp32"
    BF16 = "bf16"


MemoryOption = Annotated[str | None, Option("--memory", metavar="NAME|PATH|URL", help="The memory to use.")]
FromOption = Annotated[str | None, Option("--from", metavar="LANG", help="The source language.")]
ToOption = Annotated[str | None, Option("--to", metavar="LANG", help="The target language.")]
ModelOption = Annotated[str | None, Option("--model", metavar="ID|FOLDER", help="A model, or none for matches alone.")]
PolicyOption = Annotated[
    str, Option("--policy", metavar="NAME", help="auto, none, vanilla, kok, adaptive, robust, kster, sk or clknn.")
]
DeviceOption = Annotated[str, Option("--device", metavar="cpu|cuda", help="Where the model runs.")]
AnyRegionOption = Annotated[
    bool, Option("--any-region", help="Also take targets of another region, as fr-CA for fr-FR.")
]
JobOption = Annotated[str | None, Option("--job", metavar="NAME", help="Only entries of this job or imported file.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
ForceOption = Annotated[bool, Option("--force", help="Replace an existing output file.")]


def languages(
    given: tuple[str | None, str | None], own: tuple[str | None, str | None]
) -> tuple[str | None, str | None]:
    """The options, then what the file says of itself."""
    return given[0] or own[0], given[1] or own[1]


def open_memory(memory: Naming | None, source: str | None, target: str | None, create: bool = False) -> Memory:
    """For commands that need no model."""
    from engine.memory.memory import Memory

    place = place_of(memory, source, target)
    if create and not (source and target) and not place.exists():
        raise missing(place)
    opened = Memory(place, LanguagePair.of(source, target) if create and source and target else None)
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
    """The options that choose and tune the translator."""

    model: ModelOption = None
    policy: PolicyOption = "auto"
    beam: Annotated[int, Option("--beam", metavar="N", help="The beam width, 1 to 8.")] = 1
    device: DeviceOption = "cpu"
    precision: Annotated[
        Precision | None, Option("--precision", case_sensitive=False, help="Default: int8; on a GPU, bf16.")
    ] = None
    k: Annotated[int, Option("--k", metavar="N", help="Neighbours, for vanilla.")] = 8
    weight: Annotated[float, Option("--lambda", metavar="X", help="λ, for vanilla.")] = 0.3
    temperature: Annotated[float, Option("--temperature", metavar="X", help="T, for vanilla.")] = 0.1
    retrieval: Annotated[
        str, Option("--retrieval", metavar="NAME", help="full, fast, faster, chunks, cache or adaptive.")
    ] = "full"
    gate: Annotated[Path | None, Option("--gate", metavar="FILE", help="Weights from `train auto`.")] = None

    def open(
        self, memory: Place | None, source: str | None, target: str | None, progress: Progress, rebuild: bool = False
    ) -> Translator:
        from engine import Settings, Translator

        return Translator.open(
            memory,
            source=source,
            target=target,
            model=self.model,
            policy=self.policy,
            beam=self.beam,
            precision=self.precision.value if self.precision else None,
            device=self.device,
            settings=Settings(self.k, self.temperature, self.weight, self.gate, self.retrieval.strip().lower()),
            progress=progress,
            rebuild=rebuild,
        )

    def on(self, memory: str | None, source: str | None, target: str | None, progress: Progress) -> Translator:
        """On a memory that must exist."""
        with open_memory(memory, source, target) as held:
            return self.open(held.place, source, target, progress)


def with_engine(*, without: str = "") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Turn a command's parameter `engine` into the options of `Engine`. Typer has no groups of options."""
    options = [each for each in signature(Engine).parameters.values() if each.name != without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            command(engine=Engine(**{each.name: given.pop(each.name) for each in options}), **given)

        own = [each for each in signature(command).parameters.values() if each.name != "engine"]
        run.__signature__ = Signature([*own, *options])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in [*own, *options]}
        return run

    return decorate
