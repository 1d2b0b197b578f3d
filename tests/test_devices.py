"""The torch runner on each device at hand, against fp32 on the CPU. It needs no download, and no memory."""

from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import T5Config, T5ForConditionalGeneration

from engine.models.checkpoint import Checkpoint
from engine.models.eager import TorchRunner, build_network
from engine.models.runtime import chain, source_batch
from engine.models.spec import STEP_OUTPUTS

CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"))


@pytest.fixture(params=["t5", "fairseq"])
def checkpoint(request, tmp_path):
    if request.param == "fairseq":
        return Checkpoint("pieces", Path(__file__).parent / "fairseq/pieces")
    torch.manual_seed(0)
    settings = T5Config(vocab_size=64, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=0)
    T5ForConditionalGeneration(settings).save_pretrained(tmp_path)
    return Checkpoint("t5", tmp_path)


def keys_in_two_steps(checkpoint, device, is_half):
    runner = TorchRunner(build_network(checkpoint), device, is_half)
    tokens, padding = source_batch([np.array([5, 9, 12, 7, 2]), np.array([8, 2])])
    cross, targets, keys = runner.encode(tokens, padding), np.array([[2, 6, 11, 14], [2, 20, 9, 7]]), []
    past = [np.zeros((2, cross[1].shape[1], 0, cross[1].shape[3]), np.float32)] * len(cross)
    for start, stop in ((0, 3), (3, 4)):
        outputs = runner.step(
            targets[:, start:stop], np.tile(chain(stop - start, start), (2, 1, 1)), padding, cross, past
        )
        past = outputs[len(STEP_OUTPUTS) :]
        keys.append(outputs[STEP_OUTPUTS.index("keys")].reshape(2, stop - start, -1))
    assert {each.device.type for each in (*cross, *past)} == {device}
    return np.concatenate(keys, 1)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_half_precision_gives_the_same_keys(checkpoint, device):
    half, exact = keys_in_two_steps(checkpoint, device, True), keys_in_two_steps(checkpoint, "cpu", False)
    assert (half * exact).sum(2).min() > 0.99
