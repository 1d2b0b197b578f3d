"""A throwaway PostgreSQL on loopback. Tests that need it skip where it is not installed."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cr@t/w0rd"


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (found := shutil.which("initdb") or next(reversed(debian), None)):
        pytest.skip("PostgreSQL is not installed")
    return Path(found).resolve().parent


class Cluster:
    def __init__(self, folder):
        self._programs, self._folder, self._numbers = _programs(), folder, itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        self._run(
            "initdb", "-D", "data", "-U", "team", "-A", "md5", "--pwfile", "password", "-EUTF8", "--no-locale", "-N"
        )

    def _run(self, program, *arguments):
        environment = os.environ | {"PGPASSWORD": PASSWORD}
        command = [self._programs / program, *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, env=environment, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self):
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "team", name := f"m{next(self._numbers)}")
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self.port}/{name}"


@contextmanager
def running():
    with tempfile.TemporaryDirectory() as folder:
        (cluster := Cluster(Path(folder))).start()
        try:
            yield cluster
        finally:
            cluster.stop()
