"""The child process that downloads and converts a model: `python -m engine.models.converter NAME FOLDER OUT PRECISION`.

A process of its own keeps torch's memory, warnings and hold on the interpreter out of the editor, and can be stopped.
Each line on stdout names the stage at hand, with any detail after a colon, or, after `!`, what went wrong.
"""

import sys
from importlib import import_module
from pathlib import Path

from engine.models.architectures import ARCHITECTURES
from engine.models.checkpoint import Checkpoint

_DOWNLOAD = "Downloading the weights"


def _announce(line: str) -> None:
    print(line, flush=True)


def main(name: str, folder: str, out: str, precision: str) -> int:
    checkpoint = Checkpoint(name, Path(folder))
    try:
        if not Path(name).is_dir():
            from engine.models.hub import fetch_weights

            _announce(_DOWNLOAD)
            fetch_weights(
                checkpoint, lambda done, total: _announce(f"{_DOWNLOAD}: {done / 1e6:.0f} of {total / 1e6:.0f} MB")
            )
        _announce("Reading the weights")
        translates = checkpoint.config.get("model_type") in ARCHITECTURES
        exporter = import_module("engine.models.export" if translates else "engine.models.language_export")
        exporter.export(checkpoint, Path(out), precision, _announce)
    except Exception as error:  # whatever a foreign checkpoint sets off must reach the user as one line
        _announce(f"!{(str(error).strip() or type(error).__name__).splitlines()[0]}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
