"""Having a model converted, once, by a child process."""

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
from engine.models.checkpoint import Checkpoint
from engine.models.spec import Precision
from engine.progress import Progress

_STAGES = 4


def convert_once(checkpoint: Checkpoint, folder: Path, precision: Precision, progress: Progress) -> None:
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
    command = [sys.executable, "-P", "-m", "engine.models.converter", checkpoint.name, str(checkpoint.folder), str(out)]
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
