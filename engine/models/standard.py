"""The original transformer, from weights under the names that fairseq, Marian, FSMT and M2M100 share."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from engine.errors import ModelError
from engine.models.spec import MAX_TOKENS
from engine.models.transformer import DecoderStep, Encoder, Network, Positions, Stack, Sublayer, causal, fuse


@dataclass(frozen=True)
class Side:
    heads: int
    scales_embedding: bool
    pre_norm: bool = False
    positions: Tensor | None = None
    """[position, D]. Without them, fairseq's sinusoids."""


def _sinusoids(width: int) -> Tensor:
    """fairseq counts positions from 2, the id after its padding's."""
    half = width // 2
    angles = torch.arange(2, MAX_TOKENS + 2)[:, None] * torch.exp(torch.arange(half) * -(math.log(10000) / (half - 1)))
    return nn.functional.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, width % 2))


class Builder:
    """Takes each weight out of `weights` as it uses it, so that the caller can see what is left."""

    def __init__(self, weights: dict[str, Tensor], activation: nn.Module) -> None:
        self.weights, self._activation = weights, activation

    def _take(self, name: str) -> nn.Parameter:
        if name not in self.weights:
            raise ModelError(f"it lacks the weight {name}, so it is not a standard transformer.")
        return nn.Parameter(self.weights.pop(name).float())

    def _linear(self, name: str) -> nn.Linear:
        linear = nn.Linear(1, 1, bias=False)
        linear.weight = self._take(f"{name}.weight")
        if f"{name}.bias" in self.weights:
            linear.bias = self._take(f"{name}.bias")
        return linear

    def _norm(self, name: str) -> nn.LayerNorm:
        weight = self._take(f"{name}.weight")
        norm = nn.LayerNorm(len(weight))
        norm.weight, norm.bias = weight, self._take(f"{name}.bias")
        return norm

    def _attention(self, name: str, parts: str, side: Side) -> Sublayer:
        projections = [self._linear(f"{name}.{part}_proj") for part in parts]
        first = fuse(*projections, first_scale=(len(projections[0].weight) // side.heads) ** -0.5)
        return Sublayer(first, self._linear(f"{name}.out_proj"), self._norm(f"{name}_layer_norm"), side.pre_norm)

    def _layer(self, name: str, side: Side) -> list[Sublayer]:
        sublayers = [self._attention(f"{name}.self_attn", "qkv", side)]
        if name.startswith("decoder"):
            sublayers.append(self._attention(f"{name}.encoder_attn", "q", side))
        first, last = nn.Sequential(self._linear(f"{name}.fc1"), self._activation), self._linear(f"{name}.fc2")
        return [*sublayers, Sublayer(first, last, self._norm(f"{name}.final_layer_norm"), side.pre_norm)]

    def _stack(self, name: str, side: Side, bias: Tensor) -> Stack:
        embedding = self._take(f"{name}.embed_tokens.weight")
        depth = sum(key.startswith(f"{name}.layers.") and key.endswith(".fc1.weight") for key in self.weights)
        width = embedding.shape[1]
        return Stack(
            embedding * (math.sqrt(width) if side.scales_embedding else 1.0),
            Positions(_sinusoids(width) if side.positions is None else side.positions, bias),
            [self._layer(f"{name}.layers.{i}", side) for i in range(max(depth, 1))],
            self._norm(f"{name}.layer_norm") if f"{name}.layer_norm.weight" in self.weights else nn.Identity(),
            side.heads,
        )

    def network(self, encoder: Side, decoder: Side, **facts: Any) -> Network:
        reading = self._stack("encoder", encoder, torch.zeros(2 * MAX_TOKENS - 1, 1))
        writing = self._stack("decoder", decoder, causal(torch.zeros(MAX_TOKENS, 1)))
        cross = [
            fuse(*(self._linear(f"decoder.layers.{i}.encoder_attn.{part}_proj") for part in "kv"))
            for i in range(len(writing.layers))
        ]
        step = DecoderStep(writing, self._linear("decoder.output_projection"))
        return Network(Encoder(reading, cross, decoder.heads), step, facts)


def from_transformers(reference: Any, pre_norm: bool = False, own_positions: bool = False, **facts: Any) -> Network:
    config, model = reference.config, reference.model
    head = getattr(reference, "lm_head", None) or model.decoder.output_projection
    weights = model.state_dict() | {"decoder.output_projection.weight": head.weight}
    encoder, decoder = (
        Side(
            getattr(config, f"{name}_attention_heads"),
            config.scale_embedding,
            pre_norm,
            weights[f"{name}.embed_positions.weight"] if own_positions else None,
        )
        for name in ("encoder", "decoder")
    )
    return Builder(weights, model.encoder.layers[0].activation_fn).network(encoder, decoder, **facts)
