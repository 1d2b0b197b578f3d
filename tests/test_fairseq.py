"""Against what the real fairseq made of two tiny checkpoints; see fairseq/make.py."""

import argparse
import json
import os
import shutil
from pathlib import Path

import faiss
import numpy as np
import pytest
import torch
from conftest import EN_DE, ROOT, decode
from hypothesis import given
from hypothesis import strategies as st

from engine import Pair, Translator
from engine.errors import ModelError
from engine.languages import LanguagePair
from engine.models import fairseq, tokenisers
from engine.models.catalogue import load_model
from engine.models.checkpoint import Checkpoint
from workbench.formats.exports import EXPORTS

FIXTURES = ROOT / "tests/fairseq"
pytestmark = pytest.mark.usefixtures("tiny_cache")


@pytest.fixture(params=["bpe", "pieces"])
def folder(request):
    return FIXTURES / request.param


def expected(folder):
    return json.loads((folder / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("beam", [1, 4])
def test_the_tokens_and_text_of_fairseq_interactive(folder, beam):
    model, known = load_model(str(folder), EN_DE, "fp32"), expected(folder)
    pieces, found = tokenisers._dictionary(Checkpoint("", folder), "de"), decode(model, known["sources"], beam)
    assert [" ".join(pieces[token] for token in each.tokens[:-1]) for each in found] == known[f"tokens, beam {beam}"]
    assert [model.vocabulary.text(each.tokens) for each in found] == known[f"text, beam {beam}"]


def test_exported_keys_are_fairseqs_own_states(folder):
    states = np.load(folder / "states.npz")
    with Translator.open("m.db", source="en", target="de", model=folder, precision="fp32") as translator:
        for number, (source, target) in enumerate(expected(folder)["pairs"]):
            translator.learn(source, target, segment=number)
        for name in ("knn-box", "fairseq"):
            EXPORTS[name].write(translator, Path(name))
    infos, count = json.loads(Path("knn-box/config.json").read_text())["data_infos"], len(states["tokens"])
    assert (infos["keys"]["shape"], infos["vals"]["shape"]) == ([count, 32], [count])
    box, original = np.fromfile("knn-box/keys.npy", "<f2"), np.fromfile("fairseq/dstore_keys.npy", "<f4")
    np.testing.assert_allclose(box.reshape(count, -1), states["output"], atol=5e-3)
    np.testing.assert_allclose(original.reshape(count, -1), states["ffn_input"], atol=1e-4)
    for path in ("knn-box/vals.npy", "fairseq/dstore_vals.npy"):
        assert np.fromfile(path, "<i8").tolist() == states["tokens"].tolist()
    rows = faiss.read_index("knn-box/keys.faiss_index").search(states["output"], 1)[1][:, 0]
    tokens = faiss.read_index("fairseq/knn.index").search(states["ffn_input"], 1)[1][:, 0]
    assert states["tokens"][rows].tolist() == tokens.tolist() == states["tokens"].tolist()


def test_int8_drafts_completes_and_learns():
    with Translator.open("m.db", source="en", target="de", model=FIXTURES / "bpe") as translator:
        assert translator.translate("Clean the O-ring.").text == "Reinigen Sie den O-Ring."
        for prefix in ("Entr", "Entriegeln Sie ", 'Entriegeln Sie die "r', 'Entriegeln Sie die "rote"'):
            assert (
                translator.translate('Open the "red" hatch.', prefix=prefix).text == 'Entriegeln Sie die "rote" Luke.'
            )
        translator.import_pairs([Pair("Clean the pump daily.", "Ölen Sie die Pumpe täglich.")])
        translator.policy = "vanilla"
        assert translator.translate("Clean the pump daily.").weight > 0
    with pytest.raises(ModelError, match="cannot translate de → en; it translates en → de"):
        load_model(str(FIXTURES / "bpe"), LanguagePair("de", "en"))


@pytest.fixture(scope="module")
def words():
    folder, ids = FIXTURES / "bpe", []
    for language in ("en", "de"):
        pieces = tokenisers._dictionary(Checkpoint("", folder), language)
        ids.append({piece if i < 4 else tokenisers._with_final_mark(piece): i for i, piece in enumerate(pieces)})
    return tokenisers._words(EN_DE, folder / "bpecodes", ids, normalises=True)


PARTS = ["Sie", " Sie", " die", "Pumpe", " ", '"', "&", "&quot;", "-", "@-@", "@@", "(", ").", "\u00a0", "'s", "</w>"]


@given(st.lists(st.sampled_from(PARTS) | st.characters(exclude_categories=["Cs"])).map("".join))
def test_words_lose_nothing(words, text):
    tokens = words.write(text)
    assert words.text(tokens) == text
    assert words.spell(tokens[:-1]) == words.spell(tokens)[:-1]
    assert all(0 <= start <= end <= len(text) for start, end in words.read(text)[1])


def resaved(tmp_path, change, **options):
    """The fixture in the oldest layout: one Namespace, joined projections, numbered norms."""
    shutil.copytree(FIXTURES / "bpe", tmp_path / "model")
    saved, weights = fairseq._unpickle(FIXTURES / "bpe/model.pt"), {}
    for name, tensor in saved["model"].items():
        if "q_proj" in name:
            joined = torch.cat([saved["model"][name.replace("q_proj", f"{part}_proj")] for part in "qkv"])
            weights[name.replace("q_proj.", "in_proj_")] = joined
        elif "k_proj" not in name and "v_proj" not in name:
            norms = fairseq._OLD_NORMS[name.split(".")[0]]
            for i, norm in enumerate(norms):
                name = name.replace(f"{norm}_layer_norm", f"layer_norms.{i}")
            weights[name.replace("output_projection.weight", "embed_out")] = tensor
    settings = {name: each for name, each in fairseq._settings(saved).items() if isinstance(each, str | int)}
    change(old := {"args": argparse.Namespace(**settings), "model": weights})
    torch.save(old, tmp_path / "model/model.pt", **options)
    return Checkpoint("old", tmp_path / "model")


def test_the_oldest_layout_gives_the_same_network(tmp_path):
    old = fairseq.build(resaved(tmp_path, lambda saved: None, _use_new_zipfile_serialization=False)).state_dict()
    torch.testing.assert_close(old, fairseq.build(Checkpoint("new", FIXTURES / "bpe")).state_dict())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda saved: setattr(saved["args"], "decoder_learned_pos", True), "learned positions"),
        (lambda saved: setattr(saved["args"], "layernorm_embedding", True), "LayerNorm on the embeddings"),
        (lambda saved: setattr(saved["args"], "arch", "fconv"), "architecture fconv"),
        (lambda saved: saved["model"].update({"decoder.project_in_dim.weight": torch.ones(1)}), "project_in_dim"),
        (lambda saved: saved["model"].pop("decoder.layers.1.fc2.weight"), "lacks the weight decoder.layers.1.fc2"),
    ],
)
def test_what_is_unsupported_is_named(tmp_path, change, named):
    with pytest.raises(ModelError, match=named):
        fairseq.build(resaved(tmp_path, change))


@pytest.mark.parametrize("function", [os.mkdir, shutil.rmtree, open])
def test_a_checkpoint_runs_no_code(tmp_path, function):
    class Trap:
        def __reduce__(self):
            return function, (str(tmp_path / ("model" if function is shutil.rmtree else "trap")),)

    checkpoint = resaved(tmp_path, lambda saved: saved.update(extra_state=Trap()))
    try:
        fairseq.build(checkpoint)
    except ModelError as error:
        assert "read safely" in str(error)  # noqa: PT017 - to be read inertly and to be refused are both right
    assert checkpoint.folder.exists()
    assert not (tmp_path / "trap").exists()
