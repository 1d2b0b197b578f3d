"""The child process that imports an uploaded TMX. Its order comes on stdin, and each line on stdout is news."""

import gzip
import json
import os
import signal
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.errors import EmendaError, InputError, StorageError
from engine.languages import LanguagePair
from engine.memory.location import Address, locate
from engine.memory.memory import Memory
from engine.progress import silent
from workbench.formats.tmx import TmxFile
from workbench.server.limits import MAX_UPLOAD


def _tell(**news: object) -> None:
    print(json.dumps(news), flush=True)


def _unpack(packed: Path, out: Path) -> None:
    try:
        with gzip.open(packed) as file, out.open("wb") as copy:
            while chunk := file.read(1 << 20):
                if copy.write(chunk) and copy.tell() > MAX_UPLOAD:
                    raise InputError(f"{out} unpacks to more than {MAX_UPLOAD >> 30} GB. Split it.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{out} is not a whole gzip file.") from error


def _import(order: dict[str, Any]) -> None:
    os.chdir((upload := Path(order["path"])).parent)  # so that messages name the file as the client does
    (_unpack if order["is_packed"] else os.rename)(upload, path := Path(order["name"]))
    place = locate(order["memory"])
    place = replace(place, secrets=order["secrets"]) if isinstance(place, Address) else place
    source, target = order["usual"]
    if place.exists():
        with Memory(place) as memory:
            source, target = memory.pair.source, memory.pair.target
    file = TmxFile(path, (source, target), False, silent)
    _tell(size=len(file), done=0)
    with Memory(place, LanguagePair.of(source or file.languages[0], target or file.languages[1])) as memory:
        memory.import_records(file, progress=lambda _, done, total: _tell(size=total, done=done))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # what was staged is then cleared away
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        _import(json.load(sys.stdin))
    except EmendaError as error:
        _tell(status=503 if isinstance(error, StorageError) else 400, error=str(error))
