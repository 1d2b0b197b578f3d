"""M2M100 and NLLB: pre-norm layers, and a token for each language."""

import re
from typing import Any

import torch
from transformers import AutoTokenizer, M2M100ForConditionalGeneration

from engine.models.checkpoint import Checkpoint
from engine.models.standard import from_transformers
from engine.models.transformer import Network


def build(checkpoint: Checkpoint) -> Network:
    tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    languages = getattr(tokenizer, "lang_code_to_id", None) or {
        name: token for name, token in tokenizer.get_vocab().items() if re.fullmatch("[a-z]{3}_[A-Z][a-z]{3}", name)
    }
    reference = M2M100ForConditionalGeneration.from_pretrained(checkpoint.folder, dtype=torch.float32)
    return from_transformers(reference, pre_norm=True, languages=languages)
