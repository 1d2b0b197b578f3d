"""The editor's commands, each by its keys."""

import os
from pathlib import Path

import pytest
from conftest import EN_DE, ROOT
from samples import docx, sdlxliff
from textual import events
from user import editing, learnt, using

from engine import Job, Pair, Term
from engine.memory.location import locate
from engine.memory.memory import Memory
from workbench.formats.documents import open_document
from workbench.tui.app import Workbench
from workbench.tui.commands import COMMANDS

FIVE = "Open the valve.\nWait.\nOpen the valve.\nClose the valve.\nOpen the valve.\n"
PO = """msgctxt "button"\nmsgid "Open"\nmsgstr ""\n\nmsgctxt "status"\nmsgid "Open"\nmsgstr ""\n
#, c-format\nmsgid "%d sheep"\nmsgid_plural "%d sheep"\nmsgstr[0] ""\nmsgstr[1] ""\n"""
ODD = "[sic] [/b] :smile: \x1b[31m"
SHOWN = "[sic] [/b] :smile: ␛[31m"


def stock(pairs=(), terms=(), name="acme"):
    with Memory(locate(name), EN_DE) as memory:
        memory.import_pairs([Pair(*pair) for pair in pairs], Job("old.tmx"))
        memory.add_terms(terms)


def check_snapshot(name, screen):
    """`UPDATE_SNAPSHOTS=1 ./run test` writes them anew."""
    path = ROOT / "tests/snapshots" / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(screen + "\n", "utf-8")
    assert screen + "\n" == path.read_text("utf-8")


async def test_repetitions_are_filled_and_undo_takes_all_back():
    async with editing(FIVE, model="none") as user:
        await user.press("ctrl+end", *"Eigenes", "ctrl+home")
        await user.confirm("Ventil auf.")
        await user.sees("Filled 1 repetition")
        assert user.targets == ["Ventil auf.", "", "Ventil auf.", "", "Eigenes"]
        assert "1/5 confirmed" in user.screen
        await user.press("ctrl+s")
        assert Path("job.en-de.de.txt").read_text().count("Ventil auf.") == 1
        await user.press("up")
        await user.confirm("Hahn auf.")
        assert (learnt(), user.targets[2]) == (["Hahn auf."], "Hahn auf.")
        for left in (["Ventil auf."], []):
            await user.press("f9")
            await user.settled()
            assert learnt() == left
        assert "0/5 confirmed" in user.screen
        assert user.targets[2:] == ["", "", "Eigenes"]


async def test_one_source_with_two_meanings_or_forms(emenda):
    async with editing(PO, "a.en-de.po", model="none") as user:
        await user.confirm("Öffnen")
        assert user.targets[1] == ""
        await user.sees("another context")
        await user.confirm("Offen")
        await user.confirm("%d Schaf")
        assert user.targets[3] == ""
        await user.confirm("%d Schafe")
    Path("fresh.po").write_text(PO)
    emenda("translate", "fresh.po", "--memory", "acme", "--model", "none")
    assert [each.target for each in open_document(Path("fresh.de.po")).segments] == [
        "Öffnen",
        "Offen",
        "%d Schaf",
        "%d Schafe",
    ]


async def test_locks_and_statuses():
    rows = [
        ("Terms of sale", "Verkaufsbedingungen", 'locked="true" conf="ApprovedSignOff"'),
        ("Delivery time", "Lieferdatum", 'conf="Draft" origin="tm" percent="80"'),
        ("Returns", "", ""),
    ]
    async with editing(before := sdlxliff(*([row] for row in rows)), "a.sdlxliff", model="none") as user:
        assert "■" in user.screen
        assert "80%" in user.screen
        await user.press("up", *"x", "ctrl+o", "backspace")
        assert (user.text, "Locked" in user.screen) == ("Verkaufsbedingungen", True)
        await user.press("down", "down")
        await user.confirm("Rücksendungen")
        await user.press("ctrl+s")
        await user.sees("Saved")
    after = before.replace('mid="3"></mrk></target>', 'mid="3">Rücksendungen</mrk></target>')
    assert Path("a.sdlxliff").read_text() == after.replace(
        'id="3" />', 'id="3" conf="Translated" origin="interactive" />'
    )
    assert Path("a.sdlxliff.orig").read_text() == before


