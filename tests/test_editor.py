"""The editor's core: drafts, confirming, and never losing work."""

import asyncio
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pexpect
import pytest
from textual import events
from user import editing, learnt

from engine.errors import InputError
from workbench.job import JobState, OpenJob

SHOP = "The shop opens at nine.\nClose the window.\n"


@pytest.fixture(autouse=True)
def _converted(model):
    pass


async def test_the_next_draft_follows_a_correction():
    async with editing("Open the Dashboard.\nThe Dashboard shows the pressure.\n") as user:
        await user.sees("Öffnen Sie das Dashboard.")
        await user.press("end", *["backspace"] * 14, *"die Leitwarte.", "enter")
        await user.sees("From the memory: Leitwarte")
        assert user.text.startswith("Die Leitwarte")
        assert all(each in user.screen for each in ("λ", "Memory: acme"))
        await user.sees("New term: Dashboard → Leitwarte")
        await user.press("ctrl+s")
        assert Path("job.en-de.de.txt").read_text() == "Öffnen Sie die Leitwarte.\nThe Dashboard shows the pressure.\n"
        await user.press("shift+f8")
        await user.sees("Dropped the term")
    assert learnt() == ["Öffnen Sie die Leitwarte."]


async def test_quitting_in_the_middle_of_a_segment():
    async with editing(SHOP) as user:
        await user.until(lambda: user.text)
        await user.retype("Der Laden öffnet um")
        await user.press("ctrl+q")
        await user.sees("Save and quit")
        await user.press("escape")
        assert user.text == "Der Laden öffnet um"
        await user.press("ctrl+q", "right", "enter")
    async with editing(memory=None) as user:
        await user.sees("Correct the draft")
        assert user.text == "Der Laden öffnet um"
        assert "0/2 confirmed" in user.screen
    assert learnt() == []


async def test_typing_follows_its_source_when_the_file_changes():
    async with editing(SHOP, model="none") as user:
        await user.press(*"Laden", "down", *"Fenster")
    async with editing("A new first line.\nClose the window.\nThe shop opens at ten.\n", model="none") as user:
        assert [user.editing.job.target(i) for i in range(3)] == ["", "Fenster", ""]
        assert user.text == "Fenster"


async def test_the_screen_never_waits_for_the_model():
    hold = threading.Event()
    async with editing(SHOP, hold=hold) as user:
        await user.press("enter")
        await user.sees("nothing to confirm")
        await user.press(*"Um neun.", "enter", *"Zu")
        hold.set()
        await user.sees("1/2 confirmed")
        await user.settled()
        await user.pilot.pause(0.5)
        assert user.text == "Zu"
    assert learnt() == ["Um neun."]


async def test_enter_confirms_no_draft_that_came_after_it():
    async with editing(SHOP, hold=(hold := threading.Event())) as user:
        early = events.Key("enter", "\r")
        hold.set()
        await user.until(lambda: user.text and user.editing.editor.is_shown)
        user.app.post_message(early)
        await user.pilot.pause(0.2)
        assert "0/2 confirmed" in user.screen
        await user.confirm()
        await user.sees("1/2 confirmed")


async def test_a_confirmation_that_the_model_never_saw_is_learnt_next_time():
    async with editing(SHOP, model="./missing", hold=(hold := threading.Event())) as user:
        await user.press(*"Um neun.", "enter")
        hold.set()
        while user.app.return_code is None:
            await asyncio.sleep(0.05)
    assert "neither a folder" in user.app.return_value
    async with editing(model="none") as user:
        await user.sees("1/2 confirmed")
        await user.settled()
    assert learnt() == ["Um neun."]


async def test_a_new_job_asks_for_its_memory_and_keeps_it():
    async with editing("Yes\nYes\n", name="plain.txt", memory=None, model="none") as user:
        await user.sees("Which memory")
        await user.press(*"globex", "enter", *"en", "enter", *"de", "enter")
        await user.sees("Memory: globex")
        await user.press(*"Ja", "enter")
        await user.sees("Repetition")
        await user.press("up", "end", *"wohl", "enter")
        await user.until(lambda: user.text == "Jawohl")
        await user.settled()
    assert learnt("globex") == ["Jawohl"]
    with pytest.raises(InputError, match="belongs to the memory globex"):
        async with editing(name="plain.txt", memory="acme"):
            pass


