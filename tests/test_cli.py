import json
import resource
from pathlib import Path

import pytest
from conftest import ROOT

from engine import Context
from workbench.replay.interaction import actions, recalls

ACME = "--memory", "acme", "--from", "en", "--to", "de"
DEMO = ROOT / "workbench" / "demo.en-de.tsv"


def test_the_memory_commands_work_without_a_model(emenda, monkeypatch):
    monkeypatch.setenv("EMENDA_MODEL", "none")
    Path("old.en-de.tsv").write_text("Yes\tJa\nNo\tNein\nMaybe\t\n")
    emenda("memory", "add", "Open", "Öffnen", *ACME)
    imported = emenda("memory", "import", "old.en-de.tsv", "--memory", "acme")
    assert "imported 2 pairs" in imported.stdout
    assert "line 3" in imported.stderr
    assert emenda("translate", "--memory", "acme", stdin="No\nOther\n\nOpen").stdout == "Nein\n\n\nÖffnen\n"
    assert emenda("memory", "search", "ÖFF", *ACME).stdout.startswith("1\tOpen\tÖffnen\t")
    assert emenda("memory", "list").stdout.startswith("acme\ten → de\t3 entries")
    emenda("memory", "backup", "copy.db", *ACME)
    assert "Forgot 2" in emenda("memory", "forget", "--job", "old.en-de.tsv", "--since", "2020-01-01", *ACME).stdout
    emenda("memory", "export", "out.tsv", *ACME)
    assert Path("out.tsv").read_text() == "Open\tÖffnen\n"
    assert "--force" in emenda("memory", "export", "out.tsv", *ACME, ok=False).stderr
    assert json.loads(emenda("memory", "info", "--memory", "copy.db", "--json").stdout)["entries"] == 3
    assert "keys" in emenda("memory", "rebuild", *ACME, "--model", "google-t5/t5-small").stdout


def test_translate_a_file_with_terms(emenda):
    Path("terms.tsv").write_text("window\tLuke\n")
    Path("note.txt").write_text("Close the window.\n\nThe soup is hot.\n")
    emenda("terms", "import", "terms.tsv", *ACME)
    emenda("translate", "note.txt", "--memory", "acme")
    assert Path("note.de.txt").read_text() == "Schließen Sie die Luke.\n\nDie Suppe ist heiß.\n"
    assert "exists" in emenda("translate", "note.txt", "--memory", "acme", ok=False).stderr
    explained = json.loads(emenda("translate", "--memory", "acme", "--explain", stdin="Close the window.").stdout)
    assert explained["terms"] == ["Luke"]
    assert {"model", "mixed", "weight", "neighbours"} <= set(explained["tokens"][0])
    emenda("terms", "export", "back.tsv", *ACME)
    assert Path("back.tsv").read_text() == "window\tLuke\n"
    emenda("terms", "drop", "window", *ACME)
    assert emenda("terms", "list", *ACME).stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate", "missing.txt", *ACME[2:]], "missing.txt: No such file"),
        (["translate", *ACME], "no memory acme"),
        (["memory", "search", "x", "--memory", "acme"], "no memory acme"),
        (["memory", "info", "--memory", "notes.txt"], "not an Emenda memory"),
        (["memory", "import", "notes.txt", *ACME], "holds no pairs"),
        (["memory", "add", "a", "b", *ACME, "--model", "./no/such/model"], "neither a folder nor"),
        (["memory", "add", "a", "b", "--from", "de", "--to", "en"], "cannot translate de → en"),
        (["memory", "add", "a", " ", *ACME], "target is empty"),
        (["translate", *ACME[2:], "--policy", "best"], "no policy 'best'"),
        (["translate", "--from", "english", "--to", "de"], "not a language tag"),
        (["translate"], "--from and --to"),
        (["edit", "notes.txt"], "needs a terminal"),
    ],
)
def test_bad_input_gets_one_line_and_creates_nothing(emenda, home, arguments, message):
    Path("notes.txt").write_text("Some notes\n")
    done = emenda(*arguments, ok=False)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr
    assert not home.exists()