async def test_moving_filtering_and_comments():
    async with editing(FIVE, model="none") as user:
        await user.opens("ctrl+g", "Go to")
        await user.press("4", "enter", *"Ventil 7 zu", "ctrl+home")
        await user.opens("f7", "Source 4")
        await user.sees("The source ends in . and the target in none")
        await user.opens("ctrl+n", "Source 5")
        await user.opens("ctrl+l", "Comment")
        await user.press(*"Which valve?", "enter")
        await user.sees("¶ Which valve?")
        await user.opens("ctrl+f", "Find")
        await user.press(*"WAIT", "enter")
        await user.sees("Filter: WAIT (1)")
        assert "valve" not in user.screen
        await user.press(*"Halt", "escape")
        await user.opens("shift+f7", "Show only")
        await user.press("down", "down", "enter")
        await user.sees("Filter: flagged (3)")
        await user.press("pagedown")
        assert user.editing.index == 4
    async with editing(model="none") as user:
        assert user.targets == ["", "Halt", "", "Ventil 7 zu", ""]
        await user.sees("¶ Which valve?")


async def test_replacing_keeps_the_entries_in_step_and_can_be_undone():
    async with editing("Open the <b>valve</b>.\nValves leak.\nThe valve.\n", model="none") as user:
        await user.confirm("Das <b>Ventil</b> bitte.")
        await user.press(*"VENTILE lecken.", "down", *"Das Ventil.")
        await user.opens("ctrl+r", "Replace with")
        await user.press(*"Ventil", "enter", *"Rohr")
        await user.sees("[-Ventil-]{+Rohr+}")
        await user.press("tab", "tab", "tab", "end", "enter")
        await user.sees("3 spared")
        await user.press("shift+tab", "shift+tab", "shift+tab", "enter")
        await user.settled()
        assert user.targets == ["Das <b>Rohr</b> bitte.", "ROHRE lecken.", "Das Ventil."]
        assert learnt() == ["Das <b>Rohr</b> bitte."]
        await user.press("f9")
        await user.settled()
        assert (learnt(), user.targets[1]) == (["Das <b>Ventil</b> bitte."], "VENTILE lecken.")


async def test_merging_and_splitting():
    Path("a.en-de.docx").write_bytes(docx(["Stop. Turn ", ("b", "left"), " now."], ["End."]))
    async with editing(name="a.en-de.docx", model="none") as user:
        await user.confirm("Halt.")
        await user.confirm("Jetzt <1>links</1>.")
        await user.confirm("Ende.")
        await user.press("ctrl+home", "shift+f6")
        await user.settled()
        assert (user.targets, learnt()) == (["Halt. Jetzt <1>links</1>.", "Ende."], ["Ende."])
        await user.opens("shift+f6", "cannot be merged")
        await user.opens("shift+f5", "Split the source")
        await user.press("end", *["left"] * 4, "enter")
        await user.sees("Split.")
    async with editing(name="a.en-de.docx", model="none") as user:
        assert [each.source for each in user.editing.desk.segments] == ["Stop. Turn <1>left</1>", "now.", "End."]
        assert "1/3 confirmed" in user.screen
    async with editing(PO, "a.en-de.po", model="none") as user:
        await user.opens("shift+f6", "This file fixes its segments")


async def test_keys_for_source_tags_breaks_and_pasted_text():
    async with editing("Save <b>all</b> to %s.\n", model="none") as user:
        await user.press("ctrl+o")
        assert user.text == "Save <b>all</b> to %s."
        await user.press("ctrl+z", *"Alles", "shift+home", "f4", "ctrl+@", "f4", "ctrl+j")
        user.app.post_message(events.Paste("日本語 e\u0301\r\nä"))
        await user.until(lambda: user.text == "<b>Alles</b>\u00a0%s\n日本語 e\u0301\nä")
        await user.sees("↵日本語")
        assert {strip.cell_length for strip in user.app.screen._compositor.render_strips()} == {80}


async def test_matches_terms_and_checks():
    terms = [Term("display", "Bildschirm"), Term("display", "Monitor"), Term("display", "Schirm", forbidden=True)]
    stock([("Clean the old display.", "Alten Bildschirm putzen.")], terms)
    stock([("Clean the big display.", "Großen Monitor putzen.")], name="other")
    before = locate("other").read_bytes()
    async with editing("Clean the display.\n", model="none", consulted=("other",), size=(130, 30)) as user:
        await user.sees("display → Bildschirm | Monitor (not")
        await user.sees("81% other Clean the [-big -]display.")
        check_snapshot("wide", user.screen)
        await user.press("f3", "f3")
        assert user.text == "Großen Monitor putzen."
        await user.retype("Den Schirm putzen.")
        await user.sees("✗ Schirm is forbidden")
        await user.retype("Den ")
        await user.press("f8", *" putzen.")
        await user.until(lambda: "forbidden" not in user.screen)
        await user.opens("ctrl+t", "Add to the glossary")
        await user.press("escape", "left", "left")
        await user.opens("ctrl+t", "putzen")
        await user.press(*"clean", "enter")
        await user.sees("Clean → putzen")
        await user.confirm()
    assert (learnt()[-1], locate("other").read_bytes()) == ("Den Bildschirm putzen.", before)


