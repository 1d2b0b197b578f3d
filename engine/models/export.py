"""Export a checkpoint's step modules as ONNX graphs, beside the files that describe it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from torch.export import Dim

from engine.models.architectures import architecture_of
from engine.models.checkpoint import FACTS, SETTINGS_FILES, Checkpoint
from engine.models.eager import build_network
from engine.models.quantise import Product, for_few_rows, for_many_rows, quantise
from engine.models.screen import fitted_screen
from engine.models.spec import MAX_TOKENS, STEP_OUTPUTS, ModelSpec, Precision, bulk_graph
from engine.models.transformer import Network


def _fingerprint(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def write_graph(module: torch.nn.Module, path: Path, forms: Mapping[Path, Product], **signature: Any) -> None:
    """In fp32; and then each of the int8 forms, of which one may take its place."""
    program = torch.onnx.export(module.eval(), dynamo=True, opset_version=23, verbose=False, **signature)
    assert program is not None
    program.save(path, external_data=True)  # a graph over 2 GB cannot hold its own weights
    model = onnx.load(path, load_external_data=bool(forms))
    for out, product in forms.items():
        (weights := out.with_name(f"{out.name}.data")).unlink(missing_ok=True)
        onnx.save(quantise(model, product), out, save_as_external_data=True, location=weights.name)


def _write_graph(module: torch.nn.Module, path: Path, precision: Precision, **signature: Any) -> None:
    forms = {path: for_few_rows, bulk_graph(path): for_many_rows}
    write_graph(module, path, forms if precision == "int8" else {}, **signature)


def _layer_names(kind: str, layers: int) -> list[str]:
    """Of the keys and the values of each layer."""
    return [f"{kind}{i}" for i in range(2 * layers)]


def _write_graphs(network: Network, out: Path, precision: Precision, announce: Callable[[str], None]) -> None:
    encoder, step = network.encoder, network.step
    layers, free = len(step.stack.layers), Dim.DYNAMIC
    tokens, padding = torch.ones(2, 7, dtype=torch.long), torch.zeros(2, 1, 1, 7)
    cross = [tensor.contiguous() for tensor in encoder(tokens, padding)]
    _, heads, _, head_width = cross[1].shape

    announce("Converting the encoder")
    _write_graph(
        encoder,
        out / "encoder.onnx",
        precision,
        args=(tokens, padding),
        input_names=["tokens", "padding"],
        output_names=_layer_names("cross", layers),
        dynamic_shapes=({0: free, 1: free}, {0: free, 3: free}),
    )
    announce("Converting the decoder")
    step.screen = fitted_screen(network) if precision == "int8" else None
    past = [torch.zeros(2, heads, 5, head_width) for _ in cross]
    _write_graph(
        step,
        out / "step.onnx",
        precision,
        args=(tokens[:, :3].clone(), torch.zeros(2, 3, 8, dtype=torch.long), padding, cross, past),
        input_names=["tokens", "distances", "padding", *_layer_names("cross", layers), *_layer_names("past", layers)],
        output_names=[*STEP_OUTPUTS, *_layer_names("present", layers)],
        dynamic_shapes=(
            {0: free, 1: free},
            {0: free, 1: free, 2: free},
            {0: free, 3: free},
            [{0: free, 3 - i % 2: free} for i in range(len(cross))],
            [{0: free, 2: free}] * len(past),
        ),
    )


@torch.no_grad()
def export(checkpoint: Checkpoint, out: Path, precision: Precision, announce: Callable[[str], None]) -> None:
    """Write all that the runtime needs into `out`. bf16 runs in torch, and needs no graphs."""
    network = build_network(checkpoint)
    if precision != "bf16":
        _write_graphs(network, out, precision, announce)
    vocabulary_files = checkpoint.files(*architecture_of(checkpoint).vocabulary_files)
    for path in [*checkpoint.files(*SETTINGS_FILES), *vocabulary_files]:
        shutil.copyfile(path, out / path.name)
    (out / FACTS).write_text(json.dumps(network.facts))
    stack, (vocabulary_size, key_width) = network.step.stack, network.step.head.weight.shape
    ModelSpec(
        fingerprint=_fingerprint([*checkpoint.weight_files(), *vocabulary_files]),
        layers=len(stack.layers),
        heads=stack.heads,
        head_width=len(network.encoder.cross_projections[0].weight) // (2 * stack.heads),  # type: ignore[arg-type]
        key_width=key_width,
        vocabulary_size=vocabulary_size,
        max_tokens=min(MAX_TOKENS, checkpoint.config.get("max_position_embeddings", MAX_TOKENS)),
    ).write(out)
