"""The trained policies, monolingual text, and exported datastores."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import MODEL, correct

from engine import Job, Pair, Selection, Term, Translator
from engine.errors import Cancelled, InputError
from engine.policies.adaptive import Adaptive
from engine.policies.base import NEAREST
from engine.policies.kster import Kster
from engine.policies.robust import Robust
from engine.policies.trained import Sight
from workbench.formats import datastore
from workbench.formats.exports import EXPORTS

VERBS = [("Check", "Kontrollieren"), ("Clean", "Säubern"), ("Grease", "Schmieren"), ("Replace", "Erneuern")]
PARTS = [("seal", "den Dichtring"), ("impeller", "das Flügelrad"), ("shaft", "die Achse"), ("cover", "die Haube")]
TIMES = [("daily", "jeden Tag"), ("weekly", "jede Woche"), ("after use", "nach Gebrauch")]
PAIRS = [Pair(f"{v} the {p} {t}.", f"{w} Sie {q} {u}.") for (v, w), (p, q), (t, u) in product(VERBS, PARTS, TIMES)]
NEW = ["Please check the impeller.", "Clean the cover before use.", "The seal is old.", "Replace the hatch daily."]


def texts(translator, sources=NEW):
    return [translator.translate(source).text for source in sources]


@pytest.mark.parametrize("policy", ["adaptive", "robust", "kster"])
def test_a_policy_is_trained_stored_and_seen_by_others(open_translator, policy):
    translator, other = open_translator(), open_translator(policy=policy)
    translator.import_pairs(PAIRS[1:])
    with pytest.raises(InputError, match=f"emenda train {policy} --memory"):
        other.translate(PAIRS[0].source)
    fit = translator.train(policy)
    assert fit.perplexity < fit.model_perplexity / 2
    translator.rebuild()
    for each in (other, open_translator(policy=policy)):
        assert re.fullmatch(r"Kontrollieren Sie \w+ Dichtringe? jeden Tag.", each.translate(PAIRS[0].source).text)


def sight(chance, rows=3, width=8):
    tokens, log_probs = chance.integers(5, size=(rows, NEAREST)), -chance.random((2, rows, NEAREST), np.float32)
    distances, usable = np.sort(50 * chance.random((rows, NEAREST), np.float32)), np.ones((rows, NEAREST), bool)
    return Sight(
        distances, tokens, usable, *log_probs, tokens.copy(), log_probs[0, :, :8], chance.random((rows, width))
    )


def test_meta_k_by_hand():
    """All the weight is shared between no neighbour and the nearest two."""
    chance = np.random.default_rng(0)
    seen, weights = sight(chance), Adaptive.initial(8, chance)
    weights["choice.weight"] *= 0
    weights["choice.bias"] = np.log([0.25, 1e-9, 0.75, 1e-9, 1e-9, 1e-9])
    seen.distances[:, :2] = 0, 10 * np.log(2)
    votes = Adaptive.votes(weights, Adaptive.inputs(seen, None), np)
    np.testing.assert_allclose(votes, [[0.5, 0.25] + [0] * 14] * 3, atol=1e-6)


def test_ksters_kernel_by_hand():
    weights = {name: 0 * each for name, each in Kster.initial(2, np.random.default_rng(0)).items()}
    weights["bandwidth.bias"] += np.log(2)
    inputs = {"query": np.ones((1, 2)), "keys": np.ones((1, 2, 2)), "radii": np.array([[0, 2 * np.log(3)]])}
    np.testing.assert_allclose(Kster.votes(weights, inputs, np), [[0.375, 0.125]])


@pytest.mark.parametrize("policy", [Adaptive, Robust])
def test_training_and_drafting_compute_the_same(policy):
    chance = np.random.default_rng(1)
    weights, inputs = policy.initial(8, chance), policy.inputs(sight(chance), None)
    tensors = ({name: torch.tensor(each).double() for name, each in arrays.items()} for arrays in (weights, inputs))
    np.testing.assert_allclose(policy.votes(weights, inputs, np), policy.votes(*tensors, torch), atol=1e-6)


def test_robust_training_makes_up_a_right_neighbour():
    chance = np.random.default_rng(0)
    seen = sight(chance)
    Robust.perturb(seen, np.array([9, 9, seen.tokens[2, 5]]), np.full(3, -7.0), 0.0, chance)
    assert (seen.tokens[:2, 0].tolist(), seen.there[:2, 0].tolist()) == ([9, 9], [-7, -7])
    assert -7 not in seen.there[2]
    assert (np.diff(seen.distances) >= 0).all()


def test_training_from_the_command_line(emenda):
    Path("few.en-de.tsv").write_text("Open.\tAuf.\n")
    Path("all.en-de.tsv").write_text("".join(f"{pair.source}\t{pair.target}\n" for pair in PAIRS))
    emenda("memory", "import", "few.en-de.tsv", "--memory", "m")
    assert "20 translated pairs" in emenda("train", "adaptive", "--memory", "m", ok=False).stderr
    for command in (["translate"], ["replay", "few.en-de.tsv"]):
        assert (
            "emenda train adaptive --memory m"
            in emenda(*command, "--policy", "adaptive", "--memory", "m", ok=False).stderr
        )
    emenda("memory", "import", "all.en-de.tsv", "--memory", "m")
    assert "on 48 pairs" in emenda("train", "adaptive", "--pairs", "all.en-de.tsv", "--memory", "m").stdout
    assert (
        "Flügelrad" in emenda("translate", "--policy", "adaptive", "--memory", "m", stdin="Grease the impeller.").stdout
    )
    assert "adaptive" in emenda("replay", "few.en-de.tsv", "--policy", "adaptive", "--memory", "m").stdout


def test_monolingual_text_is_marked_never_matched_and_forgotten_by_file(emenda):
    Path("client.txt").write_text("Säubern Sie die Haube. Erneuern Sie den Dichtring.\n\nSäubern Sie die Haube.\n")
    done = emenda("memory", "import", "--monolingual", "client.txt", "--memory", "m.db", "--from", "en", "--to", "de")
    assert "copy baseline" in done.stderr
    assert "2 sentences" in done.stdout
    assert "(monolingual)" in emenda("memory", "search", "Haube", "--memory", "m.db").stdout
    with Translator.open("m.db") as translator:
        translator.learn("Wait.", "Halt.")
        for source in ("Säubern Sie die Haube.", "", " "):
            assert (translator.translate(source).match, translator.memory.matches(source)) == (None, [])
        assert EXPORTS["tsv"].write(translator.memory, Path("out.tsv")) == 1
        assert translator.import_pairs([Pair("Clean the cover.", "Säubern Sie die Haube.")]).added == 1
        assert len(translator.memory.forget(Selection(job="client.txt"))) == 2
        assert translator.import_monolingual(["Säubern Sie die Haube."]).forgotten == 1


def keys(translator):
    with translator.parcel() as parcel:
        return np.vstack([passage.keys for each in parcel.taught for passage in each.passages]).astype(np.float32)


def test_adapters_bring_monolingual_keys_nearer_to_the_true_ones(open_translator):
    true, translator = open_translator("true.db"), open_translator()
    true.import_pairs(PAIRS[:3])
    translator.import_monolingual(pair.target for pair in PAIRS[:3])
    copied, before = keys(translator), translator.translate("The house is small.").text
    fit = translator.train_adapters([*PAIRS[3:], "The house is small."], minutes=0.1)
    assert fit.pairs == 46
    assert fit.distance < fit.copy_distance
    assert np.square(keys(translator) - keys(true)).sum() < np.square(copied - keys(true)).sum()
    translator.policy = "none"
    assert translator.translate("The house is small.").text == before


@pytest.fixture
def lived_in(translator):
    """Imports, corrections, a second thought, a forgotten entry, terms of both kinds and monolingual text."""
    translator.import_pairs(PAIRS[::2], Job("old.tsv"))
    correct(translator, "Open the hatch.", "Öffnen Sie die Geheimtür.", segment=1, job="manual")
    correct(translator, "Open the hatch.", "Öffnen Sie die Einstiegsluke.", segment=1, job="manual")
    gone = correct(translator, "Press the button.", "Drücken Sie den Knpof.")
    for number, pair in enumerate([*PAIRS[1:12:2], PAIRS[1]]):
        correct(translator, pair.source, pair.target, segment=number, job="other")
    translator.import_monolingual(["Die Haube ist alt."], Job("client.txt"))
    translator.memory.add_terms([Term("seal", "Simmerring"), Term("seal", "Dichtring")])
    translator.forget(gone.id)
    return translator


def test_an_exported_datastore_gives_identical_drafts(lived_in, emenda):
    lived_in.train("adaptive")
    emenda("memory", "export", "out", "--format", "datastore", "--memory", "acme.db")
    written = b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert not any(word.encode() in written for word in ("Knpof", "Geheimtür", '"draft"'))
    assert json.loads(Path("out/datastore.json").read_text())["stamp"]["model"] == MODEL
    emenda("memory", "import", "out", "--memory", "elsewhere.db")
    assert "imported 0 pairs" in emenda("memory", "import", "out", "--memory", "elsewhere.db").stdout
    with Translator.open("elsewhere.db") as other:
        assert [(t.source, t.target) for t in other.memory.terms()] == [
            (t.source, t.target) for t in lived_in.memory.terms()
        ]
        for lived_in.policy in ("auto", "kok", "vanilla", "adaptive"):
            other.policy = lived_in.policy
            ours, theirs = ([each.translate(source) for source in NEW] for each in (lived_in, other))
            assert [(draft.text, draft.weight) for draft in ours] == [(draft.text, draft.weight) for draft in theirs]


def test_replaying_an_exported_log_rebuilds_the_entries(lived_in, emenda):
    emenda("memory", "export", "log.jsonl", "--memory", "acme.db")
    emenda("replay", "log.jsonl", "--keep", "--memory", "again.db")
    with Translator.open("again.db") as again:
        ours, theirs = (
            [(e.pair, e.kind, e.job, e.replaced) for e in t.memory.entries(history=True)] for t in (lived_in, again)
        )
    assert ours == theirs
    assert "Knpof" not in Path("log.jsonl").read_text()


@pytest.mark.parametrize("name", ["datastore", "knn-box", "fairseq"])
def test_an_export_is_complete_or_absent(translator, tmp_path, name):
    def cancel(task, done, total):
        raise Cancelled

    translator.import_pairs(PAIRS[:3])
    (folder := tmp_path / "exports").mkdir()
    with pytest.raises(Cancelled):
        EXPORTS[name].write(translator, folder / "out", progress=cancel)
    assert list(folder.iterdir()) == []
    assert [EXPORTS[name].write(translator, folder / "out") for _ in range(2)] == [3, 3]
    with pytest.raises(InputError, match="not an export of this kind"):
        EXPORTS[name].write(translator, folder)


def test_a_damaged_datastore_is_refused(translator):
    translator.import_pairs(PAIRS[:3])
    EXPORTS["datastore"].write(translator, out := Path("out"))
    (out / "keys.npy").write_bytes((out / "keys.npy").read_bytes()[:-2])
    with pytest.raises(InputError, match="keys.npy is missing or damaged"):
        datastore.read(out)
