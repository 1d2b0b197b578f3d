"""Speculation, batches, compaction and the ways to retrieve: none may change what it should not."""

import subprocess
import sys
from pathlib import Path
from signal import SIGINT

import numpy as np
import pytest
from conftest import EN_DE, MODEL, correct
from hypothesis import given, settings
from hypothesis import strategies as st
from test_modes import NEW, PAIRS, texts

from engine import Pair, Selection, Settings
from engine.compaction.table import METHODS
from engine.decoding.search import search
from engine.errors import Cancelled, InputError
from engine.memory import pages
from engine.memory.memory import Memory
from engine.models.catalogue import load_model
from engine.models.runtime import Decoder
from engine.retrieval.table import RETRIEVERS
from engine.text.plain import Plain


@pytest.mark.parametrize("policy", ["none", "auto", "kok"])
def test_speculation_equals_plain_decoding_in_fewer_steps(open_translator, policy, monkeypatch):
    translator, steps, step = open_translator(model=load_model(MODEL, EN_DE, "fp32"), policy=policy), [], Decoder.step
    for pair in PAIRS[1:8]:
        translator.learn(pair.source, pair.target)
    monkeypatch.setattr(Decoder, "step", lambda *given: steps.append(speculate) or step(*given))
    drafter = translator._drafter(translator.model)
    for source in [*NEW, PAIRS[0].source, "Install Microsoft Visual Studio Code on Debian GNU/Linux."]:
        sentences, found = drafter.sentences(Plain.of(source)), []
        for speculate in (True, False):
            found += search(drafter.batch(sentences), drafter.policy, speculate=speculate)
        assert found[0].tokens == found[1].tokens
        assert found[0].score == pytest.approx(found[1].score, abs=0.02)
    assert steps.count(True) < steps.count(False)


def test_the_graph_for_large_batches_agrees_with_the_other(model):
    source, target = np.array(model.vocabulary.read(NEW[1])[0]), np.array(model.vocabulary.write(PAIRS[0].target))
    few, many = (each.force([source], [target])[0] for each in (model, model.bulk()))
    assert (few.keys * many.keys).sum(1).min() > 0.98


def test_a_file_is_drafted_in_order(plain):
    sources = [f"Room {n} is {'very ' * (n % 3)}cold." for n in range(100, 150)]
    assert all(source[5:8] in draft.text for source, draft in zip(sources, plain.translate_many(sources), strict=True))


@pytest.mark.parametrize("method", [*METHODS, "pca,plac"])
def test_compaction_shrinks_keeps_learning_and_is_undone(open_translator, method):
    translator, other = open_translator(), open_translator()
    translator.import_pairs(PAIRS[1:])
    correct(translator, "Open the hatch.", "Öffnen Sie die Einstiegsluke.")
    before, entries = translator.memory.summary(), list(translator.memory.entries())
    translator.compact(*method.split(","), width=32)
    after = translator.memory.summary()
    with translator.memory.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT sum(length(vectors)) FROM encodings").scalar() < 1024 * before.keys
    assert (after.compaction, list(translator.memory.entries())) == (method, entries)
    correct(translator, "Empty the tank.", "Leeren Sie den Vorratsbehälter.")
    for each in (translator, other):
        drafted = " ".join(texts(each, [PAIRS[0].source, "Close the hatch.", "Fill the tank."]))
        assert all(word in drafted for word in ("Kontrollieren", "Einstiegsluke", "Vorratsbehälter")), drafted
    translator.forget(entries[-1].id + 1)
    translator.rebuild()
    assert (translator.memory.summary().keys, translator.memory.summary().compaction) == (before.keys, None)


def test_compaction_refuses_what_it_cannot_do(translator):
    for methods, message in (["zip"], "no method"), (["pca", "svd"], "only one"), (["pca"], "nothing to gain"):
        with pytest.raises(InputError, match=message):
            translator.compact(*methods)


@pytest.mark.parametrize(
    ("policy", "retrieval"), [*(("vanilla", each) for each in RETRIEVERS), ("sk", "full"), ("clknn", "full")]
)
def test_each_way_to_retrieve_finds_the_memorys_words(open_translator, policy, retrieval):
    translator = open_translator(policy=policy, settings=Settings(weight=0.8, retrieval=retrieval))
    translator.import_pairs(PAIRS[1:])
    if policy == "clknn":
        translator.train(policy)
    alone, together = translator.translate(PAIRS[0].source), translator.translate_many([PAIRS[0].source, "Zzz", *NEW])
    wanted = ["Kontrollieren", "jeden Tag", *["Dichtring"] * (policy != "sk")]  # two neighbours cannot outvote "die"
    assert all(word in draft.text for word in wanted for draft in (alone, together[0]))


def test_an_import_drafts_before_its_keys_are_built_and_resumes(open_translator):
    def cancel(task, done, total):
        if task == "Building keys":
            raise Cancelled

    with pytest.raises(Cancelled):
        open_translator(progress=cancel).import_pairs(
            [*PAIRS[1:], *(Pair(f"Bay {n}", f"Bucht {n}") for n in range(300))]
        )
    translator = open_translator()
    assert "Dichtring" in translator.translate(PAIRS[0].source).text
    assert (translator.memory.summary().keys, translator.lacks_keys) == (0, True)
    assert (translator.build_missing_keys(47), translator.build_missing_keys()) == (300, 0)


def test_a_large_import_counts_is_cancelled_and_adds_no_duplicates(emenda, translator):
    translator.learn("Wait.", "Halt.")
    unit = '<tu><tuv xml:lang="en"><seg>Crate {0}</seg></tuv><tuv xml:lang="de"><seg>Kiste {0}</seg></tuv></tu>\n'
    Path("big.tmx").write_text(f"<tmx><body>{''.join(map(unit.format, range(60_000)))}</body></tmx>")
    command = ["memory", "import", "big.tmx", "--memory", "acme.db"]
    eager = "from workbench.cli import console, main; console._QUIET_SECONDS = 0; main.main()"
    eager = (
        f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {eager}"  # a runner may ignore it
    )
    with subprocess.Popen([sys.executable, "-c", eager, *command], stderr=subprocess.PIPE, text=True) as child:
        assert next(line for line in child.stderr if "left" in line).startswith("Importing pairs: 4,000 of 60,000")
        child.send_signal(SIGINT)
        assert "Traceback" not in child.stderr.read()
    assert translator.memory.summary().entries == 1
    assert "imported 60,000 pairs" in emenda(*command).stdout
    assert translator.import_pairs([Pair("Crate 5", "Kiste 5")]).duplicates == 1


@settings(max_examples=20)
@given(st.lists(st.text("abß Ä北", min_size=1, max_size=12).filter(str.strip), min_size=3, max_size=70), st.data())
def test_the_index_finds_what_a_scan_would(tmp_path_factory, sources, data):
    with Memory(tmp_path_factory.mktemp("index") / "m.db", EN_DE) as memory:
        memory.import_pairs([Pair(source, "x") for source in sources])
        pages.seal(memory.database, least=1)
        memory.forget(Selection(ids=(1,)))
        sought = data.draw(st.sampled_from(sources))[data.draw(st.integers(0, 2)) :].strip().upper()
        expected = [entry for entry in memory.entries() if sought.casefold() in entry.source.casefold()]
        assert list(memory.entries(Selection(text=sought))) == expected
