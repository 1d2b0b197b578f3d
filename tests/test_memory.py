import shutil
import uuid
from datetime import UTC, datetime
from functools import cache

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from conftest import EN_DE, correct
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import Context, Job, Pair, Selection, Translator
from engine.errors import Cancelled, InputError, StorageError
from engine.memory import database, tables, tiers
from engine.memory.location import locate
from engine.memory.memory import Memory

VALVE = "Tighten the valve by hand.", "Ziehen Sie das Ventil handfest an."
FILTER = "Tighten the filter by hand.", "Ziehen Sie den Filter handfest an."
NEXT = "Tighten the hose by hand."


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path.joinpath
    return cache(lambda _: locate(request.getfixturevalue("cluster").new_database()))


def targets(memory, selection=Selection(), history=False):
    return [entry.target for entry in memory.entries(selection, history)]


def cancel_at(wanted):
    def progress(task, done, total):
        if task == wanted and done:
            raise Cancelled

    return progress


def test_the_migrations_make_the_tables(translator):
    assert ScriptDirectory(database.migrations_folder()).get_current_head() == tables.SCHEMA_VERSION
    with translator.memory.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_an_older_memory_is_backed_up_and_migrated(translator, place, tmp_path, monkeypatch):
    translator.learn(*VALVE)
    later = shutil.copytree(database.migrations_folder(), tmp_path / "later")
    (later / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{tables.SCHEMA_VERSION}'\n"
        "def upgrade():\n    op.execute('CREATE TABLE novelty (x integer)')\n"
    )
    with monkeypatch.context() as future:
        future.setattr(database, "migrations_folder", lambda: later)
        future.setattr(tables, "SCHEMA_VERSION", "next")
        with Memory(place("acme.db")) as migrated:
            assert targets(migrated) == [VALVE[1]]
    with Memory(next(tmp_path.rglob("*.before-next"))) as backup:
        assert targets(backup) == [VALVE[1]]
    with pytest.raises(StorageError, match="newer Emenda"):
        Memory(place("acme.db"))


def test_a_backup_is_a_whole_memory(translator, tmp_path):
    correct(translator, *VALVE, job="manual"), correct(translator, *FILTER)
    translator.memory.label({1: "pumps"})
    translator.memory.back_up(tmp_path / "copy.db")
    with Translator(Memory(tmp_path / "copy.db"), translator.model) as copy:
        assert list(copy.memory.entries()) == list(translator.memory.entries())
        assert (copy.memory.summary().entries_without_keys, copy.memory.summary().labels) == (0, {"pumps": 1})
        assert copy.translate(NEXT) == translator.translate(NEXT)


def test_entries_carry_their_author(open_translator, monkeypatch):
    monkeypatch.setenv("EMENDA_AUTHOR", "desk-1")
    translator = open_translator(model=None)
    translator.learn(*VALVE), translator.learn(*FILTER, author="desk-2")
    assert [entry.author for entry in translator.memory.entries()] == ["desk-1", "desk-2"]


def test_a_large_import_is_indexed_drafts_on_demand_and_forgets(open_translator, monkeypatch):
    monkeypatch.setattr(tiers, "RESIDENT_IMPORTS", 100)
    translator, crates = (
        open_translator(),
        [Pair(f"Crate {n} is ready.", f"Kiste {n} ist bereit.") for n in range(2500)],
    )
    before = translator.translate(NEXT).text
    translator.import_pairs([*crates[:900], Pair(*VALVE), Pair(*FILTER), *crates[900:]])
    summary = translator.memory.summary()
    assert (summary.keys, summary.entries_on_demand, summary.entries_without_keys) == (0, 2502, 0)
    assert {match.entry.target for match in translator.matches(NEXT)} == {VALVE[1], FILTER[1]}
    assert targets(translator.memory, Selection(text="VENTIL hand")) == [VALVE[1]]
    assert "handfest" in translator.translate(NEXT).text
    assert translator.translate("Crate 99999 is ready.").text == "Kiste 99999 ist bereit."
    correct(translator, "Crate 7000 is ready.", "Lattenkiste 7000 ist bereit.")
    assert translator.translate("Crate 7001 is ready.").text == "Lattenkiste 7001 ist bereit."
    open_translator(model=None).memory.forget(Selection(text="handfest"))
    assert (translator.matches(NEXT), translator.translate(NEXT).text) == ([], before)


def test_confirming_again_replaces_only_that_segment(translator):
    first = translator.learn("Open", "Auf", segment=1, job="a")
    translator.learn("Open", "Offen", segment=2, job="a")
    translator.learn("Open", "Frei", segment=1, job="b")
    last = translator.learn("Open", "Öffnen", segment=1, job="a")
    assert targets(translator.memory) == ["Offen", "Frei", "Öffnen"]
    assert targets(translator.memory, history=True)[0] == "Auf"
    translator.forget(last.id)
    assert targets(translator.memory, history=True) == ["Offen", "Frei"]
    assert translator.learn("Close", "Zu").id > last.id > first.id


def test_the_same_surroundings_win_over_the_newer_entry(translator):
    here = Context(before="File", after="Save")
    translator.learn("Open", "Öffnen", context=here)
    translator.learn("Open", "Offen", context=Context(before="State"))
    assert [translator.translate(" Open\n", context=each).text for each in (here, Context())] == [
        " Öffnen\n",
        " Offen\n",
    ]


