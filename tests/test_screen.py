import numpy as np
import pytest
import torch
from conftest import MODEL
from test_models import SOURCES
from transformers import MarianConfig, MarianMTModel

from engine.models.catalogue import load_network
from engine.models.export import write_graph
from engine.models.graphs import session
from engine.models.quantise import for_few_rows, for_many_rows
from engine.models.screen import Screen, fitted_screen
from engine.models.standard import from_transformers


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
