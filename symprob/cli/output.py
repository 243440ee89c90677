"""Where the command's output goes, and in which format."""

import argparse
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from symprob.errors import SymprobError
from symprob.render import frames
from symprob.render.document import Options

STREAMED = ("text", "json")


def format_of(arguments: argparse.Namespace) -> str:
    """The format that was asked for, or that the output file's suffix implies."""
    to_pdf = arguments.output and Path(arguments.output).suffix.lower() == ".pdf"
    if arguments.format and not to_pdf:
        return str(arguments.format)
    return frames.format_of(arguments.output) if arguments.output else "text"


def options_of(arguments: argparse.Namespace) -> Options:
    on_terminal = sys.stdout.isatty() and not arguments.output
    return Options(
        lang=arguments.lang,
        steps=arguments.steps,
        digits=arguments.digits,
        questions_only=getattr(arguments, "questions_only", False),
        fragment=getattr(arguments, "fragment", False),
        width=shutil.get_terminal_size().columns if on_terminal else Options().width,
    )


def write(pieces: list[str], arguments: argparse.Namespace, kept: Collection[str | Path]) -> None:
    """Send rendered blocks, as one document, to the output file or to standard output; never over `kept`."""
    format, options = format_of(arguments), options_of(arguments)
    if arguments.output:
        frames.write(pieces, arguments.output, format, options, kept)
    else:
        sys.stdout.write(frames.assembled(pieces, format, options))


def complain(error: SymprobError, lang: str) -> None:
    with suppress(OSError):
        print(f"symprob: {error.message(lang)}", file=sys.stderr)
