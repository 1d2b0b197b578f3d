"""One memory in PostgreSQL, and several people."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from postgres import PASSWORD
from user import editing, learnt

from engine import Pair, Selection, Translator
from engine.errors import EmendaError, StorageError
from engine.memory import changes, entries
from engine.memory.changes import Change
from engine.memory.location import locate

ROUNDS = 6


@pytest.fixture
def url(cluster):
    return cluster.new_database()


def join(url, **options):
    return Translator.open(url, source="en", target="de", threads=1, **options)


@pytest.mark.parametrize(
    ("given", "public", "password"),
    [
        ("postgresql://a:p%40ss@db:5432/m", "postgresql://a@db:5432/m", "p@ss"),
        (" Postgres://a:p@s/s#:?@db/m ", "postgresql://a@db/m", "p@s/s#:?"),
        ("postgresql+psycopg://db/m?password=p@ss&sslmode=require", "postgresql://db/m?sslmode=require", "p@ss"),
        ("postgresql://db:5432/m?user=a@b", "postgresql://db:5432/m?user=a@b", None),
    ],
)
def test_an_address_keeps_its_password_apart(given, public, password):
    address = locate(given)
    assert (str(address), address.secrets.get("password"), address) == (public, password, locate(public))
    assert not password or password not in repr(address)


def _take_part(url, name, barrier):
    """After each round, all must hold the keys of exactly the entries that stand."""
    seen = []
    with join(url) as translator:
        for n in range(ROUNDS):
            entry = translator.learn(f"Check pump {name} {n}.", f"Pumpe {name} {n} prüfen.", author=name)
            if n % 2:
                translator.forget(entry.id)
            barrier.wait(60)
            translator.translate("Check the pump.")
            held = set(translator._adaptation.datastore.index.records["entry"].tolist())
            seen.append((held, {each.id: each.author for each in translator.memory.entries()}))
            barrier.wait(60)
    return seen


def test_four_processes_see_each_others_confirmations_and_removals(url, model):
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(4, spawn) as pool:
        results = list(pool.map(_take_part, [url] * 4, "abcd", [manager.Barrier(4)] * 4))
    for seen in results:
        assert seen == results[0]
        assert [len(held) for held, _ in seen] == [4 * (n // 2 + 1) for n in range(ROUNDS)]
        assert all(held == set(authors) and set(authors.values()) == set("abcd") for held, authors in seen)


def test_a_transaction_that_began_first_and_commits_last_is_not_missed(url):
    with join(url) as reader, join(url, model="none") as quick, ThreadPoolExecutor() as pool:
        with reader.memory.database._engine.begin() as slow:
            slow.exec_driver_sql("BEGIN; SELECT txid_current()")
            quick.learn("Open the hatch.", "Öffnen Sie die Einstiegsluke.")
            assert "Einstiegsluke" in reader.translate("Please open the hatch.").text
            slow.exec_driver_sql(reader.memory.database.begin_writing.partition(";")[2])
            entry, _ = entries.confirm(slow, Pair("Replace the gasket.", "Ersetzen Sie den Dichtring."), None)
            changes.record(slow, {Change.CONFIRMED: [entry.id]})
            waiting = pool.submit(quick.learn, "Wait.", "Halt.")
            assert "Dichtring" not in reader.translate("Please replace the gasket.").text
            assert not waiting.done()
        assert waiting.result().id > entry.id
        assert "Dichtring" in reader.translate("Please replace the gasket.").text


def test_a_restart_loses_no_acknowledged_entry(url, cluster):
    acknowledged, is_over = [], threading.Event()

    def work(translator):
        while not is_over.is_set():
            with suppress(StorageError):
                acknowledged.append(translator.learn(f"Pump {time.time_ns()}.", "Pumpe.").id)

    def let_some_pass():
        goal = len(acknowledged) + 3
        while len(acknowledged) < goal and not worker.done():
            time.sleep(0.01)

    with join(url) as translator, ThreadPoolExecutor() as pool:
        worker = pool.submit(work, translator)
        for _ in range(2):
            let_some_pass()
            cluster.stop(), cluster.start()
        let_some_pass()
        is_over.set()
        worker.result()
        assert set(acknowledged) <= {entry.id for entry in translator.memory.entries()}


async def test_the_editor_outlives_an_outage_and_keeps_no_password(url, cluster, home, monkeypatch):
    monkeypatch.setattr("engine.memory.postgres._RESTART_SECONDS", 0)
    monkeypatch.setattr("workbench.tui.courier._RETRY_SECONDS", 0.3)
    async with editing("One\nTwo\nThree\n", memory=url, model="none") as user:
        await user.sees("no model")
        await user.confirm("Eins")
        cluster.stop()
        try:
            await user.press(*"Zwei", "enter", *"Dr")
            await user.until(lambda: user.editing.courier._retry)
            assert PASSWORD not in user.screen
        finally:
            cluster.start()
        await user.settled()
        assert user.targets == ["Eins", "Zwei", "Dr"]
    assert learnt(url) == ["Eins", "Zwei"]
    assert not any(b"w0rd" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    async with editing(memory=None) as user:
        await user.sees("2/3 confirmed")


def test_commands_work_on_an_address_and_never_print_its_password(url, emenda):
    wrong, told = url.replace("w0rd", "w0rd!"), []
    told.append(emenda("memory", "add", "Wait.", "Halt.", "--memory", url, ok=False))
    told.append(emenda("memory", "add", "Wait.", "Halt.", "--memory", url, "--from", "en", "--to", "de"))
    told.append(emenda("memory", "info", "--json", "--memory", url))
    told.append(emenda("translate", "--memory", url, "--policy", "robust", stdin="Go.", ok=False))
    told.append(emenda("memory", "info", "--memory", wrong, ok=False))
    assert "password authentication failed" in told[-1].stderr
    assert emenda("translate", "--memory", url, stdin="Wait.").stdout == "Halt.\n"
    assert all("team@127.0.0.1" in (text := each.stdout + each.stderr) and "w0rd" not in text for each in told)
    with pytest.raises(EmendaError, match="Write a database's address"):
        locate("postgresql:/team:w0rd@db/m")
    assert list(Path().glob("*")) == []


def test_a_database_of_something_else_is_left_alone(url):
    address = locate(url)
    with psycopg.connect(address.url, **address.secrets) as other:
        other.execute("CREATE TABLE entries (x integer)")
    with pytest.raises(StorageError, match="not an Emenda memory"):
        join(url)


def test_compacting_and_labelling_work_there_too(url):
    with join(url) as translator:
        translator.import_pairs(Pair(f"Crate {n} is ready.", f"Kiste {n} ist bereit.") for n in range(40))
        translator.compact()
        translator.memory.label({1: "Freight"})
        assert translator.translate("Crate 77 is ready.").text == "Kiste 77 ist bereit."
        assert [entry.id for entry in translator.memory.entries(Selection(label="freight"))] == [1]
