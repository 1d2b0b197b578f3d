"""Running the converted graphs with ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime

from engine.arrays import Floats, Ints
from engine.models.spec import bulk_graph

_SPIN_MICROSECONDS = 1500
"""Threads wait awake through the pause between two steps, and no longer: a laptop stays cool while it is idle."""


def session(path: Path, threads: int | None, is_stepwise: bool = False) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 4
    if is_stepwise:
        options.add_session_config_entry("session.intra_op.spin_duration_us", str(_SPIN_MICROSECONDS))
    else:
        options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options)


def _lacks_vnni() -> bool:
    """On such a processor, the form for large batches is the quicker one for a few rows too."""
    from faiss import supported_instruction_sets

    return "AVX2" in (sets := supported_instruction_sets()) and "AVX512VNNI" not in sets


class GraphRunner:
    def __init__(self, folder: Path, threads: int | None, is_bulk: bool = False) -> None:
        paths = [folder / "encoder.onnx", folder / "step.onnx"]
        if (is_bulk or _lacks_vnni()) and bulk_graph(paths[0]).exists():  # fp32 has one form only
            paths = list(map(bulk_graph, paths))
        self._encoder, self._decoder = session(paths[0], threads), session(paths[1], threads, is_stepwise=True)
        self._inputs = [each.name for each in self._decoder.get_inputs()]
        self._outputs = [each.name for each in self._decoder.get_outputs()]

    def encode(self, tokens: Ints, padding: Floats) -> list[Any]:
        return list(self._encoder.run(None, {"tokens": tokens, "padding": padding}))

    def step(
        self, tokens: Ints, distances: Ints, padding: Floats, cross: Sequence[Any], past: Sequence[Any]
    ) -> list[Any]:
        feed = dict(zip(self._inputs, (tokens, distances, padding, *cross, *past), strict=True))
        return list(self._decoder.run(self._outputs, feed))