async def test_spelling(home):
    (folder := home / "dictionaries").mkdir(parents=True)
    (folder / "de.aff").write_text("SET UTF-8\nTRY aeu\n")
    (folder / "de.dic").write_text("2\ndas\nHaus\n")
    async with editing("The Acme house\n", model="none") as user:
        await user.press(*"Das Acme Huas")
        await user.sees("? Spelling: Huas")
        await user.opens("f5", "Haus  (spelling)")
        await user.press("enter", *" Zork")
        await user.sees("? Spelling: Zork")
        await user.opens("f5", "accept this spelling")
        await user.press("end", "enter")
        await user.until(lambda: "Spelling" not in user.screen)
        assert user.text == "Das Acme Haus Zork"


async def test_ghost_text_and_alternatives(model):
    async with editing("Close the window and the door.\n") as user:
        await user.until(lambda: user.text)
        await user.retype("Bitte das Fen")
        await user.sees("Bitte das Fenster und die Tür")
        assert user.text == "Bitte das Fen"
        await user.press("tab", "right")
        assert user.text == "Bitte das Fenster und"
        await user.press("f2")
        await user.until(lambda: user.text == "Bitte das Fenster und die Tür schließen.")
        await user.press("ctrl+d")
        await user.until(lambda: user.text.startswith("Schließen Sie das Fenster"))
        await user.press("home")
        await user.opens("f5", "In place of Schließen")
        await user.press("enter")
        assert not user.text.startswith("Schließen ")
        assert user.text.endswith(" Sie das Fenster und die Tür.")
        await user.press("end", "ctrl+left", "ctrl+left")
        await user.opens("ctrl+t", "Add to the glossary")
        assert [each.value for each in user.app.screen.query("Input")] == ["door", "Tür"]


async def test_why_a_word_and_taking_it_back(model):
    stock([(f"Open the hatch {n}.", f"Öffnen Sie die Bodenluke {n}.") for n in (1, 2)])
    async with editing("Open the hatch 3.\n") as user:
        await user.sees("Öffnen Bodenluke")
        await user.press("end", "ctrl+left", "ctrl+left", "ctrl+left", "right")
        await user.opens("f6", "Öffnen Sie die Bodenluke 1.")
        assert all(each in user.screen for each in ("‹Boden›", "The model alone", "λ 0.9", "old.tmx"))
        await user.opens("delete", "Forget this entry")
        await user.opens("enter", "Forgot entry")
        await user.until(lambda: user.text)
        await user.opens("f6", "Öffnen Sie die Bodenluke")
        await user.opens("enter", "Correct entry")
        await user.retype("Öffnen Sie die Falltür 1.")
        await user.pilot.pause(0.15)
        await user.press("enter")
        await user.until(lambda: "Falltür" in user.text)
    assert learnt() == ["Öffnen Sie die Falltür 1."]


async def test_changing_the_policy_live(model):
    stock([(f"Open the hatch {n}.", f"Öffnen Sie die Bodenluke {n}.") for n in (1, 2)])
    async with editing("Open the hatch 3.\n") as user:
        await user.until(lambda: "Bodenluke" in user.text)
        await user.opens("shift+f9", "{+Bodenluke+}")
        await user.press("end")
        await user.sees("has not been trained")
        await user.press("home", "down", "down", "tab", "tab", "tab", "0")
        await user.sees("changes nothing here")
        await user.press("enter")
        await user.sees("t5-small, vanilla")
        await user.until(lambda: user.text and "Bodenluke" not in user.text)


