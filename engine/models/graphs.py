"""Running the converted graphs with ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime

from engine.arrays import Floats, Ints


class GraphRunner:
    def __init__(self, folder: Path, threads: int | None) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        # Two sessions that both spin would fight for the cores, and keep a laptop warm while it waits.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._encoder = onnxruntime.InferenceSession(folder / "encoder.onnx", options)
        self._decoder = onnxruntime.InferenceSession(folder / "step.onnx", options)
        self._inputs = [each.name for each in self._decoder.get_inputs()]

    def encode(self, tokens: Ints, padding: Floats) -> list[Any]:
        return list(self._encoder.run(None, {"tokens": tokens, "padding": padding}))

    def step(
        self, tokens: Ints, distances: Ints, padding: Floats, cross: Sequence[Any], past: Sequence[Any]
    ) -> list[Any]:
        feed = dict(zip(self._inputs, (tokens, distances, padding, *cross, *past), strict=True))
        return list(self._decoder.run(None, feed))
