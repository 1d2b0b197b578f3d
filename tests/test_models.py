import io
import json
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import torch
from conftest import EN_DE, MODEL, ROOT
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, MarianConfig, MarianMTModel, MarianTokenizer

from engine import Translator, paths
from engine.decoding.search import Prefix, search
from engine.encoding import sentences_of
from engine.errors import Cancelled, ModelError
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.models.catalogue import load_model
from engine.models.runtime import Decoder, chain
from engine.policies.base import Batch, Policy, Settings
from engine.text.plain import Plain

SOURCES = [
    "The pump is noisy.",
    "Contact your dealer if the valve leaks or the pressure drops below the green mark.",
    "Open",
    "You can order a new gasket from your dealer, and fit it yourself within an hour.",
]


@pytest.fixture(scope="session")
def marian_folder(tmp_path_factory):
    """A tiny Marian with real SentencePiece models, trained just far enough to write sentences that end."""
    folder = tmp_path_factory.mktemp("marian")
    pairs = [line.split("\t") for line in (ROOT / "workbench/demo.en-de.tsv").read_text("utf-8").splitlines()]
    pieces = set()
    for name, texts in zip(("source.spm", "target.spm"), zip(*pairs, strict=True), strict=True):
        trained = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=trained, vocab_size=90, hard_vocab_limit=False, minloglevel=2
        )
        (folder / name).write_bytes(trained.getvalue())
        processor = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
        pieces |= set(processor.id_to_piece(list(range(3, processor.get_piece_size()))))
    ids = {piece: i for i, piece in enumerate(["</s>", "<unk>", *sorted(pieces), "<pad>"])}
    (folder / "vocab.json").write_text(json.dumps(ids))
    files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
    tokenizer = MarianTokenizer(*files, source_lang="en", target_lang="de")
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    reference = MarianMTModel(
        MarianConfig(
            vocab_size=len(ids),
            d_model=32,
            **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
            activation_function="swish",
            scale_embedding=True,
            max_position_embeddings=128,
            dropout=0.0,
            pad_token_id=ids["<pad>"],
            decoder_start_token_id=ids["<pad>"],
            eos_token_id=0,
            forced_eos_token_id=None,
        )
    )
    batch = tokenizer([s for s, _ in pairs], text_target=[t for _, t in pairs], padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == ids["<pad>"]] = -100
    optimiser = torch.optim.Adam(reference.parameters(), 1e-2)
    for _ in range(150):
        optimiser.zero_grad()
        reference(**batch).loss.backward()
        optimiser.step()
    reference.final_logits_bias += 0.1 * torch.randn(len(ids))
    reference.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def marian_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def marian(marian_folder, marian_cache, monkeypatch):
    monkeypatch.setenv("EMENDA_CACHE", str(marian_cache))
    return str(marian_folder)


@pytest.fixture(params=["t5", "marian"])
def exact(request):
    return load_model(MODEL if request.param == "t5" else request.getfixturevalue("marian"), EN_DE, "fp32")


def decode(model, texts, beam=1, prefix=Prefix()):
    sources = [sentences_of(model, EN_DE, Plain.of(text))[0].source for text in texts]
    return search(Batch(model, Datastore(1), sources), Policy(Settings()), beam, prefix)


def test_fp32_greedy_equals_transformers_token_for_token(exact):
    tokenizer, reference = AutoTokenizer.from_pretrained(exact.name), AutoModelForSeq2SeqLM.from_pretrained(exact.name)
    lead = "translate English to German: " if exact.name == MODEL else ""
    for text, batched in zip(SOURCES, decode(exact, SOURCES), strict=True):
        inputs = tokenizer(lead + text, return_tensors="pt")
        assert inputs.input_ids[0].tolist() == exact.vocabulary.read(text)[0]
        expected = reference.generate(**inputs, num_beams=1, do_sample=False, max_new_tokens=100)[0, 1:].tolist()
        assert list(batched.tokens) == list(decode(exact, [text])[0].tokens) == expected


def test_stepwise_keys_equal_teacher_forced_keys(exact):
    vocabulary = exact.vocabulary
    source, target = np.array(vocabulary.read(SOURCES[1])[0]), np.array(vocabulary.write("Die Pumpe ist undicht."))
    decoder, distances = Decoder(exact, [source]), chain(len(target))
    steps = [
        decoder.step(np.array([[token]]), distances[None, i : i + 1, : i + 1])
        for i, token in enumerate([vocabulary.start, *target[:-1]])
    ]
    forced = exact.force([source, source[-3:]], [target, np.tile(target, 2)])[0]
    np.testing.assert_allclose(np.vstack([step.keys for step in steps]), forced.keys, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(forced.keys, axis=1), 1, atol=1e-5)


def test_beams_in_a_tree_score_as_they_would_alone(exact):
    for text, found in zip(SOURCES, decode(exact, SOURCES, beam=4), strict=True):
        source = np.array(exact.vocabulary.read(text)[0])
        (step,) = exact.force([source], [np.array(found.tokens)])
        alone = step.log_probs[np.arange(len(found.tokens)), found.tokens].sum()
        assert found.score == pytest.approx(alone, abs=1e-2)
        assert exact.score(source, [found.tokens, found.tokens[:1]])[0] == pytest.approx(alone, abs=1e-2)


def test_a_beam_finds_likelier_translations(model):
    assert sum(each.mean_score for each in decode(model, SOURCES, 4)) > sum(
        each.mean_score for each in decode(model, SOURCES)
    )


def test_marian_learns_in_int8_and_takes_over_a_memory(marian, translator):
    translator.learn("Open the Dashboard.", "Öffnen Sie die Leitwarte.")
    with pytest.raises(ModelError, match="emenda memory rebuild"):
        Translator.open("acme.db", model=marian)
    with Translator.open(
        "acme.db", model=marian, policy="vanilla", settings=Settings(k=1, weight=0.9), rebuild=True
    ) as other:
        assert other.translate("Open the Dashboard.").text == "Öffnen Sie die Leitwarte."
        assert other.memory.model == marian
    # The process that still runs the old model loses no text, and never drafts with the other's keys.
    translator.learn("Wait.", "Halt.")
    with pytest.raises(ModelError, match="has keys from"):
        translator.translate("Close the Dashboard.")
    with Translator.open("acme.db") as reopened:
        assert reopened.model.name == marian
        assert reopened.memory.summary().entries_without_keys == 0


def test_an_interrupted_conversion_leaves_nothing(marian, tmp_path, monkeypatch):
    monkeypatch.setenv("EMENDA_CACHE", str(tmp_path / "cache"))

    def cancel(task, done, total):
        if "decoder" in task:
            raise Cancelled

    with pytest.raises(Cancelled):
        load_model(marian, EN_DE, progress=cancel)
    assert [path for path in (paths.cache() / "models").iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize("name", [MODEL, "marian"])
def test_a_pair_that_the_model_lacks_is_refused(name, request):
    with pytest.raises(ModelError, match="cannot translate en → es"):
        load_model(request.getfixturevalue(name) if name == "marian" else name, LanguagePair("en", "es"))


def test_an_unsupported_architecture_is_named(tmp_path):
    Path(tmp_path, "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="type 'gpt2'"):
        load_model(str(tmp_path), EN_DE)


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" abÖœ▁½{\u00a0\u0308")))
def test_target_tokens_lose_nothing(model, text):
    assert model.vocabulary.text(model.vocabulary.write(text)) == text
