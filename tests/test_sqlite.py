"""What only a memory in a file has to cope with."""

import sqlite3
from contextlib import closing

import pytest
from conftest import EN_DE
from test_memory import NEXT, VALVE, targets

from engine.errors import StorageError
from engine.memory.memory import Memory


def test_readers_do_not_wait_for_writers(translator):
    with translator.memory.database.writing(), translator.memory.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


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


def test_a_full_disk_changes_nothing(translator):
    translator.learn(*VALVE)
    before = translator.translate(NEXT)
    with translator.memory.database.reading() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite takes this as the present size
    with pytest.raises(StorageError, match="disk is full"):
        translator.learn(VALVE[0], "Das Ventil anziehen, " * 30)
    assert targets(translator.memory, history=True) == [VALVE[1]]
    assert translator.translate(NEXT).weight == before.weight
