"""Opening a job: its memory, languages and output, settled before any work is done."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.errors import InputError
from engine.languages import LanguagePair, normalise
from engine.memory.location import Place, display_name, locate
from workbench.cli.options import Engine
from workbench.formats.files import Languages, check_free, either
from workbench.job import OpenJob
from workbench.journal import now


@dataclass(frozen=True)
class Request:
    path: Path
    engine: Engine = field(default_factory=Engine)
    memory: str | None = None
    languages: Languages = (None, None)
    consulted: tuple[str, ...] | None = None
    output: Path | None = None
    force: bool = False


@dataclass(frozen=True)
class Sitting:
    """A job that is ready to be edited."""

    job: OpenJob
    engine: Engine
    memory: Place
    pair: LanguagePair
    consulted: list[Place]
    output: Path
    is_throwaway: bool = False


def open_job(request: Request, folder: Path | None = None) -> OpenJob:
    job = OpenJob(request.path, request.languages, folder)
    if all(segment.is_structure for segment in job.document.segments):
        job.close()
        raise InputError(f"{request.path} has no text to translate.")
    return job


def _pair(memory: Place, languages: Languages) -> LanguagePair:
    """An existing memory must suit the languages; a new one needs them."""
    from engine.memory.memory import Memory

    if memory.exists():
        with Memory(memory) as held:
            return held.pair_for(*languages)
    if not languages[0] or not languages[1]:
        raise InputError(f"There is no memory {display_name(memory)}. To create it, give both languages.")
    return LanguagePair.of(languages[0], languages[1])


def _memory(job: OpenJob, request: Request) -> Place:
    bound = locate(job.settings.get("memory") or request.memory or "")
    named = bound if request.memory is None else locate(request.memory)
    if "memory" in job.settings and any(work.confirmed for work in job.work.values()) and not request.force:
        if named != bound:
            raise InputError(f"This job belongs to the memory {display_name(bound)}. Add --force to change that.")
        if not named.exists() and "taught" in job.settings:
            raise InputError(f"This job's memory, {bound}, is missing. Put it back, or add --memory NAME --force.")
    return named


def _output(job: OpenJob, request: Request, language: str) -> Path:
    document = job.document
    usual = document.path if document.is_saved_in_place else document.translated_path(language)
    path = request.output or Path(job.settings.get("output") or usual)
    if job.is_in_place(path) and not document.is_bilingual:
        raise InputError(f"{path} is the source itself. Choose another output.")
    check_free(path, request.force or job.has_written(path) or (document.is_saved_in_place and job.is_in_place(path)))
    if request.force and not job.is_in_place(path):
        job.adopt(path)
    return path


def settle(job: OpenJob, request: Request) -> Sitting:
    """The request must name a memory, unless the job has one."""
    memory, is_rebound = _memory(job, request), request.memory is not None and request.force
    stated = either(request.languages, job.document.languages)
    pair = _pair(memory, stated if is_rebound and memory.exists() else either(stated, job.languages))
    names = json.loads(job.settings.get("consulted", "[]")) if request.consulted is None else request.consulted
    consulted = [path for path in dict.fromkeys(map(locate, names)) if path != memory]
    for path in consulted:
        if not path.exists():
            raise InputError(f"There is no memory {display_name(path)} to consult. Name others with --consult.")
        _pair(path, (pair.source, pair.target))
    source, target = (normalise(own or usual) for own, usual in zip(stated, (pair.source, pair.target), strict=True))
    output = _output(job, request, target)
    # A memory records its model. That a job goes without one is for the job to remember.
    model = request.engine.model or job.settings.get("model") or None
    settings = {"memory": str(memory), "consulted": json.dumps(list(map(str, consulted))), "opened": now()}
    job.bind(source, target, model=model if model == "none" else "", **settings)
    return Sitting(job, replace(request.engine, model=model), memory, pair, consulted, output)
