import asyncio
import sys
import threading
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path

import pexpect
import pytest
from textual import events

from engine.errors import InputError
from engine.memory.location import locate
from engine.memory.memory import Memory
from workbench.cli.edit import prepare
from workbench.cli.options import Engine
from workbench.formats.documents import open_document
from workbench.job import OpenJob
from workbench.tui.app import EditorApp

SHOP = "The shop opens at nine.\nClose the window.\n"


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def text(self):
        return self.app.screen.editor.target

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        for _ in range(1500):
            await self.pilot.pause(0.02)
            if condition():
                return
        raise AssertionError(self.screen)

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def retype(self, text):
        await self.press("f7", "backspace", *text)

    async def confirm(self):
        await self.until(lambda: self.app.screen.editor.is_shown)
        await asyncio.sleep(0.12)
        await self.press("enter")


@asynccontextmanager
async def editing(text=None, name="job.en-de.txt", memory="acme", model=None, hold=None):
    if text is not None:
        Path(name).write_text(text)
    with closing(OpenJob(open_document(Path(name)))) as job:
        sitting = prepare(job, Engine(model), memory, (None, None), None, False)
        if hold:
            opener = sitting.open_translator
            sitting = replace(sitting, open_translator=lambda *given: hold.wait(30) and opener(*given))
        async with EditorApp(sitting).run_test(size=(80, 24)) as pilot:
            await pilot.pause()
            yield User(pilot)


def learnt(name="acme"):
    with Memory(locate(name)) as memory:
        return [entry.target for entry in memory.entries()]


@pytest.fixture(autouse=True)
def _converted(model):
    pass


async def test_the_next_draft_follows_a_correction():
    async with editing("Open the Dashboard.\nThe Dashboard shows the pressure.\n") as user:
        await user.sees("Öffnen Sie das Dashboard.")
        await user.press("end", *["backspace"] * 14, *"die Leitwarte.", "enter")
        await user.sees("From the memory: Leitwarte")
        assert user.text.startswith("Die Leitwarte")
        assert all(each in user.screen for each in ("λ", "Memory: acme", "New term: Dashboard → Leitwarte"))
        await user.press("ctrl+s")
        assert Path("job.en-de.de.txt").read_text() == "Öffnen Sie die Leitwarte.\nThe Dashboard shows the pressure.\n"
        await user.press("f8")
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
        assert [user.app.screen.job.target(i) for i in range(3)] == ["", "Fenster", ""]
        assert user.text == "Fenster"


async def test_the_screen_never_waits_for_the_model():
    hold = threading.Event()
    async with editing(SHOP, hold=hold) as user:
        await user.press("enter")
        await user.sees("nothing to confirm")
        await user.press(*"Um neun.", "enter", *"Zu")
        hold.set()
        await user.sees("Segment 1 is in the memory")
        await user.pilot.pause(0.5)
        assert user.text == "Zu"
    assert learnt() == ["Um neun."]


async def test_enter_confirms_no_draft_that_came_after_it():
    async with editing(SHOP, hold=(hold := threading.Event())) as user:
        early = events.Key("enter", "\r")
        hold.set()
        await user.until(lambda: user.text and user.app.screen.editor.is_shown)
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
        await user.sees("Segment 1 is in the memory")
    assert learnt() == ["Um neun."]


async def test_a_new_job_asks_for_its_memory_and_keeps_it():
    async with editing("Yes\nYes\n", name="plain.txt", memory=None, model="none") as user:
        await user.sees("Which memory")
        await user.press(*"globex", "enter", *"en", "enter", *"de", "enter")
        await user.sees("Memory: globex")
        await user.press(*"Ja", "enter")
        await user.sees("Exact match")
        await user.press("up", "end", *"wohl", "enter")
        await user.until(lambda: user.text == "Jawohl")
    assert learnt("globex") == ["Jawohl"]
    with pytest.raises(InputError, match="belongs to the memory globex"):
        async with editing(name="plain.txt", memory="acme"):
            pass


async def test_completion_from_the_cursor():
    async with editing("Close the window.\n") as user:
        await user.until(lambda: user.text)
        await user.retype("Bitte das Fen")
        await user.press("f2")
        await user.until(lambda: user.text.startswith("Bitte das Fenster"))


async def test_odd_text_stays_text_and_a_lost_placeholder_warns():
    source = "[sic] [/b] \x1b[31m %s"
    async with editing(f"{source}\tx\x1b\u2028y\n", name="odd.en-de.tsv", model="none") as user:
        await user.sees("[sic] [/b] ␛[31m")
        await user.press("end")
        for name, space in (("no_break_space", "\u00a0"), ("narrow_no_break_space", "\u202f")):
            user.app.post_message(events.Key(name, space))  # the pilot would send these without their characters
        await user.press("z", "enter", "ctrl+s")
        assert [each.message for each in user.app._notifications] == ["Segment 1 lacks %s"]
    assert Path("odd.en-de.tsv").read_text() == f"{source}\tx\x1b\u2028y\u00a0\u202fz\n"
    assert Path("odd.en-de.tsv.orig").read_text() == f"{source}\tx\x1b\u2028y\n"


async def test_a_file_that_changed_is_not_overwritten_unasked():
    async with editing("Yes\n", name="a.en-de.tsv", model="none") as user:
        with pytest.raises(InputError, match="open in another Emenda"):
            OpenJob(open_document(Path("a.en-de.tsv")))
        Path("a.en-de.tsv").write_text("Yes\nNo\n")
        await user.press(*"Ja", "ctrl+s")
        await user.sees("changed outside")
        await user.press("escape")
    assert Path("a.en-de.tsv").read_text() == "Yes\nNo\n"


def test_typing_outlives_sigkill_in_a_real_terminal():
    Path("job.en-de.txt").write_text(SHOP)
    arguments = ["-m", "workbench", "edit", "job.en-de.txt", "--memory", "acme", "--model", "none"]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", dimensions=(24, 80)) as editor:
        editor.expect("Correct the draft")
        editor.send("Der Laden öffnet um")
        editor.expect("öffnet um")
        time.sleep(0.5)
        editor.kill(9)
        editor.expect(pexpect.EOF)
    with closing(OpenJob(open_document(Path("job.en-de.txt")))) as job:
        assert (job.target(0), job.is_confirmed(0)) == ("Der Laden öffnet um", False)


async def test_keys_typed_straight_after_enter_go_to_the_next_segment():
    async with editing(SHOP, model="none") as user:
        await user.sees("Correct the draft")
        for key, character in (("a", "a"), ("enter", "\r"), ("b", "b")):
            user.app.post_message(events.Key(key, character))
        await user.sees("Segment 1 is in the memory")
        assert user.text == "b"
    assert learnt() == ["a"]
