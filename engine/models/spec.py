"""What the conversion (with torch) and the runtime (without) agree on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

type Precision = Literal["int8", "fp32", "bf16"]

GRAPH_VERSION = 6
"""Raise it when the graphs change, so that cached conversions are made again."""
MAX_TOKENS = 512
TOP = 9
"""Candidates that each step returns: enough for an exact beam of 8."""
HIDDEN = -1e9
"""The attention bias of a token that must not be seen."""
STEP_OUTPUTS = ("log_probs", "top_log_probs", "top_tokens", "keys", "key_lengths", "states", "attention")


def bulk_graph(path: Path) -> Path:
    """The form of an int8 graph that serves large batches."""
    return path.with_suffix(".bulk.onnx")


@dataclass(frozen=True)
class ModelSpec:
    fingerprint: str
    """A digest of the weights and vocabulary: the model's identity, whatever it is called."""
    layers: int
    heads: int
    head_width: int
    key_width: int
    vocabulary_size: int
    max_tokens: int

    def write(self, folder: Path) -> None:
        (folder / "spec.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def read(cls, folder: Path) -> ModelSpec:
        return cls(**json.loads((folder / "spec.json").read_text()))
