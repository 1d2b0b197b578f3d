"""From a model's name to a running model: the default choice, and the cache of converted models."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from filelock import FileLock, Timeout

from engine import paths
from engine.errors import ModelError
from engine.languages import LanguagePair
from engine.models.architectures import T5_LANGUAGES, Checkpoint
from engine.models.runtime import Model
from engine.models.spec import GRAPH_VERSION, Precision
from engine.progress import Progress, silent

_FALLBACK = "google-t5/t5-base"
_STAGES = 4
_log = logging.getLogger("emenda")


def canonical(name: str) -> str:
    """A folder is recorded by its full path, so that it is found from anywhere."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def default_model(pair: LanguagePair) -> str:
    source, target = pair.bases
    name = f"Helsinki-NLP/opus-mt-{source}-{target}"
    try:
        if not _converted(name, "int8").exists():
            _describe(name)
    except ModelError as error:
        if source != "en" or target not in T5_LANGUAGES:
            raise ModelError(
                f"There is no default model for {pair}: {name} is not to be had from huggingface.co. "
                "Name a model with --model, or work from matches alone with --model none."
            ) from error
        _log.warning("%s is not to be had, so Emenda uses %s.", name, _FALLBACK)
        return _FALLBACK
    return name


def load_model(
    name: str,
    pair: LanguagePair,
    precision: Precision = "int8",
    threads: int | None = None,
    progress: Progress = silent,
) -> Model:
    """The first use downloads and converts. Later ones need neither the network nor torch."""
    name = canonical(name)
    folder = _converted(name, precision)
    if not folder.exists():
        checkpoint = _describe(name)
        checkpoint.vocabulary(pair)
        try:
            _convert_once(checkpoint, folder, precision, progress)
        except OSError as error:
            raise ModelError(f"{name} cannot be converted into {folder.parent}: {error.strerror}.") from error
    return Model(name, folder, Checkpoint(name, folder).vocabulary(pair), threads)


def _describe(name: str) -> Checkpoint:
    if Path(name).is_dir():
        return Checkpoint(name, Path(name))
    from engine.models.hub import fetch_description  # slow to import, and a warm start has no use for it

    return fetch_description(name)


def _converted(name: str, precision: Precision) -> Path:
    files = sorted(filter(Path.is_file, Path(name).iterdir())) if Path(name).is_dir() else []
    state = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    digest = hashlib.sha256(repr((name, state, GRAPH_VERSION)).encode()).hexdigest()[:12]
    return paths.cache() / "models" / f"{Path(name).name[:80]}-{precision}-{digest}"


def _convert_once(checkpoint: Checkpoint, folder: Path, precision: Precision, progress: Progress) -> None:
    """The folder appears whole or not at all, however many processes want it and whenever they die."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress(f"Waiting for another Emenda to convert {checkpoint.name}", 0, None)
    try:
        for leftover in folder.parent.glob(f"{folder.name}.partial*"):
            shutil.rmtree(leftover, ignore_errors=True)
        if not folder.exists():
            with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial", dir=folder.parent) as scratch:
                (out := Path(scratch, "model")).mkdir()
                _run_converter(checkpoint, out, precision, progress)
                for path in out.iterdir():
                    paths.flush_to_disk(path)
                out.rename(folder)
    finally:
        lock.release()


def _run_converter(checkpoint: Checkpoint, out: Path, precision: Precision, progress: Progress) -> None:
    report = out.with_name("stages")
    command = [sys.executable, "-P", "-m", "engine.models.convert", checkpoint.name, str(checkpoint.folder), str(out)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONUTF8": "1"}
    with report.open("wb") as stages:
        child = subprocess.Popen(
            [*command, precision], stdin=subprocess.DEVNULL, stdout=stages, stderr=subprocess.DEVNULL, env=environment
        )
    try:
        while child.poll() is None:
            lines = report.read_text("utf-8").splitlines() or ["Starting"]
            stage = min(len({line.partition(":")[0] for line in lines}), _STAGES) - 1
            progress(f"Preparing {checkpoint.name}, once. {lines[-1]}", stage, _STAGES)
            time.sleep(0.1)
    finally:
        child.kill()
        child.wait()
    if child.returncode:
        _, stated, reason = report.read_text("utf-8").partition("\n!")
        reason = reason.strip() if stated else "the converter stopped; memory or disk space may have run out."
        raise ModelError(f"{checkpoint.name} cannot be converted: {reason}")
    progress(f"Prepared {checkpoint.name}", _STAGES, _STAGES)
