"""FSMT: fairseq's WMT19 models, as transformers keeps them."""

import torch
from transformers import FSMTForConditionalGeneration

from engine.models.checkpoint import Checkpoint
from engine.models.standard import from_transformers
from engine.models.transformer import Network


def build(checkpoint: Checkpoint) -> Network:
    return from_transformers(FSMTForConditionalGeneration.from_pretrained(checkpoint.folder, dtype=torch.float32))
