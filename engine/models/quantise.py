"""Turn an fp32 graph into its int8 forms.

Both scale each input row by itself. So, unlike with `quantize_dynamic`, a token's result does not depend on what
else is in the call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from engine.arrays import Floats, Ints

_BLOCK = 256
_LARGE_TABLE = 1_000_000


class Rewriter:
    """A graph's new nodes and constants."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.nodes: list[NodeProto] = []
        self.in_bytes: dict[str, tuple[str, str]] = {}
        """Values that have been quantised: their bytes, and each row's scale."""
        self.unsigned = {node.output[0] for node in graph.node if node.op_type == "Relu"}

    def add(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input is a value's name, or else a constant."""
        own = f"int8.{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{own}.{i}" for i, each in enumerate(inputs)]
        self.constants |= {name: np.asarray(each) for name, each in zip(names, inputs, strict=True) if name is not each}
        self.nodes.append(helper.make_node(kind, names, [output or own], **attributes))
        return output or own


type Product = Callable[[Rewriter, str, Floats, str], None]


def _rounded(weights: Floats, axis: int) -> tuple[Ints, Floats]:
    scales = np.abs(weights).max(axis, keepdims=True) / 127 + 1e-12
    return (weights / scales).round().astype(np.int16), scales.squeeze(axis)


def for_few_rows(graph: Rewriter, x: str, weights: Floats, output: str) -> None:
    """One node, and the quickest up to some twenty rows."""
    padded = np.pad(weights.T, ((0, 0), (0, -len(weights) % _BLOCK)))
    blocks, scales = _rounded(padded.reshape(len(padded), -1, _BLOCK), -1)
    graph.add(
        "MatMulNBits",
        x,
        (blocks + 128).astype(np.uint8),
        scales,
        output=output,
        domain="com.microsoft",
        K=weights.shape[0],
        N=weights.shape[1],
        bits=8,
        block_size=_BLOCK,
        accuracy_level=4,
    )


def _rounded_in_pairs(weights: Floats) -> tuple[Ints, Floats]:
    """Without VNNI, two neighbouring products are added in 16 bits. So their weights' sum is kept small too."""
    pairs = np.pad(weights, ((0, len(weights) % 2), (0, 0))).reshape(-1, 2, weights.shape[1]).sum(1)
    scales = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0)) / 127 + 1e-12
    return (weights / scales).round().astype(np.int8), scales


def for_many_rows(graph: Rewriter, x: str, weights: Floats, output: str) -> None:
    """Six nodes around a product that is twice as quick on large batches."""
    is_unsigned, (rounded, scales) = x in graph.unsigned, _rounded_in_pairs(weights)
    step, zero = np.float32(1 / (255 if is_unsigned else 127)), np.uint8(0 if is_unsigned else 128)
    if x not in graph.in_bytes:
        peak = graph.add("ReduceMax", x if is_unsigned else graph.add("Abs", x), [-1])
        graph.in_bytes[x] = graph.add("QuantizeLinear", graph.add("Div", x, peak), step, zero), peak
    bytes_, peak = graph.in_bytes[x]
    product = graph.add("MatMulIntegerToFloat", bytes_, rounded, step, scales, zero, domain="com.microsoft")
    graph.add("Mul", product, peak, output=output)


def quantise(model: onnx.ModelProto, product: Product) -> onnx.ModelProto:
    """Store weights in int8, and embeddings in float16."""
    old, new = model.graph, Rewriter(model.graph)
    for node in old.node:
        if node.op_type == "MatMul" and node.input[1] in new.constants:
            product(new, node.input[0], new.constants[node.input[1]], node.output[0])
        elif node.op_type == "Gather" and np.size(new.constants.get(node.input[0], ())) > _LARGE_TABLE:
            half = new.add("Gather", new.constants[node.input[0]].astype(np.float16), node.input[1])
            new.add("Cast", half, output=node.output[0], to=TensorProto.FLOAT)
        else:
            new.nodes.append(node)
    used = {name for node in new.nodes for name in node.input}
    tensors = [numpy_helper.from_array(value, name) for name, value in new.constants.items() if name in used]
    return helper.make_model(
        helper.make_graph(new.nodes, old.name, old.input, old.output, tensors),
        opset_imports=[*model.opset_import, helper.make_opsetid("com.microsoft", 1)],
        ir_version=model.ir_version,
    )
