"""A checkpoint's folder, and the files that describe it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.errors import ModelError
from engine.languages import LanguagePair

SETTINGS_FILES = ("config.json", "tokenizer_config.json")
WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
FACTS = "facts.json"
"""Written by the conversion: what only the weights, or transformers, could tell."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"The model {self.name} has no readable {name}.") from error

    @cached_property
    def config(self) -> dict[str, Any]:
        if not (self.folder / "config.json").exists() and self.files("*.pt", "dict*.txt"):
            return {"model_type": "fairseq"}
        return self.read_json("config.json")

    def files(self, *patterns: str) -> list[Path]:
        return list(dict.fromkeys(path for pattern in patterns for path in sorted(self.folder.glob(pattern))))

    def weight_files(self) -> list[Path]:
        return next(filter(None, map(self.files, (*WEIGHT_PATTERNS, "model.pt", "checkpoint_best.pt", "*.pt"))), [])

    def refuse(self, pair: LanguagePair, able: str) -> ModelError:
        return ModelError(f"{self.name} cannot translate {pair}; it translates {able}. Name another with --model.")