def test_a_full_disk_leaves_the_memory_as_it_was(emenda):
    emenda("memory", "add", "Open", "Öffnen", *ACME, "--model", "none")
    Path("big.tsv").write_text("".join(f"Crate {n}\tKiste {n}\n" for n in range(20_000)))

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    done = emenda("memory", "import", "big.tsv", *ACME, "--model", "none", ok=False, preexec_fn=little_room)
    assert "disk is full" in done.stderr
    assert len(json.loads(emenda("memory", "list", *ACME, "--json").stdout)) == 1


def test_replay_drafts_each_row_before_learning_it(emenda, plain, home):
    done = emenda("replay", DEMO, "--policy", "none,kok,auto", "--json", "--drafts", "out")
    scores = json.loads(done.stdout)[0]["policies"]
    assert scores["auto"]["bleu"] > scores["kok"]["bleu"] > scores["none"]["bleu"]
    assert scores["auto"]["r1"] > scores["none"]["r1"]
    assert scores["auto"]["word_prediction_accuracy"] > scores["none"]["word_prediction_accuracy"]
    assert "tok:13a" in scores["auto"]["signatures"]["bleu"]
    firsts = {Path(f"out/demo.en-de.{name}.txt").read_text().split("\n")[0] for name in scores}
    assert firsts == {plain.translate("Replace the gasket every year.").text}
    assert not home.exists()


def test_replaying_an_exported_log_rebuilds_the_entries(emenda, translator):
    translator.learn("Open", "Auf", segment=1, job="a.txt", draft="Offen")
    translator.learn("Open", "Öffnen\tjetzt", segment=1, job="a.txt", context=Context(key="menu"), author="QA")
    translator.forget(translator.learn("Secret", "Geheim").id)
    emenda("memory", "export", "all.jsonl", "--memory", "acme.db")
    emenda("replay", "all.jsonl", "--keep", "--memory", "copy.db")
    emenda("replay", DEMO, "--limit", "1", "--memory", "copy.db")
    emenda("memory", "export", "again.jsonl", "--memory", "copy.db")
    first, second = (
        [json.loads(line) | {"recorded": 0} for line in Path(name).read_text().splitlines()]
        for name in ("all.jsonl", "again.jsonl")
    )
    assert first == second
    assert len(first) == 2


def test_the_demo_replays_without_a_terminal(emenda):
    assert "Learning curve" in emenda("demo").stdout


def test_training_a_gate(emenda):
    emenda("train", "auto", DEMO, "--steps", "60", "-o", "own.npz")
    done = emenda("replay", DEMO, "--policy", "auto", "--gate", "own.npz", "--ksmr", "--limit", "4", "--json")
    scores = json.loads(done.stdout)[0]["policies"]["auto"]
    assert "gate:own.npz" in scores["signatures"]["emenda"]
    assert 0 < scores["ksmr"] < 50


def test_recalls():
    references = ["Die Pumpe und das Ventil", "Das Ventil und die Pumpe", "Ventil"]
    assert recalls(["Die Pumpe", "Ventil Pumpe", ""], references, "de") == (50, 100)


@pytest.mark.parametrize(("draft", "expected"), [("abcd", 1), ("abXd", 4), ("Xbcd", 5)])
def test_actions(draft, expected):
    """With completions that never help: a move, a keystroke for each remaining character, and accepting."""
    assert actions(draft, "abcd", lambda prefix: prefix) == expected


def test_a_po_file_is_checked_without_naming_english(emenda, tmp_path):
    header = 'msgid ""\nmsgstr "Language: de\\n"\n\n'
    (tmp_path / "a.po").write_text(header + 'msgid "Open the 3 files"\nmsgstr "4 Dateien laden"\n')
    assert "(numbers)" in emenda("check", "a.po", ok=False).stdout