def test_two_translators_follow_each_other(open_translator):
    one, other = open_translator(), open_translator()
    before = other.translate(NEXT).text
    entries = [one.learn(*VALVE), open_translator(model=None).learn(*FILTER)]
    assert "handfest" in other.translate(NEXT).text
    assert other.memory.summary().entries_without_keys == 0
    one.rebuild()
    assert "handfest" in other.translate(NEXT).text
    one.forget(*(entry.id for entry in entries))
    assert other.translate(NEXT).text == before


@pytest.mark.parametrize("policy", ["auto", "kok"])
def test_a_restart_and_a_rebuild_draft_alike(open_translator, policy):
    translator = open_translator(policy=policy)
    for pair in (VALVE, FILTER, ("Tighten the nut by hand.", "Ziehen Sie die Mutter handfest an.")):
        correct(translator, *pair)
    live, restarted = translator.translate(NEXT), open_translator(policy=policy).translate(NEXT)
    translator.rebuild()
    rebuilt = translator.translate(NEXT)
    assert live.text == restarted.text == rebuilt.text
    assert live.weight == restarted.weight == rebuilt.weight > 0


def test_forgetting_leaves_no_trace(open_translator, tmp_path):
    translator, _reader = open_translator(), open_translator()
    secret = translator.learn("Ask Zorblax about the valve.", "Frag Zorblax zum Vnetil.", draft="Fragen Quux")
    later = translator.learn(*VALVE, draft="Ziehen Sie das Vnetil an.", context=Context(before=secret.source))
    kept = translator.learn(*FILTER, draft="Ziehen Sie das Ventil an.")
    translator.forget(secret.id)
    translator.memory.back_up(tmp_path / "acme.db.copy")
    everything = b"".join(path.read_bytes() for path in tmp_path.glob("acme.db*"))
    assert not any(word in everything for word in (b"Zorblax", b"Vnetil", b"Quux"))
    assert [(each.id, each.draft) for each in translator.memory.entries()] == [(later.id, None), (kept.id, kept.draft)]
    for each in (translator, open_translator()):
        each.translate(NEXT)
        for policy in each._adaptation.policies.values():
            assert secret.id not in policy.store.index.records["relied"]


def test_forgetting_an_unknown_entry_forgets_nothing(translator):
    entry = translator.learn(*VALVE)
    with pytest.raises(InputError, match="no entry 99"):
        translator.forget(entry.id, 99)
    assert targets(translator.memory) == [VALVE[1]]


def test_an_import_adds_no_duplicate_and_nothing_forgotten(translator):
    pairs = [Pair(*VALVE), Pair(*FILTER), Pair(*VALVE)]
    assert vars(translator.import_pairs(pairs)) == {"added": 2, "duplicates": 1, "forgotten": 0}
    translator.memory.forget(Selection(text="FILTER"))
    assert vars(translator.import_pairs(pairs)) == {"added": 0, "duplicates": 2, "forgotten": 1}
    assert translator.import_pairs(pairs, revive=True).added == 1


def test_an_import_is_unseen_until_whole_and_blocks_no_one(open_translator):
    importer, other = open_translator(model=None), open_translator(model=None)

    def meanwhile(task, done, total):
        other.learn(*VALVE)
        assert targets(other.memory) == [VALVE[1]]
        if done > 2000:
            raise Cancelled

    with pytest.raises(Cancelled):
        importer.memory.import_pairs((Pair(f"Crate {n}", f"Kiste {n}") for n in range(5000)), progress=meanwhile)
    assert targets(importer.memory) == [VALVE[1]]


def test_a_cancelled_rebuild_leaves_the_old_keys(open_translator):
    translator = open_translator()
    translator.learn(*VALVE), translator.learn(*FILTER)
    before = translator.memory.summary().keys
    with pytest.raises(Cancelled):
        open_translator(progress=cancel_at("Building keys")).rebuild()
    assert translator.memory.summary().keys == before > 0
    translator.rebuild()
    assert translator.memory.summary().keys == before


def test_selecting_by_job_date_and_text(open_translator):
    translator = open_translator(model=None)
    translator.learn("Street", "Straße", job=Job("Map.txt"), date=datetime(2020, 5, 1, tzinfo=UTC))
    translator.learn("100% sure", "Ganz sicher", job="b")
    new_year = datetime(2021, 1, 1, tzinfo=UTC)
    for selection in (Selection(job="map.TXT"), Selection(before=new_year), Selection(text="STRASSE")):
        assert targets(translator.memory, selection) == ["Straße"]
    for selection in (Selection(since=new_year), Selection(text="%")):
        assert targets(translator.memory, selection) == ["Ganz sicher"]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(["learn", "learn", "forget"]), st.integers(0, 3), st.sampled_from("xyz")), max_size=12
    )
)
def test_any_sequence_leaves_the_last_confirmation_of_each_segment(place, steps):
    expected = {}
    with Translator(Memory(place(f"{uuid.uuid4()}.db"), EN_DE), None) as translator:
        for action, segment, target in steps:
            if action == "learn":
                expected[segment] = translator.learn(f"Source {segment}", target, segment=segment)
            elif segment in expected:
                translator.forget(expected.pop(segment).id)
        assert list(translator.memory.entries()) == sorted(expected.values(), key=lambda entry: entry.id)
