"""Marian (OPUS-MT): post-norm layers and sinusoidal positions."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import MarianMTModel

from engine.models.spec import MAX_TOKENS
from engine.models.transformer import DecoderStep, Encoder, Positions, Stack, Sublayer, causal, fuse


def _layer(layer: Any) -> list[Sublayer]:
    own = layer.self_attn
    projections = fuse(own.q_proj, own.k_proj, own.v_proj, first_scale=own.scaling)
    parts: list[tuple[nn.Module, nn.Module, nn.Module]] = [(projections, own.out_proj, layer.self_attn_layer_norm)]
    if cross := getattr(layer, "encoder_attn", None):
        parts.append((fuse(cross.q_proj, first_scale=cross.scaling), cross.out_proj, layer.encoder_attn_layer_norm))
    parts.append((nn.Sequential(layer.fc1, layer.activation_fn), layer.fc2, layer.final_layer_norm))
    return [Sublayer(*part, pre_norm=False) for part in parts]


def _stack(reference: Any, bias: torch.Tensor) -> Stack:
    return Stack(
        reference.embed_tokens.weight * reference.embed_scale,
        Positions(reference.embed_positions.weight.data, bias),
        [_layer(layer) for layer in reference.layers],
        nn.Identity(),
        reference.layers[0].self_attn.num_heads,
    )


def build(folder: Path) -> tuple[Encoder, DecoderStep]:
    reference: Any = MarianMTModel.from_pretrained(folder, dtype=torch.float32)
    encoder, decoder = reference.model.encoder, reference.model.decoder
    head = fuse(reference.lm_head)
    head.bias = nn.Parameter(reference.final_logits_bias[0].clone())
    head.bias[reference.config.pad_token_id] = -1e4  # Marian has no padding token; transformers added an untrained one
    cross = [fuse(layer.encoder_attn.k_proj, layer.encoder_attn.v_proj) for layer in decoder.layers]
    return (
        Encoder(_stack(encoder, torch.zeros(2 * MAX_TOKENS - 1, 1)), cross),
        DecoderStep(_stack(decoder, causal(torch.zeros(MAX_TOKENS, 1))), head),
    )
