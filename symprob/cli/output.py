"""Where the command's output goes, and in which format."""

import argparse
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from symprob.errors import SymprobError
from symprob.render import formats
from symprob.render.document import RenderOptions

STREAMED = ("text", "json")


def chosen_format(arguments: argparse.Namespace) -> str:
    """The format that was asked for, or that the output file's suffix implies."""
    to_pdf = arguments.output and Path(arguments.output).suffix.lower() == ".pdf"
    if arguments.format and not to_pdf:
        return str(arguments.format)
    return formats.format_of_path(arguments.output) if arguments.output else "text"


def options_of(arguments: argparse.Namespace) -> RenderOptions:
    on_terminal = sys.stdout.isatty() and not arguments.output
    return RenderOptions(
        lang=arguments.lang,
        steps=arguments.steps,
        digits=arguments.digits,
        questions_only=getattr(arguments, "questions_only", False),
        fragment=getattr(arguments, "fragment", False),
        width=shutil.get_terminal_size().columns if on_terminal else RenderOptions().width,
    )


def write_output(pieces: list[str], arguments: argparse.Namespace, kept: Collection[str | Path]) -> None:
    """Send rendered blocks, as one document, to the output file or to standard output; never over `kept`."""
    format, options = chosen_format(arguments), options_of(arguments)
    if arguments.output:
        formats.write_document(pieces, arguments.output, format, options, kept)
    else:
        sys.stdout.write(formats.assemble_document(pieces, format, options))


def complain(error: SymprobError, lang: str) -> None:
    with suppress(OSError):
        print(f"symprob: {error.message(lang, 'command')}", file=sys.stderr)
