"""fairseq's own transformer checkpoints, read without fairseq and without running anything that they hold."""

import pickle
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from engine.errors import ModelError
from engine.models.checkpoint import Checkpoint
from engine.models.standard import Builder, Side
from engine.models.transformer import Network

_UNSUPPORTED = {
    "encoder_learned_pos": "learned positions",
    "decoder_learned_pos": "learned positions",
    "no_token_positional_embeddings": "no positions",
    "layernorm_embedding": "a LayerNorm on the embeddings",
    "adaptive_softmax_cutoff": "an adaptive softmax",
    "cross_self_attention": "cross-self-attention",
    "prepend_bos": "a start token before the source",
}
_ACTIVATIONS = {
    "relu": nn.ReLU(),
    "gelu": nn.GELU(),
    "gelu_accurate": nn.GELU("tanh"),
    "gelu_fast": nn.GELU("tanh"),
    "swish": nn.SiLU(),
}
_OLD_NORMS = {"encoder": ("self_attn", "final"), "decoder": ("self_attn", "encoder_attn", "final")}
_BLOCKED = re.compile(r"GLOBAL (\S+) was not an allowed global")
_MOST_CLASSES = 64


class _Inert:
    """Stands in for each class or function that a checkpoint names, and only keeps the state that it is given."""

    def __init__(self, *_: object) -> None:
        pass


def _unpickle(path: Path) -> Any:
    """torch's restricted unpickler names each class that it refuses, in the old file format too."""
    stand_ins: list[Any] = []
    while True:
        try:
            with torch.serialization.safe_globals(stand_ins):
                return torch.load(path, "cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            if not (blocked := _BLOCKED.search(str(error))) or len(stand_ins) > _MOST_CLASSES:
                raise ModelError(f"{path.name} is not a checkpoint that can be read safely.") from error
            name = blocked[1] if "." in blocked[1] else f"builtins.{blocked[1]}"
            stand_ins.append((type("Inert", (_Inert,), {}), name))


def _plain(value: Any) -> Any:
    """A Namespace or an omegaconf node as the dictionary or value that it holds."""
    if isinstance(value, _Inert):
        state = vars(value)
        return _plain(state.get("_content", state.get("_val", state)))
    return {key: _plain(each) for key, each in value.items()} if isinstance(value, dict) else value


def _settings(saved: dict[str, Any]) -> dict[str, Any]:
    """Flat, as on fairseq's command line."""
    groups = _plain(saved.get("cfg")) or {}
    settings = _plain(saved.get("args")) or (groups.get("task") or {}) | (groups.get("model") or {})
    nested = {side: settings.get(side) or {} for side in _OLD_NORMS}
    return {f"{side}_{name}": value for side, each in nested.items() for name, value in each.items()} | settings


def _renamed(saved: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights under the names that fairseq uses today."""
    weights: dict[str, Tensor] = {}
    for name, tensor in saved.items():
        if old := re.fullmatch(r"(encoder|decoder)(\.layers\.\d+)\.layer_norms\.(\d)(\.\w+)", name):
            name = f"{old[1]}{old[2]}.{_OLD_NORMS[old[1]][int(old[3])]}_layer_norm{old[4]}"
        if ".in_proj_" in name:
            parts = zip("qkv", tensor.chunk(3), strict=True)
            weights |= {name.replace("in_proj_", f"{part}_proj."): each for part, each in parts}
        elif not name.endswith((".version", ".embed_positions._float_tensor")):
            weights[name] = tensor
    tied = weights.pop("decoder.embed_out", weights.get("decoder.embed_tokens.weight"))
    return weights if tied is None else {"decoder.output_projection.weight": tied} | weights


def _check(settings: dict[str, Any]) -> None:
    kind, task = settings.get("arch") or settings.get("_name"), settings.get("task") or "translation"
    problems = [what for name, what in _UNSUPPORTED.items() if settings.get(name)]
    problems += [f"the architecture {kind}"] * (not str(kind).startswith("transformer"))
    problems += [f"the task {task}"] * (not task.startswith("translation") or "multi" in task)
    problems += [
        f"the activation {name}" for name in [settings.get("activation_fn", "relu")] if name not in _ACTIVATIONS
    ]
    if problems:
        raise ModelError(f"Emenda does not support fairseq models with {' or '.join(dict.fromkeys(problems))}.")


def build(checkpoint: Checkpoint) -> Network:
    if not (files := checkpoint.weight_files()):
        raise ModelError("the folder lacks model.pt.")
    saved = _unpickle(files[0])
    if not isinstance(saved, dict) or not isinstance(saved.get("model"), dict):
        raise ModelError(f"{files[0].name} is not a fairseq checkpoint.")
    _check(settings := _settings(saved))
    encoder, decoder = (
        Side(
            settings[f"{side}_attention_heads"],
            not settings.get("no_scale_embedding"),
            bool(settings.get(f"{side}_normalize_before")),
        )
        for side in _OLD_NORMS
    )
    builder = Builder(_renamed(saved["model"]), _ACTIVATIONS[settings.get("activation_fn", "relu")])
    network = builder.network(encoder, decoder, languages=[settings.get("source_lang"), settings.get("target_lang")])
    if builder.weights:
        raise ModelError(f"Emenda does not support fairseq models with the weight {min(builder.weights)}.")
    network.facts["sizes"] = [len(stack.embedding) for stack in (network.encoder.stack, network.step.stack)]
    return network
