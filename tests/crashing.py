"""Kills a writer at random moments beside a second one. `python tests/crashing.py 100` is the long run."""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from engine import Job, Pair, Selection, Translator

IMPORT_SIZE = 12


def open_(path, **options):
    return Translator.open(path, source="en", target="de", model="google-t5/t5-small", threads=1, **options)


def note(*words):
    sys.stdout.write(" ".join(map(str, words)) + "\n")
    sys.stdout.flush()


def write(path, name, actions):
    chance = random.Random(name)
    with open_(path) as translator:
        note("ready")
        for n in itertools.count():
            action, label = chance.choice(actions), f"{name}-{n}"
            note("begin", action)
            if action == "learn":
                entry = translator.learn(f"Check pump {label}.", f"Pumpe {label} prüfen.")
                note("learnt", entry.id, label)
            elif action == "import":
                translator.import_pairs(
                    [Pair(f"Crate {label} {i}", f"Kiste {i}") for i in range(IMPORT_SIZE)], Job(label)
                )
            elif action == "rebuild":
                translator.rebuild()
            else:
                # All but a few, which keeps the memory small, and so each rebuild short.
                ids = tuple(entry.id for entry in translator.memory.entries(Selection(job="")))[:-8][:40]
                note("forgetting", *ids)
                translator.forget(*ids)
                note("forgot", *ids)
                for job in translator.memory.summary().jobs:
                    translator.memory.forget(Selection(job=job))
            time.sleep(0.3 * (len(actions) == 1))


def start(path, name, actions):
    log = path.with_name(f"{name}.log")
    with log.open("w") as out:
        child = subprocess.Popen([sys.executable, __file__, "write", path, name, actions], stdout=out)
    while "ready" not in log.read_text():
        assert child.poll() is None
        time.sleep(0.01)
    return child, log


def check(path):
    def noted():
        return [line.split() for log in path.parent.glob("*.log") for line in log.read_text().split("\n")[:-1]]

    lines = noted()
    ids = {
        kind: {int(each) for line in lines if line[0] == kind for each in line[1:]} for kind in ("forgetting", "forgot")
    }
    learnt = {int(line[1]): line[2] for line in lines if line[0] == "learnt"}
    with open_(path) as translator:
        held = {entry.id: entry.target for entry in translator.memory.entries()}
        assert all(
            held.get(id_) == f"Pumpe {label} prüfen." for id_, label in learnt.items() if id_ not in ids["forgetting"]
        )
        assert ids["forgot"].isdisjoint(held)
        assert set(translator.memory.summary().jobs.values()) <= {IMPORT_SIZE}
        assert translator.translate("Check the pump.").text
        with translator.memory.database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []
    return len(learnt)


def run(folder, kills):
    """Returns how many confirmations were acknowledged, and what the victims were doing when they died."""
    path, chance, doing = Path(folder, "crash.db"), random.Random(0), Counter()
    second, _ = start(path, "second", "learn")
    try:
        for n in range(kills):
            victim, log = start(
                path, f"victim{n}", "learn,learn,learn,learn,import,import,forget,forget,forget,rebuild"
            )
            time.sleep(chance.uniform(0.05, 0.9))
            assert victim.poll() is None
            victim.kill()
            victim.wait()
            doing.update([line for line in log.read_text().splitlines() if line.startswith("begin")][-1:])
            learnt = check(path)
            assert second.poll() is None
    finally:
        second.kill()
        second.wait()
    return learnt, doing


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[2], sys.argv[3], sys.argv[4].split(","))
    with tempfile.TemporaryDirectory() as scratch:
        print("confirmations, none lost: {}; killed during: {}".format(*run(scratch, int(sys.argv[1]))))
