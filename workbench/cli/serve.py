"""`emenda serve`"""

import socket
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from engine.errors import InputError
from engine.memory.location import default_memories, place_of
from engine.progress import silent
from workbench.cli import options as o
from workbench.cli.console import progress_display, say

_SWITCH_SECONDS = 0.001


@o.with_engine()
def serve(
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8500,
    host: Annotated[str, Option("--host", metavar="ADDRESS", help="Any but loopback needs a key.")] = "127.0.0.1",
    key: Annotated[
        str | None, Option("--api-key", metavar="KEY", envvar="EMENDA_API_KEY", help="Each request must give it.")
    ] = None,
    hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="Another name by which clients call this machine."),
    ] = None,
    memory: o.MemoryOption = None,
    source: o.FromOption = None,
    target: o.ToOption = None,
    engine: o.Engine = o.Engine(),
) -> None:
    """Serve drafts to other translation tools, and learn from them."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise InputError("The server needs the extra `server`. In Emenda's folder, run: pip install '.[server]'")
    from engine.policies.table import check_policy
    from workbench.server import app
    from workbench.server.access import Access, is_loopback

    is_public, key = not is_loopback(host), (key or "").strip()
    if is_public and not key:
        raise InputError(f"Others could reach {host or 'every address'}, so it needs a key. Set EMENDA_API_KEY.")
    names = [*(hosts or ()), *([host, socket.gethostname(), f"{socket.gethostname()}.local"] if is_public else [])]
    check_policy(engine.policy)
    try:
        listener = app.listen(host, port)
    except OSError as error:
        raise InputError(
            f"Emenda cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}."
        ) from error
    with listener:
        own = first = None
        with progress_display() as progress:
            if memory is not None or source or target:
                own = first = engine.open(place_of(memory, source, target), source, target, progress)
            elif len(defaults := default_memories()) == 1:
                first = engine.open(next(iter(defaults.values())), None, None, progress)
            if first:
                first.translate("Ready.")  # what is wrong with the policy shows now, and the first request is quick
                first.progress = silent
        served = f"{own.memory.name} ({own.pair})" if own else "the default memory of each language pair"
        address = f"[{host}]" if ":" in host else host
        say(f"Serving {served} on http://{address}:{listener.getsockname()[1]}. Ctrl+C stops it.")
        sys.setswitchinterval(_SWITCH_SECONDS)  # or a request would wait many times for the model's thread to let go
        with suppress(KeyboardInterrupt):
            app.run(
                app.make_app(engine, first, bool(own), Access(key, set(map(str.lower, names)), is_public)), listener
            )
