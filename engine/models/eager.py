"""Running the step modules in torch itself: on a GPU, or for training."""

import importlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers.utils import logging

from engine.arrays import Floats, Ints
from engine.errors import ModelError
from engine.models.architectures import architecture_of
from engine.models.checkpoint import Checkpoint
from engine.models.spec import STEP_OUTPUTS
from engine.models.transformer import Network


def find_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        reason = "there is no such GPU" if torch.version.cuda else "this build of torch is for the CPU only"
        raise ModelError(f"The device {name} cannot be used: {reason}. Leave out --device.")
    return device


def fast_arithmetic(device: str) -> torch.autocast:
    """Products in bfloat16, where the hardware has it."""
    abilities = torch.cpu.get_capabilities()
    is_native = device != "cpu" or any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(torch.device(device).type, torch.bfloat16, enabled=is_native)


@torch.no_grad()
def build_network(checkpoint: Checkpoint) -> Network:
    """With frozen weights."""
    logging.disable_progress_bar()
    network: Network = importlib.import_module(f"engine.models.{architecture_of(checkpoint).module}").build(checkpoint)
    return network.eval().requires_grad_(False)


class TorchRunner:
    """The caches stay on the device between steps."""

    def __init__(self, network: Network, device: str, is_half: bool) -> None:
        # bfloat16, since T5's activations overflow float16
        self._device, self._type = find_device(device), torch.bfloat16 if is_half else torch.float32
        self._network = network.to(self._device, self._type)

    def _put(self, array: Any) -> Tensor:
        tensor = torch.as_tensor(array, device=self._device)
        return tensor.to(self._type) if tensor.is_floating_point() else tensor

    @torch.no_grad()
    def encode(self, tokens: Ints, padding: Floats) -> list[Any]:
        return list(self._network.encoder(self._put(tokens), self._put(padding)))

    @torch.no_grad()
    def step(
        self, tokens: Ints, distances: Ints, padding: Floats, cross: Sequence[Any], past: Sequence[Any]
    ) -> list[Any]:
        caches = ([self._put(each) for each in cache] for cache in (cross, past))
        outputs = self._network.step(self._put(tokens), self._put(distances), self._put(padding), *caches)
        named = len(STEP_OUTPUTS)
        fetched = [(each.float() if each.is_floating_point() else each).cpu().numpy() for each in outputs[:named]]
        return [*fetched, *outputs[named:]]
