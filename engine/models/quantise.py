"""Turn an fp32 graph into its int8 form."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from engine.arrays import Floats, Ints

_BLOCK = 256
_LARGE_TABLE = 1_000_000


def _blocks(weights: Floats) -> tuple[Ints, Floats]:
    """[inputs, outputs] to bytes [outputs, blocks, _BLOCK] around 128, and a scale for each block."""
    padded = np.pad(weights.T, ((0, 0), (0, -len(weights) % _BLOCK)))
    blocks = padded.reshape(len(padded), -1, _BLOCK)
    scales = np.abs(blocks).max(-1, keepdims=True) / 127 + 1e-12
    return ((blocks / scales).round() + 128).astype(np.uint8), scales[..., 0]


def quantise(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store weights in int8, and embeddings in float16.

    MatMulNBits at accuracy level 4 scales each block of each input row by itself. So, unlike with
    `quantize_dynamic`, a token's result does not depend on what else is in the call.
    """
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        output = node.output[0]
        if node.op_type == "MatMul" and node.input[1] in constants:
            weights, names = constants[node.input[1]], [f"{output}.int8", f"{output}.scales"]
            constants.update(zip(names, _blocks(weights), strict=True))
            nodes.append(
                helper.make_node(
                    "MatMulNBits",
                    [node.input[0], *names],
                    [output],
                    domain="com.microsoft",
                    K=weights.shape[0],
                    N=weights.shape[1],
                    bits=8,
                    block_size=_BLOCK,
                    accuracy_level=4,
                )
            )
        elif node.op_type == "Gather" and np.size(constants.get(node.input[0], ())) > _LARGE_TABLE:
            constants[f"{output}.table"] = constants[node.input[0]].astype(np.float16)
            nodes.append(helper.make_node("Gather", [f"{output}.table", node.input[1]], [f"{output}.half"]))
            nodes.append(helper.make_node("Cast", [f"{output}.half"], [output], to=onnx.TensorProto.FLOAT))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items() if name in used]
    return helper.make_model(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors),
        opset_imports=[*model.opset_import, helper.make_opsetid("com.microsoft", 1)],
        ir_version=model.ir_version,
    )