async def test_odd_text_stays_text_and_a_lost_placeholder_warns():
    source = "[sic] [/b] \x1b[31m %s"
    async with editing(f"{source}\tx\x1b\u2028y\n", name="odd.en-de.tsv", model="none") as user:
        await user.sees("[sic] [/b] ␛[31m")
        await user.press("end")
        for name, space in (("no_break_space", "\u00a0"), ("narrow_no_break_space", "\u202f")):
            user.app.post_message(events.Key(name, space))  # the pilot would send these without their characters
        await user.press("z", "enter")
        await user.sees("but: The target lacks %s")
        await user.press("ctrl+s")
    assert Path("odd.en-de.tsv").read_text() == f"{source}\tx\x1b\u2028y\u00a0\u202fz\n"
    assert Path("odd.en-de.tsv.orig").read_text() == f"{source}\tx\x1b\u2028y\n"


async def test_a_warning_outlasts_the_opening_of_the_memory():
    async with editing("Saved %s\n", model="none", hold=(hold := threading.Event())) as user:
        await user.press(*"Gesichert", "enter")
        await user.sees("but: The target lacks %s")
        hold.set()
        await user.sees("no model")
        assert "but: The target lacks %s" in user.screen


async def test_a_file_that_changed_is_not_overwritten_unasked():
    async with editing("Yes\n", name="a.en-de.tsv", model="none") as user:
        with pytest.raises(InputError, match="open in another Emenda"):
            OpenJob(Path("a.en-de.tsv"))
        Path("a.en-de.tsv").write_text("Yes\nNo\n")
        await user.press(*"Ja", "ctrl+s")
        await user.sees("changed outside")
        await user.press("escape")
    assert Path("a.en-de.tsv").read_text() == "Yes\nNo\n"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGHUP])
def test_typing_and_confirmations_outlive_the_program(blow):
    Path("job.en-de.txt").write_text(SHOP)
    arguments = ["-m", "workbench", "edit", "job.en-de.txt", "--memory", "acme", "--model", "none"]
    heed = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # under nohup it would be ignored
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", dimensions=(24, 80), preexec_fn=heed) as editor:
        editor.expect("Correct the draft")
        editor.send("Um neun.\rDas Fenster bitte")
        editor.expect("Fenster bitte")
        time.sleep(0.5)
        editor.kill(blow)
        editor.expect(pexpect.EOF)
    job = JobState.read(Path("job.en-de.txt"), (None, None))
    assert [(job.target(i), job.is_confirmed(i)) for i in (0, 1)] == [("Um neun.", True), ("Das Fenster bitte", False)]
    assert learnt() == ["Um neun."]


async def test_a_failed_save_loses_nothing(tmp_path):
    (folder := tmp_path / "out").mkdir()
    async with editing(SHOP, model="none", output=folder / "done.txt") as user:
        await user.confirm("Um neun.")
        folder.rmdir()
        await user.press(*"Zu", "ctrl+s")
        await user.sees("Not saved, but your work is kept")
        await user.opens("ctrl+q", "Save and quit")
        await user.press("enter")
        assert user.app.return_code is None
        folder.mkdir()
        await user.press("ctrl+s")
        await user.sees("1 segment unconfirmed")
    assert (folder / "done.txt").read_text() == "Um neun.\nZu\n"


async def test_a_late_draft_replaces_neither_typing_nor_a_draft():
    async with editing(SHOP, hold=(hold := threading.Event())) as user:
        await user.press("x", "backspace")
        hold.set()
        await user.sees("Schließen Sie")  # the next segment, drafted ahead
        assert user.text == ""
        await user.press("down")
        await user.until(lambda: user.text)
        read = user.text
        await user.editing.worker.call(lambda translator: translator.learn("Close the window.", "Fenster zu."))
        await user.pilot.pause(0.3)
        assert user.text == read


async def test_keys_typed_straight_after_enter_go_to_the_next_segment():
    async with editing(SHOP, model="none") as user:
        await user.sees("Correct the draft")
        for key, character in (("a", "a"), ("enter", "\r"), ("b", "b")):
            user.app.post_message(events.Key(key, character))
        await user.sees("1/2 confirmed")
        await user.settled()
        assert user.text == "b"
    assert learnt() == ["a"]
