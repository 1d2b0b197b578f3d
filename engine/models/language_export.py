"""Export any masked or causal language model that transformers has, up to its output layer."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer
from transformers.activations import NewGELUActivation
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.pytorch_utils import Conv1D

from engine.models.checkpoint import FACTS, Checkpoint
from engine.models.export import write_graph
from engine.models.quantise import for_many_rows
from engine.models.spec import MAX_TOKENS, Precision

_SAMPLES = [
    "The committee shall publish its report on 3 March, after the vote in Parliament. This topic is about law.",
    "error: could not open file 'data.txt' (permission denied)",
    "Shares rose 4% on Tuesday as oil prices fell, and the team won the final; it was a great, moving film!",
    "Do not take this medicine if you are allergic to any of its ingredients. Ask your doctor or pharmacist.",
]


class _Smoothed(nn.Module):
    """A few channels are a hundred times the size of the rest, which int8 would round away (Xiao et al. 2023)."""

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        scales = (peaks / peaks.median()).clamp(min=1) ** 0.6
        self.linear, self.factors = linear, nn.Buffer(1 / scales)
        linear.weight = nn.Parameter(linear.weight * scales)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.linear(x * self.factors)
        return result


def _smooth(model: nn.Module, samples: list[Tensor]) -> None:
    linears = {module: name for name, module in model.named_modules() if isinstance(module, nn.Linear)}
    seen: dict[nn.Module, list[Tensor]] = {module: [] for module in linears}
    hooks = [each.register_forward_pre_hook(lambda module, given: seen[module].append(given[0][0])) for each in linears]
    for tokens in samples:
        model(tokens, torch.ones_like(tokens))
    for hook, (module, name) in zip(hooks, linears.items(), strict=True):
        hook.remove()
        if seen[module]:  # a first token's own outliers harm no other row
            model.set_submodule(name, _Smoothed(module, torch.cat([x[1:] for x in seen[module]]).abs().amax(0)))


class _Reading(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, head = model, model.get_output_embeddings()
        for name, module in list(model.named_modules()):
            if module is head:
                model.set_submodule(name, nn.Identity())
            elif isinstance(module, NewGELUActivation):  # the same function, as one node
                model.set_submodule(name, nn.GELU("tanh"))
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
    _smooth(reading := _Reading(model), [torch.tensor([tokenizer(text).input_ids]) for text in _SAMPLES])
    write_graph(
        reading,
        out / "reader.onnx",
        {out / "reader.onnx": for_many_rows} if precision == "int8" else {},
        args=(torch.full((2, 7), 5), mask),
        input_names=["tokens", "mask"],
        output_names=["states"],
        dynamic_shapes=({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},) * 2,
    )
