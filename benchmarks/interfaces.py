"""The same work through Python, HTTP and the command line; and one client of the server beside eight."""

import itertools
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from json import dumps, loads
from pathlib import Path

from serving import serving

from benchmarks.common import documents, pairs, parser, show, timed
from benchmarks.large import write_tmx
from benchmarks.speed import command
from engine import Translator


class Client:
    def __init__(self, port, memory):
        self._connection, self._memory = HTTPConnection("127.0.0.1", port), memory

    def __call__(self, path, **body):
        self._connection.request(
            "POST", path, dumps(body | {"memory": self._memory}), {"Content-Type": "application/json"}
        )
        response = self._connection.getresponse()
        assert response.status == 200, response.read()
        return loads(response.read())


def side_by_side(translator, client, rows):
    """Sentence by sentence, each going first in turn."""
    ways = [("Python", translator.translate), ("HTTP", lambda source: client("/v1/translate", source=source))]
    seconds = dict.fromkeys(dict(ways), 0.0)
    for i, row in enumerate(rows):
        for name, work in ways[:: 1 if i % 2 else -1]:
            time.sleep(0.005)
            start = time.perf_counter()
            work(row.source)
            seconds[name] += 1000 * (time.perf_counter() - start) / len(rows)
    show(
        "A draft",
        *(f"{name} {each:.1f} ms" for name, each in seconds.items()),
        f"{seconds['HTTP'] / seconds['Python'] - 1:+.1%}",
    )


def load(port, memory, rows, clients, seconds):
    """Each drafts a row and then teaches it. All take their rows from one queue."""
    queue, end = enumerate(itertools.cycle(rows)), time.perf_counter() + seconds

    def work(_):
        client, taught = Client(port, memory), []
        while time.perf_counter() < end:
            number, row = next(queue)
            draft = client("/v1/translate", source=row.source)["text"]
            taught.append(client("/v1/learn", source=row.source, target=row.target, draft=draft, segment=number)["id"])
        return taught

    with ThreadPoolExecutor(clients) as pool:
        taught = {number for each in pool.map(work, range(clients)) for number in each}
    rate = len(taught) / (time.perf_counter() - end + seconds)
    with Translator.open(memory, model="none") as translator:
        lost = taught - {entry.id for entry in translator.memory.entries()}
    show(f"{clients} at once, {seconds} s", f"{rate:.1f} rows a second", f"{len(taught)} learnt, {len(lost)} lost")


def during_an_import(server, tmx, client, rows):
    def drafting():
        start = time.perf_counter()
        for row in rows:
            client("/v1/translate", source=row.source)
        return 1000 * (time.perf_counter() - start) / len(rows)

    before, memory = drafting(), server.post("/memories", json={"name": "large"}).json()["data"]["id"]
    with tmx.open("rb") as file:
        job = server.post(f"/memories/{memory}/content", files={"tmx": file}).json()["data"]["id"]
    during, done = drafting(), server.get(f"/import-jobs/{job}").json()["data"]["progress"]
    show("A draft", f"{before:.0f} ms before an import", f"{during:.0f} ms in its first {done:.0%}")


def commands(rows):
    lines, memory = "\n".join(row.source for row in rows), ("--memory", "warm")
    work = {
        "--help": ("--help",),
        "memory search": ("memory", "search", "package", *memory),
        "memory add": ("memory", "add", "Wait.", "Halt.", *memory),
    }
    systems = {name: partial(command, *each) for name, each in work.items()}
    systems["translate, 1 line"] = partial(command, "translate", *memory, stdin=rows[0].source)
    systems["label, 1 line"] = partial(command, "label", "--labels", "law,software", stdin=rows[0].source)
    show("Commands", *(f"{name} {each:.2f} s" for name, each in timed(systems).items()))
    show(f"translate, {len(rows)} lines", f"{command('translate', *memory, stdin=lines)[0]:.1f} s")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seconds", type=int, default=120)
    arguments = options.parse_args()
    rows = pairs(arguments.data / "documents/manual-debian-reference-package-management.en-de.tsv")
    mixed = [
        row
        for group in zip(*(pairs(path) for path in documents(arguments.data) if "en-de" in path.name), strict=False)
        for row in group
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EMENDA_HOME"] = folder
        opening = partial(Translator.open, source="en", target="de", model=arguments.model)
        for name in ("one", "eight"):
            opening(name).close()
        with opening("warm") as translator:
            for row in rows[:300]:
                translator.learn(row.source, row.target)
            with serving(Path(folder), "--memory", "warm") as server:
                side_by_side(translator, Client(server.base_url.port, "warm"), rows[300:360])
                load(server.base_url.port, "one", mixed, 1, arguments.seconds // 4)
                load(server.base_url.port, "eight", mixed, 8, arguments.seconds)
                tmx = write_tmx(arguments.data, Path(folder, "large.tmx"))
                during_an_import(server, tmx, Client(server.base_url.port, "warm"), rows[300:340])
            start = time.perf_counter()
            translator.translate_many(row.source for row in rows[300:500])
            show("Python, 200 rows", f"{time.perf_counter() - start:.1f} s")
        commands(rows[300:500])
