"""Where Emenda keeps things, and how a file comes to be whole or absent."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def home() -> Path:
    """Memories and jobs."""
    return Path(os.environ.get("EMENDA_HOME") or platformdirs.user_data_dir("emenda")).expanduser()


def cache() -> Path:
    """Converted models."""
    return Path(os.environ.get("EMENDA_CACHE") or platformdirs.user_cache_dir("emenda")).expanduser()


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block ends well."""
    path = path.resolve()
    partial = path.with_name(f".emenda-{uuid.uuid4().hex}.partial")
    try:
        yield partial
        flush_to_disk(partial)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # the user does not know the partial file
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """The same for a folder of files."""
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(".partial", ".emenda-", path.parent) as scratch:
            (partial := Path(scratch, "new")).mkdir()
            yield partial
            for file in partial.iterdir():
                flush_to_disk(file)
            if path.exists():
                path.rename(Path(scratch, "old"))
            partial.rename(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
