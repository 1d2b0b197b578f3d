"""T5: pre-norm layers, a relative position bias, and a task prefix that names the languages."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import T5ForConditionalGeneration

from engine.models.checkpoint import Checkpoint
from engine.models.spec import MAX_TOKENS
from engine.models.transformer import DecoderStep, Encoder, Network, Positions, Stack, Sublayer, causal, fuse


class _Gated(nn.Module):
    """The first half of T5 1.1's feed-forward block."""

    def __init__(self, dense: Any) -> None:
        super().__init__()
        self.both, self.activation = fuse(dense.wi_0, dense.wi_1), dense.act

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.both(x).chunk(2, -1)
        return cast(Tensor, self.activation(gate) * value)


def _norm(reference: Any) -> nn.RMSNorm:
    norm = nn.RMSNorm(len(reference.weight), reference.variance_epsilon)
    norm.weight = reference.weight
    return norm


def _sublayer(part: Any) -> Sublayer:
    first: nn.Module
    if hasattr(part, "SelfAttention"):
        attention = part.SelfAttention
        first, last = fuse(attention.q, attention.k, attention.v), attention.o
    elif hasattr(part, "EncDecAttention"):
        first, last = part.EncDecAttention.q, part.EncDecAttention.o
    else:
        dense = part.DenseReluDense
        first, last = (nn.Sequential(dense.wi, dense.act) if hasattr(dense, "wi") else _Gated(dense)), dense.wo
    return Sublayer(first, last, _norm(part.layer_norm), pre_norm=True)


def _stack(reference: Any) -> Stack:
    table = reference.block[0].layer[0].SelfAttention.compute_bias(MAX_TOKENS, MAX_TOKENS)[0]  # [H, query, key]
    behind, ahead = table[:, :, 0].T, table[:, 0, 1:].flip(1).T
    bias = causal(behind) if reference.is_decoder else torch.cat([ahead, behind])
    layers = [[_sublayer(part) for part in block.layer] for block in reference.block]
    embedding, norm = reference.embed_tokens.weight, _norm(reference.final_layer_norm)
    return Stack(embedding, Positions(None, bias), layers, norm, reference.config.num_heads)


def build(checkpoint: Checkpoint) -> Network:
    model: Any = T5ForConditionalGeneration.from_pretrained(checkpoint.folder, dtype=torch.float32)
    cross = [block.layer[1].EncDecAttention for block in model.decoder.block]
    scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1.0
    encoder = Encoder(_stack(model.encoder), [fuse(each.k, each.v) for each in cross], model.config.num_heads)
    return Network(encoder, DecoderStep(_stack(model.decoder), fuse(model.lm_head, first_scale=scale)), {})
