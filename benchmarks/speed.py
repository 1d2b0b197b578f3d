"""Text in to text out on two cores, interleaved with CTranslate2 int8 and transformers; learning; a large memory."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.common import pairs, parser, scratch, show, timed
from benchmarks.large import write_tmx
from benchmarks.online_tuning import OnlineTuner
from benchmarks.peers import CTranslate2, Transformers
from engine import Selection, Translator

ENTRIES, ROUNDS = 300, 3
PARTS = ("single", "beam", "file", "learning", "large")
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]))"


def compare(title, systems, turns, work):
    """Each turn has sources of its own, so that no system gains from having seen them."""
    seconds = dict.fromkeys(systems, 0.0)
    for turn in turns:
        for name, spent in timed({name: partial(work, each, turn) for name, each in systems.items()}, 1).items():
            seconds[name] += 1000 * spent / sum(map(len, turns))
    peer = min(each for name, each in seconds.items() if name.startswith(("CTranslate2", "tuning", "empty")))
    show(title, *(f"{name} {each:.1f} ms ({peer / each:.2f}×)" for name, each in seconds.items()))


def singly(system, rows):
    for row in rows:
        system.translate_many([row.source])


def at_once(system, rows):
    system.translate_many([row.source for row in rows])


def learning(system, rows):
    for row in rows:
        system.learn(row.source, row.target)


def set_beam(systems, beam):
    for each in systems.values():
        each.beam = beam


def in_turns(rows, count):
    chosen = rows[:: max(len(rows) // count, 1)][:count]
    return [chosen[start::ROUNDS] for start in range(ROUNDS)]


def command(*arguments, stdin=""):
    """Seconds, and the most RAM in MB."""
    start, code = time.perf_counter(), f"{_PEAK}; from workbench.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(os.fspath, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - start, int(done.stdout.split()[-1]) // 1000


def large(arguments, stack, peers, taught, rows):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    path, empty, tmx = folder / "large.db", folder / "empty.db", write_tmx(arguments.data, folder / "large.tmx")
    seconds, _ = command("memory", "import", tmx, "--memory", path, "--model", arguments.model)
    show("Importing", f"{seconds:.0f} s", *(f"{each.name} {each.stat().st_size / 1e6:.0f} MB" for each in (tmx, path)))
    systems = {"empty": Translator.open(empty, source="en", target="de", model=arguments.model, threads=2)}
    systems["300,000"] = Translator.open(path, threads=2)
    for name, each in systems.items():
        opening = timed(
            {
                name: partial(
                    command, "translate", "--memory", stack.enter_context(each).memory.place, stdin=rows[0].source
                )
            }
        )
        peak = command("translate", "--memory", each.memory.place, stdin="\n".join(row.source for row in rows[:60]))[1]
        show(f"{name}: start to first draft", f"{opening[name]:.2f} s", f"{peak} MB of RAM for 60 rows")
        singly(each, taught[:3]), learning(each, taught[:3])
    turns, memory = in_turns(rows, arguments.singles), systems["300,000"].memory
    compare("One at a time", peers | {"auto, 300,000": systems["300,000"]}, turns, singly)
    compare("Learning", systems, turns, learning)
    lookups = {
        "fuzzy match": lambda: [memory.matches(row.source) for row in turns[0]],
        "concordance": lambda: [memory.latest(Selection(text=row.source[10:24]), 50) for row in turns[0]],
    }
    show("300,000", *(f"{name} {1000 * each / len(turns[0]):.0f} ms" for name, each in timed(lookups).items()))


def main(arguments, name):
    path = arguments.data / "documents" / f"{name}.en-de.tsv"
    rows, parts = pairs(path), arguments.parts
    # Which of the two is quicker depends on the machine.
    peers = {f"CTranslate2, {count} threads": CTranslate2(arguments.model, intra_threads=count) for count in (1, 2)}
    known = {row.source for row in rows[:ENTRIES]}
    new = list({row.source: row for row in rows if row.source not in known}.values())[: arguments.rows]
    show(name, f"{len(new)} new rows")
    with ExitStack() as stack:
        ours = {}
        for policy in ("none", "kok", "auto"):
            ours[policy] = stack.enter_context(scratch(path, arguments.model, 2, held_out=False, policy=policy))
        learning(ours["auto"], rows[:ENTRIES])
        ours["kok"].memory = ours["auto"].memory
        ours["kok"]._adaptation = None
        for each in (*peers.values(), *ours.values()):
            at_once(each, rows[:20]), singly(each, rows[:2])
        turns, both = in_turns(new, arguments.singles), {policy: ours[policy] for policy in ("none", "auto")}
        if "single" in parts:
            compare("One at a time", peers | ours, turns, singly)
            few = [turn[:2] for turn in turns]
            compare("A few", peers | {"transformers": Transformers(arguments.model)}, few, singly)
        if "beam" in parts:
            systems = peers | {"auto": ours["auto"]}
            set_beam(systems, 4)
            compare("Beam 4", systems, [turn[::2] for turn in turns], singly)
            set_beam(systems, 1)
        if "file" in parts:
            streams = partial(CTranslate2, arguments.model, inter_threads=2, intra_threads=1)
            batched = {f"CTranslate2, 2 × batch {size}": streams(size) for size in (16, 32)}
            compare("As a file", batched | both, [new], at_once)
        if "learning" in parts:
            systems = {"tuning": OnlineTuner(arguments.model, "de"), "auto": ours["auto"]}
            compare("Learning", systems, [turn[::2] for turn in turns], learning)
        if "large" in parts:
            large(arguments, stack, peers, rows, new)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument(
        "--documents",
        nargs="+",
        default=["manual-debian-reference-package-management", "audit-sao-vat-administration"],
    )
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--singles", type=int, default=36, help="how many rows are drafted one at a time")
    options.add_argument("--rows", type=int, default=300, help="how many are drafted as a file")
    arguments = options.parse_args()
    for name in arguments.documents:
        main(arguments, name)
