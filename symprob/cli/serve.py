"""`symprob serve`. The server's libraries are an extra, so they are loaded only when it runs."""

import argparse
from importlib.util import find_spec

from symprob.errors import Invalid
from symprob.sentences import languages

# The browser keeps the worksheet by port, so a fixed one lets it outlast the server.
_USUAL_PORT = 8713


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=_USUAL_PORT, help=f"0 for any free one (default: {_USUAL_PORT})")
    add("--no-browser", action="store_true", help="only print the address")
    add("--lang", choices=languages(), default="en", help="language of the messages here (default: en)")


def run_serve(arguments: argparse.Namespace) -> int:
    """Serve the page until the command is interrupted."""
    if not 0 <= arguments.port < 2**16:
        arguments.parser.error("--port is from 0 to 65535")
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise Invalid("web.needs_extra")
    from symprob.web.server import serve

    serve(arguments.port, arguments.timeout, arguments.lang, open_browser=not arguments.no_browser)
    return 0
