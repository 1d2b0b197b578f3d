"""Marian (OPUS-MT): post-norm layers, and a bias on the output."""

from typing import Any

import torch
from transformers import MarianMTModel

from engine.models.checkpoint import Checkpoint
from engine.models.standard import from_transformers
from engine.models.transformer import Network


def build(checkpoint: Checkpoint) -> Network:
    reference: Any = MarianMTModel.from_pretrained(checkpoint.folder, dtype=torch.float32)
    network, bias = from_transformers(reference, own_positions=True), reference.final_logits_bias[0].clone()
    bias[reference.config.pad_token_id] = -1e4  # Marian has no padding token; transformers added an untrained one
    network.step.head.bias = torch.nn.Parameter(bias)
    return network
