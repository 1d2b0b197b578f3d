import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from conftest import EN_DE, correct
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import Context, Job, Pair, Selection, Translator
from engine.errors import Cancelled, InputError, StorageError
from engine.memory import database, tables
from engine.memory.memory import Memory

VALVE = "Tighten the valve by hand.", "Ziehen Sie das Ventil handfest an."
FILTER = "Tighten the filter by hand.", "Ziehen Sie den Filter handfest an."
NEXT = "Tighten the hose by hand."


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
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_an_older_memory_is_backed_up_and_migrated(translator, tmp_path, monkeypatch):
    translator.learn(*VALVE)
    later = shutil.copytree(database.migrations_folder(), tmp_path / "later")
    (later / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{tables.SCHEMA_VERSION}'\n"
        "def upgrade():\n    op.execute('CREATE TABLE novelty (x)')\n"
    )
    with monkeypatch.context() as future:
        future.setattr(database, "migrations_folder", lambda: later)
        future.setattr(tables, "SCHEMA_VERSION", "next")
        with Memory(tmp_path / "acme.db") as migrated:
            assert targets(migrated) == [VALVE[1]]
    with Memory(tmp_path / "acme.db.before-next") as backup:
        assert targets(backup) == [VALVE[1]]
    with pytest.raises(StorageError, match="newer Emenda"):
        Memory(tmp_path / "acme.db")


@pytest.mark.parametrize("content", [b"some notes\n" * 100, b"x", None])
def test_a_file_that_is_not_a_memory_is_left_alone(tmp_path, content):
    path = tmp_path / "other.db"
    if content:
        path.write_bytes(content)
    else:
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE entries (x)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="not an Emenda memory"):
        Memory(path, EN_DE)
    assert path.read_bytes() == before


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


def test_a_full_disk_changes_nothing(translator):
    translator.learn(*VALVE)
    before = translator.translate(NEXT)
    with translator.memory.database.reading() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite takes this as the present size
    with pytest.raises(StorageError, match="disk is full"):
        translator.learn(VALVE[0], "Das Ventil anziehen, " * 30)
    assert targets(translator.memory, history=True) == [VALVE[1]]
    assert translator.translate(NEXT).weight == before.weight


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["learn", "learn", "forget"]), st.integers(0, 3), st.sampled_from("xyz")), max_size=12
    )
)
def test_any_sequence_leaves_the_last_confirmation_of_each_segment(tmp_path_factory, steps):
    expected = {}
    with Translator(Memory(tmp_path_factory.mktemp("steps") / "m.db", EN_DE), None) as translator:
        for action, segment, target in steps:
            if action == "learn":
                expected[segment] = translator.learn(f"Source {segment}", target, segment=segment)
            elif segment in expected:
                translator.forget(expected.pop(segment).id)
        assert list(translator.memory.entries()) == sorted(expected.values(), key=lambda entry: entry.id)
