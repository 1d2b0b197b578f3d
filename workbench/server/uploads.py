"""Uploaded TMX files, each imported by a process of its own, which can hold up no draft."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from engine.errors import EmendaError
from engine.memory.location import Address, Place
from workbench.formats.files import Languages
from workbench.server.limits import MAX_IMPORTS, Refusal
from workbench.server.shelf import harmless

_REMEMBERED = 10_000


@dataclass
class Import:
    place: Place
    size: int = 0
    progress: float = 0.0
    failure: Refusal | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))


class Imports:
    def __init__(self, afterwards: Callable[[Place], Awaitable[object]]) -> None:
        self._afterwards, self._known, self._running = afterwards, dict[str, Import](), set[asyncio.Task[None]]()

    def note(self, job: Import) -> Import:
        self._known[job.id] = job
        if len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]
        return job

    def find(self, name: str) -> Import:
        if not (job := self._known.get(name)):
            raise Refusal(404, "There is no such import job.")
        if job.failure:
            raise job.failure
        return job

    async def start(self, place: Place, file: BinaryIO, name: str, is_packed: bool, usual: Languages) -> Import:
        """Returns once the whole file has been checked."""
        if len(self._running) >= MAX_IMPORTS:
            raise Refusal(429, f"{MAX_IMPORTS} imports are running already. Try again when one has ended.")
        job, checked = self.note(Import(place)), asyncio.Event()
        order = {"name": harmless(name.removesuffix(".gz")), "is_packed": is_packed, "usual": usual}
        order |= {"memory": str(place), "secrets": place.secrets if isinstance(place, Address) else {}}
        self._running.add(task := asyncio.create_task(self._run(job, file, order, checked)))
        task.add_done_callback(self._running.discard)
        await checked.wait()
        return self.find(job.id)

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _run(self, job: Import, file: BinaryIO, order: dict[str, object], checked: asyncio.Event) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="emenda-") as folder:
                with (path := Path(folder, ".upload")).open("wb") as copy:
                    await asyncio.to_thread(shutil.copyfileobj, file, copy)
                await _follow(job, order | {"path": str(path)}, checked)
            with suppress(EmendaError):  # the text is in, and any draft will say what is wrong with the model
                await self._afterwards(job.place)
            job.progress = 1.0
        except Refusal as failure:
            job.failure = failure
        except OSError as error:
            job.failure = Refusal(500, f"The server cannot keep the file: {error.strerror}.")
        finally:
            checked.set()


async def _follow(job: Import, order: dict[str, object], checked: asyncio.Event) -> None:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    pipe, command = asyncio.subprocess.PIPE, (sys.executable, "-P", "-m", "workbench.server.importer")
    child = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, env=environment
    )
    assert child.stdin
    assert child.stdout
    try:
        child.stdin.write(json.dumps(order).encode())
        child.stdin.close()
        async for line in child.stdout:
            if "error" in (news := json.loads(line)):
                raise Refusal(news["status"], news["error"])
            job.size, job.progress = news["size"], 0.99 * news["done"] / news["size"]
            checked.set()
    except asyncio.CancelledError:
        child.terminate()
        raise
    finally:
        await child.wait()
    if child.returncode:
        raise Refusal(500, "The import stopped, and nothing of it was kept. Memory or disk space may have run out.")
