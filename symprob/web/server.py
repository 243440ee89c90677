"""Starting the page's server, on the loopback address only."""

import secrets
import socket
import sys
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn

from symprob.errors import Invalid, cause_of
from symprob.sentences import sentence
from symprob.web.guard import Guard
from symprob.web.routes import Page
from symprob.web.workers import Workers


def serve(port: int, seconds: float, lang: str, *, open_browser: bool) -> None:
    """Print the page's address and serve it until interrupted. Each statement has so many `seconds`."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Invalid("web.cannot_listen", port=str(port), cause=cause_of(error)) from None
    # Otherwise each piece of a solution would wait for the one before it to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(18)
    with listener, TemporaryDirectory(prefix="symprob-") as tables, Workers(Path(tables)) as workers:
        application = Guard(Page(workers, seconds).application(f"/{token}"), port, token)
        address = f"http://127.0.0.1:{port}/{token}/"
        print(address, flush=True)
        print(sentence("web.serving", lang), file=sys.stderr, flush=True)
        if open_browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        config = uvicorn.Config(
            application, log_level="critical", lifespan="off", ws="none", timeout_graceful_shutdown=1
        )
        uvicorn.Server(config).run([listener])
