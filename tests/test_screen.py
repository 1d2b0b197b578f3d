from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import EN_DE, MODEL, decode
from test_models import SOURCES
from tiny import PAIRS
from transformers import MarianConfig, MarianMTModel

from engine.models.catalogue import load_network
from engine.models.checkpoint import Checkpoint
from engine.models.export import export, write_graph
from engine.models.graphs import GraphRunner, session
from engine.models.quantise import for_few_rows, for_many_rows
from engine.models.runtime import Model
from engine.models.screen import Screen, fitted_screen
from engine.models.spec import ModelSpec
from engine.models.standard import from_transformers
from engine.models.tokenisers import marian


def test_int8_ranks_tokens_as_the_whole_output_layer_would(model):
    sources = [np.array(model.vocabulary.read(text)[0]) for text in SOURCES]
    target = np.array(model.vocabulary.write("Wenden Sie sich an Ihren Händler, wenn das Ventil undicht ist."))
    rank = load_network(MODEL).step.rank
    for step in model.force(sources, [target] * len(sources)):
        log_probs, _, best = (each.numpy() for each in rank(torch.from_numpy(step.states)))
        assert step.top_tokens[:, 0].tolist() == best[:, 0].tolist()
        np.testing.assert_allclose(np.diff(step.top_log_probs), np.diff(of_the_best(log_probs, step)), atol=0.05)
        np.testing.assert_allclose(of_the_best(step.log_probs, step), step.top_log_probs, atol=1e-4)


def of_the_best(log_probs, step):
    return np.take_along_axis(log_probs, step.top_tokens, 1)


@pytest.mark.parametrize("product", [for_few_rows, for_many_rows])
@torch.no_grad()
def test_a_screen_keeps_the_bias_in_each_int8_form(tmp_path, product):
    torch.manual_seed(0)
    head, mixing = torch.nn.Linear(64, 20_000), torch.randn(64, 64) * torch.logspace(0, -2, 64)[:, None]
    head.bias.normal_()
    screen, states = Screen(head, torch.randn(1000, 64) @ mixing), torch.randn(2, 50, 64) @ mixing
    path = tmp_path / "screen.onnx"
    write_graph(screen, path, {path: product}, args=(states,), input_names=["states"])
    best = session(path, 1).run(None, {"states": states.numpy()})[2][..., 0]
    assert best.tolist() == head(states).argmax(-1).tolist()


def test_marian_translates_through_a_screen(tiny_model, tmp_path, monkeypatch):
    """Its output layer has a bias, which T5's lacks. A tiny vocabulary would go without a screen."""
    monkeypatch.setattr("engine.models.screen._LEAST_VOCABULARY", 0)
    checkpoint = Checkpoint("marian", Path(tiny_model("marian")))
    export(checkpoint, tmp_path, "int8", print)
    assert b"ScatterElements" in (tmp_path / "step.onnx").read_bytes()
    runner, vocabulary = GraphRunner(tmp_path, 1), marian(checkpoint, EN_DE)
    model = Model("marian", ModelSpec.read(tmp_path), vocabulary, runner.encode, runner.step)
    sources, targets = zip(*PAIRS[:3], strict=True)
    assert tuple(vocabulary.text(found.tokens) for found in decode(model, sources)) == targets


@torch.no_grad()
def test_a_model_whose_states_have_no_low_rank_keeps_its_whole_output_layer():
    torch.manual_seed(0)
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    reference = MarianMTModel(
        MarianConfig(vocab_size=20_000, d_model=64, pad_token_id=0, decoder_start_token_id=0, **sizes)
    )
    reference.model.decoder.embed_tokens.weight.normal_()
    reference.lm_head.weight = torch.nn.Parameter(torch.randn(20_000, 64))
    assert fitted_screen(from_transformers(reference.eval(), own_positions=True)) is None
