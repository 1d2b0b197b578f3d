"""UDA's adapters (Zheng et al. 2021), with which the encoder reads a translation as if it were its source."""

from dataclasses import replace
from typing import Any, cast

import torch
from torch import Tensor, nn

from engine.arrays import Floats, Ints, Weights
from engine.models.catalogue import load_network
from engine.models.eager import fast_arithmetic
from engine.models.runtime import Model
from engine.models.transformer import Encoder

_HIDDEN = 512


class Adapter(nn.Module):
    """It starts as the identity, and works at its input's scale.

    The paper's ends in a LayerNorm instead, which would flatten the growing residual stream of a pre-norm model.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(width, _HIDDEN), nn.Linear(_HIDDEN, width, bias=False)
        nn.init.zeros_(self.last.weight)

    def forward(self, x: Tensor) -> Tensor:
        scale = x.detach().square().mean(-1, keepdim=True).sqrt() + 1e-6
        return cast(Tensor, x + scale * self.last(self.first(x / scale).relu()))


def add_adapters(encoder: Encoder) -> nn.ModuleList:
    encoder.adapters = nn.ModuleList(Adapter(encoder.stack.embedding.shape[1]) for _ in encoder.adapters)
    return encoder.adapters


def with_adapters(model: Model, weights: Weights) -> Model:
    """For building keys only. Translating goes without them."""
    encoder = load_network(model.name).encoder
    add_adapters(encoder).load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    encoder.to(model.device)

    @torch.no_grad()
    def encode(tokens: Ints, padding: Floats) -> list[Any]:
        with fast_arithmetic(model.device):
            cross = encoder(*(torch.as_tensor(each, device=model.device) for each in (tokens, padding)))
        return [each.float().contiguous().cpu().numpy() for each in cross]

    return replace(model, encode=encode, bulk=None)