async def test_the_memory_screen(model):
    Path("more.tsv").write_text("The pump is loud.\tDie Pumpe ist laut.\nGo home.\tGeh heim.\n")
    Path("terms.csv").write_text("source,target\npump,Förderer\n")
    async with editing("Start the pump.\n") as user:
        await user.opens("ctrl+e", "0 entries")
        for key, name, told in (
            ("f2", "more.tsv", "Imported 2 pairs"),
            ("f3", "terms.csv", "Added 1 term"),
            ("f4", "out.tmx", "Wrote 2"),
        ):
            await user.opens(key, "Enter accepts")
            await user.press(*name, "enter")
            await user.sees(told)
        await user.press(*"pumpe")
        await user.sees("1 entry.")
        await user.opens("f5", "● 1 of 'pumpe'")
        await user.press("f5", "down")
        await user.opens("delete", "Forget this entry")
        await user.opens("enter", "Forgot entry 1")
        await user.press("escape")
        await user.until(lambda: "Förderer" in user.text)
    assert learnt() == ["Geh heim."]
    assert "Geh heim." in Path("out.tmx").read_text()


async def test_progress_help_palette_and_theme(emenda):
    stock([("Wait.", "Warten."), ("Open the valve.", "Ventil öffnen.")])
    async with editing(FIVE, model="none") as user:
        await user.until(lambda: user.text)
        await user.confirm()
        await user.until(lambda: user.text)
        await user.confirm("Halt.")
        await user.pilot.pause(0.4)
        check_snapshot("editing", user.screen)
        await user.opens("f12", "Words done: 4 of 13")
        assert all(each in user.screen for each in ("Words per hour", "1 of 2 drafts stood", "█"))
        await user.press("escape")
        await user.opens("f1", "Confirm, learn and move on")
        check_snapshot("help", user.screen)
        await user.press("escape")
        await user.opens("ctrl+p", "Search for commands")
        await user.press(*"light and dark")
        await user.sees("Switch between light")
        await user.pilot.pause(0.4)
        await user.press("enter")
        await user.until(lambda: user.app.theme == "textual-light")
    assert "Of 2 confirmed drafts, 1 stood unchanged" in emenda("stats", "job.en-de.txt").stdout
    async with editing(model="none") as user:
        assert user.app.theme == "textual-light"


async def test_the_start_screen_opens_a_new_job_and_a_recent_one(monkeypatch, tmp_path):
    (folder := tmp_path / "jobs").mkdir()
    monkeypatch.chdir(folder)
    Path("letter.txt").write_text(FIVE)
    Path("cut.xlf").write_text("<xliff>\n<file>")
    async with using(Workbench()) as user:
        await user.sees("letter.txt")
        await user.sees("palette")  # the footer is drawn last
        check_snapshot("start", user.screen)
        await user.press("down", "enter")
        await user.sees("the XML is cut off")
        await user.press("down")
        await user.opens("enter", "Which memory")
        await user.press(*"acme", "enter", *"en", "enter", *"de", "tab", *"./missing", "enter")
        await user.sees("neither a folder")
        await user.pilot.pause(0.2)
        await user.press("tab", "tab", "tab", *"none", "enter")
        await user.sees("no model")
        await user.press("down", *"Halt")
    async with using(Workbench()) as user:
        await user.sees("letter.txt  acme · en → de")
        await user.opens("enter", "Source 2")
        assert user.text == "Halt"
        user.editing.action_run("close")
        await user.sees("Save and close")
        await user.press("enter")
        await user.sees("Recent jobs")
    assert "Halt" in Path("letter.de.txt").read_text()


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ([], 7),
        (["ctrl+e"], 2),
        (["ctrl+l"], 1),
        (["ctrl+t"], 1),
        (["ctrl+r", *"sic", "enter", "x"], 1),
        (["f6"], 2),
        (["shift+f9"], 0),
    ],
)
async def test_odd_text_is_text_in_every_pane(model, keys, count):
    stock([(f"pump {ODD} a", ODD)], [Term("pump", ODD)])
    table = f"source\ttarget\tnote\npump {ODD}\t{ODD}\t{ODD}\n"
    async with editing(table, "[sic] [b]\x1b.en-de.tsv", size=(200, 40)) as user:
        await user.sees("Correct the draft")
        if keys == ["ctrl+l"]:
            user.editing.desk.comment(0, ODD)
        await user.press(*keys)
        wanted = "[/b] :smile: ␛[31m" if "x" in keys else SHOWN
        await user.until(lambda: user.screen.replace("‹", "").replace("›", "").count(wanted) >= count)
        await user.pilot.pause(0.3)
        assert "\x1b" not in user.screen
        assert keys or "[sic] [b]␛.en-de.tsv" in user.screen


def test_the_docs_list_every_key():
    page = (ROOT / "docs/editor.md").read_text("utf-8")
    assert [each.key_name for each in COMMANDS.values() if each.key_name not in page] == []
