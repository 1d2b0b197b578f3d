"""Export any masked or causal language model that transformers has, up to its output layer."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.pytorch_utils import Conv1D

from engine.models.checkpoint import FACTS, Checkpoint
from engine.models.export import write_graph
from engine.models.quantise import for_many_rows
from engine.models.spec import MAX_TOKENS, Precision


class _Reading(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, head = model, model.get_output_embeddings()
        for name, module in list(model.named_modules()):
            if module is head:
                model.set_submodule(name, nn.Identity())
            elif isinstance(module, Conv1D):  # GPT-2's, which would be exported in a form that is not quantised
                linear = nn.Linear(*module.weight.shape)
                linear.weight, linear.bias = nn.Parameter(module.weight.T.contiguous()), module.bias
                model.set_submodule(name, linear)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """[B, S] to the output layer's input [B, S, D]."""
        states: Tensor = self.model(input_ids=tokens, attention_mask=mask).logits
        return states


@torch.no_grad()
def export(checkpoint: Checkpoint, out: Path, precision: Precision, announce: Callable[[str], None]) -> None:
    is_masked = checkpoint.config.get("model_type") in MODEL_FOR_MASKED_LM_MAPPING_NAMES
    kind = AutoModelForMaskedLM if is_masked else AutoModelForCausalLM
    model: Any = kind.from_pretrained(checkpoint.folder, dtype=torch.float32)
    tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.folder)
    model.config.use_cache, head = False, model.get_output_embeddings()
    tokenizer.backend_tokenizer.save(str(out / "tokenizer.json"))
    embeddings = nn.functional.normalize(model.get_input_embeddings().weight)
    bias = torch.zeros(len(head.weight)) if head.bias is None else head.bias
    for name, array in {"embeddings": embeddings.half(), "head": head.weight.half(), "bias": bias}.items():
        np.save(out / f"{name}.npy", array.detach().numpy())
    most = min(MAX_TOKENS, getattr(model.config, "max_position_embeddings", MAX_TOKENS), tokenizer.model_max_length)
    (out / FACTS).write_text(json.dumps({"mask": tokenizer.mask_token_id if is_masked else None, "max_tokens": most}))
    announce("Converting the model")
    (mask := torch.ones(2, 7, dtype=torch.long))[1, 5:] = 0
    write_graph(
        _Reading(model),
        out / "reader.onnx",
        {out / "reader.onnx": for_many_rows} if precision == "int8" else {},
        args=(torch.full((2, 7), 5), mask),
        input_names=["tokens", "mask"],
        output_names=["states"],
        dynamic_shapes=({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},) * 2,
    )
