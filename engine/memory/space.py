"""The smaller space in which a compacted memory keeps its keys."""

import io
from dataclasses import dataclass
from functools import cached_property

import faiss
import numpy as np

from engine.arrays import Floats

_ROUNDINGS = {4: faiss.ScalarQuantizer.QT_4bit, 8: faiss.ScalarQuantizer.QT_8bit}
_DEVIATIONS = {4: 2.7, 8: 4.5}
"""The range that is worth covering: beyond it, coarser steps would cost more than the clipping does."""


@dataclass(frozen=True)
class Projection:
    """Affine layers. If there are several, each is followed by tanh, and the result has unit length."""

    layers: tuple[tuple[Floats, Floats], ...]

    def __call__(self, keys: Floats) -> Floats:
        keys, is_linear = keys.astype(np.float32, copy=False), len(self.layers) == 1
        for weight, bias in self.layers:
            keys = keys @ weight + bias if is_linear else np.tanh(keys @ weight + bias)
        return keys if is_linear else keys / np.linalg.norm(keys, axis=1, keepdims=True)

    def arrays(self) -> dict[str, Floats]:
        names = ("weight", "bias")
        return {
            f"{i}.{name}": each for i, layer in enumerate(self.layers) for name, each in zip(names, layer, strict=True)
        }

    @classmethod
    def of(cls, arrays: dict[str, Floats]) -> Projection:
        count = sum(name.endswith(".bias") for name in arrays)
        return cls(tuple((arrays[f"{i}.weight"], arrays[f"{i}.bias"]) for i in range(count)))


@dataclass(frozen=True)
class Space:
    """A projection, and a rounding of its results to a few bits each."""

    data: bytes

    @classmethod
    def fitted(cls, project: Projection, projected: Floats) -> Space:
        bits = 4 if projected.shape[1] > 96 else 8
        rounding = faiss.IndexScalarQuantizer(projected.shape[1], _ROUNDINGS[bits], faiss.METRIC_L2)
        rounding.sq.rangestat, rounding.sq.rangestat_arg = faiss.ScalarQuantizer.RS_meanstd, _DEVIATIONS[bits]
        rounding.train(np.asarray(projected, np.float32))
        np.savez(
            packed := io.BytesIO(), allow_pickle=False, rounding=faiss.serialize_index(rounding), **project.arrays()
        )
        return cls(packed.getvalue())

    @cached_property
    def project(self) -> Projection:
        return Projection.of(dict(np.load(io.BytesIO(self.data))))

    @cached_property
    def _rounding(self) -> faiss.Index:
        return faiss.deserialize_index(np.load(io.BytesIO(self.data))["rounding"])

    def encode(self, projected: Floats) -> bytes:
        return bytes(self._rounding.sa_encode(projected.astype(np.float32)))

    def decode(self, codes: bytes) -> Floats:
        rows = np.frombuffer(codes, np.uint8).reshape(-1, self._rounding.sa_code_size())
        return np.asarray(self._rounding.sa_decode(rows), "<f2")
