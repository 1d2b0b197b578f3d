from pathlib import Path

import numpy as np
import pytest
from conftest import EN_DE, MODEL, correct, decode
from hypothesis import given
from hypothesis import strategies as st
from test_modes import keys
from tiny import PAIRS
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from engine import Translator, paths
from engine.decoding.growth import Growth
from engine.errors import Cancelled, ModelError
from engine.languages import LanguagePair
from engine.models.catalogue import load_model
from engine.models.conversion import _run_converter
from engine.models.runtime import Decoder, chain
from engine.policies.base import Settings
from workbench.formats import datastore
from workbench.formats.exports import EXPORTS

SOURCES = [
    "The pump is noisy.",
    "Contact your dealer if the valve leaks or the pressure drops below the green mark.",
    "Open",
    "You can order a new gasket from your dealer, and fit it yourself within an hour.",
]


@pytest.fixture
def marian(tiny_model):
    return tiny_model("marian")


@pytest.fixture(params=["t5", "marian", "fsmt", "m2m100"])
def exact(request):
    name = MODEL if request.param == "t5" else request.getfixturevalue("tiny_model")(request.param)
    return load_model(name, EN_DE, "fp32")


def check_against_transformers(model, sources=SOURCES):
    tokenizer, reference = AutoTokenizer.from_pretrained(model.name), AutoModelForSeq2SeqLM.from_pretrained(model.name)
    lead, vocabulary = "translate English to German: " if model.name == MODEL else "", model.vocabulary
    language = None if vocabulary.lead is None else tokenizer(text_target="").input_ids[0]
    for text, batched in zip(sources, decode(model, sources), strict=True):
        inputs = tokenizer(lead + text, return_tensors="pt")
        assert inputs.input_ids[0].tolist() == vocabulary.read(text)[0]
        (generated,) = reference.generate(
            inputs.input_ids, num_beams=1, do_sample=False, max_new_tokens=150, forced_bos_token_id=language
        )
        expected = generated[1 + (language is not None) :].tolist()
        assert list(batched.tokens) == list(decode(model, [text])[0].tokens) == expected[: len(batched.tokens)]
        assert len(batched.tokens) >= min(len(expected), 10)


@pytest.fixture
def unguarded(monkeypatch):
    """transformers has no guard against loops, into which a tiny model falls."""
    monkeypatch.setattr(Growth, "loops", lambda *_: False)


def test_fp32_greedy_equals_transformers_token_for_token(exact, unguarded):
    check_against_transformers(exact)


@pytest.mark.parametrize("kind", ["fsmt", "m2m100", "nllb"])
def test_int8_translates_and_learns(tiny_model, kind):
    with Translator.open("m.db", source="en", target="de", model=tiny_model(kind)) as translator:
        assert [draft.text for draft in translator.translate_many(s for s, _ in PAIRS[:3])] == [t for _, t in PAIRS[:3]]
        assert translator.translate(PAIRS[0][0], prefix="Zu ök").text.startswith("Zu ök")
        translator.learn(PAIRS[0][0], target := "Die „Pumpe“ (neu) → ist’s nicht!")
        translator.policy, translator.settings = "vanilla", Settings(k=1, weight=0.95)
        assert translator.translate(PAIRS[0][0]).text == target


def test_nllb_finds_its_languages_and_equals_transformers(tiny_model, unguarded):
    check_against_transformers(model := load_model(tiny_model("nllb"), EN_DE), [source for source, _ in PAIRS[:4]])
    tokenizer = AutoTokenizer.from_pretrained(model.name)
    for tag, name in {
        "ar": "arb_Arab",
        "zh-TW": "zho_Hant",
        "zh": "zho_Hans",
        "pt-BR": "por_Latn",
        "ko": "kor_Hang",
    }.items():
        assert load_model(model.name, LanguagePair("en", tag)).vocabulary.start == tokenizer.convert_tokens_to_ids(name)


def test_the_gpu_path_runs_on_the_cpu_in_half_precision(model, translator):
    """The same modules and runner as `--device cuda`, on keys that the int8 model made."""
    translator.learn("Open the hatch.", "Öffnen Sie die Einstiegsluke.")
    with Translator.open("acme.db", precision="bf16", beam=2) as half:
        assert half.translate("The house is small.").text == "Das Haus ist klein."
        assert "Einstiegsluke" in half.translate("Please open the hatch.").text
        source, target = np.array(model.vocabulary.read("Go home.")[0]), np.array(model.vocabulary.write("Geh heim."))
        ours, theirs = (each.force([source], [target])[0].keys for each in (half.model, model))
        assert (ours * theirs).sum(1).min() > 0.99


@pytest.mark.parametrize(("device", "message"), [("cuda:99", "cannot be used"), ("tpu", "no device 'tpu'")])
def test_a_missing_device_is_named(device, message):
    with pytest.raises(ModelError, match=message):
        load_model(MODEL, EN_DE, device=device)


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
    monkeypatch.setattr("engine.models.conversion._run_converter", _run_converter)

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


def test_a_reverse_model_back_translates(translator, tiny_model):
    translator.import_monolingual(["Die Pumpe ist laut."], reverse_model=tiny_model("m2m100"))
    (entry,) = translator.memory.entries()
    assert entry.source
    assert entry.kind == "monolingual"
    assert translator.translate(entry.source).match is None
    assert translator.import_monolingual(["Die Pumpe ist laut."]).duplicates == 1


def test_another_models_datastore_is_rebuilt_from_its_text(translator, tiny_model):
    correct(translator, "Open the hatch.", "Öffnen Sie die Einstiegsluke.")
    translator.import_monolingual(["Die Haube ist alt."])
    EXPORTS["datastore"].write(translator, Path("out"))
    with Translator.open("other.db", source="en", target="de", model=tiny_model("marian")) as other:
        other.import_parcel(datastore.read(Path("out"))[0])
        summary = other.memory.summary()
        assert (summary.entries, summary.entries_without_keys) == (translator.memory.summary().entries, 0)
        assert keys(other).shape[1] == 32
        assert "Einstiegsluke" in [term.target for term in other.memory.terms()]
