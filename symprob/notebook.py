"""The `%%symprob` cell magic, which solves a Jupyter cell as a worksheet."""

import argparse
import shlex
from typing import NoReturn

from symprob.errors import Invalid
from symprob.render import formats, render_blocks
from symprob.render.document import RenderOptions
from symprob.worksheet import run_worksheet
from symprob.worksheet.verdicts import verdict_on

_USAGE = "%%symprob [--lang zh] [--steps none|brief|full] [--digits N] [--no-check] [--allow-read FOLDER]"


def cell_magic(line: str, worksheet: str) -> None:
    """Solve the cell as a worksheet. The first line takes `--lang`, `--steps`, `--digits`, `--no-check` and
    `--allow-read`, as the command does.
    """
    from IPython.display import display

    chosen = _parse_arguments(line)
    options = RenderOptions(chosen.lang, chosen.steps, chosen.digits)
    checker = None if chosen.no_check else verdict_on
    solved = [block for _, block in run_worksheet(worksheet, allowed=chosen.allow_read, checker=checker)]
    by_mime_type = {
        mime_type: formats.assemble_document(render_blocks(solved, format, options), format, options)
        for mime_type, format in (("text/plain", "text"), ("text/markdown", "markdown"))
    }
    display(by_mime_type, raw=True)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Invalid("render.cell_usage", usage=_USAGE)


def _parse_arguments(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False)
    parser.add_argument("--lang", default=RenderOptions.lang)
    parser.add_argument("--steps", default=RenderOptions.steps)
    parser.add_argument("--digits", type=int, default=RenderOptions.digits)
    parser.add_argument("--no-check", action="store_true")
    parser.add_argument("--allow-read", action="append", default=[])
    # A backslash is a part of a Windows path.
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape = True, ""
    try:
        return parser.parse_args(list(words))
    except ValueError as unclosed_quote:
        parser.error(str(unclosed_quote))
