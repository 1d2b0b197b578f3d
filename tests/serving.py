"""A real `emenda serve` on loopback."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


@contextmanager
def serving(home, *options):
    """Yields a client. Whatever the server prints is in server.log."""
    home.mkdir(exist_ok=True)
    log, command = home / "server.log", [sys.executable, "-m", "workbench", "serve", "--port", "0", *options]
    environment = os.environ | {"EMENDA_HOME": str(home), "EMENDA_MODEL": "google-t5/t5-small"}
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out, env=environment) as server:
        try:
            while not (found := re.search(r"http://[\d.]+:\d+", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            with httpx.Client(base_url=found[0], timeout=120, trust_env=False) as client:
                client.address = found[0]
                yield client
        finally:
            server.terminate()
